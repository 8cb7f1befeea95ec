/* A start gives the mappings of solve_to_fit, and variants of the fastest with branches side by side. Where
 * memory is short, it also gives those of solve_with_tiles.
 *
 * A worker's message is a series of mappings. Each has its figures, its designs, and for each unit a choice
 * and a shortlist's number. If that is new, the shortlist follows. */
#include "mapping/search/best/initial_mappings.h"

#include <assert.h>

#include "mapping/search/best/initial/dynamic_program.h"
#include "mapping/search/best/initial/streaming.h"
#include "mapping/search/best/tiling/tiled.h"
#include "sim/base/number.h"
#include "sim/base/workers.h"

enum { MOST_ALTERNATIVES = 32, EVALUATIONS_AN_ALTERNATIVE = 30 };

struct solving {
    start_list starts;
    int_list kind_units; /* the first unit of each kind, while shortlists are prepared */
};

static void pack_ranking(byte_list *bytes, const struct shortlist *shortlist, struct arena *arena)
{
    pack_number(bytes, shortlist->ranked.count, arena);
    EACH (packed, shortlist->ranked) {
        pack_number(bytes, packed->is_option, arena);
        pack_bytes(bytes, packed->bytes, packed->size, arena);
    }
}

static const struct shortlist *unpack_ranking(const uint8_t **cursor, struct arena *arena)
{
    struct shortlist *shortlist = NEW(arena, struct shortlist);
    shortlist->ranked.count = shortlist->ranked.capacity = (int)unpack_number(cursor);
    shortlist->ranked.items = NEW_ARRAY(arena, struct packed_choice, shortlist->ranked.count);
    EACH (packed, shortlist->ranked) {
        packed->is_option = unpack_number(cursor) != 0;
        packed->bytes = unpack_bytes(cursor, &packed->size);
    }
    return shortlist;
}

/* Those whose estimate is far above the solution's are left out. */
static void pack_alternatives(byte_list *bytes, const struct solution *solution, selection_list alternatives,
                              struct arena *arena)
{
    const double hopeless = 1.2;
    const struct search *search = &solution->subproblem->search;
    const double limit_s = hopeless * search_cost_s(search, &solution->selection);
    selection_list kept = {0};
    EACH (selection, alternatives)
        if (search_cost_s(search, selection) <= limit_s)
            PUSH(arena, &kept, *selection);
    pack_number(bytes, kept.count, arena);
    EACH (selection, kept) {
        byte_list choices = {0};
        for (int unit = 0; unit < search->graph->units.count; unit++)
            pack_choice(&choices, search->estimator, selection->choices[unit], arena);
        pack_bytes(bytes, choices.items, choices.count, arena);
    }
}

static struct alternatives unpack_alternatives(const uint8_t **cursor, struct arena *arena)
{
    const int count = (int)unpack_number(cursor);
    const uint8_t **items = NEW_ARRAY(arena, const uint8_t *, count);
    for (int i = 0, size = 0; i < count; i++)
        items[i] = unpack_bytes(cursor, &size);
    return (struct alternatives){items, count};
}

static void pack_mapping(byte_list *bytes, const struct fitted *fitted, bool has_alternatives,
                         struct table *sent, struct arena *arena)
{
    const struct solution *solution = &fitted->solution;
    const struct footprint footprint = fitted->footprint;
    const struct search *search = &solution->subproblem->search;
    pack_real(bytes, fitted->free_s, arena);
    pack_number(bytes, max_int64(0, footprint.excess_bytes), arena);
    pack_number(bytes, footprint.replay_work, arena);
    pack_real(bytes, search_cost_s(search, &solution->selection), arena);
    pack_number(bytes, solution->selection.forgoes_overlap, arena);
    pack_number(bytes, solution->selection.prefetches, arena);
    const int64_t count =
        !has_alternatives || footprint.excess_bytes > 0
            ? 0
            : min_int64(MOST_ALTERNATIVES, evaluator_budget(search->evaluator) / EVALUATIONS_AN_ALTERNATIVE);
    pack_alternatives(bytes, solution, alternatives_that_fit(solution, &fitted->pricing, (int)count), arena);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        pack_number(bytes, solution->selection.designs[a], arena);
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        pack_choice(bytes, search->estimator, solution->selection.choices[unit], arena);
        const int64_t sent_before = sent->count;
        const int number = IDENTIFY(sent, arena, (intptr_t)solution->shortlists[unit]);
        pack_number(bytes, number, arena);
        if (number == sent_before)
            pack_ranking(bytes, solution->shortlists[unit], arena);
    }
}

typedef LIST(const struct shortlist *) shortlist_list;

static struct initial_mapping unpack_mapping(const uint8_t **cursor, struct subproblem *subproblem,
                                             shortlist_list *received)
{
    const struct search *search = &subproblem->search;
    const int unit_count = search->graph->units.count;
    struct initial_mapping mapping = {{subproblem, selection_create(search->estimator, search->arena),
                                       NEW_ARRAY(search->arena, const struct shortlist *, unit_count)}};
    mapping.free_s = unpack_real(cursor);
    mapping.footprint.excess_bytes = unpack_number(cursor);
    mapping.footprint.replay_work = unpack_number(cursor);
    mapping.estimate_s = unpack_real(cursor);
    mapping.solution.selection.forgoes_overlap = unpack_number(cursor) != 0;
    mapping.solution.selection.prefetches = unpack_number(cursor) != 0;
    mapping.solution.alternatives = unpack_alternatives(cursor, search->arena);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        mapping.solution.selection.designs[a] = (int)unpack_number(cursor);
    struct arena scratch = {0};
    for (int unit = 0; unit < unit_count; unit++) {
        mapping.solution.selection.choices[unit] = unpack_choice(cursor, search->estimator, unit, &scratch);
        const int64_t number = unpack_number(cursor);
        if (number >= received->count) {
            const struct shortlist *shortlist = unpack_ranking(cursor, search->arena);
            PUSH(search->arena, received, shortlist);
        }
        assert(received->items);
        mapping.solution.shortlists[unit] = received->items[number];
    }
    arena_free(&scratch);
    return mapping;
}

/* A shortcut of one unit gains little by running beside its block, too little to change which start wins. */
static bool has_long_branches(fork_list forks)
{
    EACH (branches, forks) {
        int long_count = 0;
        EACH (branch, *branches)
            long_count += branch->count > 1;
        if (long_count > 1)
            return true;
    }
    return false;
}

static bool solve_and_pack(void *context, int item, struct message *message, struct arena *arena,
                           struct error *error)
{
    (void)error;
    const struct start *start = &((const struct solving *)context)->starts.items[item];
    struct subproblem *subproblem = start->subproblem;
    byte_list bytes = {0};
    struct table sent = {0};
    const fitted_list found = solve_to_fit(subproblem, subproblem->rules->all, start->designs);
    EACH (fitted, found) {
        pack_mapping(&bytes, fitted, start->is_leading && fitted->is_first, &sent, arena);
        const bool divides = fitted->is_first && (start->is_leading || has_long_branches(subproblem->forks));
        const solution_list variants = divides && fitted->footprint.excess_bytes <= 0
                                           ? solutions_side_by_side(fitted->solution, &fitted->pricing)
                                           : (solution_list){0};
        EACH (variant, variants) {
            struct fitted divided = *fitted;
            divided.solution = *variant;
            divided.solution.selection = stream_what_does_not_fit(&subproblem->search, &variant->selection,
                                                                  fitted->pricing.reserve_bytes);
            divided.footprint = footprint_of(&divided.solution);
            pack_mapping(&bytes, &divided, start->is_leading, &sent, arena);
        }
    }
    const fitted_list tiled = solve_with_tiles(subproblem, start->designs, found);
    EACH (fitted, tiled)
        pack_mapping(&bytes, fitted, false, &sent, arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

static bool shortlist_and_pack(void *context, int item, struct message *message, struct arena *arena,
                               struct error *error)
{
    (void)error;
    const struct solving *solving = context;
    byte_list bytes = {0};
    EACH (start, solving->starts)
        pack_ranking(&bytes,
                     shortlist_of(start->subproblem->shortlister, solving->kind_units.items[item],
                                  start->subproblem->rules->all, &(struct pricing){start->designs}),
                     arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

/* Computes in advance the shortlists that the starts will need, one kind of unit to a work item, so that even
 * one start keeps all workers busy. It changes no result. */
static bool prepare_shortlists(const struct search *search, start_list starts, struct error *error)
{
    struct solving solving = {starts, unit_graph_kinds(search->graph, search->arena)};
    const struct worker_batch batch = {solving.kind_units.count, search->options->worker_count, &solving,
                                       shortlist_and_pack, .monitor.stop = search_stop(search)};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int item = 0; results && item < batch.item_count; item++) {
        const uint8_t *cursor = results[item].message.bytes;
        for (const struct start *start = starts.items;
             results[item].done && start < starts.items + starts.count; start++)
            shortlister_adopt(start->subproblem->shortlister, solving.kind_units.items[item],
                              start->subproblem->rules->all, &(struct pricing){start->designs},
                              unpack_ranking(&cursor, search->arena));
    }
    return results != NULL;
}

bool initial_mappings_make(const struct search *search, start_list starts, initial_list *mappings,
                           struct error *error)
{
    if (search->options->worker_count > 1 && !prepare_shortlists(search, starts, error))
        return false;
    struct solving solving = {starts};
    const struct worker_batch batch = {starts.count, search->options->worker_count, &solving, solve_and_pack,
                                       .monitor.stop = search_stop(search)};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int item = 0; results && item < starts.count; item++) {
        const uint8_t *first = results[item].message.bytes;
        shortlist_list received = {0};
        for (const uint8_t *cursor = first;
             results[item].done && cursor < first + results[item].message.size;) {
            struct initial_mapping mapping =
                unpack_mapping(&cursor, starts.items[item].subproblem, &received);
            mapping.start = starts.items[item];
            PUSH(search->arena, mappings, mapping);
            evaluator_count(search->evaluator, !evaluator_is_done(search->evaluator));
        }
    }
    return results != NULL;
}
