/* Adds the cost of launching kernels. The host issues an accelerator's operators one after another, and runs
 * ahead of it within a visit to a stage. Where the accelerator catches up, its task is lengthened by the
 * wait. The host's lead is computed before the replay, so delays from contention do not add to it. */
#include <math.h>

#include "mapping/identity.h"
#include "mapping/lower/lowering.h"
#include "sim/workload/gradient.h"

struct dispatch_queue {
    int block;
    double lead_s; /* of work that is issued and not yet done */
};

struct dispatching {
    const struct lowering *lowering;
    struct dispatch_queue *queues; /* by accelerator */
    description key;
    struct table known;
    LIST(double) times_s; /* of the known collectives */
    struct arena arena, scratch;
};

/* Returns how long the accelerator waits for these operators. */
static double issue(const struct dispatching *dispatching, int accelerator, int block, int operators,
                    double time_s)
{
    const struct design *design = mapping_design(dispatching->lowering->mapping, accelerator);
    struct dispatch_queue *queue = &dispatching->queues[accelerator];
    const double spare_s =
        (queue->block == block ? queue->lead_s : 0) - operators * design->software.dispatch_s;
    *queue = (struct dispatch_queue){block, fmin(design->software.run_ahead_s, fmax(0, spare_s) + time_s)};
    return fmax(0, -spare_s);
}

static double alone_s(struct dispatching *dispatching, const struct collective *collective)
{
    collective_make_key(collective, &dispatching->key, &dispatching->arena);
    const int index = identify(&dispatching->known, &dispatching->key, &dispatching->arena);
    if (index == dispatching->times_s.count) {
        arena_clear(&dispatching->scratch);
        const double time_s = collective_estimate_s(collective, dispatching->lowering->mapping->platform,
                                                    &dispatching->scratch);
        PUSH(&dispatching->arena, &dispatching->times_s, time_s);
    }
    return dispatching->times_s.items[index];
}

static void dispatch_task(struct dispatching *dispatching, struct task *task, const struct origin *origin)
{
    if (task->kind == TASK_COMPUTE && (origin->kind == ORIGIN_SHARD || origin->kind == ORIGIN_LEAD)) {
        const struct layer *layer = &dispatching->lowering->workload->layers.items[origin->layer];
        task->compute.time_s += issue(dispatching, task->compute.accelerator, task->block,
                                      origin->is_later_tile || origin->has_lead
                                          ? 0
                                          : layer_operator_count(layer, origin->pass == PASS_BACKWARD),
                                      task->compute.time_s);
    }
    /* Collectives that run beside compute, as the weights' do, do not add to the host's lead. */
    if (task->kind != TASK_COLLECTIVE || origin->contents.count > 0 || origin->is_overlapped)
        return;
    const double time_s = alone_s(dispatching, &task->collective);
    for (int m = 0; m < task->collective.member_count; m++)
        issue(dispatching, task->collective.members[m], task->block, 0, time_s);
}

void charge_dispatch(const struct lowering *lowering)
{
    const struct platform *platform = lowering->mapping->platform;
    bool is_free = true;
    EACH (design, platform->designs)
        is_free = is_free && design->software.dispatch_s == 0;
    if (is_free)
        return;
    struct dispatching dispatching = {lowering};
    dispatching.queues = NEW_ARRAY(&dispatching.arena, struct dispatch_queue, platform->accelerator_count);
    EACH (task, lowering->lowered->graph->tasks)
        dispatch_task(&dispatching, task, &lowering->lowered->origins.items[task->origin]);
    arena_free(&dispatching.scratch);
    arena_free(&dispatching.arena);
}
