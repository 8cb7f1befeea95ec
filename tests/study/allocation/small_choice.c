/* The enumerations use only the search for one mapping, and the replay of a scenario. */
#include "tests/study/allocation/small_choice.h"

#include <math.h>

#include "sim/base/random.h"
#include "sim/base/text.h"
#include "sim/platform/part.h"
#include "study/allocation/allocation.h"
#include "study/scenario/merged_graph.h"

enum { DESIGN_COUNT = 3, SHARED_COUNT = 4, MOST_JOBS = 3 };

/* Every search gets this budget: the one allocation search, and each search of an enumeration. */
static const struct search_options plain_options = {.budget = 200, .seed = 1, .worker_count = 1};

static const struct workload *draw_workload(struct random *random, struct arena *arena, struct error *error)
{
    text_builder text = {0};
    const int side = 8 << random_below(random, 3);
    int channels = 8 << random_below(random, 3);
    text_printf(&text, arena, "inputs = ( { name = \"x\"; shape = [1, %d, %d, %d]; } );\nlayers = (",
                channels, side, side);
    const int count = random_between(random, 2, 4);
    for (int layer = 0; layer < count; layer++) {
        const bool is_depthwise = random_chance(random, 0.25);
        const int pad = is_depthwise ? 1 : random_below(random, 2);
        channels = is_depthwise ? channels : 8 << random_below(random, 4);
        text_printf(&text, arena,
                    "%s{ name = \"c%d\"; op = \"conv\"; out = %d; groups = %d; kernel = %d; pad = %d; }\n",
                    layer > 0 ? "," : "", layer, channels, is_depthwise ? channels : 1, 2 * pad + 1, pad);
    }
    text_printf(&text, arena, ");");
    const struct setting *root = setting_read_text(text_finish(&text, arena), "workload.cfg", arena, error);
    return root ? workload_from_settings(root, NULL, arena, error) : NULL;
}

static const struct platform *draw_platform(struct random *random, int count, const char *offered,
                                            bool has_host, struct arena *arena, struct error *error)
{
    const int large_cost = random_between(random, 3, 5);
    const int groups_cost = random_between(random, 1, 3);
    const char *fabric = random_chance(random, 0.5) ? "ring" : "full";
    const int gbps = 2 << random_below(random, 6);
    const char *text = arena_printf(
        arena,
        "designs = (\n"
        "{ name = \"small\"; model = \"array\"; clock = \"1GHz\"; out_channels = 4; in_channels = 4; cost = "
        "1; },\n"
        "{ name = \"large\"; model = \"array\"; clock = \"1GHz\"; out_channels = 8; in_channels = 8; cost = "
        "%d; },\n"
        "{ name = \"groups\"; model = \"array\"; clock = \"1GHz\"; groups = 4; rows = 2; columns = 4; cost = "
        "%d; });\n"
        "accelerators = ( { name = \"a\"; count = %d; memory = \"1GB\"; designs = [%s]; } );\n"
        "fabrics = ( { kind = \"%s\"; over = \"a\"; bandwidth = \"%dGbps\"; latency = \"100ns\"; } );\n%s",
        large_cost, groups_cost, count, offered, fabric, gbps,
        has_host ? "host = \"h\"; links = ( { ends = [\"h\", \"a0\"]; bandwidth = \"32Gbps\"; } );" : "");
    const struct setting *root = setting_read_text(text, "platform.cfg", arena, error);
    return root ? platform_from_settings(root, (name_list){0}, arena, error) : NULL;
}

static bool search_allocation(const struct problem *problem, const struct search_options *options,
                              struct choice_outcome *outcome, struct arena *arena, struct error *error)
{
    struct allocation_result result;
    if (!allocation_search(problem, options, 0, &result, arena, error))
        return false;
    *outcome = (struct choice_outcome){result.standing.latency_s, INFINITY, INFINITY};
    EACH (baseline, result.baselines)
        if (baseline->standing.overshoot == 0)
            outcome->baseline_s = fmin(outcome->baseline_s, baseline->standing.latency_s);
    return true;
}

/* Reads `mix` as a digit for each design, and places the designs in order. Returns the cost, or INFINITY. */
static double place_mix(const struct platform *platform, int mix, int *designs)
{
    const int count = platform->accelerator_count;
    int placed = 0;
    for (int a = 0; a < count; a++)
        designs[a] = UNBUILT;
    for (int design = 0; design < DESIGN_COUNT; design++, mix /= count + 1) {
        for (int copy = 0; copy < mix % (count + 1); copy++) {
            if (placed == count)
                return INFINITY;
            designs[placed++] = design;
        }
    }
    return placed > 0 ? platform_cost(platform, designs) : INFINITY;
}

bool small_choice_under_cost(uint64_t seed, struct choice_outcome *outcome, struct arena *arena,
                             struct error *error)
{
    struct random random = random_seeded(seed);
    const int count = random_between(&random, 4, 5);
    const struct platform *platform =
        draw_platform(&random, count, "\"small\", \"large\", \"groups\"", false, arena, error);
    const struct workload *workload = platform ? draw_workload(&random, arena, error) : NULL;
    struct search_options options = plain_options;
    options.limits.of[LIMIT_COST].most = random_between(&random, 3, 10);
    if (!workload || !search_allocation(&(struct problem){.platform = platform, .workload = workload},
                                        &options, outcome, arena, error))
        return false;
    int *designs = NEW_ARRAY(arena, int, count);
    for (int mix = 0; mix < (count + 1) * (count + 1) * (count + 1); mix++) {
        if (place_mix(platform, mix, designs) > options.limits.of[LIMIT_COST].most)
            continue;
        struct search_result result;
        if (!search_run(workload, platform_part_create(platform, designs, arena).platform, &plain_options,
                        &result, arena, error))
            return false;
        outcome->enumerated_s = fmin(outcome->enumerated_s, result.metrics.latency_s);
    }
    return true;
}

/* `members` has a bit for each accelerator. */
static const struct mapping *search_on(const struct workload *workload, const struct platform *platform,
                                       unsigned members, struct arena *arena, struct error *error)
{
    int designs[SHARED_COUNT];
    for (unsigned a = 0; a < SHARED_COUNT; a++)
        designs[a] = members >> a & 1U ? NONE : UNBUILT;
    const struct platform_part part = platform_part_create(platform, designs, arena);
    struct search_result result;
    return search_run(workload, part.platform, &plain_options, &result, arena, error)
               ? mapping_moved(result.mapping, platform, part.whole_nodes, arena)
               : NULL;
}

static bool try_divisions(const struct scenario *scenario, double *least_s, struct arena *arena,
                          struct error *error)
{
    const struct mapping *mappings[MOST_JOBS][1U << SHARED_COUNT] = {0};
    const int choices = scenario->job_count + 1; /* an accelerator may stay idle */
    for (int division = 0; division < choices * choices * choices * choices; division++) {
        unsigned members[MOST_JOBS + 1] = {0};
        for (int a = 0, digits = division; a < SHARED_COUNT; a++, digits /= choices)
            members[digits % choices] |= 1U << (unsigned)a;
        int job = 0;
        for (; job < scenario->job_count && members[job] != 0; job++) {
            const struct mapping **mapping = &mappings[job][members[job]];
            *mapping = *mapping ? *mapping
                                : search_on(scenario->jobs.items[job].workload, scenario->platform,
                                            members[job], arena, error);
            scenario->jobs.items[job].mapping = *mapping;
            if (!*mapping)
                return false;
        }
        if (job < scenario->job_count)
            continue;
        struct lowered_jobs lowered;
        struct merged_graph merged;
        if (!jobs_lower(scenario, plain_options.replay, true, &lowered, arena, error) ||
            !merged_graph_replay(&lowered, (struct merge_options){0}, &merged, arena, error))
            return false;
        *least_s = fmin(*least_s, merged.timeline.latency_s);
    }
    return true;
}

bool small_choice_of_division(uint64_t seed, struct choice_outcome *outcome, struct arena *arena,
                              struct error *error)
{
    struct random random = random_seeded(seed);
    struct scenario scenario = {
        "drawn",
        .platform = draw_platform(&random, SHARED_COUNT, "\"small\", \"groups\"", true, arena, error)};
    scenario.job_count = random_between(&random, 2, MOST_JOBS);
    for (int job = 0; job < scenario.job_count; job++) {
        const struct workload *workload = scenario.platform ? draw_workload(&random, arena, error) : NULL;
        if (!workload)
            return false;
        PUSH(arena, &scenario.jobs,
             (struct job){arena_printf(arena, "job%d", job), .workload = workload, .repeats = 1});
    }
    return search_allocation(&(struct problem){.platform = scenario.platform, .scenario = &scenario},
                             &plain_options, outcome, arena, error) &&
           try_divisions(&scenario, &outcome->enumerated_s, arena, error);
}
