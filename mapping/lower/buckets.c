/* Puts weights into buckets, and emits the reduction of their gradients. Buckets fill in the order in which
 * the backward pass finishes the gradients, so the first travel while it goes on. A team reduces one at a
 * time. */
#include <assert.h>

#include "mapping/identity.h"
#include "mapping/lower/lowering.h"
#include "mapping/memory/rules.h"
#include "sim/base/number.h"

/* Interleaves the holders of a tied weight, which are listed stage by stage. Every replica then has the same
 * kind of neighbours, so the symmetry reduction still applies. A collective library regroups the ring by
 * server anyway, so this is done only where there is one. */
static int_list ring_order(struct lowering *lowering, int tensor, int_list members)
{
    const struct mapping *mapping = lowering->mapping;
    if (!mapping->platform->library || mapping->run_settings.algorithm ||
        mapping->run_settings.zero_group > 0 ||
        lowering->workload->tensors.items[tensor].readers.count != 2 || members.count % 2 != 0)
        return members;
    const int_list order = int_list_copy(members, lowering->arena);
    for (int m = 0; m < members.count; m++)
        order.items[m] = members.items[m / 2 + m % 2 * (members.count / 2)];
    return order;
}

struct bucket *bucket_add(struct lowering *lowering, struct open_buckets *open, int tensor,
                          const struct weight_part *part)
{
    const int team = identify_list(&open->teams, part->members, &lowering->tables);
    if (team == open->buckets.count)
        PUSH(&lowering->tables, &open->buckets,
             (struct bucket){ring_order(lowering, tensor, part->members), team});
    assert(open->buckets.items);
    struct bucket *bucket = &open->buckets.items[team];
    const struct access content = {tensor, part->region};
    PUSH(lowering->arena, &bucket->contents, content);
    bucket->weight_bytes += access_bytes(lowering->workload, content);
    return bucket;
}

static void close_bucket(struct lowering *lowering, struct bucket *bucket)
{
    if (bucket->contents.count > 0)
        PUSH(&lowering->tables, &lowering->buckets, *bucket);
    *bucket = (struct bucket){bucket->members, bucket->team};
}

static int64_t gradient_bytes(const struct lowering *lowering, const struct bucket *bucket)
{
    return training_gradient_bytes(&lowering->mapping->run_settings, lowering->workload,
                                   bucket->weight_bytes);
}

static void fill(struct lowering *lowering, struct open_buckets *open, int tensor)
{
    const struct mapping *mapping = lowering->mapping;
    EACH (part, lowering->plan->traffic[tensor].weight_parts) {
        struct bucket *bucket = part->members.count > 1 ? bucket_add(lowering, open, tensor, part) : NULL;
        if (bucket && gradient_bytes(lowering, bucket) >= mapping->run_settings.bucket_bytes &&
            gradient_bytes(lowering, bucket) / part->members.count >=
                mapping->platform->stack->member_bucket_bytes)
            close_bucket(lowering, bucket);
    }
}

void list_buckets(struct lowering *lowering)
{
    const struct workload *workload = lowering->workload;
    const struct plan *plan = lowering->plan;
    int_list *finished_by = NEW_ARRAY(&lowering->tables, int_list, workload->layers.count);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (plan->traffic[tensor].weight_parts.count > 0)
            PUSH(&lowering->tables, &finished_by[plan->traffic[tensor].demands.items[0].layer], tensor);
    const bool goes_by_block = lowering->mapping->platform->stack->weight_unit == WEIGHT_UNIT_BLOCK;
    struct open_buckets open = {0};
    for (int layer = workload->layers.count - 1; layer >= 0; layer--) {
        EACH (tensor, finished_by[layer])
            fill(lowering, &open, *tensor);
        if (layer == 0 || (goes_by_block && plan->staging->layer_units[layer] == layer))
            EACH (bucket, open.buckets)
                close_bucket(lowering, bucket);
    }
    lowering->team_count = open.buckets.count;
}

/* `indices` caches, by tensor, where its contributions lie. */
static void wait_for_gradients(struct lowering *lowering, const struct region_index **indices, int task,
                               struct access content)
{
    const contribution_list all = lowering->contributions[content.tensor];
    if (!indices[content.tensor]) {
        struct region *regions = NEW_ARRAY(&lowering->tables, struct region, all.count);
        for (int c = 0; c < all.count; c++)
            regions[c] = all.items[c].region;
        indices[content.tensor] = region_index_create(regions, all.count, &lowering->tables);
    }
    arena_clear(&lowering->scratch);
    const int_list meeting = region_index_find(indices[content.tensor], content.region, &lowering->scratch);
    EACH (c, meeting)
        wait_for(lowering, task, all.items[*c].task);
}

void emit_buckets(struct lowering *lowering)
{
    const struct run_settings *settings = &lowering->mapping->run_settings;
    const struct region_index **indices =
        NEW_ARRAY(&lowering->tables, const struct region_index *, lowering->workload->tensors.count);
    int *previous = no_tasks(lowering, lowering->team_count);
    EACH (bucket, lowering->buckets) {
        const bool is_grouped = zero_group_size(settings, bucket->members.count) < bucket->members.count;
        const struct exchange reduction =
            add_exchange(lowering, is_grouped ? EXCHANGE_GROUPED : EXCHANGE_PLAIN,
                         settings->zero == ZERO_NONE ? COLLECTIVE_ALL_REDUCE : COLLECTIVE_REDUCE_SCATTER,
                         bucket->members, gradient_bytes(lowering, bucket),
                         (struct origin){ORIGIN_BUCKET, NONE, NONE, .contents = bucket->contents});
        wait_for(lowering, reduction.start, previous[bucket->team]);
        EACH (content, bucket->contents)
            wait_for_gradients(lowering, indices, reduction.start, *content);
        previous[bucket->team] = reduction.end;
        PUSH(&lowering->tables, &bucket->reductions, reduction.end);
    }
}
