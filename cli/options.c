/* The option table. Choices come from the libraries' own tables, so a new one needs no change here. */
#include "cli/options.h"

#include "mapping/search/search.h"

enum { MOST_JOBS = 1024, MOST_OFFSETS = 10000 };

static choice_list method_choices(struct arena *arena)
{
    choice_list choices = {0};
    for (int i = 0; i < 10; i++)
        PUSH(arena, &choices, (struct choice){search_method_at(i)->name, search_method_at(i)->summary});
    return choices;
}

static choice_list detail_choices(struct arena *arena)
{
    static const char *const summaries[] = {
        [DETAIL_AUTO] = "by steps up to 100,000 messages, folded beyond",
        [DETAIL_STEPS] = "message by message",
        [DETAIL_FOLDED] = "one flow for each edge of a collective",
    };
    choice_list choices = {0};
    for (int i = 0; i < LENGTH(summaries); i++)
        PUSH(arena, &choices, (struct choice){detail_names[i], summaries[i]});
    return choices;
}

static choice_list feature_choices(struct arena *arena)
{
    static const char *const summaries[FEATURE_COUNT] = {
        [FEATURE_FEEDBACK] = "the estimate alone decides",
        [FEATURE_SS] = "no shared shards",
        [FEATURE_OVERLAP] = "shared shards and streamed weights wait for compute",
        [FEATURE_SHARDING] = "layers are cut as the baseline cuts them",
        [FEATURE_DESIGNS] = "the baseline's sets and designs are kept",
    };
    choice_list choices = {0};
    for (int i = 0; i < FEATURE_COUNT; i++)
        PUSH(arena, &choices, (struct choice){feature_names[i], summaries[i]});
    return choices;
}

static choice_list objective_choices(struct arena *arena)
{
    choice_list choices = {0};
    PUSH(arena, &choices, (struct choice){"latency", "the time of one batch"});
    PUSH(arena, &choices, (struct choice){"throughput", "samples a second, once the pipeline is full"});
    return choices;
}

static choice_list attention_choices(struct arena *arena)
{
    choice_list choices = {0};
    PUSH(arena, &choices, (struct choice){"fused", "one layer, whose scores never reach memory"});
    PUSH(arena, &choices, (struct choice){"plain", "two products with a softmax between"});
    return choices;
}

const struct option_row option_rows[OPTION_COUNT] = {
    [OPTION_PLATFORM] = {"platform", 'p', VALUE_INPUT, "PLATFORM",
                         "the machine: a file, or a shipped name such as f1"},
    [OPTION_WORKLOAD] = {"workload", 'w', VALUE_INPUT, "WORKLOAD",
                         "the network: a file, or a shipped name such as resnet34"},
    [OPTION_MAPPING] = {"mapping", 'm', VALUE_INPUT, "MAPPING", "a mapping file, such as search -o writes"},
    [OPTION_SCENARIO] = {"scenario", 's', VALUE_INPUT, "SCENARIO",
                         "several jobs at once, in place of one workload"},
    [OPTION_OFFSETS] = {"offsets", 0, VALUE_NUMBER, "N",
                        "try the jobs' starts shifted in N ways, for the mean and the worst",
                        .needs = OPTION_SCENARIO, .least = 1, .most = MOST_OFFSETS},
    [OPTION_FOUND] = {"output", 'o', VALUE_OUTPUT, "FILE", "save the mapping, to edit or to simulate"},
    [OPTION_FOLDER] = {"output", 'o', VALUE_TEXT, "DIR",
                       "the folder for the results (default marsim-results)"},
    [OPTION_FITTED] = {"output", 'o', VALUE_OUTPUT, "FILE", "save the fitted design or platform"},
    [OPTION_FITTED_GPU] = {"gpu", 0, VALUE_INPUT, "MODEL",
                           "the design to start from: a file, or a name such as a100"},
    [OPTION_ROWS] = {"rows", 0, VALUE_TEXT, "TEXT",
                     "take the rows whose gpu holds this (default: the design's name)"},
    [OPTION_HOLD_OUT] = {"hold-out", 0, VALUE_TEXT, "N,...",
                         "fit collectives without these GPU counts (default: each in turn)"},
    [OPTION_TASKS] = {"tasks", 0, VALUE_OUTPUT, "FILE", "also write the task graph, which replay reads"},
    [OPTION_TRACE] = {"trace", 0, VALUE_OUTPUT, "FILE", "also write a Chrome trace, which Perfetto opens"},
    [OPTION_HTML] = {"html", 0, VALUE_OUTPUT, "FILE", "also write a page with the timeline and the links"},
    [OPTION_SET] = {"set", 0, VALUE_TEXT, "TARGET.KEY=VALUE",
                    "change the platform, as in link.bandwidth=8Gbps", .needs = OPTION_PLATFORM},
    [OPTION_BATCH] = {"batch", 0, VALUE_NUMBER, "N", "the batch size, in place of the workload's own",
                      .needs = OPTION_WORKLOAD, .least = 1, .most = INT64_MAX},
    [OPTION_PROFILE_BATCH] = {"profile-batch", 0, VALUE_NUMBER, "N",
                              "the batch at which a profile was measured", .needs = OPTION_WORKLOAD,
                              .least = 1, .most = INT64_MAX},
    [OPTION_DIM] = {"dim", 0, VALUE_TEXT, "NAME=SIZE", "bind a symbolic size of an ONNX model",
                    .needs = OPTION_WORKLOAD},
    [OPTION_SEQUENCE] = {"seq", 0, VALUE_NUMBER, "N", "a transformer's tokens in a sample",
                         .needs = OPTION_WORKLOAD, .least = 1, .most = INT64_MAX},
    [OPTION_DECODE] = {"decode", 0, VALUE_NONE, NULL,
                       "one new token after --seq cached ones, in place of prefill",
                       .needs = OPTION_WORKLOAD},
    [OPTION_ATTENTION] = {"attention", 0, VALUE_CHOICE, "KIND", "how a transformer computes attention",
                          .needs = OPTION_WORKLOAD, .choices = attention_choices},
    [OPTION_GPU] = {"gpu", 0, VALUE_INPUT, "MODEL", "the GPU, such as a100, of a topology that names none",
                    .needs = OPTION_PLATFORM},
    [OPTION_ASTRA_SYSTEM] = {"astra-system", 0, VALUE_INPUT, "FILE",
                             "time a Chakra trace by ASTRA-sim's system file"},
    [OPTION_ASTRA_GROUPS] = {"astra-groups", 0, VALUE_INPUT, "FILE",
                             "a Chakra trace's process groups, in ASTRA-sim's JSON"},
    [OPTION_CONVERTED] = {"output", 'o', VALUE_OUTPUT, "FILE",
                          "save the workload or the platform in marsim's own format"},
    [OPTION_DTYPE] = {"dtype", 0, VALUE_TEXT, "TYPE",
                      "the data type, such as fp16, in place of the workload's own",
                      .needs = OPTION_WORKLOAD},
    [OPTION_UNTIL] = {"until", 0, VALUE_TEXT, "LAYER", "end the network at this layer",
                      .needs = OPTION_WORKLOAD},
    [OPTION_ROUTE] = {"route", 0, VALUE_TEXT, "A,B", "show the route from A to B, in place of the overview",
                      .needs = OPTION_PLATFORM},
    [OPTION_METHOD] = {"method", 0, VALUE_CHOICE, "METHOD", "how to search", .choices = method_choices},
    [OPTION_SEED] = {"seed", 0, VALUE_NUMBER, "N", "the same seed gives the same result (default 1)",
                     .most = INT64_MAX},
    [OPTION_BUDGET] = {"budget", 0, VALUE_NUMBER, "N", "mappings to evaluate (default: the method's own)",
                       .least = 1, .most = INT64_MAX},
    [OPTION_TRAIN] = {"train", 0, VALUE_NONE, NULL, "plan a training step, in place of inference"},
    [OPTION_OBJECTIVE] = {"objective", 0, VALUE_CHOICE, "GOAL", "what counts in inference",
                          .choices = objective_choices},
    [OPTION_PIN] = {"pin", 0, VALUE_INPUT, "FILE", "keep this partial mapping, and search the rest"},
    [OPTION_STARTING] = {"start", 0, VALUE_INPUT, "MAPPING", "improve this mapping"},
    [OPTION_WITHOUT] = {"without", 0, VALUE_CHOICE, "FEATURE", "see what a feature of the search is worth",
                        .choices = feature_choices, .has_no_default = true},
    [OPTION_VARY] = {"vary", 0, VALUE_TEXT, "KEY=VALUES", "the values of the batch, or of a key of --set"},
    [OPTION_RESULTS] = {"output", 'o', VALUE_OUTPUT, "FILE", "keep each finished point here, and resume"},
    [OPTION_SHARD] = {"shard", 0, VALUE_TEXT, "I/N", "do part I of N, counting from 1, for merge to join",
                      .needs = OPTION_RESULTS},
    [OPTION_TARGET] = {"target", 0, VALUE_TEXT, "TIME", "name the cheapest point with at most this latency"},
    [OPTION_CSV] = {"csv", 0, VALUE_OUTPUT, "FILE", "also write the table as CSV"},
    [OPTION_PLOT] = {"plot", 0, VALUE_OUTPUT, "FILE", "also draw it, as .svg, .png or .pdf"},
    [OPTION_FIT] = {"fit", 0, VALUE_TEXT, "TARGET.KEY=START", "fit this key of --set to the measured times"},
    [OPTION_QUICK] = {"quick", 0, VALUE_NONE, NULL, "one seed and short searches, for a first look"},
    [OPTION_JOBS] = {"jobs", 'j', VALUE_NUMBER, "N", "simulations to run at once (default: one a processor)",
                     .least = 1, .most = MOST_JOBS},
    [OPTION_DETAIL] = {"detail", 0, VALUE_CHOICE, "DETAIL", "how to replay collectives",
                       .choices = detail_choices},
    [OPTION_PLAIN] = {"plain", 0, VALUE_NONE, NULL, "replay without shortcuts: slower, with the same times"},
    [OPTION_JSON] = {"json", 0, VALUE_NONE, NULL, "print JSON in place of text"},
    [OPTION_MAN] = {"man", 0, VALUE_NONE, NULL, "print the man page, in roff"},
    [OPTION_COMPLETION] = {"completion", 0, VALUE_NONE, NULL,
                           "print the script that completes commands in bash"},
    [OPTION_HELP] = {"help", 'h', VALUE_NONE, NULL, "print this help"},
};

const char *option_flag(enum option_id option, struct arena *arena)
{
    const struct option_row *row = &option_rows[option];
    return row->letter ? arena_printf(arena, "-%c", row->letter) : arena_printf(arena, "--%s", row->name);
}

const char *option_usage(enum option_id option, struct arena *arena)
{
    const char *flag = option_flag(option, arena);
    const char *value_name = option_rows[option].value_name;
    return value_name ? arena_printf(arena, "%s %s", flag, value_name) : flag;
}
