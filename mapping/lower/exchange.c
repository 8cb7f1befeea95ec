/* Emits a collective of the plan in the form in which it runs. Most are one task. Others are made of
 * carriers, and end in a join that stands for the whole collective. Their members form a grid whose rows are
 * consecutive members, and each phase has one carrier for each row, or for each column. */
#include "mapping/lower/lowering.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

struct phase {
    enum collective_kind kind;
    bool is_along_rows;
    int64_t bytes;
};

static int add_join(struct lowering *lowering, struct origin origin, enum origin_kind kind)
{
    origin.kind = kind;
    origin.accelerator = NONE;
    return add_compute(lowering, (struct compute_cost){0}, &origin);
}

static int add_carrier(struct lowering *lowering, enum collective_kind kind, int_list members, int64_t bytes,
                       struct origin origin)
{
    origin.kind = ORIGIN_CARRIER;
    return add_collective(lowering, kind, members, bytes, &origin);
}

static int add_end(struct lowering *lowering, const struct collective *whole, struct origin origin,
                   int_list carriers)
{
    origin.whole = COPY_ARRAY(lowering->arena, struct collective, whole, 1);
    const int end = add_join(lowering, origin, origin.kind);
    EACH (carrier, carriers)
        wait_for(lowering, end, *carrier);
    return end;
}

/* Returns the tasks after which the phase is over. */
static int_list add_phase(struct lowering *lowering, const struct collective *whole, int row_size,
                          struct phase phase, const struct origin *origin, int_list before)
{
    const int size = phase.is_along_rows ? row_size : whole->member_count / row_size;
    int_list carriers = {0};
    for (int line = 0; size > 1 && line < whole->member_count / size; line++) {
        const int_list members = {NEW_ARRAY(lowering->arena, int, size), size, size};
        for (int m = 0; m < size; m++)
            members.items[m] =
                whole->members[phase.is_along_rows ? line * row_size + m : m * row_size + line];
        const int carrier = add_carrier(lowering, phase.kind, members, phase.bytes, *origin);
        EACH (task, before)
            wait_for(lowering, carrier, *task);
        PUSH(&lowering->tables, &carriers, carrier);
    }
    return size > 1 ? carriers : before;
}

static struct exchange add_two_phases(struct lowering *lowering, const struct collective *whole, int row_size,
                                      struct phase first, struct phase second, const struct origin *origin)
{
    int start = add_join(lowering, *origin, ORIGIN_GATE);
    const int_list middle = add_phase(lowering, whole, row_size, first, origin, (int_list){&start, 1, 1});
    const int_list last = add_phase(lowering, whole, row_size, second, origin, middle);
    return (struct exchange){start, add_end(lowering, whole, *origin, last)};
}

/* A row has the same experts, and cuts their inner width. Each member sends every token of its own to the
 * experts that it picked, by an all-to-all along its column. The row then gathers what arrived. */
static struct exchange add_routed(struct lowering *lowering, const struct collective *whole,
                                  struct origin origin)
{
    const struct layer_shards *shards = &lowering->plan->placements[origin.layer].shards;
    const int row_size = whole->member_count / sharding_expert_ranks(shards->layer, &shards->sharding);
    const int64_t row_bytes = sharding_routed_bytes(shards->layer, &shards->sharding, whole->bytes);
    const struct phase across = {COLLECTIVE_ALL_TO_ALL, false, divide_up(row_bytes, row_size)};
    const struct phase within = {whole->kind, true, row_bytes};
    origin.is_routed = true;
    return whole->kind == COLLECTIVE_ALL_GATHER
               ? add_two_phases(lowering, whole, row_size, across, within, &origin)
               : add_two_phases(lowering, whole, row_size, within, across, &origin);
}

/* A row is one group of ZeRO. The groups then add up their equal shares. */
static struct exchange add_grouped(struct lowering *lowering, const struct collective *whole,
                                   const struct origin *origin)
{
    const int row_size = zero_group_size(&lowering->mapping->run_settings, whole->member_count);
    return add_two_phases(lowering, whole, row_size, (struct phase){whole->kind, true, whole->bytes},
                          (struct phase){COLLECTIVE_ALL_REDUCE, false, divide_up(whole->bytes, row_size)},
                          origin);
}

struct exchange add_exchange(struct lowering *lowering, enum exchange_form form, enum collective_kind kind,
                             int_list members, int64_t bytes, struct origin origin)
{
    const struct collective whole = {kind, NULL, members.items, members.count, bytes};
    origin.is_overlapped = form == EXCHANGE_INTO_PRODUCT || form == EXCHANGE_OUT_OF_PRODUCT;
    int start = NONE;
    switch (form) {
    case EXCHANGE_ROUTED:
        return add_routed(lowering, &whole, origin);
    case EXCHANGE_GROUPED:
        return add_grouped(lowering, &whole, &origin);
    case EXCHANGE_OUT_OF_PRODUCT:
        start = add_carrier(lowering, kind, members, bytes, origin);
        origin.is_overlapped = false;
        return (struct exchange){start, add_end(lowering, &whole, origin, (int_list){&start, 1, 1}), true};
    case EXCHANGE_INTO_PRODUCT:
        start = add_join(lowering, origin, ORIGIN_GATE);
        break;
    case EXCHANGE_PLAIN:
        break;
    }
    const int task = add_collective(lowering, kind, members, bytes, &origin);
    wait_for(lowering, task, start);
    return (struct exchange){start != NONE ? start : task, task};
}

void exchange_wait_for_shard(struct lowering *lowering, struct exchange exchange, int shard_task)
{
    const bool starts_early =
        exchange.follows_leads && shard_task != NONE && origin_at(lowering, shard_task)->has_lead;
    wait_for(lowering, exchange.start, starts_early ? shard_task - 1 : shard_task);
    if (starts_early)
        wait_for(lowering, exchange.end, shard_task);
}
