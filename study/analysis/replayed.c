#include "study/analysis/replayed.h"

struct replayed replayed_simulation(const struct evaluation *evaluation, struct arena *arena)
{
    const struct mapping *mapping = evaluation->mapping;
    return (struct replayed){
        .title = arena_printf(arena, "%s on %s", mapping->workload->name, mapping->platform->name),
        .platform = mapping->platform,
        .graph = evaluation->lowered->graph,
        .timeline = &evaluation->timeline,
        .latency_no_contention_s = evaluation->metrics.latency_no_contention_s,
        .designs = mapping->designs,
        .memory = evaluation->memory,
        .evaluation = evaluation,
    };
}

struct replayed replayed_scenario(const struct scenario_result *result)
{
    return (struct replayed){
        .title = result->scenario->name,
        .platform = result->scenario->platform,
        .graph = result->graph,
        .timeline = &result->timeline,
        .latency_no_contention_s = result->latency_no_contention_s,
        .designs = result->designs,
        .memory = result->memory,
        .slowdowns = result->scenario->slowdowns,
        .ends_with_last_task = true,
        .cast = result->cast,
    };
}

struct replay_options replayed_options(const struct replayed *replayed)
{
    return (struct replay_options){.detail = replayed->timeline->detail,
                                   .is_plain = replayed->timeline->is_plain,
                                   .slowdowns = replayed->slowdowns,
                                   .ends_with_last_task = replayed->ends_with_last_task};
}

bool replayed_keep_runs(struct replayed *replayed, bool keeps_one_of_each_class, struct arena *arena,
                        struct error *error)
{
    if (replayed->timeline->runs)
        return true;
    struct replay_options options = replayed_options(replayed);
    options.keep_runs = true;
    options.keeps_one_of_each_class = keeps_one_of_each_class;
    struct timeline *timeline = NEW(arena, struct timeline);
    if (!replay(replayed->graph, replayed->platform, &options, timeline, arena, error))
        return false;
    replayed->timeline = timeline;
    return true;
}
