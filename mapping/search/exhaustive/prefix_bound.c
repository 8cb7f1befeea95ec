/* A shard ends no sooner than its inputs could arrive, with every flow alone, plus its own time. The bound
 * also counts each accelerator's summed work, and a tail: the least time that the layers not yet placed must
 * add, over all their options. The regions to transfer are computed once for each pair of shardings. */
#include "mapping/search/exhaustive/prefix_bound.h"

#include <assert.h>
#include <math.h>

#include "mapping/search/exhaustive/graph_bound.h"

#define NEVER (-(double)INFINITY) /* the time of what does not depend on the layer in question */

enum { ALL_PIECES = MOST_MEMBERS };

struct phases {
    double from_s[MOST_MEMBERS]; /* by phase: its time and that of all later ones */
};

/* A layer under one sharding of its unit. */
struct variant {
    struct layer_shards shards;
    struct phases *times;               /* by design, then shard */
    int64_t shared_bytes[MOST_MEMBERS]; /* by shard: of the shared piece that it starts with */
};

struct need {
    int piece, shard;
    int64_t bytes;
};

typedef LIST(struct need) need_list;

struct layer_edge {
    int from, to; /* layers */
    int input;
    need_list **needs; /* by the sharding of `from`, then of `to`; filled in when first asked for */
};

struct layer_state {
    struct variant *variants; /* by sharding */
    LIST(struct layer_edge) inputs;
    LIST(const struct layer_edge *) readers;
    double *tail_s;              /* by option, then piece; negative until worked out */
    double least_work_s;         /* of this and all later layers */
    double done_s[MOST_MEMBERS]; /* by piece of the output, under the present choices */
};

/* The bound, and each accelerator's first start and summed work, once some units are placed. */
struct loads {
    double bound_s;
    double first_s[MOST_MEMBERS], busy_s[MOST_MEMBERS]; /* by accelerator */
};

struct prefix {
    const struct search *search;
    const struct platform *platform;
    const struct space *space;
    const int *designs;
    struct layer_state *layers; /* by layer */
    int *options;               /* by unit */
    struct loads *loads;        /* by the number of units placed */
};

static const struct unit_space *space_of(const struct prefix *prefix, int layer)
{
    return &prefix->space->units[prefix->search->graph->layer_units[layer]];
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
    struct device_mesh mesh = mesh_of_sharding(&own);
    if (assignments[layer].set == NONE) {
        const int followed = followed_layer(search->workload, assignments, layer);
        mesh = mesh_following(search->workload, assignments, layer,
                              &prefix->layers[followed].variants[sharding].shards.held);
    }
    struct variant variant = {
        layer_shards_create(search->workload, assignments, layer, &own, &mesh, search->arena),
        NEW_ARRAY(search->arena, struct phases, (int64_t)search->platform->designs.count * MOST_MEMBERS)};
    for (int s = 0; s < variant.shards.count; s++) {
        if (variant.shards.shared_input != NONE)
            variant.shared_bytes[s] =
                access_bytes(search->workload, variant.shards.items[s].needs[variant.shards.shared_input]);
        for (int phase = 0; phase < variant.shards.phase_count; phase++) {
            const struct tile tile = shard_phase(&variant.shards, &variant.shards.items[s], phase);
            const struct work work = tile_work(search->workload, variant.shards.layer, &tile, search->arena);
            for (int d = 0; d < search->platform->designs.count; d++)
                for (int from = 0; from <= phase; from++)
                    variant.times[d * MOST_MEMBERS + s].from_s[from] +=
                        design_time_s(&search->platform->designs.items[d], &work);
        }
    }
    return variant;
}

static void init_layer(struct prefix *prefix, int layer)
{
    const struct search *search = prefix->search;
    const struct unit_space *unit = space_of(prefix, layer);
    struct layer_state *state = &prefix->layers[layer];
    state->variants = NEW_ARRAY(search->arena, struct variant, unit->shardings.count);
    for (int sharding = 0; sharding < unit->shardings.count; sharding++)
        state->variants[sharding] = make_variant(prefix, layer, sharding);
    state->tail_s = NEW_ARRAY(search->arena, double, (int64_t)unit->options.count *(ALL_PIECES + 1));
    for (int input = 0; input < search->workload->layers.items[layer].inputs.count; input++) {
        const int from = unit_graph_source(search->graph, layer, input);
        if (from != NONE)
            PUSH(search->arena, &state->inputs,
                 (struct layer_edge){
                     from, layer, input,
                     NEW_ARRAY(search->arena, need_list *, space_of(prefix, from)->shardings.count)});
    }
    EACH (edge, state->inputs)
        PUSH(search->arena, &prefix->layers[edge->from].readers, edge);
}

struct prefix *prefix_create(const struct search *search, const struct space *space)
{
    struct prefix *prefix = NEW(search->arena, struct prefix);
    *prefix = (struct prefix){
        .search = search,
        .platform = search->platform,
        .space = space,
        .layers = NEW_ARRAY(search->arena, struct layer_state, search->workload->layers.count + 1),
        .options = NEW_ARRAY(search->arena, int, search->graph->units.count),
        .loads = NEW_ARRAY(search->arena, struct loads, search->graph->units.count + 1),
    };
    for (int layer = 0; layer < search->workload->layers.count; layer++)
        if (search->graph->layer_units[layer] != NONE)
            init_layer(prefix, layer);
    for (int a = 0; a < MOST_MEMBERS; a++)
        prefix->loads[0].first_s[a] = INFINITY;
    return prefix;
}

/* A layer under one option. */
struct placed_layer {
    const struct layer_shards *shards;
    int sharding;
    int accelerators[MOST_MEMBERS]; /* by shard */
    const struct phases *times[MOST_MEMBERS];
    const int64_t *shared_bytes;
};

static struct placed_layer placed_layer_of(const struct prefix *prefix, int layer, int index)
{
    const struct option *option = &space_of(prefix, layer)->options.items[index];
    const struct variant *variant = &prefix->layers[layer].variants[option->sharding];
    struct placed_layer placed = {&variant->shards, option->sharding, .shared_bytes = variant->shared_bytes};
    for (int s = 0; s < variant->shards.count; s++) {
        placed.accelerators[s] = option->accelerators.items[variant->shards.items[s].member];
        placed.times[s] = &variant->times[prefix->designs[placed.accelerators[s]] * MOST_MEMBERS + s];
    }
    return placed;
}

void prefix_restart(struct prefix *prefix, const int *designs)
{
    prefix->designs = designs;
    for (int layer = prefix->search->workload->layers.count - 1; layer >= 0; layer--) {
        struct layer_state *state = &prefix->layers[layer];
        double least_s = state->variants ? INFINITY : 0;
        for (int option = 0; state->variants && option < space_of(prefix, layer)->options.count; option++) {
            const struct placed_layer placed = placed_layer_of(prefix, layer, option);
            double work_s = 0;
            for (int s = 0; s < placed.shards->count; s++)
                work_s += placed.times[s]->from_s[0];
            least_s = fmin(least_s, work_s);
            for (int piece = 0; piece <= ALL_PIECES; piece++)
                state->tail_s[option * (ALL_PIECES + 1) + piece] = -1;
        }
        state->least_work_s = least_s + state[1].least_work_s;
    }
}

static struct region piece_region(const struct layer_shards *shards, int piece)
{
    return shards->items[shards->pieces.items[piece].items[0]].held;
}

static need_list *list_needs(const struct prefix *prefix, const struct layer_edge *edge,
                             const struct layer_shards *from)
{
    struct arena *arena = prefix->search->arena;
    const struct tensor *tensor = &from->workload->tensors.items[from->layer->output.tensor];
    const int count = space_of(prefix, edge->to)->shardings.count;
    need_list *needs = NEW_ARRAY(arena, need_list, count);
    for (int sharding = 0; sharding < count; sharding++) {
        const struct layer_shards *to = &prefix->layers[edge->to].variants[sharding].shards;
        for (int s = 0; s < to->count; s++) {
            for (int piece = 0; piece < from->pieces.count; piece++) {
                const int64_t elements =
                    region_overlap(piece_region(from, piece), to->items[s].needs[edge->input].region);
                if (elements > 0)
                    PUSH(arena, &needs[sharding], (struct need){piece, s, tensor_bytes(tensor, elements)});
            }
        }
    }
    return needs;
}

static double fetch_s(const struct prefix *prefix, const struct placed_layer *from, int piece, int to,
                      int64_t bytes)
{
    double least_s = INFINITY;
    EACH (holder, from->shards->pieces.items[piece])
        least_s = fmin(least_s, transfer_bound_s(prefix->platform, from->accelerators[*holder], to, bytes));
    return least_s;
}

/* Raises `ready_s`, by shard of the reader, to when the edge's tensor could have arrived. */
static void receive(const struct prefix *prefix, const struct layer_edge *edge,
                    const struct placed_layer *from, const double *done_s, const struct placed_layer *to,
                    double *ready_s)
{
    if (!edge->needs[from->sharding])
        edge->needs[from->sharding] = list_needs(prefix, edge, from->shards);
    EACH (need, edge->needs[from->sharding][to->sharding])
        ready_s[need->shard] = fmax(
            ready_s[need->shard], done_s[need->piece] + fetch_s(prefix, from, need->piece,
                                                                to->accelerators[need->shard], need->bytes));
}

static void receive_from_host(const struct prefix *prefix, const struct placed_layer *placed, double *ready_s)
{
    const struct workload *workload = placed->shards->workload;
    for (int s = 0; prefix->platform->host != NONE && s < placed->shards->count; s++) {
        for (int input = 0; input < placed->shards->layer->inputs.count; input++) {
            const struct access need = placed->shards->items[s].needs[input];
            if (workload->tensors.items[need.tensor].kind == TENSOR_INPUT && need.region.count > 0)
                ready_s[s] =
                    fmax(ready_s[s], transfer_bound_s(prefix->platform, prefix->platform->host,
                                                      placed->accelerators[s], access_bytes(workload, need)));
        }
    }
}

/* Each piece goes round the ring, and lets one phase start on each member that it reaches. */
static void pass_round(const struct prefix *prefix, const struct placed_layer *placed, int_list ring,
                       const double *ready_s, double *end_s)
{
    for (int origin = 0; origin < ring.count; origin++) {
        int from = ring.items[origin];
        const int64_t bytes = placed->shared_bytes[from];
        double arrival_s = ready_s[from];
        for (int phase = 1; phase < ring.count; phase++) {
            const int to = ring.items[(origin + phase) % ring.count];
            arrival_s += transfer_bound_s(prefix->platform, placed->accelerators[from],
                                          placed->accelerators[to], bytes);
            end_s[to] = fmax(end_s[to], arrival_s + placed->times[to]->from_s[phase]);
            from = to;
        }
    }
}

static void reduce(const struct prefix *prefix, const struct placed_layer *placed, int_list team,
                   double *end_s)
{
    const struct layer_shards *shards = placed->shards;
    int members[MOST_MEMBERS];
    double start_s = NEVER;
    for (int m = 0; m < team.count; m++) {
        members[m] = placed->accelerators[team.items[m]];
        start_s = fmax(start_s, end_s[team.items[m]]);
    }
    const struct access made = {shards->layer->output.tensor, shards->items[team.items[0]].made};
    const struct collective ring = {
        shards->sharding.reduction == REDUCTION_SCATTER ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE,
        NULL, members, team.count, access_bytes(shards->workload, made)};
    const double done_s = start_s + ring_bound_s(&ring, prefix->platform);
    EACH (s, team)
        end_s[*s] = done_s;
}

/* Fills `done_s`, by piece. Returns the last end, the trip of an output to the host included. */
static double run(const struct prefix *prefix, const struct placed_layer *placed, const double *ready_s,
                  double *done_s)
{
    const struct layer_shards *shards = placed->shards;
    const struct tensor *output = &shards->workload->tensors.items[shards->layer->output.tensor];
    double end_s[MOST_MEMBERS] = {0};
    for (int s = 0; s < shards->count; s++)
        end_s[s] = ready_s[s] + placed->times[s]->from_s[0];
    EACH (ring, shards->rings)
        pass_round(prefix, placed, *ring, ready_s, end_s);
    EACH (team, shards->reductions)
        reduce(prefix, placed, *team, end_s);
    double last_s = NEVER;
    for (int piece = 0; piece < shards->pieces.count; piece++) {
        done_s[piece] = INFINITY;
        EACH (holder, shards->pieces.items[piece]) {
            done_s[piece] = fmin(done_s[piece], end_s[*holder]);
            last_s = fmax(last_s, end_s[*holder]);
        }

        if (output->is_output && prefix->platform->host != NONE)
            last_s =
                fmax(last_s, done_s[piece] +
                                 fetch_s(prefix, placed, piece, prefix->platform->host,
                                         tensor_bytes(output, region_volume(piece_region(shards, piece)))));
    }
    return last_s;
}

static double descendants_end_s(const struct prefix *prefix, int layer, int option,
                                const struct placed_layer *placed, const double *done_s);

/* Returns the least end over the options of the edge's reader. It stops early at or below `known_s`. */
static double end_through_s(const struct prefix *prefix, const struct layer_edge *edge, int option,
                            const struct placed_layer *from, const double *done_s, double known_s)
{
    const struct unit_space *reader = space_of(prefix, edge->to);
    const bool is_same_unit = reader == space_of(prefix, edge->from);
    const int count = is_same_unit ? option + 1 : reader->options.count;
    double least_s = INFINITY;
    for (int next = is_same_unit ? option : 0; next < count && least_s > known_s; next++) {
        const struct placed_layer to = placed_layer_of(prefix, edge->to, next);
        double ready_s[MOST_MEMBERS];
        for (int s = 0; s < MOST_MEMBERS; s++)
            ready_s[s] = NEVER;
        receive(prefix, edge, from, done_s, &to, ready_s);
        double next_done_s[MOST_MEMBERS] = {0};
        const double last_s = run(prefix, &to, ready_s, next_done_s);
        if (last_s < least_s)
            least_s =
                fmin(least_s, fmax(last_s, descendants_end_s(prefix, edge->to, next, &to, next_done_s)));
    }
    return least_s;
}

/* The least time to the end from when one piece is done, or from when all are for ALL_PIECES. */
static double tail_s(const struct prefix *prefix, int layer, int option, const struct placed_layer *placed,
                     int piece)
{
    double *known_s = &prefix->layers[layer].tail_s[option * (ALL_PIECES + 1) + piece];
    if (*known_s >= 0 || evaluator_is_interrupted(prefix->search->evaluator))
        return fmax(*known_s, 0);
    double done_s[MOST_MEMBERS];
    for (int p = 0; p < MOST_MEMBERS; p++)
        done_s[p] = piece == ALL_PIECES || p == piece ? 0 : NEVER;
    *known_s = 0;
    EACH (edge, prefix->layers[layer].readers)
        *known_s = fmax(*known_s, end_through_s(prefix, *edge, option, placed, done_s, *known_s));
    return *known_s;
}

/* The least end of the layers that depend on this one. */
static double descendants_end_s(const struct prefix *prefix, int layer, int option,
                                const struct placed_layer *placed, const double *done_s)
{
    double first_s = INFINITY;
    for (int piece = 0; piece < placed->shards->pieces.count; piece++)
        first_s = fmin(first_s, done_s[piece]);
    double last_s = first_s == NEVER ? NEVER : first_s + tail_s(prefix, layer, option, placed, ALL_PIECES);
    for (int piece = 0; piece < placed->shards->pieces.count; piece++)
        if (done_s[piece] > first_s)
            last_s = fmax(last_s, done_s[piece] + tail_s(prefix, layer, option, placed, piece));
    return last_s;
}

static void place_layer(struct prefix *prefix, int layer, struct loads *loads, double enough_s)
{
    struct layer_state *state = &prefix->layers[layer];
    const struct placed_layer placed = placed_layer_of(prefix, layer, chosen_option(prefix, layer));
    double ready_s[MOST_MEMBERS] = {0};
    receive_from_host(prefix, &placed, ready_s);
    EACH (edge, state->inputs) {
        const struct placed_layer from =
            placed_layer_of(prefix, edge->from, chosen_option(prefix, edge->from));
        receive(prefix, edge, &from, prefix->layers[edge->from].done_s, &placed, ready_s);
    }
    const double last_s = run(prefix, &placed, ready_s, state->done_s);
    loads->bound_s = fmax(loads->bound_s, last_s);
    for (int s = 0; s < placed.shards->count; s++) {
        const int a = placed.accelerators[s];
        assert(placed.times[s]);
        loads->first_s[a] = fmin(loads->first_s[a], ready_s[s]);
        loads->busy_s[a] += placed.times[s]->from_s[0];
        loads->bound_s = fmax(loads->bound_s, loads->first_s[a] + loads->busy_s[a]);
    }
    if (loads->bound_s < enough_s)
        loads->bound_s = fmax(loads->bound_s, descendants_end_s(prefix, layer, chosen_option(prefix, layer),
                                                                &placed, state->done_s));
}

static int first_layer(const struct prefix *prefix, int unit)
{
    const struct unit_graph *graph = prefix->search->graph;
    return unit < graph->units.count ? unit_head(graph, unit) : graph->workload->layers.count;
}

/* Up to the next unit's first layer, every layer belongs to a unit that has been placed. */
double prefix_extend(struct prefix *prefix, int unit, int option, double enough_s)
{
    prefix->options[unit] = option;
    struct loads *loads = &prefix->loads[unit + 1];
    *loads = prefix->loads[unit];
    const int end = first_layer(prefix, unit + 1);
    for (int layer = first_layer(prefix, unit); layer < end && loads->bound_s < enough_s; layer++)
        if (prefix->layers[layer].variants)
            place_layer(prefix, layer, loads, enough_s);
    double work_s = prefix->layers[end].least_work_s;
    for (int a = 0; a < prefix->platform->accelerator_count; a++)
        work_s += loads->busy_s[a];
    return fmax(loads->bound_s, work_s / prefix->platform->accelerator_count);
}
