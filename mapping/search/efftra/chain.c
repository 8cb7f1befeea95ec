/* Works back from the end of the chain. A state is a first section and a first device, and a suffix is one
 * way to run the rest from there. A step's time is not a sum over stages, so a state keeps every suffix that
 * is Pareto-optimal in latency, period, exposed gradient time and micro-batches in flight. */
#include "mapping/search/efftra/chain.h"

#include <math.h>

/* Beyond this many suffixes a state drops the slowest, and the result may no longer be the optimum. */
enum { MOST_SUFFIXES = 48 };

/* Where only the period counts, latency breaks ties. */
static const double tie_weight = 1e-6;

struct suffix {
    double latency_s, period_s, exposed_s;
    double step_s; /* if it were the whole chain */
    int stage_count;
    int in_flight;             /* the micro-batches that its first stage must hold */
    struct stage_spec stage;   /* its first */
    const struct suffix *rest; /* NULL for the empty suffix */
};

typedef LIST(struct suffix) suffix_list;

static struct suffix prepend(const struct stage_cost *cost, int in_flight, const struct suffix *rest)
{
    return (struct suffix){
        .latency_s = rest->latency_s + cost->latency_s,
        .period_s = fmax(rest->period_s, cost->period_s),
        .exposed_s = fmax(cost->exposed_s, rest->exposed_s - cost->backward_s),
        .stage_count = rest->stage_count + 1,
        .in_flight = in_flight,
        .rest = rest,
    };
}

static double step_of(const struct chain *chain, double latency_s, double period_s, double exposed_s)
{
    return chain->is_steady ? period_s + tie_weight * latency_s
                            : latency_s + (chain->microbatches - 1) * period_s + exposed_s;
}

static bool beats(const struct suffix *a, const struct suffix *b)
{
    return a->latency_s <= b->latency_s && a->period_s <= b->period_s && a->exposed_s <= b->exposed_s &&
           a->in_flight <= b->in_flight;
}

static void offer(suffix_list *suffixes, const struct suffix *suffix, struct arena *arena)
{
    bool beats_any = false;
    double slowest_s = 0;
    EACH (other, *suffixes) {
        if (beats(other, suffix))
            return;
        beats_any = beats_any || beats(suffix, other);
        slowest_s = other->step_s > slowest_s ? other->step_s : slowest_s;
    }
    if (beats_any) {
        int kept = 0;
        EACH (other, *suffixes)
            if (!beats(suffix, other))
                suffixes->items[kept++] = *other;
        suffixes->count = kept;
    }
    if (suffixes->count < MOST_SUFFIXES) {
        PUSH(arena, suffixes, *suffix);
    } else if (suffix->step_s <= slowest_s) {
        struct suffix *slowest = suffixes->items;
        while (slowest->step_s < slowest_s)
            slowest++;
        *slowest = *suffix;
    }
}

struct state_table {
    const struct chain *chain;
    double limit_s;
    const int *in_flight; /* what a stage must hold, by the number of stages after it */
    suffix_list *states;  /* by section, then offset */
    struct arena *arena;
};

static suffix_list *state_at(const struct state_table *table, int section, int offset)
{
    return &table->states[section * (table->chain->device_count + 1) + offset];
}

/* Tries the stage with every end. `before_s` is the least that the stages before it can take. */
static void extend(const struct state_table *table, struct stage_spec stage, double before_s)
{
    const struct chain *chain = table->chain;
    for (stage.end = stage.first + 1; stage.end <= chain->length; stage.end++) {
        const suffix_list *rests = state_at(table, stage.end, stage.offset + stage.devices);
        if (rests->count == 0)
            continue;
        const struct stage_cost cost = chain->cost(chain->context, stage);
        if (step_of(chain, cost.work_s, cost.work_s, 0) >= table->limit_s)
            return;
        EACH (rest, *rests) {
            struct suffix suffix = prepend(&cost, table->in_flight[rest->stage_count], rest);
            if (suffix.in_flight > cost.most_in_flight ||
                step_of(chain, suffix.latency_s + before_s, fmax(suffix.period_s, before_s),
                        stage.first == 0 ? suffix.exposed_s : 0) >= table->limit_s)
                continue;
            suffix.stage = stage;
            suffix.step_s = step_of(chain, suffix.latency_s, suffix.period_s, suffix.exposed_s);
            offer(state_at(table, stage.first, stage.offset), &suffix, table->arena);
        }
    }
}

static void fill_state(const struct state_table *table, int first, int offset)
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

struct partition chain_solve(const struct chain *chain, double limit_s, struct arena *arena)
{
    struct arena scratch = {0};
    int *in_flight = NEW_ARRAY(&scratch, int, chain->length);
    for (int later = 0; later < chain->length; later++) {
        const struct pipeline_shape shape = {later + 1, later + 1, chain->microbatches};
        in_flight[later] = (int)schedule_in_flight(chain->schedule, &shape, later);
    }
    const struct state_table table = {
        chain, limit_s, in_flight,
        NEW_ARRAY(&scratch, suffix_list, (int64_t)(chain->length + 1) * (chain->device_count + 1)), &scratch};
    for (int used = chain->uses_all ? chain->device_count : 1; used <= chain->device_count; used++)
        PUSH(&scratch, state_at(&table, chain->length, used), (struct suffix){0});
    for (int first = chain->length - 1; first > 0; first--)
        for (int offset = chain->sizes.items[0]; offset < chain->device_count;
             offset += chain->sizes.items[0])
            fill_state(&table, first, offset);
    fill_state(&table, 0, 0);

    struct partition partition = {.step_s = INFINITY};
    const struct suffix *best = NULL;
    EACH (suffix, *state_at(&table, 0, 0)) {
        best = suffix->step_s < partition.step_s ? suffix : best;
        partition.step_s = fmin(partition.step_s, suffix->step_s);
    }
    for (; best && best->rest; best = best->rest)
        PUSH(arena, &partition.stages, best->stage);
    arena_free(&scratch);
    return partition;
}
