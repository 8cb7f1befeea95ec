/* Checks the update of weights. What several accelerators hold must be in a bucket with all of them. A bucket
 * must wait for every gradient of its contents, and an update for its accelerator's gradients and buckets.
 * Where each member updates only its share, the weights must be gathered again. */
#include "mapping/check/checker.h"
#include "mapping/memory/rules.h"

static int64_t contents_bytes(const struct checker *checker, int task)
{
    int64_t bytes = 0;
    EACH (content, origin_of(checker, task)->contents)
        bytes += access_bytes(checker->workload, *content);
    return bytes;
}

static void note_bucket(struct checker *checker, int task, int node)
{
    EACH (content, origin_of(checker, task)->contents)
        note_fact(checker, &checker->buckets[content->tensor], node, (struct fact){task, content->region});
}

bool note_buckets(struct checker *checker)
{
    const struct run_settings *run_settings = &checker->mapping->run_settings;
    for (int task = 0; task < checker->lowered->graph->tasks.count; task++) {
        if (origin_of(checker, task)->kind != ORIGIN_BUCKET || !is_in_group(checker, task))
            continue;
        const struct collective *bucket = collective_of(checker, task);
        if (!bucket ||
            bucket->kind !=
                (run_settings->zero == ZERO_NONE ? COLLECTIVE_ALL_REDUCE : COLLECTIVE_REDUCE_SCATTER) ||
            bucket->bytes !=
                training_gradient_bytes(run_settings, checker->workload, contents_bytes(checker, task)))
            return reject(checker, task, "does not add up the gradients that it claims");
        note_bucket(checker, task, ANYWHERE);
        for (int m = 0; m < bucket->member_count; m++)
            note_bucket(checker, task, bucket->members[m]);
    }
    return true;
}

bool check_weight_gather(struct checker *checker, int task)
{
    const struct collective *gather = collective_of(checker, task);
    if (!gather || gather->kind != COLLECTIVE_ALL_GATHER || gather->bytes != contents_bytes(checker, task))
        return reject(checker, task, "does not gather the weights that it claims");
    EACH (content, origin_of(checker, task)->contents)
        for (int m = 0; m < gather->member_count; m++)
            add_fact(checker, gather->members[m], *content, task);
    return true;
}

struct region unshared_part(struct checker *checker, const struct holding *holding)
{
    struct region left = holding->data.region;
    const fact_list buckets = facts_at(&checker->buckets[holding->data.tensor], holding->accelerator);
    EACH (bucket, buckets)
        left = region_subtract(left, bucket->region, checker->arena);
    return left;
}

static bool is_gathered_after(struct checker *checker, int accelerator, struct access shared, int update)
{
    const fact_list facts = facts_at(&checker->values[shared.tensor], accelerator);
    EACH (fact, facts)
        if (fact->task > update && region_contains(fact->region, shared.region) &&
            precedes(checker, update, fact->task))
            return true;
    return false;
}

/* The tasks that must wait for a weight's gradients: the updates of parts with one holder, then the
 * buckets. */
struct waiters {
    fact_list facts;
    const struct region_index *index;
};

static bool check_holder(struct checker *checker, struct waiters *waiters, const struct holding *holding,
                         int update)
{
    const char *name = checker->workload->tensors.items[holding->data.tensor].name;
    const enum zero zero = checker->mapping->run_settings.zero;
    if (update == NONE)
        return reject_named(checker, name, "has a holder that never updates it");
    const fact_list own = facts_at(&checker->buckets[holding->data.tensor], holding->accelerator);
    EACH (bucket, own) {
        if (!precedes(checker, bucket->task, update))
            return reject(checker, update, "does not wait for a bucket of its gradients");
        if ((zero == ZERO_OPTIMIZER || zero == ZERO_GRADIENTS) &&
            !mapping_gathers_weights_first(checker->mapping) &&
            !is_gathered_after(checker, holding->accelerator,
                               (struct access){holding->data.tensor, bucket->region}, update))
            return reject_named(checker, name, "is updated in shares, and not gathered again");
    }
    const struct region unshared = unshared_part(checker, holding);
    if (unshared.count > 0)
        PUSH(checker->arena, &waiters[holding->data.tensor].facts, (struct fact){update, unshared});
    return true;
}

/* Adds the buckets. A part that is in no bucket must not overlap any other holder's. */
static bool index_waiters(struct checker *checker, int tensor, struct waiters *waiters)
{
    const int alone_count = waiters->facts.count;
    const fact_list buckets = facts_at(&checker->buckets[tensor], ANYWHERE);
    EACH (bucket, buckets)
        PUSH(checker->arena, &waiters->facts, *bucket);
    LIST(struct region) regions = {0};
    EACH (waiter, waiters->facts)
        PUSH(checker->arena, &regions, waiter->region);
    waiters->index = region_index_create(regions.items, regions.count, checker->arena);
    arena_clear(&checker->scratch);
    for (int w = 0; w < alone_count; w++)
        if (region_index_find(waiters->index, waiters->facts.items[w].region, &checker->scratch).count > 1)
            return reject_named(checker, checker->workload->tensors.items[tensor].name,
                                "has holders that do not add up their gradients");
    return true;
}

static bool all_wait_for(struct checker *checker, const struct waiters *waiters, int task,
                         struct region gradient)
{
    const int_list meeting = region_index_find(waiters->index, gradient, &checker->scratch);
    EACH (w, meeting)
        if (!precedes(checker, task, waiters->facts.items[*w].task))
            return false;
    return true;
}

static bool check_contributor(struct checker *checker, const struct waiters *waiters, int task)
{
    const struct origin *origin = origin_of(checker, task);
    arena_clear(&checker->scratch);
    for (int input = 0; input < checker->workload->layers.items[origin->layer].inputs.count; input++) {
        const struct access gradient = shard_reading(checker, task, input);
        if (checker->workload->tensors.items[gradient.tensor].kind == TENSOR_WEIGHT &&
            !all_wait_for(checker, &waiters[gradient.tensor], task, gradient.region))
            return reject(checker, task, "makes a weight's gradient that is not waited for");
    }
    return true;
}

bool check_update(struct checker *checker)
{
    int *updates = NEW_ARRAY(checker->arena, int, checker->mapping->platform->accelerator_count);
    for (int a = 0; a < checker->mapping->platform->accelerator_count; a++)
        updates[a] = NONE;
    for (int task = 0; task < checker->lowered->graph->tasks.count; task++)
        if (origin_of(checker, task)->kind == ORIGIN_UPDATE)
            updates[origin_of(checker, task)->accelerator] = task;
    struct waiters *waiters = NEW_ARRAY(checker->arena, struct waiters, checker->workload->tensors.count);
    EACH (holding, checker->lowered->holdings) {
        arena_clear(&checker->scratch);
        if (holding->group == checker->group &&
            checker->workload->tensors.items[holding->data.tensor].kind == TENSOR_WEIGHT &&
            !check_holder(checker, waiters, holding, updates[holding->accelerator]))
            return false;
    }
    for (int tensor = 0; tensor < checker->workload->tensors.count; tensor++)
        if (checker->workload->tensors.items[tensor].kind == TENSOR_WEIGHT &&
            !index_waiters(checker, tensor, &waiters[tensor]))
            return false;
    for (int layer = 0; layer < checker->workload->layers.count; layer++)
        EACH (task, checker->shards[PASS_BACKWARD][layer])
            if (!check_contributor(checker, waiters, *task))
                return false;
    return true;
}
