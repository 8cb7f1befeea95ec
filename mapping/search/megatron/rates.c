/* Probes the links between stages, and estimates one bucket of each collective of weights. */
#include "mapping/search/megatron/rates.h"

#include "mapping/estimate/probe.h"
#include "mapping/memory/rules.h"
#include "mapping/parallel/experts.h"
#include "sim/base/number.h"

/* Returns the seconds a byte when `count` of the ranks, from `first` on, each send `distance` ranks ahead. */
static double shift_s_per_byte(struct load *load, int_list ranks, int first, int count, int distance)
{
    const int64_t probe_bytes = 1000000000000; /* so many that latency does not count */
    return probe_s_per_byte(load, &(struct shift){ranks, first, count, distance, true}, 1, probe_bytes);
}

/* Fills in the rates between pipeline ranks. Returns by what factor a ring of data ranks is slowed when the
 * rings of the other tensor ranks run too. */
static double probe_links(struct layout_rates *rates, const struct platform *platform,
                          const struct parallel *parallel)
{
    const int tensor = (int)parallel->tensor;
    const int holders = (int)(parallel->data * parallel->context);
    const int width = holders * tensor;
    const int depth = (int)parallel->pipeline;
    struct arena scratch = {0};
    struct load *load = load_create(platform, &scratch);
    const int_list all = strided_ranks(width * depth, 1, &scratch);
    for (int rank = 0; rank + 1 < depth; rank++) {
        rates->handover_s +=
            platform_route(platform, rank * width, (rank + 1) * width)->latency_s / (depth - 1);
        rates->handover_s_per_byte += shift_s_per_byte(load, all, rank * width, width, width) / (depth - 1);
    }
    rates->tied_s_per_byte = shift_s_per_byte(load, all, 0, width, (depth - 1) * width);
    const int_list ring = strided_ranks(holders, tensor, &scratch);
    const double together_s = shift_s_per_byte(load, (int_list){all.items, width}, 0, width, tensor);
    const double alone_s = shift_s_per_byte(load, ring, 0, ring.count, 1);
    arena_free(&scratch);
    return ring.count > 1 ? together_s / alone_s : 1;
}

/* The ranks that hold the same weights, and what they put into one collective. */
struct holders {
    int count, stride;
    int64_t bucket_bytes; /* of weights */
    double crowding;
};

static struct weight_rates weight_rates_of(struct config_profiler *profiler, struct holders holders,
                                           const struct run_settings *settings,
                                           const struct workload *workload)
{
    const int group = zero_group_size(settings, holders.count);
    const int64_t bytes = training_gradient_bytes(settings, workload, holders.bucket_bytes);
    const double scale = holders.crowding / (double)holders.bucket_bytes;
    return (struct weight_rates){
        .s_per_byte =
            {[WEIGHTS_ALL_REDUCE] = scale * profiler_collective_s(profiler, COLLECTIVE_ALL_REDUCE,
                                                                  holders.count, holders.stride, bytes),
             [WEIGHTS_SCATTER] =
                 scale *
                 (profiler_collective_s(profiler, COLLECTIVE_REDUCE_SCATTER, group, holders.stride, bytes) +
                  profiler_collective_s(profiler, COLLECTIVE_ALL_REDUCE, holders.count / group,
                                        holders.stride * group, bytes / group)),
             [WEIGHTS_GATHER] = scale * profiler_collective_s(profiler, COLLECTIVE_ALL_GATHER, group,
                                                              holders.stride, holders.bucket_bytes)},
        .sharers = group,
    };
}

static int64_t bucket_bytes_of(const struct config_profile *profile, const struct parallel *parallel,
                               const struct run_settings *settings, const struct stack *stack)
{
    const int64_t block_bytes = max_int64(1, profile->blocks[profile->block_count / 2].weight_bytes);
    if (stack->weight_unit == WEIGHT_UNIT_BLOCK)
        return block_bytes;
    const int64_t wanted =
        max_int64(settings->bucket_bytes,
                  saturating_multiply(stack->member_bucket_bytes, parallel->data * parallel->context));
    return max_int64(max_int64(1, block_bytes / max_int64(1, profile->weights_per_block)),
                     min_int64(wanted, block_bytes * profile->block_count));
}

struct layout_rates layout_rates_of(struct config_profiler *profiler, const struct parallel *parallel,
                                    const struct config_profile *profile,
                                    const struct run_settings *run_settings, const struct workload *workload)
{
    const struct platform *platform = profiler->platform;
    const int64_t bytes =
        max_int64(1, profile->blocks[profile->block_count / 2].weight_bytes) * profile->block_count;
    struct layout_rates rates = {.update_s_per_byte =
                                     training_update_s(run_settings, workload, profiler->design, bytes) /
                                     (double)bytes,
                                 .stack = platform->stack,
                                 .memory_bytes = INT64_MAX};
    for (int a = 0; a < parallel_rank_count(parallel); a++)
        rates.memory_bytes =
            min_int64(rates.memory_bytes, memory_room_bytes(platform, a, platform->stack->headroom));
    struct run_settings settings = *run_settings;
    settings.zero_group = parallel->zero_group;
    struct holders holders = {(int)(parallel->data * parallel->context), (int)parallel->tensor,
                              bucket_bytes_of(profile, parallel, run_settings, platform->stack),
                              probe_links(&rates, platform, parallel)};
    rates.dense = weight_rates_of(profiler, holders, &settings, workload);
    struct expert_group group;
    parallel_expert_group(parallel, &group);
    holders.count /= (int)(group.data * group.context);
    holders.stride *= (int)(group.data * group.context);
    rates.experts = weight_rates_of(profiler, holders, &settings, workload);
    return rates;
}
