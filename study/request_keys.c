/* The table of keys. Parsing, help, the man page, bash's completion, experiment and scenario files and the
 * fingerprint of a sweep all follow from it. Within a group, the help lists the keys in this order. */
#include "study/request.h"

enum { MOST_WORKERS = 1024, MOST_OFFSETS = 10000 };

static struct request_choice method_choice(int index)
{
    const struct method_traits *method = search_method_at(index);
    return method ? (struct request_choice){method->name, method->summary} : (struct request_choice){0};
}

static struct request_choice objective_choice(int index)
{
    return (struct request_choice){objectives[index].name, objectives[index].summary};
}

static struct request_choice feature_choice(int index)
{
    static const char *const summaries[FEATURE_COUNT + 1] = {
        [FEATURE_FEEDBACK] = "the estimate alone decides",
        [FEATURE_SS] = "no shared shards",
        [FEATURE_OVERLAP] = "shared shards and streamed weights wait for compute",
        [FEATURE_SHARDING] = "layers are cut as the baseline cuts them",
        [FEATURE_DESIGNS] = "the baseline's sets and designs are kept",
        [FEATURE_MICROBATCHES] = "the batch goes through whole",
        [FEATURE_RESIDENCE] = "h2h streams all weights",
        [FEATURE_LOCALITY] = "h2h maps by computation alone",
        [FEATURE_ADAPTATION] = "h2h decides only by its own rules",
        [FEATURE_SUBSETS] = "data uses all the accelerators",
        [FEATURE_TILES] = "shards run whole, and nothing is prefetched",
        [FEATURE_DEPTH_FIRST] = "a layer ends all its tiles before the next begins",
    };
    return (struct request_choice){feature_names[index], summaries[index]};
}

static struct request_choice weights_choice(int index)
{
    static const char *const summaries[] = {
        [WEIGHTS_RESIDENT] = "those that fit are on the accelerators beforehand",
        [WEIGHTS_STREAMED] = "none is on an accelerator when the run starts",
        NULL,
    };
    return (struct request_choice){weight_storage_names[index], summaries[index]};
}

static struct request_choice traffic_choice(int index)
{
    static const struct request_choice choices[SET_TRAFFIC_COUNT + 1] = {
        [TRAFFIC_RESHARDS] = {"reshards", "transfers from one layer to the next, halos included"},
        [TRAFFIC_COLLECTIVES] = {"collectives", "such as the all-reduce of partial sums"},
    };
    return choices[index];
}

static struct request_choice detail_choice(int index)
{
    static const char *const summaries[] = {
        [DETAIL_AUTO] = "by steps up to 100,000 messages, folded beyond",
        [DETAIL_STEPS] = "message by message",
        [DETAIL_FOLDED] = "one flow for each edge of a collective",
        NULL,
    };
    return (struct request_choice){detail_names[index], summaries[index]};
}

static struct request_choice attention_choice(int index)
{
    static const struct request_choice choices[] = {
        {"fused", "one layer, whose scores never reach memory"},
        {"plain", "two products with a softmax between"},
        {0},
    };
    return choices[index];
}

#define AT(field) offsetof(struct request, field)

const struct request_key request_keys[] = {
    {"platform", REQUEST_TEXT, AT(platform), "PLATFORM", "the machine: a file, or a shipped name such as f1",
     KEYS_PLATFORM, 'p', .file = FILE_READ, .shipped = SHIPPED_PLATFORMS, .takes_json = true},
    {"workload", REQUEST_TEXT, AT(workload), "WORKLOAD",
     "the network: a file, or a shipped name such as resnet34", KEYS_WORKLOAD, 'w', .excluded_by = "scenario",
     .file = FILE_READ, .shipped = SHIPPED_WORKLOADS},
    {"mapping", REQUEST_TEXT, AT(mapping), "MAPPING", "a mapping file, such as search -o writes",
     KEYS_MAPPING, 'm', .excluded_by = "scenario", .file = FILE_READ, .takes_json = true},
    {"scenario", REQUEST_TEXT, AT(scenario), "SCENARIO", "several jobs at once, in place of one workload",
     .letter = 's', .file = FILE_READ},
    {"offsets", REQUEST_NUMBER, AT(offset_count), "N",
     "try the jobs' starts shifted in N ways, for the mean and the worst", .needs = "scenario", .least = 1,
     .most = MOST_OFFSETS},

    {"batch", REQUEST_NUMBER, AT(workload_options.batch), "N",
     "the batch size, in place of the workload's own", KEYS_WORKLOAD, .needs = "workload", .least = 1},
    {"dtype", REQUEST_TEXT, AT(workload_options.dtype), "TYPE",
     "the data type, such as fp16, in place of the workload's own", KEYS_WORKLOAD, .needs = "workload"},
    {"weight_dtype", REQUEST_TEXT, AT(workload_options.weight_dtype), "TYPE",
     "the type, such as int4, of the weights that MACs multiply by", KEYS_WORKLOAD, .needs = "workload"},
    {"cache_dtype", REQUEST_TEXT, AT(workload_options.cache_dtype), "TYPE",
     "the type of the cached keys and values", KEYS_WORKLOAD, .needs = "workload"},
    {"until", REQUEST_TEXT, AT(workload_options.until), "LAYER", "end the network at this layer",
     KEYS_WORKLOAD, .needs = "workload"},
    {"seq", REQUEST_NUMBER, AT(workload_options.sequence), "N", "a transformer's tokens in a sample",
     KEYS_WORKLOAD, .needs = "workload", .least = 1},
    {"decode", REQUEST_SWITCH, AT(workload_options.decodes), NULL,
     "one new token after " OPTION("seq") " cached ones, in place of prefill", KEYS_WORKLOAD,
     .needs = "workload"},
    {"attention", REQUEST_ENUM, AT(workload_options.attention), "KIND",
     "how a transformer computes attention", KEYS_WORKLOAD, .needs = "workload", .least = ATTENTION_FUSED,
     .choice = attention_choice},
    {"dim", REQUEST_TEXTS, AT(workload_options.sizes), "NAME=SIZE", "bind a symbolic size of an ONNX model",
     KEYS_WORKLOAD, .needs = "workload"},
    {"profile_batch", REQUEST_NUMBER, AT(workload_options.profile_batch), "N",
     "the batch at which a profile was measured", KEYS_WORKLOAD, .needs = "workload", .least = 1},

    {"set", REQUEST_TEXTS, AT(overrides), "TARGET.KEY=VALUE",
     "change the platform, as in link.bandwidth=8Gbps", KEYS_PLATFORM, .needs = "platform"},
    {"gpu", REQUEST_TEXT, AT(platform_options.gpu), "MODEL",
     "the GPU, such as a100, of a topology that names none", KEYS_PLATFORM, .needs = "platform",
     .file = FILE_READ, .shipped = SHIPPED_DESIGNS},
    {"stack", REQUEST_TEXT, AT(platform_options.stack), "STACK",
     "the software, such as nemo (default in training: the platform's)", KEYS_PLATFORM, .needs = "platform",
     .file = FILE_READ, .shipped = SHIPPED_STACKS},

    {"astra_system", REQUEST_TEXT, AT(trace_options.system_path), "FILE",
     "time a Chakra trace by ASTRA-sim's system file", KEYS_TRACE, .file = FILE_READ},
    {"astra_groups", REQUEST_TEXT, AT(trace_options.groups_path), "FILE",
     "a Chakra trace's process groups, in ASTRA-sim's JSON", KEYS_TRACE, .file = FILE_READ},

    {"method", REQUEST_TEXT, AT(search.method), "METHOD", "how to search", KEYS_METHOD,
     .choice = method_choice},
    {"seed", REQUEST_NUMBER, AT(search.seed), "N", "the same seed gives the same result", KEYS_METHOD,
     .fallback = "1"},
    {"budget", REQUEST_NUMBER, AT(search.budget), "N", "mappings to evaluate (default: the method's own)",
     KEYS_METHOD, .least = 1},
    {"train", REQUEST_SWITCH, AT(search.trains), NULL, "plan a training step, in place of inference",
     KEYS_GOAL},
    {"objective", REQUEST_TEXT, AT(search.objective), "GOAL", "what counts in inference", KEYS_GOAL,
     .excluded_by = "train", .choice = objective_choice},
    {"limit", REQUEST_LIMITS, AT(search.limits), "KEY=VALUE", "the most cost, area, power, energy or latency",
     KEYS_GOAL},
    {"weights", REQUEST_ENUM, AT(search.weights), "WHERE", "where the weights start", KEYS_GOAL,
     .excluded_by = "train", .choice = weights_choice},
    {"pin", REQUEST_TEXT, AT(pin), "FILE", "keep this partial mapping, and search the rest", KEYS_GOAL,
     .excluded_by = "scenario", .file = FILE_READ, .takes_json = true},
    {"start", REQUEST_TEXT, AT(start), "MAPPING", "improve this mapping", KEYS_GOAL,
     .excluded_by = "scenario", .file = FILE_READ, .takes_json = true},
    {"without", REQUEST_FLAGS, AT(search.without), "FEATURE", "see what a feature of the search is worth",
     KEYS_METHOD, .choice = feature_choice},

    {"free", REQUEST_FLAGS, AT(conventions.is_free), "TRAFFIC",
     "charge no time for this traffic within a set", KEYS_MODEL, .choice = traffic_choice},
    {"sets_in_groups", REQUEST_SWITCH, AT(conventions.keeps_sets_in_groups), NULL,
     "no set may span groups of accelerators, such as servers", KEYS_MODEL},

    {"detail", REQUEST_ENUM, AT(search.replay.detail), "DETAIL", "how to replay collectives", KEYS_REPLAY,
     .choice = detail_choice},
    {"plain", REQUEST_SWITCH, AT(search.replay.is_plain), NULL,
     "replay without shortcuts: slower, with the same times", KEYS_REPLAY, .keeps_figures = true},
    {"brief", REQUEST_SWITCH, AT(is_brief), NULL, "replay once, and leave out the figures that need more",
     .excluded_by = "offsets"},
    {"jobs", REQUEST_NUMBER, AT(worker_count), "N", "simulations to run at once (default: one a processor)",
     .letter = 'j', .least = 1, .most = MOST_WORKERS},

    {"route", REQUEST_TEXTS, AT(routes), "A,B", "show the route from A to B, in place of the overview",
     .needs = "platform"},
    {"vary", REQUEST_TEXTS, AT(varied), "KEY=VALUES",
     "the values of the batch, a limit, or a key of " OPTION("set")},
    {"shard", REQUEST_TEXT, AT(shard), "I/N", "do part I of N, counting from 1, for merge to join",
     .needs = "output"},
    {"target", REQUEST_TIME, AT(target_s), "TIME", "name the cheapest point with at most this latency"},
    {"front", REQUEST_TEXT, AT(front), "FIGURES",
     "list and plot the front of two or three figures, as latency,cost"},
    {"quick", REQUEST_SWITCH, AT(is_quick), NULL, "one seed and short searches, for a first look"},
    {"data", REQUEST_TEXT, AT(data_folder), "DIR", "also look for the experiment's workloads in this folder"},
    {"fit", REQUEST_TEXTS, AT(fitted), "TARGET.KEY=START",
     "fit this key of " OPTION("set") " to the measured times"},
    {"rows", REQUEST_TEXT, AT(rows), "TEXT",
     "take the rows whose gpu holds this (default: the design's name)"},
    {"hold_out", REQUEST_TEXT, AT(hold_out), "N,...",
     "fit collectives without these GPU counts (default: each in turn)"},

    {"output", REQUEST_TEXT, AT(output), "FILE", "save the mapping, to edit or to simulate", .letter = 'o',
     .file = FILE_WRITTEN},
    {"save_platform", REQUEST_TEXT, AT(saved_platform), "FILE", "also save the machine that was chosen",
     .file = FILE_WRITTEN},
    {"tasks", REQUEST_TEXT, AT(tasks_path), "FILE", "also write the task graph, which replay reads",
     .excluded_by = "scenario", .file = FILE_WRITTEN},
    {"trace", REQUEST_TEXT, AT(trace_path), "FILE", "also write a Chrome trace, which Perfetto opens",
     .file = FILE_WRITTEN},
    {"html", REQUEST_TEXT, AT(html_path), "FILE", "also write a page with the timeline and the links",
     .file = FILE_WRITTEN},
    {"missing_shapes", REQUEST_TEXT, AT(missing_shapes_path), "FILE",
     "also write, as CSV, the shapes that a table of times lacks", .excluded_by = "scenario",
     .file = FILE_WRITTEN},
    {"ranks", REQUEST_TEXTS, AT(ranks), "RANKS",
     "show only these in the trace or the page, as 0-7,64 or gpu[0-7]"},
    {"csv", REQUEST_TEXT, AT(csv_path), "FILE", "also write the table as CSV", .file = FILE_WRITTEN},
    {"plot", REQUEST_TEXT, AT(plot_path), "FILE", "also draw it, as .svg, .png or .pdf",
     .file = FILE_WRITTEN},
    {"json", REQUEST_SWITCH, AT(wants_json), NULL, "print JSON in place of text"},
    {"man", REQUEST_SWITCH, AT(wants_man), NULL, "print the man page, in roff"},
    {"completion", REQUEST_SWITCH, AT(wants_completion), NULL,
     "print the script that completes commands in bash"},
    {"python", REQUEST_SWITCH, AT(wants_python), NULL, "print the functions of the Python package"},
    {"help", REQUEST_SWITCH, AT(wants_help), NULL, "print this help", .letter = 'h'},
    {0},
};
