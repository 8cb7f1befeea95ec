/* The platform grows until it holds the largest timing. A timing's members fill its servers evenly, from the
 * first. */
#include "study/calibration/collective_samples.h"

#include <string.h>

#include "sim/base/number.h"
#include "sim/tasks/collectives/script.h"

enum { MOST_EDGES = 300000 };

struct placer {
    struct sample_set *set;
    struct arena *arena;
    struct error *error;
};

static const char *class_between(const struct platform *platform, int from, int to)
{
    return route_costs(platform, platform_route(platform, from, to)).class_name;
}

static const struct platform *grow_platform(struct placer *placer, const struct platform *platform,
                                            int64_t count)
{
    if (count <= platform->accelerator_count)
        return platform;
    const char *override = arena_printf(placer->arena, "accelerators.count=%d", (int)count);
    PUSH(placer->arena, &placer->set->overrides, override);
    platform =
        platform_from_settings(placer->set->given, placer->set->overrides, placer->arena, placer->error);
    if (!platform)
        error_add_subject(placer->error, (struct place){0}, "the timings need %d accelerators", (int)count);
    return platform;
}

/* The first server ends where routes from its first accelerator change class. */
static int find_server_size(const struct platform *platform)
{
    int size = 2;
    while (size < platform->accelerator_count &&
           strcmp(class_between(platform, 0, size), class_between(platform, 0, 1)) == 0)
        size++;
    return size;
}

static bool add_sample(struct placer *placer, const struct collective_timing *timing,
                       const struct platform *platform, int server_size)
{
    const int count = (int)timing->gpus;
    const int per_server = timing->nodes > 0 ? count / (int)timing->nodes : server_size;
    if (per_server > server_size)
        return FAIL_AT(placer->error, timing->place,
                       "this has %d GPUs a node and the platform %d; give the platform that was timed",
                       per_server, server_size);
    int *members = NEW_ARRAY(placer->arena, int, count);
    struct sample sample = {*timing, {timing->kind, NULL, members, count, timing->bytes}};
    for (int i = 1; i < count; i++) {
        members[i] = i / per_server * server_size + i % per_server;
        const char *class_name = class_between(platform, members[i - 1], members[i]);
        if (!names_contain(sample.classes, class_name))
            PUSH(placer->arena, &sample.classes, class_name);
        if (!names_contain(placer->set->classes, class_name))
            PUSH(placer->arena, &placer->set->classes, class_name);
    }
    PUSH(placer->arena, &placer->set->samples, sample);
    return true;
}

/* Bounds the time of a fit, and keeps an all-to-all within what its algorithm takes. */
static bool check_amount(collective_timing_list timings, struct error *error)
{
    int64_t edges = 0;
    EACH (timing, timings) {
        edges += timing->gpus * (timing->kind == COLLECTIVE_ALL_TO_ALL ? timing->gpus : 1);
        if (edges > MOST_EDGES)
            return FAIL_AT(error, timing->place, "the timings pass %d edges between GPUs here; give fewer",
                           MOST_EDGES);
    }
    return true;
}

static bool place_timings(struct placer *placer, collective_timing_list timings,
                          const struct platform *platform)
{
    int64_t gpus = 0;
    int64_t nodes = 0;
    EACH (timing, timings) {
        gpus = max_int64(gpus, timing->gpus);
        nodes = max_int64(nodes, timing->nodes);
    }
    platform = grow_platform(placer, platform, gpus);
    const int server_size = platform ? find_server_size(platform) : 0;
    platform = platform ? grow_platform(placer, platform, nodes * server_size) : NULL;
    if (!platform)
        return false;
    placer->set->inner_class = class_between(platform, 0, 1);
    EACH (timing, timings)
        if (!add_sample(placer, timing, platform, server_size))
            return false;
    placer->set->platform = platform;
    return true;
}

bool samples_read(const struct request *request, const struct problem *problem, struct sample_set *set,
                  struct arena *arena, struct error *error)
{
    *set = (struct sample_set){problem->platform_settings};
    if (!set->given)
        return FAIL(error, ERROR_INPUT,
                    "timings of collectives fit a platform; name it with " OPTION("platform"));
    if (!setting_find(set->given, "collectives"))
        PUSH(arena, &set->overrides, "collectives.algorithm=nccl");

    const struct platform *platform = platform_from_settings(set->given, set->overrides, arena, error);
    if (!platform)
        return false;
    const char *wanted = request->rows
                             ? request->rows
                             : platform->designs.items[platform->nodes.items[0].designs.items[0]].name;
    collective_timing_list timings = {0};
    EACH (path, request->operands)
        if (!collective_timings_read(*path, wanted, &timings, &set->notes, arena, error))
            return false;
    return check_amount(timings, error) &&
           place_timings(&(struct placer){set, arena, error}, timings, platform);
}
