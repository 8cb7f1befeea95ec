/* Emits the reduction of weight gradients, and the optimizer's step. Gradients are reduced in buckets, in the
 * order in which the backward pass finishes them, so the first travel while it goes on. A team reduces one
 * bucket at a time. With ZeRO, each member updates only its share, and the weights are gathered again. */
#include "mapping/identity.h"
#include "mapping/lower/lowering.h"
#include "mapping/memory/rules.h"

/* Weights are gathered one layer ahead with overlap, and otherwise when the layer before has ended. */
static int gather_gate(const struct lowering *lowering, int layer, int shard)
{
    const int accelerator = shard_accelerator(&lowering->plan->placements[layer], shard);
    const int recent = lowering->recent[accelerator].tasks[lowering->mapping->overlap ? 1 : 0];
    if (in_this_block(lowering, recent) != NONE)
        return recent;
    return lowering->pass == PASS_FORWARD ? NONE : lowering->computed[layer][shard];
}

static void gather_part(struct lowering *lowering, int layer, int input, const struct weight_part *part,
                        int_list readers, int_list *awaited)
{
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    const struct access data = {shards->items[0].needs[input].tensor, part->region};
    int task = NONE;
    EACH (s, readers) {
        if (task == NONE)
            task = add_collective(
                lowering, COLLECTIVE_ALL_GATHER, part->members, access_bytes(lowering->workload, data),
                &(struct origin){ORIGIN_WEIGHTS, layer, NONE,
                                 .contents = {COPY_ARRAY(lowering->arena, struct access, &data, 1), 1, 1},
                                 .is_transient = true});
        wait_for(lowering, task, gather_gate(lowering, layer, *s));
        PUSH(&lowering->tables, &awaited[*s], task);
    }
}

void emit_weight_gathers(struct lowering *lowering, int layer, int_list *awaited)
{
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    for (int input = 0; input < shards->layer->inputs.count; input++) {
        const struct tensor_traffic *traffic = &lowering->plan->traffic[shards->items[0].needs[input].tensor];
        if (traffic->weight_parts.count == 0)
            continue;
        arena_clear(&lowering->scratch);
        struct region *needs = NEW_ARRAY(&lowering->scratch, struct region, shards->count);
        for (int s = 0; s < shards->count; s++)
            needs[s] = shards->items[s].needs[input].region;
        const struct region_index *index = region_index_create(needs, shards->count, &lowering->scratch);
        EACH (part, traffic->weight_parts)
            if (part->members.count > 1)
                gather_part(lowering, layer, input, part,
                            region_index_find(index, part->region, &lowering->scratch), awaited);
    }
}

struct bucketing {
    LIST(struct bucket) open; /* one for each team */
    struct table teams;
    const struct region_index **contributed; /* by tensor; NULL until asked for */
};

static void wait_for_gradients(struct lowering *lowering, struct bucketing *bucketing, int task,
                               struct access content)
{
    const contribution_list all = lowering->contributions[content.tensor];
    if (!bucketing->contributed[content.tensor]) {
        struct region *regions = NEW_ARRAY(&lowering->tables, struct region, all.count);
        for (int c = 0; c < all.count; c++)
            regions[c] = all.items[c].region;
        bucketing->contributed[content.tensor] = region_index_create(regions, all.count, &lowering->tables);
    }
    arena_clear(&lowering->scratch);
    const int_list meeting =
        region_index_find(bucketing->contributed[content.tensor], content.region, &lowering->scratch);
    EACH (c, meeting)
        wait_for(lowering, task, all.items[*c].task);
}

/* Emits an open bucket's collective. On entry `open->task` is the team's previous bucket, or NONE. */
static void flush(struct lowering *lowering, struct bucketing *bucketing, struct bucket *open)
{
    const struct run_settings *run_settings = &lowering->mapping->run_settings;
    const int task = add_collective(
        lowering, run_settings->zero == ZERO_NONE ? COLLECTIVE_ALL_REDUCE : COLLECTIVE_REDUCE_SCATTER,
        open->members, training_gradient_bytes(run_settings, lowering->workload, open->weight_bytes),
        &(struct origin){ORIGIN_BUCKET, NONE, NONE, .contents = open->contents});
    wait_for(lowering, task, open->task);
    EACH (content, open->contents)
        wait_for_gradients(lowering, bucketing, task, *content);
    open->task = task;
    PUSH(lowering->arena, &lowering->buckets, *open);
    *open = (struct bucket){open->members, .task = task};
}

/* Interleaves the holders of a tied weight, which are listed stage by stage. Every replica then has the same
 * kind of neighbours, so the symmetry reduction still applies. A collective library regroups the ring by
 * server anyway, so this is done only where there is one. */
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

static void fill(struct lowering *lowering, struct bucketing *bucketing, int tensor,
                 const struct weight_part *part)
{
    const int team = identify_list(&bucketing->teams, part->members, lowering->arena);
    if (team == bucketing->open.count)
        PUSH(lowering->arena, &bucketing->open,
             (struct bucket){ring_order(lowering, tensor, part->members), .task = NONE});
    struct bucket *open = &bucketing->open.items[team];
    const struct access content = {tensor, part->region};
    PUSH(lowering->arena, &open->contents, content);
    open->weight_bytes += access_bytes(lowering->workload, content);
    if (training_gradient_bytes(&lowering->mapping->run_settings, lowering->workload, open->weight_bytes) >=
        lowering->mapping->run_settings.bucket_bytes)
        flush(lowering, bucketing, open);
}

void emit_buckets(struct lowering *lowering)
{
    const struct workload *workload = lowering->workload;
    int_list *finished_by = NEW_ARRAY(&lowering->tables, int_list, workload->layers.count);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (lowering->plan->traffic[tensor].weight_parts.count > 0)
            PUSH(&lowering->tables, &finished_by[lowering->plan->traffic[tensor].demands.items[0].layer],
                 tensor);
    struct bucketing bucketing = {
        .contributed = NEW_ARRAY(&lowering->tables, const struct region_index *, workload->tensors.count)};
    for (int layer = workload->layers.count - 1; layer >= 0; layer--)
        EACH (tensor, finished_by[layer])
            EACH (part, lowering->plan->traffic[*tensor].weight_parts)
                if (part->members.count > 1)
                    fill(lowering, &bucketing, *tensor, part);
    EACH (open, bucketing.open)
        if (open->contents.count > 0)
            flush(lowering, &bucketing, open);
}

static const int *emit_steps(struct lowering *lowering)
{
    const struct mapping *mapping = lowering->mapping;
    const int64_t *bytes =
        plan_weight_bytes(lowering->plan, mapping->run_settings.zero >= ZERO_OPTIMIZER, lowering->arena);
    int *updates = no_tasks(lowering, mapping->platform->accelerator_count);
    for (int a = 0; a < mapping->platform->accelerator_count; a++) {
        if (bytes[a] == 0)
            continue;
        const struct design *design = mapping_design(mapping, a);
        const struct work work = training_update_work(&mapping->run_settings, lowering->workload, bytes[a]);
        updates[a] = add_compute(
            lowering, (struct compute_cost){design_time_s(design, &work), design_energy_j(design, &work)},
            &(struct origin){ORIGIN_UPDATE, NONE, a});
    }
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
        if (zero == ZERO_NONE || zero == ZERO_WEIGHTS || reduced->group != lowering->group)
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
