/* A machine has 4 to 16 accelerators on one of four fabrics, and each smaller machine is a part of it. Its
 * memory is ample, or about as large as the network's weights. */
#include "tests/mapping/search/best/dominance.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/random.h"
#include "sim/io/file.h"
#include "sim/platform/readers/readers.h"

const char *const rival_names[RIVAL_COUNT] = {"pinned designs",  "without feedback",     "without ss",
                                              "without overlap", "without microbatches", "fewer accelerators",
                                              "less memory",     "separate samples"};

static const struct {
    const char *name;
    int64_t sequence;
} networks[] = {{"alexnet"},    {"vgg16"},      {"resnet34"},       {"resnet50"},
                {"casia-surf"}, {"facebagnet"}, {"bert-base", 128}, {"gpt2", 128}};

static const struct family {
    const char *name, *designs, *offered;
    double bytes_per_s; /* of a usual link */
    const char *latency;
} families[] = {
    {"FPGAs",
     "{ name = \"x\"; model = \"superlip\"; out_channels = 64; in_channels = 7; rows = 7; columns = 14; "
     "clock = \"200MHz\"; memory_bandwidth = \"16GB/s\"; },"
     "{ name = \"y\"; model = \"systolic\"; rows = 11; columns = 13; lanes = 8; clock = \"200MHz\"; "
     "memory_bandwidth = \"16GB/s\"; },"
     "{ name = \"z\"; model = \"winograd\"; tile = 6; kernel = 3; in_channels = 2; out_channels = 8; clock = "
     "\"200MHz\"; memory_bandwidth = \"16GB/s\"; }",
     "[\"x\", \"y\", \"z\"]", 2e9, "1us"},
    {"chiplets",
     "{ name = \"x\"; model = \"array\"; clock = \"1GHz\"; out_channels = 48; in_channels = 48; },"
     "{ name = \"y\"; model = \"array\"; clock = \"1GHz\"; out_channels = 16; in_channels = 4; rows = 4; "
     "columns = 4; }",
     "[\"x\", \"y\"]", 16e9, "20ns"},
    {"GPUs", "{ name = \"x\"; model = \"roofline\"; peak = \"14TFLOP/s\"; memory_bandwidth = \"900GB/s\"; }",
     "[\"x\"]", 16e9, "1us"},
};

enum fabric { MESH, SWITCH, TREE, GROUPS, FABRIC_COUNT };

static const char *const fabric_names[] = {"mesh", "switch", "tree", "groups"};

struct machine {
    const struct family *family;
    enum fabric fabric;
    int count, columns; /* a mesh has whole rows */
    double bytes_per_s;
    int64_t memory_bytes, tight_bytes; /* the second is about its share of the weights */
    bool has_host;
};

static const char *fabric_text(const struct machine *machine, const char *link, struct arena *arena)
{
    switch (machine->fabric) {
    case MESH:
        return arena_printf(arena, "{ kind = \"mesh\"; over = \"a\"; shape = [%d, %d]; %s }",
                            machine->count / machine->columns, machine->columns, link);
    case SWITCH:
        return arena_printf(arena, "{ kind = \"switch\"; name = \"hub\"; over = \"a\"; %s }", link);
    case TREE:
        return arena_printf(arena,
                            "{ kind = \"switch\"; name = \"leaf\"; over = \"a\"; group = 3; %s }, { kind = "
                            "\"switch\"; name = \"root\"; over = \"leaf\"; %s }",
                            link, link);
    default:
        return arena_printf(arena, "{ kind = \"full\"; over = \"a\"; group = 4; %s }", link);
    }
}

/* Groups meet only at the host, to which each accelerator then has a slower link. */
static const char *platform_text(const struct machine *machine, struct arena *arena)
{
    const struct family *family = machine->family;
    const bool is_grouped = machine->fabric == GROUPS;
    const char *link = arena_printf(arena, "bandwidth = \"%.0fB/s\"; latency = \"%s\";", machine->bytes_per_s,
                                    family->latency);
    const char *host = arena_printf(arena,
                                    "host = \"host\";\nlinks = ({ ends = [\"%s\", \"host\"]; bandwidth = "
                                    "\"%.0fB/s\"; latency = \"1us\"; });\n",
                                    is_grouped ? "a" : "a0", machine->bytes_per_s / (is_grouped ? 4 : 1));
    return arena_printf(arena,
                        "designs = (%s);\naccelerators = ({ name = \"a\"; count = %d; memory = \"%" PRId64
                        "B\"; designs = %s; });\nfabrics = (%s);\n%s",
                        family->designs, machine->count, machine->memory_bytes, family->offered,
                        fabric_text(machine, link, arena), machine->has_host || is_grouped ? host : "");
}

static struct machine draw_machine(struct random *random, const struct workload *workload)
{
    struct machine machine = {&families[random_below(random, LENGTH(families))],
                              (enum fabric)random_below(random, FABRIC_COUNT)};
    machine.columns = random_between(random, 2, 4);
    machine.count = machine.fabric == MESH ? machine.columns * random_between(random, 2, 4)
                                           : random_between(random, 4, 12);
    machine.bytes_per_s = machine.family->bytes_per_s * exp2(random_between(random, -2, 2));
    machine.has_host = random_chance(random, 0.7);
    double weight_bytes = 0;
    double largest_bytes = 0; /* of an activation, for one sample */
    EACH (tensor, workload->tensors) {
        weight_bytes += tensor->kind == TENSOR_WEIGHT ? (double)tensor->bytes : 0;
        largest_bytes = tensor->kind == TENSOR_WEIGHT
                            ? largest_bytes
                            : fmax(largest_bytes, (double)tensor->bytes / (double)workload->batch);
    }
    const double tight_bytes =
        (weight_bytes + 2 * largest_bytes) / machine.count * (0.7 + 1.3 * random_unit(random));
    machine.tight_bytes = (int64_t)tight_bytes;
    machine.memory_bytes = (int64_t)(random_chance(random, 0.4)
                                         ? tight_bytes
                                         : 2 * (weight_bytes + 4 * largest_bytes * (double)workload->batch));
    return machine;
}

struct bout {
    const struct workload *workload;
    struct search_options options;
    struct arena *arena;
    struct error *error;
};

static const struct platform *build(const struct bout *bout, const struct machine *machine)
{
    const struct setting *root =
        setting_read_text(platform_text(machine, bout->arena), "platform.cfg", bout->arena, bout->error);
    return root ? platform_from_settings(root, (name_list){0}, bout->arena, bout->error) : NULL;
}

/* Finding nothing that fits is no failure. `platform` is NULL if it could not be built. */
static bool search(struct bout bout, const struct platform *platform, double *latency_s,
                   const struct mapping **mapping)
{
    struct search_result result;
    const bool found =
        platform && search_run(bout.workload, platform, &bout.options, &result, bout.arena, bout.error);
    *latency_s = found ? result.metrics.latency_s : INFINITY;
    if (mapping)
        *mapping = found ? result.mapping : NULL;
    return found || bout.error->kind == ERROR_NO_ANSWER;
}

/* One design for the first accelerators, and one, perhaps the same, for the rest. */
static bool search_pinned(struct bout bout, const struct platform *platform, struct random *random,
                          double *latency_s)
{
    struct mapping *pinned = mapping_create(bout.workload, platform, bout.arena);
    const int designs[] = {random_below(random, platform->designs.count),
                           random_below(random, platform->designs.count)};
    const int first_count = random_between(random, 1, platform->accelerator_count - 1);
    for (int a = 0; a < platform->accelerator_count; a++)
        pinned->designs[a] = designs[a >= first_count];
    bout.options.pins = &(struct pins){pinned, NEW_ARRAY(bout.arena, bool, bout.workload->layers.count)};
    return platform->designs.count == 1 || search(bout, platform, latency_s, NULL);
}

/* The mapping that is found for one sample, with a micro-batch for each. */
static bool search_samples(struct bout bout, const struct platform *platform, double *latency_s)
{
    const struct workload *whole = bout.workload;
    const struct mapping *found = NULL;
    bout.workload = workload_at_batch(whole, 1, bout.arena, bout.error);
    if (!bout.workload || !search(bout, platform, latency_s, &found))
        return false;
    if (!found)
        return true;
    struct mapping *stream = mapping_copy(found, bout.arena);
    struct run_settings run_settings = found->run_settings;
    run_settings.microbatches = (int)whole->batch;
    stream->workload = whole;
    struct evaluation evaluation;
    if (!mapping_set_run_settings(stream, &run_settings, bout.arena, bout.error) ||
        !mapping_evaluate(stream, &(struct evaluation_options){EVALUATE_REPLAY, .overflow = OVERFLOW_STOPS},
                          &evaluation, bout.arena, bout.error))
        return false;
    *latency_s = evaluation.excess_bytes > 0 ? INFINITY : evaluation.metrics.latency_s;
    return true;
}

static bool search_without(struct bout bout, const struct platform *platform, enum feature feature,
                           double *latency_s)
{
    bout.options.without[feature] = true;
    return search(bout, platform, latency_s, NULL);
}

static bool run_rivals(struct bout bout, const struct machine *machine, const struct platform *platform,
                       struct random *random, double *rivals_s)
{
    struct machine fewer = *machine;
    struct machine smaller = *machine;
    fewer.count -= machine->fabric == MESH ? machine->columns : random_between(random, 1, machine->count / 2);
    smaller.memory_bytes = (int64_t)(fmin((double)machine->memory_bytes, 3 * (double)machine->tight_bytes) *
                                     (0.4 + 0.5 * random_unit(random)));
    return search_pinned(bout, platform, random, &rivals_s[RIVAL_PINNED_DESIGNS]) &&
           search_without(bout, platform, FEATURE_FEEDBACK, &rivals_s[RIVAL_WITHOUT_FEEDBACK]) &&
           search_without(bout, platform, FEATURE_SS, &rivals_s[RIVAL_WITHOUT_SS]) &&
           search_without(bout, platform, FEATURE_OVERLAP, &rivals_s[RIVAL_WITHOUT_OVERLAP]) &&
           search(bout, build(&bout, &fewer), &rivals_s[RIVAL_FEWER_ACCELERATORS], NULL) &&
           search(bout, build(&bout, &smaller), &rivals_s[RIVAL_LESS_MEMORY], NULL) &&
           (bout.workload->batch == 1 ||
            (search_without(bout, platform, FEATURE_MICROBATCHES, &rivals_s[RIVAL_WITHOUT_MICROBATCHES]) &&
             search_samples(bout, platform, &rivals_s[RIVAL_SEPARATE_SAMPLES])));
}

bool contest_run(uint64_t seed, int64_t budget, const char *folder, struct contest *contest,
                 struct arena *arena, struct error *error)
{
    struct random random = random_seeded(seed);
    const int network = random_below(&random, LENGTH(networks));
    const struct workload_options options = {random_chance(&random, 0.3) ? random_between(&random, 2, 16) : 1,
                                             .sequence = networks[network].sequence};
    const struct bout bout = {
        workload_read(arena_printf(arena, "%s/workloads/%s.cfg", TEST_ROOT, networks[network].name), &options,
                      arena, error),
        {.seed = 1, .budget = budget, .worker_count = 1},
        arena,
        error};
    if (!bout.workload)
        return false;
    const struct machine machine = draw_machine(&random, bout.workload);
    const struct platform *platform = build(&bout, &machine);
    const char *text = platform_text(&machine, arena);
    for (int rival = 0; rival < RIVAL_COUNT; rival++)
        contest->rivals_s[rival] = NAN;
    snprintf(contest->summary, sizeof contest->summary,
             "%s at batch %" PRId64 " on %d %s of %.1f MB, %s at %g GB/s", networks[network].name,
             options.batch, machine.count, machine.family->name, (double)machine.memory_bytes / 1e6,
             fabric_names[machine.fabric], machine.bytes_per_s / 1e9);
    return platform &&
           (!folder || file_replace(arena_printf(arena, "%s/%" PRIu64 ".cfg", folder, seed), text,
                                    (int64_t)strlen(text), error)) &&
           search(bout, platform, &contest->default_s, NULL) &&
           run_rivals(bout, &machine, platform, &random, contest->rivals_s);
}

enum rival contest_strongest(const struct contest *contest)
{
    enum rival strongest = RIVAL_WITHOUT_FEEDBACK;
    for (enum rival rival = 0; rival < RIVAL_COUNT; rival++)
        strongest = contest->rivals_s[rival] < contest->rivals_s[strongest] ? rival : strongest;
    return strongest;
}

double contest_ratio(const struct contest *contest)
{
    const double rival_s = contest->rivals_s[contest_strongest(contest)];
    return isinf(rival_s) ? 1 : contest->default_s / rival_s;
}
