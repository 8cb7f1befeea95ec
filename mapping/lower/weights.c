/* The weights' side of training. Gradients are added up in buckets, in the order in which the backward pass
 * finishes them, so the first buckets travel while it goes on. One group of accelerators reduces one bucket
 * at a time. With ZeRO, each member gets and updates only its share, and the weights are gathered again. */
#include "mapping/identity.h"
#include "mapping/lower/lowering.h"
#include "sim/base/number.h"
#include "sim/workload/regions/region_index.h"

/* Weights are gathered one layer ahead with overlap, and otherwise when the layer before has ended. */
static int gather_gate(const struct lowering *lowering, int layer, int shard)
{
    const int accelerator = shard_accelerator(&lowering->plan->placements[layer], shard);
    const int recent = lowering->recent[accelerator].tasks[lowering->mapping->overlap ? 1 : 0];
    if (in_this_block(lowering, recent) != NONE)
        return recent;
    return lowering->pass == PASS_FORWARD ? NONE : lowering->computed[layer][shard];
}

static void gather_cell(struct lowering *lowering, int layer, int input, const struct cell *cell,
                        int_list readers, int_list *awaited)
{
    const struct spread *spread = &lowering->plan->placements[layer].spread;
    const struct access data = {spread->shards.items[0].needs[input].tensor, cell->region};
    int task = NONE;
    EACH (s, readers) {
        if (task == NONE)
            task = add_collective(
                lowering, COLLECTIVE_ALL_GATHER, cell->members, access_bytes(lowering->workload, data),
                &(struct origin){ORIGIN_WEIGHTS, layer, NONE,
                                 .contents = {COPY_ARRAY(lowering->arena, struct access, &data, 1), 1, 1},
                                 .is_transient = true});
        wait_for(lowering, task, gather_gate(lowering, layer, *s));
        PUSH(&lowering->books, &awaited[*s], task);
    }
}

void emit_weight_gathers(struct lowering *lowering, int layer, int_list *awaited)
{
    const struct spread *spread = &lowering->plan->placements[layer].spread;
    for (int input = 0; input < spread->layer->inputs.count; input++) {
        const struct flow *flow = &lowering->plan->flows[spread->shards.items[0].needs[input].tensor];
        if (flow->cells.count == 0)
            continue;
        arena_clear(&lowering->scratch);
        struct region *needs = NEW_ARRAY(&lowering->scratch, struct region, spread->shards.count);
        for (int s = 0; s < spread->shards.count; s++)
            needs[s] = spread->shards.items[s].needs[input].region;
        const struct region_index *index =
            region_index_create(needs, spread->shards.count, &lowering->scratch);
        EACH (cell, flow->cells)
            if (cell->members.count > 1)
                gather_cell(lowering, layer, input, cell,
                            region_index_find(index, cell->region, &lowering->scratch), awaited);
    }
}

struct filling {
    LIST(struct bucket) open; /* one for each group */
    struct table groups;
    description words;
    const struct region_index **contributed; /* by tensor; NULL until asked for */
};

static void wait_for_gradients(struct lowering *lowering, struct filling *filling, int task,
                               struct access content)
{
    const contribution_list all = lowering->contributions[content.tensor];
    if (!filling->contributed[content.tensor]) {
        struct region *regions = NEW_ARRAY(&lowering->books, struct region, all.count);
        for (int c = 0; c < all.count; c++)
            regions[c] = all.items[c].region;
        filling->contributed[content.tensor] = region_index_create(regions, all.count, &lowering->books);
    }
    arena_clear(&lowering->scratch);
    const int_list meeting =
        region_index_find(filling->contributed[content.tensor], content.region, &lowering->scratch);
    EACH (c, meeting)
        wait_for(lowering, task, all.items[*c].task);
}

/* `open->task` is the group's bucket before, or NONE. */
static void flush(struct lowering *lowering, struct filling *filling, struct bucket *open)
{
    const struct run_settings *run_settings = &lowering->mapping->run_settings;
    const int task = add_collective(
        lowering, run_settings->zero == ZERO_NONE ? COLLECTIVE_ALL_REDUCE : COLLECTIVE_REDUCE_SCATTER,
        open->members, regime_gradient_bytes(run_settings, lowering->workload, open->weight_bytes),
        &(struct origin){ORIGIN_BUCKET, NONE, NONE, .contents = open->contents});
    wait_for(lowering, task, open->task);
    EACH (content, open->contents)
        wait_for_gradients(lowering, filling, task, *content);
    open->task = task;
    PUSH(lowering->arena, &lowering->buckets, *open);
    *open = (struct bucket){open->members, .task = task};
}

/* A tied weight's holders are those of one stage and then those of another. A library regroups a ring by
 * server anyway, so there they can take turns: every replica then has like neighbours, and stays a twin. */
static int_list ring_order(struct lowering *lowering, int tensor, int_list members)
{
    const struct mapping *mapping = lowering->mapping;
    if (!mapping->platform->library || mapping->run_settings.algorithm ||
        lowering->workload->tensors.items[tensor].readers.count != 2 || members.count % 2 != 0)
        return members;
    const int_list order = int_list_copy(members, lowering->arena);
    for (int m = 0; m < members.count; m++)
        order.items[m] = members.items[m / 2 + m % 2 * (members.count / 2)];
    return order;
}

static void fill(struct lowering *lowering, struct filling *filling, int tensor, const struct cell *cell)
{
    describe_list(&filling->words, cell->members, lowering->arena);
    const int group = identify(&filling->groups, &filling->words, lowering->arena);
    if (group == filling->open.count)
        PUSH(lowering->arena, &filling->open,
             (struct bucket){ring_order(lowering, tensor, cell->members), .task = NONE});
    struct bucket *open = &filling->open.items[group];
    const struct access content = {tensor, cell->region};
    PUSH(lowering->arena, &open->contents, content);
    open->weight_bytes += access_bytes(lowering->workload, content);
    if (regime_gradient_bytes(&lowering->mapping->run_settings, lowering->workload, open->weight_bytes) >=
        lowering->mapping->run_settings.bucket_bytes)
        flush(lowering, filling, open);
}

void emit_buckets(struct lowering *lowering)
{
    const struct workload *workload = lowering->workload;
    int_list *finished_by = NEW_ARRAY(&lowering->books, int_list, workload->layers.count);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (lowering->plan->flows[tensor].cells.count > 0)
            PUSH(&lowering->books, &finished_by[lowering->plan->flows[tensor].demands.items[0].layer],
                 tensor);
    struct filling filling = {
        .contributed = NEW_ARRAY(&lowering->books, const struct region_index *, workload->tensors.count)};
    for (int layer = workload->layers.count - 1; layer >= 0; layer--)
        EACH (tensor, finished_by[layer])
            EACH (cell, lowering->plan->flows[*tensor].cells)
                if (cell->members.count > 1)
                    fill(lowering, &filling, *tensor, cell);
    EACH (open, filling.open)
        if (open->contents.count > 0)
            flush(lowering, &filling, open);
}

static const int *emit_steps(struct lowering *lowering)
{
    const struct mapping *mapping = lowering->mapping;
    const int64_t *bytes =
        plan_weight_bytes(lowering->plan, mapping->run_settings.zero >= ZERO_OPTIMIZER, lowering->arena);
    int *updates = no_tasks(lowering, mapping->platform->accelerator_count);
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        if (bytes[a] > 0)
            updates[a] = add_compute(lowering,
                                     regime_update_s(&mapping->run_settings, lowering->workload,
                                                     mapping_design(mapping, a), bytes[a]),
                                     &(struct origin){ORIGIN_UPDATE, NONE, a});
    return updates;
}

void emit_update(struct lowering *lowering)
{
    const int *updates = emit_steps(lowering);
    for (int tensor = 0; tensor < lowering->workload->tensors.count; tensor++)
        EACH (contribution, lowering->contributions[tensor])
            if (contribution->region.count > 0)
                wait_for(lowering, updates[contribution->accelerator], contribution->task);
    EACH (bucket, lowering->buckets)
        EACH (member, bucket->members)
            wait_for(lowering, updates[*member], bucket->task);

    const enum zero zero = lowering->mapping->run_settings.zero;
    int *last_gather = no_tasks(lowering, lowering->mapping->platform->accelerator_count);
    EACH (bucket, lowering->buckets) {
        const struct origin *reduced =
            &lowering->lowered->origins.items[lowering->lowered->graph->tasks.items[bucket->task].origin];
        if (zero == ZERO_NONE || zero == ZERO_WEIGHTS || reduced->wave != lowering->wave)
            continue;
        const int task =
            add_collective(lowering, COLLECTIVE_ALL_GATHER, bucket->members, bucket->weight_bytes,
                           &(struct origin){ORIGIN_WEIGHTS, NONE, NONE, .contents = bucket->contents});
        wait_for(lowering, task, last_gather[bucket->members.items[0]]);
        last_gather[bucket->members.items[0]] = task;
        EACH (member, bucket->members)
            wait_for(lowering, task, updates[*member]);
    }
}
