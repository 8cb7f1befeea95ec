/* A step is not a sum over stages, so a state (the rest of the chain, on the devices from some offset) keeps
 * every tail that no other beats in all four of: latency, period, overhang and depth. */
#include "mapping/search/efftra/chain.h"

#include <math.h>

/* Beyond this many tails a state drops the slowest, and the result may no longer be the optimum. */
enum { MOST_TAILS = 48 };

/* Where only the period counts, latency breaks ties. */
static const double tie_weight = 1e-6;

struct tail {
    double latency_s, period_s, overhang_s;
    int depth;
    struct stage_spec stage; /* its first */
    const struct tail *rest; /* NULL for the empty tail */
};

typedef LIST(struct tail) tail_list;

static bool prepend(const struct chain *chain, const struct stage_cost *cost, const struct tail *rest,
                    struct tail *tail)
{
    *tail = (struct tail){
        .latency_s = rest->latency_s + cost->latency_s,
        .period_s = fmax(rest->period_s, cost->period_s),
        .overhang_s = fmax(cost->overhang_s, rest->overhang_s - cost->backward_s),
        .depth =
            chain->holds_all || rest->depth == chain->microbatches ? chain->microbatches : rest->depth + 1,
        .rest = rest,
    };
    return tail->depth <= cost->most_in_flight;
}

static double step_of(const struct chain *chain, double latency_s, double period_s, double overhang_s)
{
    return chain->is_steady ? period_s + tie_weight * latency_s
                            : latency_s + (chain->microbatches - 1) * period_s + overhang_s;
}

static double tail_step_s(const struct chain *chain, const struct tail *tail)
{
    return step_of(chain, tail->latency_s, tail->period_s, tail->overhang_s);
}

double chain_step_s(const struct chain *chain, const struct stage_spec *stages, int count)
{
    struct tail tail = {0};
    for (int s = count - 1; s >= 0; s--) {
        const struct stage_cost cost = chain->cost(chain->context, stages[s]);
        const struct tail rest = tail;
        if (!prepend(chain, &cost, &rest, &tail))
            return INFINITY;
    }
    return tail_step_s(chain, &tail);
}

static bool beats(const struct tail *a, const struct tail *b)
{
    return a->latency_s <= b->latency_s && a->period_s <= b->period_s && a->overhang_s <= b->overhang_s &&
           a->depth <= b->depth;
}

static void offer(const struct chain *chain, tail_list *tails, const struct tail *tail, struct arena *arena)
{
    EACH (other, *tails)
        if (beats(other, tail))
            return;
    int kept = 0;
    EACH (other, *tails)
        if (!beats(tail, other))
            tails->items[kept++] = *other;
    tails->count = kept;
    PUSH(arena, tails, *tail);
    if (tails->count <= MOST_TAILS)
        return;
    struct tail *slowest = tails->items;
    EACH (other, *tails)
        slowest = tail_step_s(chain, other) > tail_step_s(chain, slowest) ? other : slowest;
    *slowest = tails->items[--tails->count];
}

struct tableau {
    const struct chain *chain;
    double limit_s;
    tail_list *states; /* by link, then offset */
    struct arena *arena;
};

static tail_list *state_at(const struct tableau *table, int link, int offset)
{
    return &table->states[link * (table->chain->device_count + 1) + offset];
}

/* Tries the stage with every end. `before_s` is the least that the stages before it can take. */
static void extend(const struct tableau *table, struct stage_spec stage, double before_s)
{
    const struct chain *chain = table->chain;
    for (stage.end = stage.first + 1; stage.end <= chain->length; stage.end++) {
        const tail_list *rests = state_at(table, stage.end, stage.offset + stage.devices);
        if (rests->count == 0)
            continue;
        const struct stage_cost cost = chain->cost(chain->context, stage);
        if (step_of(chain, cost.work_s, cost.work_s, 0) >= table->limit_s)
            return;
        EACH (rest, *rests) {
            struct tail tail;
            if (!prepend(chain, &cost, rest, &tail) ||
                step_of(chain, tail.latency_s + before_s, fmax(tail.period_s, before_s),
                        stage.first == 0 ? tail.overhang_s : 0) >= table->limit_s)
                continue;
            tail.stage = stage;
            offer(chain, state_at(table, stage.first, stage.offset), &tail, table->arena);
        }
    }
}

static void fill_state(const struct tableau *table, int first, int offset)
{
    const struct chain *chain = table->chain;
    const double before_s = first == 0 ? 0 : chain->least_work_s[first] / offset;
    if (step_of(chain, before_s, before_s, 0) >= table->limit_s)
        return;
    EACH (size, chain->sizes) {
        if (offset + *size > chain->device_count || (chain->stop && *chain->stop))
            return;
        for (int variant = 0; variant < chain->variant_count; variant++)
            extend(table, (struct stage_spec){first, 0, offset, *size, variant}, before_s);
    }
}

struct chain_plan chain_solve(const struct chain *chain, double limit_s, struct arena *arena)
{
    struct arena scratch = {0};
    const struct tableau table = {
        chain, limit_s,
        NEW_ARRAY(&scratch, tail_list, (int64_t)(chain->length + 1) * (chain->device_count + 1)), &scratch};
    for (int used = chain->uses_all ? chain->device_count : 1; used <= chain->device_count; used++)
        PUSH(&scratch, state_at(&table, chain->length, used), (struct tail){0});
    for (int first = chain->length - 1; first > 0; first--)
        for (int offset = chain->sizes.items[0]; offset < chain->device_count;
             offset += chain->sizes.items[0])
            fill_state(&table, first, offset);
    fill_state(&table, 0, 0);

    struct chain_plan plan = {.step_s = INFINITY};
    const struct tail *best = NULL;
    EACH (tail, *state_at(&table, 0, 0)) {
        best = tail_step_s(chain, tail) < plan.step_s ? tail : best;
        plan.step_s = fmin(plan.step_s, tail_step_s(chain, tail));
    }
    for (; best && best->rest; best = best->rest)
        PUSH(arena, &plan.stages, best->stage);
    arena_free(&scratch);
    return plan;
}
