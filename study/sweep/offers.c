/* The mapping is read from its text at each neighbour and solved there as a held one, so an offer's figures
 * are those of `simulate`.
 *
 * Many points find the same mapping. Of two equal offers the lower point's is taken, so a worker skips the
 * neighbours of the last point at which it found this one. That saves replays, and changes no result. */
#include "study/sweep/offers.h"

#include "mapping/file/file.h"
#include "study/allocation/allocation.h"
#include "study/scenario/scenario.h"
#include "study/sweep/neighbours.h"

/* Cuts and designs are pinned by name, and so hold wherever the pins can be read. Sets may not: `parallel`
 * takes the accelerators in the order of the platform. */
static bool keeps_pinned_sets(const struct mapping *mapping, const struct pins *pins, struct error *error)
{
    for (int l = 0; pins && l < mapping->workload->layers.count; l++) {
        const int pinned = pins->mapping->layers[l].set;
        const int set = mapping->layers[l].set;
        if (pinned != NONE && (set == NONE || !int_list_starts_with(pins->mapping->sets.items[pinned],
                                                                    mapping->sets.items[set])))
            return FAIL(error, ERROR_NO_ANSWER, "the mapping does not keep the pins");
    }
    return true;
}

/* Gives the problem this mapping, in place of the one that it would search for. */
static bool hold_mapping(struct problem *problem, const struct setting *settings, struct arena *arena,
                         struct error *error)
{
    struct scenario *scenario = problem->scenario;
    struct job *job = scenario ? &scenario->jobs.items[scenario_unmapped_job(scenario, 0)] : NULL;
    const struct mapping *mapping = mapping_from_settings(settings, job ? job->workload : problem->workload,
                                                          problem->platform, arena, error);
    *(job ? &job->mapping : &problem->mapping) = mapping;
    return mapping && keeps_pinned_sets(mapping, problem->pins, error);
}

static bool make_offer(const struct sweep_setup *setup, int point, const struct setting *settings,
                       json_t *offers, struct arena *arena, struct error *error)
{
    struct request request;
    struct problem problem;
    struct result result;
    if (!sweep_build_point(setup, point, &request, &problem, arena, error))
        return error->kind != ERROR_SYSTEM;
    request_forget(&request, request_key("start")); /* it need not suit a point that is not searched */
    if (!problem_read_work(&request, &problem, arena, error))
        return error->kind != ERROR_SYSTEM;
    if (!problem_needs_search(&problem)) /* a scenario's file was edited meanwhile */
        return true;
    if (problem.scenario && allocation_is_needed(&problem, &request.search))
        return true; /* a sweep does not rank by deadlines, so an offer could replace a better result */
    if (!hold_mapping(&problem, settings, arena, error) ||
        !request_solve(&request, &problem, &result, arena, error))
        return error->kind != ERROR_SYSTEM;
    const struct summary summary = summary_of(&result, arena);
    if (sweep_can_rank(&setup->sweep, &summary) &&
        limits_overshoot(&request.search.limits, &summary.metrics) == 0)
        json_array_append_new(offers, summary_json(&summary, point, arena));
    return true;
}

bool offers_make(struct offerer *offerer, int point, const char *mapping_text, json_t *offers,
                 struct arena *arena, struct error *error)
{
    const struct sweep *sweep = &offerer->setup->sweep;
    const int last = table_get_text(&offerer->last_finders, mapping_text);
    table_put_text(&offerer->last_finders, offerer->arena, mapping_text, point);
    const int_list served = last == NONE ? (int_list){0} : sweep_neighbours(sweep, last, arena);
    const int_list neighbours = sweep_neighbours(sweep, point, arena);
    const struct setting *settings = setting_read_text(mapping_text, "the mapping found", arena, error);
    struct arena scratch = {0};
    bool made = settings != NULL;
    for (int i = 0; made && i < neighbours.count; i++) {
        made = int_list_find(served, neighbours.items[i]) != NONE ||
               make_offer(offerer->setup, neighbours.items[i], settings, offers, &scratch, error);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    return made;
}
