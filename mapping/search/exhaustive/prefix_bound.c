/* Each shard ends no sooner than its inputs could arrive, every flow being alone, plus its own time. To that
 * come each accelerator's load, and a tail: the least that the layers not yet placed must add, over all their
 * options. Who needs what from whom is worked out once for each pair of shardings. */
#include "mapping/search/exhaustive/prefix_bound.h"

#include <assert.h>
#include <math.h>

#include "mapping/plan/layer_shards.h"
#include "mapping/search/exhaustive/graph_bound.h"

#define NEVER (-(double)INFINITY) /* the date of what does not depend on the layer in question */

enum { ALL_PIECES = MOST_MEMBERS };

struct phases {
    double from_s[MOST_MEMBERS]; /* by phase: its time and that of all later ones */
};

/* A layer under one sharding of its unit. */
struct variant {
    struct spread spread;
    struct phases *times;               /* by design, then shard */
    int64_t shared_bytes[MOST_MEMBERS]; /* by shard: of the shared piece that it starts with */
};

struct need {
    int piece, shard;
    int64_t bytes;
};

typedef LIST(struct need) need_list;

struct feed {
    int from, to; /* layers */
    int input;
    need_list **needs; /* by the sharding of `from`, then of `to`; filled in when first asked for */
};

/* A layer, with all that is known of it. */
struct station {
    struct variant *variants; /* by sharding */
    LIST(struct feed) feeds;
    LIST(const struct feed *) readers;
    double *tail_s;              /* by option, then piece; negative until worked out */
    double least_work_s;         /* of this and all later layers */
    double done_s[MOST_MEMBERS]; /* by piece of the output, under the present choices */
};

/* After some units have been placed. */
struct loads {
    double floor_s;
    double first_s[MOST_MEMBERS], busy_s[MOST_MEMBERS]; /* by accelerator */
};

struct prefix {
    const struct search *search;
    const struct platform *platform;
    const struct space *space;
    const int *designs;
    struct station *stations; /* by layer */
    int *options;             /* by unit */
    struct loads *loads;      /* by the number of units placed */
};

static const struct unit_space *space_of(const struct prefix *prefix, int layer)
{
    return &prefix->space->units[prefix->search->graph->layer_units[layer]];
}

static const struct option *option_of(const struct prefix *prefix, int layer, int option)
{
    return &space_of(prefix, layer)->options.items[option];
}

static int chosen_option(const struct prefix *prefix, int layer)
{
    return prefix->options[prefix->search->graph->layer_units[layer]];
}

static struct variant make_variant(const struct prefix *prefix, int layer, int sharding)
{
    const struct search *search = prefix->search;
    const struct assignment *assignments = search->graph->assignments;
    const struct sharding own = assignments[layer].set == NONE
                                    ? sharding_whole()
                                    : space_of(prefix, layer)->shardings.items[sharding];
    struct lattice lattice = lattice_of_sharding(&own);
    if (assignments[layer].set == NONE) {
        const int followed = followed_layer(search->workload, assignments, layer);
        lattice = lattice_following(search->workload, assignments, layer,
                                    &prefix->stations[followed].variants[sharding].spread.held);
    }
    struct variant variant = {
        spread_create(search->workload, assignments, layer, &own, &lattice, search->arena),
        NEW_ARRAY(search->arena, struct phases, (int64_t)search->platform->designs.count * MOST_MEMBERS)};
    for (int s = 0; s < variant.spread.shards.count; s++) {
        if (variant.spread.shared_input != NONE)
            variant.shared_bytes[s] = access_bytes(
                search->workload, variant.spread.shards.items[s].needs[variant.spread.shared_input]);
        for (int phase = 0; phase < variant.spread.phase_count; phase++) {
            const struct tile tile = shard_phase(&variant.spread, &variant.spread.shards.items[s], phase);
            const struct work work = tile_work(search->workload, variant.spread.layer, &tile, search->arena);
            for (int d = 0; d < search->platform->designs.count; d++)
                for (int from = 0; from <= phase; from++)
                    variant.times[d * MOST_MEMBERS + s].from_s[from] +=
                        design_time_s(&search->platform->designs.items[d], &work);
        }
    }
    return variant;
}

static void make_station(struct prefix *prefix, int layer)
{
    const struct search *search = prefix->search;
    const struct unit_space *unit = space_of(prefix, layer);
    struct station *station = &prefix->stations[layer];
    station->variants = NEW_ARRAY(search->arena, struct variant, unit->shardings.count);
    for (int sharding = 0; sharding < unit->shardings.count; sharding++)
        station->variants[sharding] = make_variant(prefix, layer, sharding);
    station->tail_s = NEW_ARRAY(search->arena, double, (int64_t)unit->options.count *(ALL_PIECES + 1));
    for (int input = 0; input < search->workload->layers.items[layer].inputs.count; input++) {
        const int from = unit_graph_source(search->graph, layer, input);
        if (from != NONE)
            PUSH(search->arena, &station->feeds,
                 (struct feed){
                     from, layer, input,
                     NEW_ARRAY(search->arena, need_list *, space_of(prefix, from)->shardings.count)});
    }
    EACH (feed, station->feeds)
        PUSH(search->arena, &prefix->stations[feed->from].readers, feed);
}

struct prefix *prefix_create(const struct search *search, const struct space *space)
{
    struct prefix *prefix = NEW(search->arena, struct prefix);
    *prefix = (struct prefix){
        .search = search,
        .platform = search->platform,
        .space = space,
        .stations = NEW_ARRAY(search->arena, struct station, search->workload->layers.count + 1),
        .options = NEW_ARRAY(search->arena, int, search->graph->units.count),
        .loads = NEW_ARRAY(search->arena, struct loads, search->graph->units.count + 1),
    };
    for (int layer = 0; layer < search->workload->layers.count; layer++)
        if (search->graph->layer_units[layer] != NONE)
            make_station(prefix, layer);
    for (int a = 0; a < MOST_MEMBERS; a++)
        prefix->loads[0].first_s[a] = INFINITY;
    return prefix;
}

/* A layer under one option. */
struct view {
    const struct spread *spread;
    int sharding;
    int accelerators[MOST_MEMBERS]; /* by shard */
    const struct phases *times[MOST_MEMBERS];
    const int64_t *shared_bytes;
};

static struct view view_of(const struct prefix *prefix, int layer, int index)
{
    const struct option *option = option_of(prefix, layer, index);
    const struct variant *variant = &prefix->stations[layer].variants[option->sharding];
    struct view view = {&variant->spread, option->sharding, .shared_bytes = variant->shared_bytes};
    for (int s = 0; s < variant->spread.shards.count; s++) {
        view.accelerators[s] = option->accelerators.items[variant->spread.shards.items[s].member];
        view.times[s] = &variant->times[prefix->designs[view.accelerators[s]] * MOST_MEMBERS + s];
    }
    return view;
}

void prefix_restart(struct prefix *prefix, const int *designs)
{
    prefix->designs = designs;
    for (int layer = prefix->search->workload->layers.count - 1; layer >= 0; layer--) {
        struct station *station = &prefix->stations[layer];
        double least_s = station->variants ? INFINITY : 0;
        for (int option = 0; station->variants && option < space_of(prefix, layer)->options.count; option++) {
            const struct view view = view_of(prefix, layer, option);
            double work_s = 0;
            for (int s = 0; s < view.spread->shards.count; s++)
                work_s += view.times[s]->from_s[0];
            least_s = fmin(least_s, work_s);
            for (int piece = 0; piece <= ALL_PIECES; piece++)
                station->tail_s[option * (ALL_PIECES + 1) + piece] = -1;
        }
        station->least_work_s = least_s + station[1].least_work_s;
    }
}

static struct region piece_region(const struct spread *spread, int piece)
{
    return spread->shards.items[spread->pieces.items[piece].items[0]].held;
}

static need_list *list_needs(const struct prefix *prefix, const struct feed *feed, const struct spread *from)
{
    struct arena *arena = prefix->search->arena;
    const struct tensor *tensor = &from->workload->tensors.items[from->layer->output.tensor];
    const int count = space_of(prefix, feed->to)->shardings.count;
    need_list *needs = NEW_ARRAY(arena, need_list, count);
    for (int sharding = 0; sharding < count; sharding++) {
        const struct spread *to = &prefix->stations[feed->to].variants[sharding].spread;
        for (int s = 0; s < to->shards.count; s++) {
            for (int piece = 0; piece < from->pieces.count; piece++) {
                const int64_t elements =
                    region_overlap(piece_region(from, piece), to->shards.items[s].needs[feed->input].region);
                if (elements > 0)
                    PUSH(arena, &needs[sharding], (struct need){piece, s, tensor_bytes(tensor, elements)});
            }
        }
    }
    return needs;
}

static double fetch_s(const struct prefix *prefix, const struct view *from, int piece, int to, int64_t bytes)
{
    double least_s = INFINITY;
    EACH (holder, from->spread->pieces.items[piece])
        least_s = fmin(least_s, transfer_floor_s(prefix->platform, from->accelerators[*holder], to, bytes));
    return least_s;
}

/* Raises `ready_s`, by shard of the reader, to when the feed could have arrived. */
static void receive(const struct prefix *prefix, const struct feed *feed, const struct view *from,
                    const double *done_s, const struct view *to, double *ready_s)
{
    if (!feed->needs[from->sharding])
        feed->needs[from->sharding] = list_needs(prefix, feed, from->spread);
    EACH (need, feed->needs[from->sharding][to->sharding])
        ready_s[need->shard] = fmax(
            ready_s[need->shard], done_s[need->piece] + fetch_s(prefix, from, need->piece,
                                                                to->accelerators[need->shard], need->bytes));
}

static void receive_from_host(const struct prefix *prefix, const struct view *view, double *ready_s)
{
    const struct workload *workload = view->spread->workload;
    for (int s = 0; prefix->platform->host != NONE && s < view->spread->shards.count; s++) {
        for (int input = 0; input < view->spread->layer->inputs.count; input++) {
            const struct access need = view->spread->shards.items[s].needs[input];
            if (workload->tensors.items[need.tensor].kind == TENSOR_INPUT && need.region.count > 0)
                ready_s[s] =
                    fmax(ready_s[s], transfer_floor_s(prefix->platform, prefix->platform->host,
                                                      view->accelerators[s], access_bytes(workload, need)));
        }
    }
}

/* Each piece goes round the ring, and lets one phase start on each member that it reaches. */
static void pass_round(const struct prefix *prefix, const struct view *view, int_list ring,
                       const double *ready_s, double *end_s)
{
    for (int origin = 0; origin < ring.count; origin++) {
        int from = ring.items[origin];
        const int64_t bytes = view->shared_bytes[from];
        double arrival_s = ready_s[from];
        for (int phase = 1; phase < ring.count; phase++) {
            const int to = ring.items[(origin + phase) % ring.count];
            arrival_s +=
                transfer_floor_s(prefix->platform, view->accelerators[from], view->accelerators[to], bytes);
            end_s[to] = fmax(end_s[to], arrival_s + view->times[to]->from_s[phase]);
            from = to;
        }
    }
}

static void reduce(const struct prefix *prefix, const struct view *view, int_list team, double *end_s)
{
    const struct spread *spread = view->spread;
    int members[MOST_MEMBERS];
    double start_s = NEVER;
    for (int m = 0; m < team.count; m++) {
        members[m] = view->accelerators[team.items[m]];
        start_s = fmax(start_s, end_s[team.items[m]]);
    }
    const struct access made = {spread->layer->output.tensor, spread->shards.items[team.items[0]].made};
    const struct collective ring = {
        spread->sharding.reduction == REDUCTION_SCATTER ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE,
        NULL, members, team.count, access_bytes(spread->workload, made)};
    const double done_s = start_s + ring_floor_s(&ring, prefix->platform);
    EACH (s, team)
        end_s[*s] = done_s;
}

/* Fills `done_s`, by piece. Returns the last end, the trip of an output to the host included. */
static double run(const struct prefix *prefix, const struct view *view, const double *ready_s, double *done_s)
{
    const struct spread *spread = view->spread;
    const struct tensor *output = &spread->workload->tensors.items[spread->layer->output.tensor];
    double end_s[MOST_MEMBERS] = {0};
    for (int s = 0; s < spread->shards.count; s++)
        end_s[s] = ready_s[s] + view->times[s]->from_s[0];
    EACH (ring, spread->rings)
        pass_round(prefix, view, *ring, ready_s, end_s);
    EACH (team, spread->reductions)
        reduce(prefix, view, *team, end_s);
    double last_s = NEVER;
    for (int piece = 0; piece < spread->pieces.count; piece++) {
        done_s[piece] = INFINITY;
        EACH (holder, spread->pieces.items[piece]) {
            done_s[piece] = fmin(done_s[piece], end_s[*holder]);
            last_s = fmax(last_s, end_s[*holder]);
        }

        if (output->is_output && prefix->platform->host != NONE)
            last_s =
                fmax(last_s, done_s[piece] +
                                 fetch_s(prefix, view, piece, prefix->platform->host,
                                         tensor_bytes(output, region_volume(piece_region(spread, piece)))));
    }
    return last_s;
}

static double descendants_end_s(const struct prefix *prefix, int layer, int option, const struct view *view,
                                const double *done_s);

/* The least end over the options of the feed's reader, or any value up to `known_s` if it is no more than
 * that. */
static double end_through_s(const struct prefix *prefix, const struct feed *feed, int option,
                            const struct view *from, const double *done_s, double known_s)
{
    const struct unit_space *reader = space_of(prefix, feed->to);
    const bool is_same_unit = reader == space_of(prefix, feed->from);
    const int count = is_same_unit ? option + 1 : reader->options.count;
    double least_s = INFINITY;
    for (int next = is_same_unit ? option : 0; next < count && least_s > known_s; next++) {
        const struct view to = view_of(prefix, feed->to, next);
        double ready_s[MOST_MEMBERS];
        for (int s = 0; s < MOST_MEMBERS; s++)
            ready_s[s] = NEVER;
        receive(prefix, feed, from, done_s, &to, ready_s);
        double next_done_s[MOST_MEMBERS] = {0};
        const double last_s = run(prefix, &to, ready_s, next_done_s);
        if (last_s < least_s)
            least_s =
                fmin(least_s, fmax(last_s, descendants_end_s(prefix, feed->to, next, &to, next_done_s)));
    }
    return least_s;
}

/* The least time to the end from when one piece is done, or from when all are for ALL_PIECES. */
static double tail_s(const struct prefix *prefix, int layer, int option, const struct view *view, int piece)
{
    double *known_s = &prefix->stations[layer].tail_s[option * (ALL_PIECES + 1) + piece];
    if (*known_s >= 0 || judge_is_interrupted(prefix->search->judge))
        return fmax(*known_s, 0);
    double done_s[MOST_MEMBERS];
    for (int p = 0; p < MOST_MEMBERS; p++)
        done_s[p] = piece == ALL_PIECES || p == piece ? 0 : NEVER;
    *known_s = 0;
    EACH (feed, prefix->stations[layer].readers)
        *known_s = fmax(*known_s, end_through_s(prefix, *feed, option, view, done_s, *known_s));
    return *known_s;
}

/* The least end of the layers that depend on this one. */
static double descendants_end_s(const struct prefix *prefix, int layer, int option, const struct view *view,
                                const double *done_s)
{
    double first_s = INFINITY;
    for (int piece = 0; piece < view->spread->pieces.count; piece++)
        first_s = fmin(first_s, done_s[piece]);
    double last_s = first_s == NEVER ? NEVER : first_s + tail_s(prefix, layer, option, view, ALL_PIECES);
    for (int piece = 0; piece < view->spread->pieces.count; piece++)
        if (done_s[piece] > first_s)
            last_s = fmax(last_s, done_s[piece] + tail_s(prefix, layer, option, view, piece));
    return last_s;
}

static void place_layer(struct prefix *prefix, int layer, struct loads *loads, double enough_s)
{
    struct station *station = &prefix->stations[layer];
    const struct view view = view_of(prefix, layer, chosen_option(prefix, layer));
    double ready_s[MOST_MEMBERS] = {0};
    receive_from_host(prefix, &view, ready_s);
    EACH (feed, station->feeds) {
        const struct view from = view_of(prefix, feed->from, chosen_option(prefix, feed->from));
        receive(prefix, feed, &from, prefix->stations[feed->from].done_s, &view, ready_s);
    }
    const double last_s = run(prefix, &view, ready_s, station->done_s);
    loads->floor_s = fmax(loads->floor_s, last_s);
    for (int s = 0; s < view.spread->shards.count; s++) {
        const int a = view.accelerators[s];
        assert(view.times[s]);
        loads->first_s[a] = fmin(loads->first_s[a], ready_s[s]);
        loads->busy_s[a] += view.times[s]->from_s[0];
        loads->floor_s = fmax(loads->floor_s, loads->first_s[a] + loads->busy_s[a]);
    }
    if (loads->floor_s < enough_s)
        loads->floor_s = fmax(loads->floor_s, descendants_end_s(prefix, layer, chosen_option(prefix, layer),
                                                                &view, station->done_s));
}

static int first_layer(const struct prefix *prefix, int unit)
{
    const struct unit_graph *graph = prefix->search->graph;
    return unit < graph->units.count ? graph->units.items[unit].layers.items[0]
                                     : graph->workload->layers.count;
}

/* Up to the next unit's first layer, every layer belongs to a unit that has been placed. */
double prefix_extend(struct prefix *prefix, int unit, int option, double enough_s)
{
    prefix->options[unit] = option;
    struct loads *loads = &prefix->loads[unit + 1];
    *loads = prefix->loads[unit];
    const int end = first_layer(prefix, unit + 1);
    for (int layer = first_layer(prefix, unit); layer < end && loads->floor_s < enough_s; layer++)
        if (prefix->stations[layer].variants)
            place_layer(prefix, layer, loads, enough_s);
    double work_s = prefix->stations[end].least_work_s;
    for (int a = 0; a < prefix->platform->accelerator_count; a++)
        work_s += loads->busy_s[a];
    return fmax(loads->floor_s, work_s / prefix->platform->accelerator_count);
}
