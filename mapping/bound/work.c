/* Bounds the latency by the dual of the linear program that divides the layers freely among accelerators.
 * Each accelerator's time gets a price, and the prices add up to 1. The latency is at least the priced sum of
 * the busy times, to which each layer adds at least its priced time where that is least. Any prices give a
 * bound, and a few rounds improve them. An accelerator keeps one design, so where there are few ways to
 * assign designs, the least bound over them all holds too. */
#include "mapping/bound/work.h"

#include <assert.h>
#include <math.h>

#include "mapping/bound/share.h"
#include "mapping/identity.h"

enum { PRICE_ROUNDS = 64, MOST_CHOICES = 256 };

/* Accelerators with the same design, or with the same choice of designs. */
struct pool {
    int count;
    const double *share_s; /* by layer */
    int_list designs;      /* on offer */
    double price;          /* of one of them */
    double load_s;         /* of all of them, when each layer goes where it is cheapest */
};

typedef LIST(struct pool) pool_list;

struct relaxation {
    const struct platform *platform;
    const struct work *works;
    int layer_count;
    const double *fastest_s;
    const double *parts; /* by layer: the fraction to be done, or NULL for all */
    int_list costly;     /* the layers with a part to be done that no design does for free */
    pool_list offers;    /* accelerators by what they offer; each does every layer as its best design does */
    struct pool *by_design; /* accelerators by the design that a choice gives them */
    struct pool *in_use;    /* room for those of them that are not empty */
    choice_list choices;
};

static double part_of(const struct relaxation *problem, int layer)
{
    return problem->parts ? problem->parts[layer] : 1;
}

static void select_parts(struct relaxation *problem, const double *parts)
{
    problem->parts = parts;
    problem->costly.count = 0;
    for (int l = 0; l < problem->layer_count; l++)
        if (problem->fastest_s[l] * part_of(problem, l) > 0)
            problem->costly.items[problem->costly.count++] = l;
}

static const struct pool *cheapest(pool_list pools, int layer)
{
    const struct pool *best = pools.items;
    for (const struct pool *pool = best + 1; pool < pools.items + pools.count; pool++)
        if (pool->price * pool->share_s[layer] < best->price * best->share_s[layer])
            best = pool;
    return best;
}

static void normalise_prices(pool_list pools)
{
    double total = 0;
    EACH (pool, pools)
        total += pool->price * pool->count;
    EACH (pool, pools)
        pool->price /= total;
}

/* Sets the first prices. They are optimal if the pools' speeds keep their ratio from layer to layer. */
static void price_by_speed(const struct relaxation *problem, pool_list pools)
{
    EACH (pool, pools) {
        double alone_s = 0;
        EACH (layer, problem->costly)
            alone_s += part_of(problem, *layer) * pool->share_s[*layer];
        pool->price = 1 / alone_s;
    }
    normalise_prices(pools);
}

static double priced_work_s(const struct relaxation *problem, pool_list pools)
{
    EACH (pool, pools)
        pool->load_s = 0;
    EACH (layer, problem->costly) {
        struct pool *pool = &pools.items[cheapest(pools, *layer) - pools.items];
        pool->load_s += part_of(problem, *layer) * pool->share_s[*layer];
    }
    double priced_s = 0;
    EACH (pool, pools)
        priced_s += pool->price * pool->load_s;
    return priced_s;
}

/* Raises the prices of overloaded pools, in shrinking steps. Stops once the bound reaches `enough_s`. */
static double raise_bound_s(const struct relaxation *problem, pool_list pools, double enough_s)
{
    price_by_speed(problem, pools);
    double bound_s = 0;
    double step = 0.5;
    for (int round = 0; round < (pools.count > 1 ? PRICE_ROUNDS : 1) && bound_s < enough_s; round++) {
        const double priced_s = priced_work_s(problem, pools);
        bound_s = fmax(bound_s, priced_s);
        EACH (pool, pools)
            pool->price *= 1 + step * fmin(1, pool->load_s / pool->count / priced_s - 1);
        normalise_prices(pools);
        step *= 0.9;
    }
    return bound_s;
}

/* With one design, no other can take the parts that round badly. */
static double one_design_s(const struct relaxation *problem, int design)
{
    double all_s = 0;
    for (int l = 0; l < problem->layer_count; l++)
        all_s += part_of(problem, l) == 1
                     ? design_least_time_s(&problem->platform->designs.items[design], &problem->works[l])
                     : part_of(problem, l) * problem->by_design[design].share_s[l];
    return all_s / problem->platform->accelerator_count;
}

double work_time_s(const struct work_bound *bound, int choice, const double *parts, double enough_s)
{
    struct relaxation *problem = bound->problem;
    select_parts(problem, parts);
    pool_list pools = {problem->in_use};
    for (int d = 0; d < problem->platform->designs.count; d++) {
        problem->by_design[d].count = bound->choices.items[choice][d];
        if (problem->by_design[d].count == problem->platform->accelerator_count)
            return one_design_s(problem, d);
        if (problem->by_design[d].count > 0)
            pools.items[pools.count++] = problem->by_design[d];
    }
    return problem->costly.count > 0 ? raise_bound_s(problem, pools, enough_s) : 0;
}

/* Gives an offer's designs, from number `next` on, to `left` of its accelerators; then later offers'. */
static void list_choices(struct relaxation *problem, int *counts, int offer, int next, int left,
                         struct arena *arena)
{
    const int_list designs = problem->offers.items[offer].designs;
    const bool is_last = next + 1 == designs.count;
    for (int count = left; count >= (is_last ? left : 0); count--) {
        counts[designs.items[next]] += count;
        if (!is_last)
            list_choices(problem, counts, offer, next + 1, left - count, arena);
        else if (offer + 1 < problem->offers.count)
            list_choices(problem, counts, offer + 1, 0, problem->offers.items[offer + 1].count, arena);
        else
            PUSH(arena, &problem->choices, COPY_ARRAY(arena, int, counts, problem->platform->designs.count));
        counts[designs.items[next]] -= count;
    }
}

static bool has_few_choices(pool_list offers)
{
    double choices = 1;
    EACH (offer, offers)
        for (int d = 1; d < offer->designs.count; d++)
            choices *= (double)(offer->count + d) / d;
    return choices <= MOST_CHOICES && offers.count <= MOST_CHOICES;
}

static const double *least_shares_s(const struct relaxation *problem, int_list designs, struct arena *arena)
{
    double *least_s = NEW_ARRAY(arena, double, problem->layer_count);
    for (int l = 0; l < problem->layer_count; l++) {
        least_s[l] = INFINITY;
        EACH (design, designs)
            least_s[l] = fmin(least_s[l], problem->by_design[*design].share_s[l]);
    }
    return least_s;
}

static void init_problem(struct relaxation *problem, const int *held, struct arena *arena)
{
    const struct platform *platform = problem->platform;
    problem->by_design = NEW_ARRAY(arena, struct pool, platform->designs.count);
    problem->in_use = NEW_ARRAY(arena, struct pool, platform->designs.count);
    for (int d = 0; d < platform->designs.count; d++) {
        double *share_s = NEW_ARRAY(arena, double, problem->layer_count);
        for (int l = 0; l < problem->layer_count; l++)
            share_s[l] = design_share_s(&platform->designs.items[d], &problem->works[l]);
        problem->by_design[d].share_s = share_s;
    }
    struct table known = {0};
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list designs = held && held[a] != NONE
                                     ? (int_list){COPY_ARRAY(arena, int, &held[a], 1), 1, 1}
                                     : platform->nodes.items[a].designs;
        const int offer = identify_list(&known, designs, arena);
        if (offer == problem->offers.count)
            PUSH(arena, &problem->offers, (struct pool){0, least_shares_s(problem, designs, arena), designs});
        assert(problem->offers.items);
        problem->offers.items[offer].count++;
    }
}

struct work_bound work_bound(const struct work *works, int count, const struct platform *platform,
                             const int *designs, struct arena *arena)
{
    struct relaxation *problem = NEW(arena, struct relaxation);
    double *fastest_s = NEW_ARRAY(arena, double, count);
    *problem =
        (struct relaxation){platform, works, count, fastest_s, .costly = {NEW_ARRAY(arena, int, count)}};
    init_problem(problem, designs, arena);
    assert(problem->offers.items);
    for (int l = 0; l < count; l++) {
        fastest_s[l] = INFINITY;
        EACH (offer, problem->offers)
            fastest_s[l] = fmin(fastest_s[l], offer->share_s[l]);
    }
    select_parts(problem, NULL);
    if (has_few_choices(problem->offers))
        list_choices(problem, NEW_ARRAY(arena, int, platform->designs.count), 0, 0,
                     problem->offers.items[0].count, arena);
    double *divided_s = NEW_ARRAY(arena, double, count);
    struct work_bound bound = {0, divided_s, fastest_s, problem->choices, problem};
    if (problem->costly.count > 0) {
        bound.all_s = raise_bound_s(problem, problem->offers, INFINITY);
        price_by_speed(problem, problem->offers);
    }
    EACH (layer, problem->costly) {
        const struct pool *pool = cheapest(problem->offers, *layer);
        divided_s[*layer] = pool->price * pool->share_s[*layer];
    }
    double least_s = bound.choices.count > 0 ? INFINITY : 0;
    for (int choice = 0; choice < bound.choices.count; choice++)
        least_s = fmin(least_s, work_time_s(&bound, choice, NULL, least_s));
    bound.all_s = fmax(bound.all_s, least_s);
    return bound;
}
