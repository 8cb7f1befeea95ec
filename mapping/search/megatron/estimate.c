/* A step takes the longest of: each pipeline rank's own work, plus the time in which the others fill and
 * drain the pipeline; and the rounds of 1F1B, in each of which a micro-batch waits for every hand-over. Then
 * come the part of the gradients' reduction that the backward pass does not hide, and the update. */
#include "mapping/search/megatron/estimate.h"

#include <math.h>

#include "mapping/memory/rules.h"
#include "mapping/parallel/stages.h"
#include "mapping/schedule/schedule.h"
#include "sim/base/number.h"

struct step {
    const struct parallel *parallel;
    const struct config_profile *profile;
    const struct layout_rates *rates;
    struct part_cost *ranks; /* by pipeline rank: the sum of its parts */
    const struct schedule *schedule;
    int64_t microbatches;
    double handover_s;
    int64_t bucket_bytes;
};

static void add_cost(struct part_cost *sum, const struct part_cost *part)
{
    sum->forward_s += part->forward_s;
    sum->backward_s += part->backward_s;
    sum->weight_bytes += part->weight_bytes;
    sum->expert_bytes += part->expert_bytes;
    sum->kept_bytes += part->kept_bytes;
    sum->segment_bytes = max_int64(sum->segment_bytes, part->segment_bytes);
    sum->working_bytes = max_int64(sum->working_bytes, part->working_bytes);
}

static double weights_s(const struct step *step, const struct part_cost *part,
                        enum weight_collective collective)
{
    return (double)(part->weight_bytes - part->expert_bytes) * step->rates->dense.s_per_byte[collective] +
           (double)part->expert_bytes * step->rates->experts.s_per_byte[collective];
}

static int64_t share_bytes(const struct step *step, int64_t weight_bytes, int64_t expert_bytes)
{
    return (weight_bytes - expert_bytes) / step->rates->dense.sharers +
           expert_bytes / step->rates->experts.sharers;
}

/* Says whether recomputation has to gather the weights once more. */
static bool gathers_to_recompute(const struct step *step)
{
    return step->parallel->recompute == RECOMPUTE_FULL &&
           step->rates->stack->weight_unit == WEIGHT_UNIT_LAYER;
}

/* With ZeRO 3 a product's weights are gathered during the product before. This is what that leaves unhidden,
 * for each byte of a block. Without that, a gather in the backward pass also shares its links with a
 * reduction. */
static struct part_cost stall_per_byte(const struct step *step)
{
    const struct part_cost *products = step->profile->products.items;
    const int count = step->profile->products.count;
    const double bytes = (double)max_int64(1, step->profile->usual->weight_bytes);
    const bool prefetches = step->rates->stack->overlaps[OVERLAP_PREFETCH];
    struct part_cost stall = {0};
    for (int p = 0; step->parallel->zero == ZERO_WEIGHTS && p < count; p++) {
        const double gather_s = weights_s(step, &products[p], WEIGHTS_GATHER);
        stall.forward_s +=
            (prefetches ? fmax(0, gather_s - products[(p + count - 1) % count].forward_s) : gather_s) / bytes;
        stall.backward_s += (prefetches ? fmax(0, gather_s - products[(p + 1) % count].backward_s)
                                        : gather_s + weights_s(step, &products[p], WEIGHTS_SCATTER)) /
                            bytes;
    }
    stall.backward_s += gathers_to_recompute(step) ? stall.forward_s : 0;
    return stall;
}

/* From ZeRO's second stage on every micro-batch has traffic among the data ranks, beside its compute. */
static void wait_for_weights(const struct step *step, const struct part_cost *stall, struct part_cost *rank)
{
    const struct parallel *parallel = step->parallel;
    const double bytes = (double)rank->weight_bytes;
    const double gather_s = parallel->zero == ZERO_WEIGHTS ? weights_s(step, rank, WEIGHTS_GATHER) : 0;
    const double scatter_s = parallel->zero >= ZERO_GRADIENTS ? weights_s(step, rank, WEIGHTS_SCATTER) : 0;
    rank->forward_s += bytes * stall->forward_s;
    rank->backward_s = fmax(rank->backward_s + bytes * stall->backward_s,
                            scatter_s + gather_s * (1 + gathers_to_recompute(step)));
}

/* With ZeRO 3, little hides the gathers of an embedding or a head. */
static void wait_for_table(const struct step *step, const struct part_cost *part, struct part_cost *rank)
{
    if (step->parallel->zero == ZERO_WEIGHTS)
        rank->forward_s += weights_s(step, part, WEIGHTS_GATHER);
}

static void assign_parts(const struct step *step)
{
    const struct parallel *parallel = step->parallel;
    const struct config_profile *profile = step->profile;
    const struct part_cost arrival = {
        profile->gather_s, profile->gather_s,
        .kept_bytes = parallel->recompute == RECOMPUTE_FULL ? 0 : profile->handover_bytes};
    int block = 0;
    for (int stage = 0; stage < parallel->pipeline * parallel->interleave; stage++) {
        struct part_cost *rank = &step->ranks[stage % parallel->pipeline];
        add_cost(rank, stage == 0 ? &profile->before : &arrival);
        for (const int end = parallel_first_block(parallel, profile->block_count, stage + 1); block < end;
             block++)
            add_cost(rank, &profile->blocks[block]);
    }
    add_cost(&step->ranks[parallel->pipeline - 1], &profile->after);
    step->ranks[0].weight_bytes -= parallel->pipeline == 1 ? profile->tied_bytes : 0;
    const struct part_cost stall = stall_per_byte(step);
    for (int rank = 0; rank < parallel->pipeline; rank++)
        wait_for_weights(step, &stall, &step->ranks[rank]);
    wait_for_table(step, &profile->before, &step->ranks[0]);
    wait_for_table(step, &profile->after, &step->ranks[parallel->pipeline - 1]);
}

/* Returns the time after a rank's last backward visit: the reduction that is not hidden, the update, and what
 * the next forward pass does not hide of the weights' all-gather. */
static double finish_s(const struct step *step, int r)
{
    const struct parallel *parallel = step->parallel;
    const struct layout_rates *rates = step->rates;
    const struct part_cost *rank = &step->ranks[r];
    const struct part_cost *first = r == 0 ? &step->profile->before : &(struct part_cost){0};
    const enum weight_collective reduction =
        parallel->zero == ZERO_NONE ? WEIGHTS_ALL_REDUCE : WEIGHTS_SCATTER;
    const double visits =
        (double)((parallel->interleave - 1) * parallel->pipeline + 1) / (double)parallel->interleave;
    const bool has_buckets =
        rates->stack->weight_unit == WEIGHT_UNIT_BLOCK || step->bucket_bytes < rank->weight_bytes;
    const double tied_s = r == 0 ? (double)step->profile->tied_bytes * rates->tied_s_per_byte : 0;
    const double reduction_s =
        fmax(weights_s(step, rank, reduction) - (has_buckets ? visits * rank->backward_s : 0),
             fmax(weights_s(step, first, reduction), tied_s));
    const int64_t updated_bytes = parallel->zero == ZERO_NONE
                                      ? rank->weight_bytes
                                      : share_bytes(step, rank->weight_bytes, rank->expert_bytes);
    double gather_s = weights_s(step, rank, WEIGHTS_GATHER);
    if (rates->stack->overlaps[OVERLAP_WEIGHTS])
        gather_s = fmax(gather_s - visits * rank->forward_s, weights_s(step, first, WEIGHTS_GATHER));
    return reduction_s + (double)updated_bytes * rates->update_s_per_byte +
           (parallel->zero == ZERO_OPTIMIZER || parallel->zero == ZERO_GRADIENTS ? gather_s : 0);
}

/* Returns how many forward passes rank `r` holds at most, if each rank has `interleave` stages. */
static double in_flight(const struct step *step, int r, int64_t interleave)
{
    const int64_t ranks = step->parallel->pipeline;
    const struct pipeline_shape shape = {ranks * interleave, ranks, step->microbatches};
    return (double)schedule_in_flight(step->schedule, &shape, ranks - 1 - r);
}

/* Returns how long a rank idles for later ranks, which take `later_s`. Running ahead hides some of that. */
static double waiting_s(const struct step *step, int r, double later_s)
{
    if (step->schedule->flushes)
        return later_s;
    const double ahead = (in_flight(step, r, 1) - 1) / (double)step->parallel->interleave;
    return fmin(later_s, fmax(0, later_s - ahead * step->ranks[r].forward_s) +
                             fmax(0, later_s - ahead * step->ranks[r].backward_s));
}

static double step_s(const struct step *step)
{
    const int depth = (int)step->parallel->pipeline;
    const double visits = (double)step->parallel->interleave;
    const double microbatches = (double)step->microbatches;
    double all_s = 0;
    double last_s = 0;
    for (int r = 0; r < depth; r++)
        all_s += step->ranks[r].forward_s + step->ranks[r].backward_s;
    const int64_t rounds = visits > 1 || step->schedule->flushes ? 0 : (step->microbatches - 1) / depth;
    double longest_s = all_s / visits + (microbatches - 1 / visits) * all_s / depth +
                       (double)rounds * 2 * (depth - 1) * step->handover_s;
    double earlier_s = 0;
    double drain_s = 0;
    for (int r = 0; r < depth; r++) {
        const double own_s = step->ranks[r].forward_s + step->ranks[r].backward_s;
        longest_s = fmax(longest_s, earlier_s / visits + microbatches * own_s +
                                        waiting_s(step, r, (all_s - earlier_s - own_s) / visits));
        last_s = fmax(last_s, finish_s(step, r) - drain_s);
        earlier_s += own_s;
        drain_s += step->ranks[r].backward_s / visits;
    }
    return longest_s + 2 * (depth * visits - 1) * step->handover_s + last_s;
}

/* Returns the most bytes of activations that a rank holds (Korthikanti et al., 2022). Unless the schedule
 * flushes, those after the last block are held only once. */
static double activation_bytes(const struct step *step, int r)
{
    const struct parallel *parallel = step->parallel;
    const struct part_cost *rank = &step->ranks[r];
    const int64_t once =
        r == parallel->pipeline - 1 && !step->schedule->flushes ? step->profile->after.kept_bytes : 0;
    return (double)(rank->kept_bytes - once) * in_flight(step, r, parallel->interleave) /
               (double)parallel->interleave +
           (double)(once + rank->segment_bytes + rank->working_bytes);
}

static int64_t peak_bytes(const struct step *step, const struct run_settings *run_settings,
                          const struct workload *workload)
{
    const struct config_profile *profile = step->profile;
    struct run_settings settings = *run_settings;
    settings.zero = step->parallel->zero;
    /* The unit with most weights is the embedding, the head, or a block or one of its products. */
    int64_t layer_bytes = max_int64(profile->before.weight_bytes, profile->after.weight_bytes);
    EACH (product, profile->products)
        layer_bytes =
            max_int64(layer_bytes, product->weight_bytes -
                                       (step->rates->experts.sharers == 1 ? product->expert_bytes : 0));
    const int64_t buffer_bytes = training_zero_buffer_bytes(&settings, workload, layer_bytes);
    double peak = 0;
    for (int r = 0; r < step->parallel->pipeline; r++) {
        const int64_t bytes = step->ranks[r].weight_bytes;
        /* The first and last ranks share out tied weights between them too. */
        const int64_t others = (r == 0) != (r == step->parallel->pipeline - 1) ? profile->tied_bytes / 2 : 0;
        const struct memory_use state = training_model_state(
            &settings, workload, bytes, share_bytes(step, bytes - others, step->ranks[r].expert_bytes));
        peak = fmax(peak, (double)state.peak_bytes + activation_bytes(step, r) + (double)buffer_bytes);
    }
    const int64_t bytes = (int64_t)fmin(peak, 0x1p61);
    return bytes + training_overhead_bytes(step->rates->stack, bytes);
}

struct config_estimate estimate_config(const struct parallel *parallel, const struct config_profile *profile,
                                       const struct layout_rates *rates,
                                       const struct run_settings *run_settings,
                                       const struct workload *workload, struct arena *scratch)
{
    const struct step step = {parallel,
                              profile,
                              rates,
                              NEW_ARRAY(scratch, struct part_cost, parallel->pipeline),
                              parallel->interleave > 1 ? schedule_interleaved(run_settings->schedule)
                                                       : run_settings->schedule,
                              workload->batch / parallel->data / parallel->micro_batch,
                              rates->handover_s + (double)profile->slice_bytes * rates->handover_s_per_byte,
                              run_settings->bucket_bytes};
    assign_parts(&step);
    return (struct config_estimate){step_s(&step), peak_bytes(&step, run_settings, workload)};
}
