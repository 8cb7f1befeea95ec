/* Solves by variable elimination. A unit with one neighbour is folded into that neighbour's costs. One with
 * two becomes an edge between them, merged with any edge already there. If every unit has more, the one with
 * most is fixed at its locally best choice. A pass back through the eliminations then gives each unit its
 * choice. Cost tables are cached by how they were made, so repeated blocks are solved once. */
#include "mapping/search/solver.h"

#include <math.h>

#include "sim/base/number.h"

/* Rows are padded to this many, so that the compiler can use vectors. */
enum { LANES = 8 };

static const float forbidden_s = 1e20F;
static const double overflow_s = 1e9;

/* A table of costs by the choices of two units. A unit's own costs are a table with one row. */
struct costs {
    int rows, columns, pitch;
    float *cells;
    int number;
};

enum recipe_kind {
    MADE_OF_EDGE,
    MADE_OF_UNIT,
    MADE_BY_TRANSPOSING,
    MADE_BY_ADDING,
    MADE_BY_ELIMINATING,
    MADE_OF_ROW
};

struct memo {
    struct arena *arena;
    struct table known;
    LIST(struct costs *) tables;
};

struct solver {
    struct search *search;
    bool keeps_sets_apart;
    description words;
    struct table known_options;
    LIST(const struct unit_options *) options;
    struct memo edges; /* these outlive a solve */
};

/* An edge as one of its ends sees it: the rows of `costs` are that end's choices. */
struct arc {
    int other;
    const struct costs *costs;
};

struct vertex {
    const struct costs *costs;
    LIST(struct arc) arcs; /* once eliminated: to those that were still there */
    bool is_gone;
    int chosen; /* or NONE */
};

struct elimination {
    struct memo memo;
    struct vertex *vertices;
    int_list order;
    struct arena *arena;
};

struct solver *solver_create(struct search *search, bool keeps_sets_apart)
{
    struct solver *solver = NEW(search->arena, struct solver);
    *solver = (struct solver){search, keeps_sets_apart, .edges = {search->arena}};
    return solver;
}

const struct unit_options *solver_options(struct solver *solver, choice_list choices)
{
    struct arena *arena = solver->search->arena;
    EACH (choice, choices)
        DESCRIBE(&solver->words, arena, (*choice)->number);
    const int number = identify(&solver->known_options, &solver->words, arena);
    if (number == solver->options.count) {
        struct unit_options *options = NEW(arena, struct unit_options);
        *options = (struct unit_options){
            number, {COPY_ARRAY(arena, const struct choice *, choices.items, choices.count), choices.count}};
        PUSH(arena, &solver->options, options);
    }
    return solver->options.items[number];
}

const struct unit_options *solver_single_option(struct solver *solver, const struct choice *choice)
{
    return solver_options(solver, (choice_list){&choice, 1});
}

double choice_cost_s(const struct search *search, int unit, const struct choice *choice,
                     const struct pricing *pricing)
{
    const struct set_traits set = estimator_set_traits(search->estimator, choice->set);
    const int64_t over_bytes =
        choice->weight_bytes + choice->buffer_bytes - (set.memory_bytes - pricing->reserve_bytes);
    const double cost_s = choice_time_s(search->estimator, unit, choice, pricing->designs) +
                          choice_energy_cost_s(search->estimator, unit, choice, pricing->designs) +
                          pricing->weight_s_per_byte * (double)choice->weight_bytes +
                          pricing->sync_share * choice->sync_s;
    if (pricing->may_tile)
        return cost_s + tiled_overflow_s(&set, (double)choice->activation_bytes) +
               (choice->weight_bytes > set.memory_bytes ? overflow_s : 0);
    return cost_s + (over_bytes > 0 ? overflow_s + (double)over_bytes : 0);
}

/* Returns the cached table for an operation and its operands. If `is_new`, the caller must fill it. */
static struct costs *look_up(struct memo *memo, const int recipe[4], int rows, int columns, bool *is_new)
{
    const int number = identify_key(&memo->known, recipe, 4 * sizeof *recipe, memo->arena);
    *is_new = number == memo->tables.count;
    if (*is_new) {
        const int pitch = (int)divide_up(columns, LANES) * LANES;
        struct costs *costs = NEW(memo->arena, struct costs);
        /* Edge tables get negative numbers, so that the numbers of the two memos never clash. */
        *costs = (struct costs){rows, columns, pitch, NEW_ARRAY(memo->arena, float, (int64_t)rows *pitch),
                                recipe[0] == MADE_OF_EDGE ? -1 - number : number};
        PUSH(memo->arena, &memo->tables, costs);
    }
    return memo->tables.items[number];
}

static float *row_of(const struct costs *costs, int row)
{
    return costs->cells + (ptrdiff_t)row * costs->pitch;
}

static bool sets_clash(const struct estimator *estimator, int first, int second)
{
    const int_list accelerators = estimator_set(estimator, first);
    EACH (accelerator, accelerators)
        if (first != second && int_list_find(estimator_set(estimator, second), *accelerator) != NONE)
            return true;
    return false;
}

static const struct costs *edge_costs(struct solver *solver, const struct edge *edge,
                                      const struct unit_options *from, const struct unit_options *to)
{
    struct estimator *estimator = solver->search->estimator;
    bool is_new = false;
    const struct costs *costs =
        look_up(&solver->edges, (int[]){MADE_OF_EDGE, edge->kind, from->number, to->number},
                from->choices.count, to->choices.count, &is_new);
    for (int r = 0; is_new && r < costs->rows; r++) {
        for (int c = 0; c < costs->columns; c++) {
            const struct choice *first = from->choices.items[r];
            const struct choice *second = to->choices.items[c];
            row_of(costs, r)[c] = solver->keeps_sets_apart && sets_clash(estimator, first->set, second->set)
                                      ? forbidden_s
                                      : (float)edge_cost_s(estimator, edge, first, second);
        }
    }
    return costs;
}

static const struct costs *transposed(struct memo *memo, const struct costs *original)
{
    bool is_new = false;
    const struct costs *costs = look_up(memo, (int[]){MADE_BY_TRANSPOSING, original->number, 0, 0},
                                        original->columns, original->rows, &is_new);
    for (int r = 0; is_new && r < costs->rows; r++)
        for (int c = 0; c < costs->columns; c++)
            row_of(costs, r)[c] = row_of(original, c)[r];
    return costs;
}

static const struct costs *sum(struct memo *memo, const struct costs *a, const struct costs *b)
{
    bool is_new = false;
    const struct costs *costs =
        look_up(memo, (int[]){MADE_BY_ADDING, a->number, b->number, 0}, a->rows, a->columns, &is_new);
    for (int cell = 0; is_new && cell < costs->rows * costs->pitch; cell++)
        costs->cells[cell] = a->cells[cell] + b->cells[cell];
    return costs;
}

static const struct costs *one_row(struct memo *memo, const struct costs *original, int row)
{
    bool is_new = false;
    const struct costs *costs =
        look_up(memo, (int[]){MADE_OF_ROW, original->number, row, 0}, 1, original->columns, &is_new);
    for (int c = 0; is_new && c < costs->columns; c++)
        costs->cells[c] = row_of(original, row)[c];
    return costs;
}

static void relax(float *restrict least, const float *restrict row, float offset, int pitch)
{
    for (int c = 0; c < pitch; c += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            const float through = offset + row[c + lane];
            least[c + lane] = through < least[c + lane] ? through : least[c + lane];
        }
    }
}

/* Eliminates a unit: for each pair of its neighbours' choices, the least cost over its own. With no `first`,
 * the result is one row. */
static const struct costs *through(struct memo *memo, const struct costs *first, const struct costs *own,
                                   const struct costs *second)
{
    bool is_new = false;
    const struct costs *costs = look_up(
        memo, (int[]){MADE_BY_ELIMINATING, first ? first->number : INT32_MIN, own->number, second->number},
        first ? first->columns : 1, second->columns, &is_new);
    for (int r = 0; is_new && r < costs->rows; r++) {
        for (int c = 0; c < costs->pitch; c++)
            row_of(costs, r)[c] = INFINITY;
        for (int k = 0; k < own->columns; k++)
            relax(row_of(costs, r), row_of(second, k), own->cells[k] + (first ? row_of(first, k)[r] : 0),
                  costs->pitch);
    }
    return costs;
}

static void add_arc(struct elimination *state, int from, int to, const struct costs *costs)
{
    struct vertex *vertex = &state->vertices[from];
    EACH (arc, vertex->arcs) {
        if (arc->other == to) {
            arc->costs = sum(&state->memo, arc->costs, costs);
            return;
        }
    }
    PUSH(state->arena, &vertex->arcs, (struct arc){to, costs});
}

static void connect(struct elimination *state, int from, int to, const struct costs *costs)
{
    add_arc(state, from, to, costs);
    add_arc(state, to, from, transposed(&state->memo, costs));
}

static void add_costs(struct elimination *state, int unit, const struct costs *row)
{
    state->vertices[unit].costs = sum(&state->memo, state->vertices[unit].costs, row);
}

/* A neighbour that has no choice yet is taken to answer with its best. */
static int cheapest_choice(const struct elimination *state, const struct vertex *vertex)
{
    int cheapest = 0;
    float least_s = INFINITY;
    for (int k = 0; k < vertex->costs->columns; k++) {
        float cost_s = vertex->costs->cells[k];
        EACH (arc, vertex->arcs) {
            const struct vertex *other = &state->vertices[arc->other];
            float reply_s = other->chosen == NONE ? INFINITY : row_of(arc->costs, k)[other->chosen];
            for (int c = 0; other->chosen == NONE && c < arc->costs->columns; c++)
                reply_s = fminf(reply_s, row_of(arc->costs, k)[c] + other->costs->cells[c]);
            cost_s += reply_s;
        }
        if (cost_s < least_s) {
            least_s = cost_s;
            cheapest = k;
        }
    }
    return cheapest;
}

static void eliminate(struct elimination *state, int unit)
{
    struct vertex *vertex = &state->vertices[unit];
    const struct arc *arcs = vertex->arcs.items;
    if (vertex->costs->columns == 1 || vertex->arcs.count > 2) {
        vertex->chosen = vertex->costs->columns == 1 ? 0 : cheapest_choice(state, vertex);
        EACH (arc, vertex->arcs)
            add_costs(state, arc->other, one_row(&state->memo, arc->costs, vertex->chosen));
    } else if (vertex->arcs.count == 2) {
        connect(state, arcs[0].other, arcs[1].other,
                through(&state->memo, arcs[0].costs, vertex->costs, arcs[1].costs));
    } else if (vertex->arcs.count == 1) {
        add_costs(state, arcs[0].other, through(&state->memo, NULL, vertex->costs, arcs[0].costs));
    }
    EACH (arc, vertex->arcs) {
        struct vertex *other = &state->vertices[arc->other];
        EACH (back, other->arcs)
            if (back->other == unit)
                *back = other->arcs.items[--other->arcs.count];
    }
    vertex->is_gone = true;
    PUSH(state->arena, &state->order, unit);
}

/* Eliminates pending units that have one choice or at most one neighbour, and any that then become so. */
static void peel(struct elimination *state, int_list *pending)
{
    while (pending->count > 0) {
        const int unit = pending->items[--pending->count];
        const struct vertex *vertex = &state->vertices[unit];
        if (vertex->is_gone || (vertex->arcs.count > 1 && vertex->costs->columns > 1))
            continue;
        eliminate(state, unit);
        EACH (arc, vertex->arcs)
            PUSH(state->arena, pending, arc->other);
    }
}

static void remove_unit(struct elimination *state, int unit)
{
    int_list pending = {0};
    eliminate(state, unit);
    EACH (arc, state->vertices[unit].arcs)
        PUSH(state->arena, &pending, arc->other);
    peel(state, &pending);
}

static void reduce(struct elimination *state, int count)
{
    int_list pending = {0};
    for (int unit = 0; unit < count; unit++)
        PUSH(state->arena, &pending, unit);
    peel(state, &pending);
    while (state->order.count < count) {
        const int gone_before = state->order.count;
        int busiest = NONE;
        for (int unit = 0; unit < count; unit++) {
            const struct vertex *vertex = &state->vertices[unit];
            if (!vertex->is_gone && vertex->arcs.count == 2)
                remove_unit(state, unit);
            else if (!vertex->is_gone &&
                     (busiest == NONE || vertex->arcs.count > state->vertices[busiest].arcs.count))
                busiest = unit;
        }
        if (state->order.count == gone_before && busiest != NONE)
            remove_unit(state, busiest);
    }
}

/* Returns the same number from -1 to 1 for the same words, in any process. */
static double noise_of(const struct distortion *distortion, int64_t first, int64_t second)
{
    struct random random =
        random_seeded(table_hash((int64_t[]){(int64_t)distortion->seed, first, second}, 3 * sizeof(int64_t)));
    return 2 * random_unit(&random) - 1;
}

/* Dividing all but the traffic by its weight lets the edges' tables stay as they are. */
static double distorted_s(const struct search *search, int unit, int option, const struct choice *choice,
                          const struct pricing *pricing)
{
    const struct distortion *distortion = pricing->distortion;
    const double cost_s = choice_cost_s(search, unit, choice, pricing);
    if (!distortion)
        return cost_s;
    const int_list members = estimator_set(search->estimator, choice->set);
    double traffic_s = 0;
    for (int slot = 0; slot < search->graph->units.items[unit].layers.count; slot++)
        traffic_s += choice->traffic_s[slot];
    const double noise =
        noise_of(distortion, search->graph->units.items[unit].kind, option) +
        noise_of(distortion, NONE, table_hash(members.items, (size_t)members.count * sizeof *members.items));
    const bool is_avoided = (distortion->most_members > 0 && members.count > distortion->most_members) ||
                            (distortion->avoids_ss && choice->sharding.shared_dimension != NONE);
    return (is_avoided ? 2 : 1) * (traffic_s + (cost_s - traffic_s) / distortion->traffic_weight) *
           (1 + distortion->noise * noise);
}

static void build_graph(struct solver *solver, struct elimination *state,
                        const struct unit_options *const *options, const struct pricing *pricing)
{
    const struct unit_graph *graph = solver->search->graph;
    for (int unit = 0; unit < graph->units.count; unit++) {
        const choice_list choices = options[unit]->choices;
        bool is_new = false;
        const struct costs *costs = look_up(&state->memo, (int[]){MADE_OF_UNIT, options[unit]->number, 0, 0},
                                            1, choices.count, &is_new);
        for (int k = 0; is_new && choices.count > 1 && k < choices.count; k++)
            costs->cells[k] = (float)distorted_s(solver->search, unit, k, choices.items[k], pricing);
        state->vertices[unit] = (struct vertex){costs, .chosen = NONE};
    }
    EACH (edge, graph->edges)
        if (options[edge->from]->choices.count > 1 || options[edge->to]->choices.count > 1)
            connect(state, edge->from, edge->to,
                    edge_costs(solver, edge, options[edge->from], options[edge->to]));
}

double solver_solve(struct solver *solver, const struct unit_options *const *options,
                    const struct pricing *pricing, const struct choice **choices)
{
    const struct search *search = solver->search;
    const int count = search->graph->units.count;
    struct arena scratch = {0};
    struct elimination state = {{&scratch}, NEW_ARRAY(&scratch, struct vertex, count), .arena = &scratch};
    build_graph(solver, &state, options, pricing);
    reduce(&state, count);

    double total_s = 0;
    for (int step = state.order.count - 1; step >= 0; step--) {
        const int unit = state.order.items[step];
        struct vertex *vertex = &state.vertices[unit];
        if (vertex->chosen == NONE)
            vertex->chosen = cheapest_choice(&state, vertex);
        choices[unit] = options[unit]->choices.items[vertex->chosen];
        total_s += choice_cost_s(search, unit, choices[unit], pricing);
    }
    EACH (edge, search->graph->edges)
        total_s += edge_cost_s(search->estimator, edge, choices[edge->from], choices[edge->to]);
    arena_free(&scratch);
    return total_s;
}
