/* Takes the units as a chain, in their order. A unit costs its guess, and a change of set costs the move of
 * the next unit's input. The best outline is then a shortest path through a table of units by sets. */
#include "mapping/search/best/options/outline.h"

#include <math.h>

#include "sim/base/heap.h"
#include "sim/base/number.h"
#include "sim/platform/routing/load.h"

/* Even on one set, a unit is often cut otherwise than the one before. So many are taken to be, in so much of
 * the tensor. */
static const double recut_share = 0.4;

struct move_cost {
    double latency_s, s_per_byte;
};

struct outliner {
    const struct search *search;
    struct guesser *guesser;
    struct load *load;
    int_list kind_units; /* the first unit of each kind */
    struct table known_moves;
    LIST(struct move_cost) moves;
};

struct chain {
    int set_count;
    double *unit_s;          /* by kind, then set */
    double *input_bytes;     /* by kind */
    struct move_cost *moves; /* by the set left, then the set entered; the last set left is the host */
};

struct outliner *outliner_create(const struct search *search, struct guesser *guesser)
{
    struct outliner *outliner = NEW(search->arena, struct outliner);
    *outliner = (struct outliner){search, guesser, load_create(search->platform, search->arena),
                                  unit_graph_kinds(search->graph, search->arena)};
    return outliner;
}

/* Both sets hold the tensor in equal pieces, in the order of their members. */
static double move_s(struct load *load, int_list from, int_list to, int64_t bytes)
{
    const int64_t pieces = max_int64(from.count, to.count);
    for (int64_t piece = 0; piece < pieces; piece++)
        load_add(load, from.items[piece * from.count / pieces], to.items[piece * to.count / pieces],
                 bytes / pieces);
    return load_drain_s(load);
}

/* `from` is NONE for the host. */
static struct move_cost move_cost(struct outliner *outliner, int from, int to)
{
    enum { PROBE_BYTES = 1 << 30 };
    const struct search *search = outliner->search;
    int host = search->platform->host;
    if (from == to) {
        const struct set_traits set = estimator_set_traits(search->estimator, to);
        return (struct move_cost){recut_share * set.latency_s,
                                  recut_share * recut_share * set.s_per_byte / (double)set.size};
    }
    if (from == NONE && host == NONE)
        return (struct move_cost){0};
    const int number = IDENTIFY(&outliner->known_moves, search->arena, from, to);
    if (number == outliner->moves.count) {
        const int_list senders = from == NONE ? (int_list){&host, 1} : estimator_set(search->estimator, from);
        const int_list receivers = estimator_set(search->estimator, to);
        PUSH(search->arena, &outliner->moves,
             (struct move_cost){move_s(outliner->load, senders, receivers, 0),
                                move_s(outliner->load, senders, receivers, PROBE_BYTES) / PROBE_BYTES});
    }
    const struct move_cost moved = outliner->moves.items[number];
    const struct move_cost recut = move_cost(outliner, to, to);
    return (struct move_cost){fmax(moved.latency_s, recut.latency_s),
                              fmax(moved.s_per_byte, recut.s_per_byte)};
}

static double *guess_units(struct outliner *outliner, int_list sets, const struct pricing *pricing,
                           struct arena *arena)
{
    double *unit_s = NEW_ARRAY(arena, double, (int64_t)outliner->kind_units.count *sets.count);
    for (int kind = 0; kind < outliner->kind_units.count; kind++)
        for (int s = 0; s < sets.count; s++)
            unit_s[kind * sets.count + s] =
                guess_unit_s(outliner->guesser, outliner->kind_units.items[kind], sets.items[s], pricing);
    return unit_s;
}

static struct chain chain_of(struct outliner *outliner, int_list sets, const struct pricing *pricing,
                             struct arena *arena)
{
    const struct chain chain = {sets.count, guess_units(outliner, sets, pricing, arena),
                                NEW_ARRAY(arena, double, outliner->kind_units.count),
                                NEW_ARRAY(arena, struct move_cost, (int64_t)(sets.count + 1) * sets.count)};
    for (int kind = 0; kind < outliner->kind_units.count; kind++)
        chain.input_bytes[kind] =
            (double)guess_input_bytes(outliner->guesser, outliner->kind_units.items[kind]);
    for (int from = 0; from <= sets.count; from++)
        for (int to = 0; to < sets.count; to++)
            chain.moves[from * sets.count + to] =
                move_cost(outliner, from < sets.count ? sets.items[from] : NONE, sets.items[to]);
    return chain;
}

/* The time of a unit of this kind on set `to`, when its input is on set `from`. */
static double step_s(const struct chain *chain, int kind, int from, int to)
{
    const struct move_cost move = chain->moves[from * chain->set_count + to];
    return move.latency_s + move.s_per_byte * chain->input_bytes[kind] +
           chain->unit_s[kind * chain->set_count + to];
}

/* Returns, by unit and then set, the least time until the unit ends on that set. */
static const double *times_until_s(const struct chain *chain, const struct unit_graph *graph,
                                   struct arena *arena)
{
    const int count = chain->set_count;
    double *until_s = NEW_ARRAY(arena, double, (int64_t)graph->units.count *count);
    for (int unit = 0; unit < graph->units.count; unit++) {
        const int kind = graph->units.items[unit].kind;
        for (int to = 0; to < count; to++) {
            double least_s = unit == 0 ? step_s(chain, kind, count, to) : INFINITY;
            for (int from = 0; unit > 0 && from < count; from++) {
                const double time_s = until_s[(unit - 1) * count + from] + step_s(chain, kind, from, to);
                least_s = time_s < least_s ? time_s : least_s;
            }
            until_s[unit * count + to] = least_s;
        }
    }
    return until_s;
}

/* Keeps the sets that are best for some kind of unit, and the few that are best for the whole network. */
static int_list leading_sets(struct outliner *outliner, int_list sets, const struct pricing *pricing,
                             struct arena *arena)
{
    enum { KEPT_FOR_ALL = 4 };
    const struct unit_graph *graph = outliner->search->graph;
    const double *unit_s = guess_units(outliner, sets, pricing, arena);
    bool *is_kept = NEW_ARRAY(arena, bool, sets.count);
    for (int kind = 0; kind < outliner->kind_units.count; kind++) {
        int best = 0;
        for (int s = 1; s < sets.count; s++)
            best = unit_s[kind * sets.count + s] < unit_s[kind * sets.count + best] ? s : best;
        is_kept[best] = true;
    }
    entry_heap by_total = {0};
    for (int s = 0; s < sets.count; s++) {
        double total_s = 0;
        EACH (unit, graph->units)
            total_s += unit_s[unit->kind * sets.count + s];
        heap_push(&by_total, arena, (struct heap_entry){total_s, s});
    }
    for (int rank = 0; rank < KEPT_FOR_ALL && by_total.count > 0; rank++)
        is_kept[heap_pop(&by_total).tie] = true;
    int_list kept = {0};
    for (int s = 0; s < sets.count; s++)
        if (is_kept[s])
            PUSH(arena, &kept, sets.items[s]);
    return kept;
}

struct outline outline_best(struct outliner *outliner, int_list sets, const struct pricing *pricing)
{
    const struct unit_graph *graph = outliner->search->graph;
    struct arena scratch = {0};
    const struct chain chain =
        chain_of(outliner, leading_sets(outliner, sets, pricing, &scratch), pricing, &scratch);
    const double *until_s = times_until_s(&chain, graph, &scratch);
    struct outline best = {INFINITY};
    int first = 0;
    for (int s = 0; s < chain.set_count; s++) {
        best.time_s = fmin(best.time_s, until_s[(graph->units.count - 1) * chain.set_count + s]);
        first = until_s[s] < until_s[first] ? s : first;
    }
    best.input_s = until_s[first] - chain.unit_s[first];
    arena_free(&scratch);
    return best;
}

/* Walks the chain backwards, and returns by kind and then set the best outline that has such a unit on that
 * set. */
static const double *times_through_s(const struct chain *chain, const struct unit_graph *graph,
                                     int kind_count, struct arena *arena)
{
    const int count = chain->set_count;
    const double *until_s = times_until_s(chain, graph, arena);
    double *through_s = NEW_ARRAY(arena, double, (int64_t)kind_count *count);
    for (int cell = 0; cell < kind_count * count; cell++)
        through_s[cell] = INFINITY;
    const double *after_s = NEW_ARRAY(arena, double, count);
    for (int unit = graph->units.count - 1; unit >= 0; unit--) {
        const int kind = graph->units.items[unit].kind;
        double *before_s = NEW_ARRAY(arena, double, count);
        for (int s = 0; s < count; s++) {
            through_s[kind * count + s] =
                fmin(through_s[kind * count + s], until_s[unit * count + s] + after_s[s]);
            before_s[s] = INFINITY;
            for (int to = 0; to < count; to++)
                before_s[s] = fmin(before_s[s], step_s(chain, kind, s, to) + after_s[to]);
        }
        after_s = before_s;
    }
    return through_s;
}

const int_list *outline_rank_sets(struct outliner *outliner, int_list sets, const struct pricing *pricing,
                                  struct arena *arena)
{
    struct arena scratch = {0};
    const int kind_count = outliner->kind_units.count;
    const struct chain chain = chain_of(outliner, sets, pricing, &scratch);
    const double *through_s = times_through_s(&chain, outliner->search->graph, kind_count, &scratch);
    int_list *ranked = NEW_ARRAY(arena, int_list, kind_count);
    for (int kind = 0; kind < kind_count; kind++) {
        entry_heap heap = {0};
        for (int s = 0; s < sets.count; s++)
            if (isfinite(through_s[kind * sets.count + s]))
                heap_push(&heap, &scratch, (struct heap_entry){through_s[kind * sets.count + s], s});
        while (heap.count > 0)
            PUSH(arena, &ranked[kind], sets.items[heap_pop(&heap).tie]);
    }
    arena_free(&scratch);
    return ranked;
}
