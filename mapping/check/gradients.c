/* Checks the gradients of activations. A backward shard makes a gradient for each region that it read. This
 * file follows it through the transfers and collectives that wait for it, and proves that it reaches every
 * shard that helped to make that region. */
#include "mapping/check/checker.h"

/* Part of one shard's gradient is on `node` once `task` has ended. */
struct arrival {
    int node, task;
    struct region region;
};

typedef LIST(struct arrival) arrival_list;

static void add_sender(struct checker *checker, int node, int task, struct region region)
{
    note_fact(checker, &checker->senders[origin_of(checker, task)->data.tensor], node,
              (struct fact){task, region});
}

bool note_gradient_sender(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct task *sender = &checker->tasks[task];
    const struct collective *collective = collective_of(checker, task);
    const int64_t bytes = access_bytes(checker->workload, origin->data);
    if (origin->kind == ORIGIN_GRADIENT_MOVE
            ? sender->kind != TASK_TRANSFER || sender->transfer.bytes != bytes
            : !collective || collective->bytes != bytes)
        return reject(checker, task, "does not carry the gradient that it claims");
    if (!collective)
        add_sender(checker, sender->transfer.from, task, origin->data.region);
    for (int m = 0; collective && m < collective->member_count; m++)
        add_sender(checker, collective->members[m], task,
                   collective->kind == COLLECTIVE_ALL_GATHER ? origin->parts[m] : origin->data.region);
    return true;
}

static void carry(struct checker *checker, arrival_list *arrivals, int task, struct region region)
{
    const struct collective *collective = collective_of(checker, task);
    if (!collective) {
        PUSH(&checker->scratch, arrivals, (struct arrival){checker->tasks[task].transfer.to, task, region});
        return;
    }
    for (int m = 0; m < collective->member_count; m++) {
        const struct region part =
            collective->kind == COLLECTIVE_REDUCE_SCATTER
                ? region_intersect(region, origin_of(checker, task)->parts[m], &checker->scratch)
                : region;
        if (part.count > 0)
            PUSH(&checker->scratch, arrivals, (struct arrival){collective->members[m], task, part});
    }
}

static arrival_list follow(struct checker *checker, arrival_list arrivals, struct access gradient)
{
    for (int next = 0; next < arrivals.count; next++) {
        const struct arrival arrival = arrivals.items[next];
        const fact_list senders = facts_at(&checker->senders[gradient.tensor], arrival.node);
        EACH (sender, senders)
            if (sender->task > arrival.task && region_overlap(sender->region, arrival.region) > 0 &&
                precedes(checker, arrival.task, sender->task))
                carry(checker, &arrivals, sender->task,
                      region_intersect(sender->region, arrival.region, &checker->scratch));
    }
    return arrivals;
}

/* The part of a gradient that has reached the backward shards of one tile, all replicas together. */
struct delivery {
    const struct tile_info *info;
    struct region region;
};

typedef LIST(struct delivery) delivery_list;

/* The tiling has been checked, so tiles that meet are the same. */
static void deliver(struct checker *checker, delivery_list *deliveries, struct tile_info *info,
                    struct region region)
{
    struct delivery *delivery =
        info->delivery < deliveries->count ? &deliveries->items[info->delivery] : NULL;
    if (delivery && delivery->info == info) {
        delivery->region = region_union(delivery->region, region, &checker->scratch);
        return;
    }
    info->delivery = deliveries->count;
    PUSH(&checker->scratch, deliveries, (struct delivery){info, region});
}

static bool reaches_makers(struct checker *checker, arrival_list starts, struct access gradient)
{
    const int layer = checker->workload->tensors.items[gradient.tensor].producer;
    const struct layer *producer = &checker->workload->layers.items[layer];
    const arrival_list arrivals = follow(checker, starts, gradient);
    delivery_list deliveries = {0};
    EACH (arrival, arrivals) {
        const fact_list shards = facts_at(&checker->makers[PASS_BACKWARD][layer], arrival->node);
        EACH (shard, shards)
            if (region_overlap(shard->region, arrival->region) > 0 &&
                precedes(checker, arrival->task, shard->task))
                deliver(checker, &deliveries, checker->tile_infos[shard->task],
                        region_intersect(shard->region, arrival->region, &checker->scratch));
    }
    int64_t volume = 0;
    EACH (delivery, deliveries)
        volume += region_volume(delivery->region) * delivery->info->terms;
    return volume == region_volume(gradient.region) * volume_along(producer, NULL, DIMENSION_REDUCED);
}

/* Says whether the collective takes the gradient to all who need it. A proof is cached for other members. */
static bool collective_suffices(struct checker *checker, int collective, struct access gradient)
{
    const fact_list proofs = facts_at(&checker->proofs[gradient.tensor], collective);
    EACH (proof, proofs)
        if (region_equal(proof->region, gradient.region))
            return true;
    arrival_list starts = {0};
    carry(checker, &starts, collective, gradient.region);
    if (!reaches_makers(checker, starts, gradient))
        return false;
    note_fact(checker, &checker->proofs[gradient.tensor], collective,
              (struct fact){collective, gradient.region});
    return true;
}

static bool gradient_arrives(struct checker *checker, int task, struct access gradient)
{
    struct arrival start = {origin_of(checker, task)->accelerator, task, gradient.region};
    const fact_list senders = facts_at(&checker->senders[gradient.tensor], start.node);
    EACH (sender, senders)
        if (collective_of(checker, sender->task) && region_contains(sender->region, gradient.region) &&
            precedes(checker, task, sender->task) && collective_suffices(checker, sender->task, gradient))
            return true;
    return reaches_makers(checker, (arrival_list){&start, 1, 1}, gradient);
}

static bool check_shard_gradients(struct checker *checker, int layer, int task)
{
    arena_clear(&checker->scratch);
    for (int input = 0; input < checker->workload->layers.items[layer].inputs.count; input++) {
        const struct access gradient = shard_reading(checker, task, input);
        const struct tensor *tensor = &checker->workload->tensors.items[gradient.tensor];
        if (tensor->has_gradient && tensor->producer != NONE && !gradient_arrives(checker, task, gradient))
            return reject(checker, task, "makes a gradient that does not reach all who need it");
    }
    return true;
}

bool check_gradients(struct checker *checker)
{
    for (int layer = 0; layer < checker->workload->layers.count; layer++)
        EACH (task, checker->shards[PASS_BACKWARD][layer])
            if (!check_shard_gradients(checker, layer, *task))
                return false;
    return true;
}
