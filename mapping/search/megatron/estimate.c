/* A step takes the longest of: each pipeline rank's own work, plus the time in which the others fill and
 * drain the pipeline; and the rounds of 1F1B, in each of which a micro-batch waits for every hand-over. Then
 * come the part of the gradients' reduction that the backward pass does not hide, and the update. */
#include "mapping/search/megatron/estimate.h"

#include <math.h>

#include "mapping/estimate/probe.h"
#include "mapping/memory/rules.h"
#include "mapping/schedule/schedule.h"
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
    const int width = (int)parallel->data * tensor;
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
    const int_list ring = strided_ranks((int)parallel->data, tensor, &scratch);
    const double together_s = shift_s_per_byte(load, (int_list){all.items, width}, 0, width, tensor);
    const double alone_s = shift_s_per_byte(load, ring, 0, ring.count, 1);
    arena_free(&scratch);
    return ring.count > 1 ? together_s / alone_s : 1;
}

struct layout_rates layout_rates_of(struct config_profiler *profiler, const struct parallel *parallel,
                                    const struct config_profile *profile,
                                    const struct run_settings *run_settings, const struct workload *workload)
{
    const struct platform *platform = profiler->platform;
    const int data = (int)parallel->data;
    const int tensor = (int)parallel->tensor;
    const int64_t block_bytes = max_int64(1, profile->blocks[profile->block_count / 2].weight_bytes);
    struct layout_rates rates = {
        .update_s_per_byte =
            training_update_s(run_settings, workload, profiler->design, block_bytes * profile->block_count) /
            (double)(block_bytes * profile->block_count),
        .memory_bytes = INT64_MAX};
    for (int a = 0; a < parallel->pipeline * data * tensor; a++)
        rates.memory_bytes = min_int64(rates.memory_bytes, platform->nodes.items[a].memory_bytes);
    const double crowding = probe_links(&rates, platform, parallel);
    if (data == 1)
        return rates;
    const int64_t bytes =
        max_int64(block_bytes / max_int64(1, profile->weights_per_block),
                  min_int64(run_settings->bucket_bytes, block_bytes * profile->block_count));
    const double scale = crowding / (double)bytes;
    rates.all_reduce_s_per_byte =
        scale * profiler_collective_s(profiler, COLLECTIVE_ALL_REDUCE, data, tensor, bytes);
    rates.scatter_s_per_byte =
        scale * profiler_collective_s(profiler, COLLECTIVE_REDUCE_SCATTER, data, tensor, bytes);
    rates.gather_s_per_byte =
        scale * profiler_collective_s(profiler, COLLECTIVE_ALL_GATHER, data, tensor, bytes);
    return rates;
}

struct step {
    const struct parallel *parallel;
    const struct config_profile *profile;
    const struct layout_rates *rates;
    struct part_cost *ranks; /* by pipeline rank: the sum of its parts */
    const struct schedule *schedule;
    int64_t microbatches;
    double handover_s;
};

static void add_cost(struct part_cost *sum, const struct part_cost *part)
{
    sum->forward_s += part->forward_s;
    sum->backward_s += part->backward_s;
    sum->weight_bytes += part->weight_bytes;
    sum->kept_bytes += part->kept_bytes;
    sum->segment_bytes = max_int64(sum->segment_bytes, part->segment_bytes);
    sum->working_bytes = max_int64(sum->working_bytes, part->working_bytes);
}

/* With ZeRO 3 a product's weights are gathered during the product before. This is what that leaves unhidden,
 * for each byte of a block. */
static struct part_cost stall_per_byte(const struct step *step)
{
    const struct part_cost *products = step->profile->products.items;
    const int count = step->profile->products.count;
    const double bytes = (double)max_int64(1, step->profile->blocks[0].weight_bytes);
    struct part_cost stall = {0};
    for (int p = 0; step->parallel->zero == ZERO_WEIGHTS && p < count; p++) {
        const double gather_s = (double)products[p].weight_bytes * step->rates->gather_s_per_byte;
        stall.forward_s += fmax(0, gather_s - products[(p + count - 1) % count].forward_s) / bytes;
        stall.backward_s += fmax(0, gather_s - products[(p + 1) % count].backward_s) / bytes;
    }
    stall.backward_s += step->parallel->recompute == RECOMPUTE_FULL ? stall.forward_s : 0;
    return stall;
}

/* From ZeRO's second stage on every micro-batch has traffic among the data ranks, beside its compute. */
static void wait_for_weights(const struct step *step, const struct part_cost *stall, struct part_cost *rank)
{
    const struct parallel *parallel = step->parallel;
    const double bytes = (double)rank->weight_bytes;
    const double gather_s = parallel->zero == ZERO_WEIGHTS ? bytes * step->rates->gather_s_per_byte : 0;
    const double scatter_s = parallel->zero >= ZERO_GRADIENTS ? bytes * step->rates->scatter_s_per_byte : 0;
    rank->forward_s += bytes * stall->forward_s;
    rank->backward_s = fmax(rank->backward_s + bytes * stall->backward_s,
                            scatter_s + gather_s * (1 + (parallel->recompute == RECOMPUTE_FULL)));
}

/* With ZeRO 3, little hides the gathers of an embedding or a head. */
static void wait_for_table(const struct step *step, const struct part_cost *part, struct part_cost *rank)
{
    if (step->parallel->zero == ZERO_WEIGHTS)
        rank->forward_s += (double)part->weight_bytes * step->rates->gather_s_per_byte;
}

static void assign_parts(const struct step *step)
{
    const struct parallel *parallel = step->parallel;
    const struct config_profile *profile = step->profile;
    const struct blocks blocks = {profile->block_count};
    const struct part_cost arrival = {
        profile->gather_s, profile->gather_s,
        .kept_bytes = parallel->recompute == RECOMPUTE_FULL ? 0 : profile->handover_bytes};
    int block = 0;
    for (int stage = 0; stage < parallel->pipeline * parallel->interleave; stage++) {
        struct part_cost *rank = &step->ranks[stage % parallel->pipeline];
        add_cost(rank, stage == 0 ? &profile->before : &arrival);
        for (const int end = parallel_first_block(parallel, &blocks, stage + 1); block < end; block++)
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

/* Returns the time after a rank's last backward visit: the reduction that is not hidden, and the update. */
static double finish_s(const struct step *step, int r)
{
    const struct parallel *parallel = step->parallel;
    const struct layout_rates *rates = step->rates;
    const struct part_cost *rank = &step->ranks[r];
    const double bytes = (double)rank->weight_bytes;
    const double last_bytes = r == 0 ? (double)step->profile->before.weight_bytes : 0;
    const double rate =
        parallel->zero == ZERO_NONE ? rates->all_reduce_s_per_byte : rates->scatter_s_per_byte;
    const double hidden_s = rank->backward_s * (double)((parallel->interleave - 1) * parallel->pipeline + 1) /
                            (double)parallel->interleave;
    const double tied_s = r == 0 ? (double)step->profile->tied_bytes * rates->tied_s_per_byte : 0;
    const bool gathers = parallel->zero == ZERO_OPTIMIZER || parallel->zero == ZERO_GRADIENTS;
    return fmax(bytes * rate - hidden_s, fmax(last_bytes * rate, tied_s)) +
           bytes * rates->update_s_per_byte / (parallel->zero == ZERO_NONE ? 1 : (double)parallel->data) +
           (gathers ? bytes * rates->gather_s_per_byte : 0);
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
    /* The layer with most weights is the embedding, the head, or one that has about half of a block's. */
    const int64_t layer_bytes =
        max_int64(max_int64(profile->before.weight_bytes, profile->after.weight_bytes),
                  profile->blocks[0].weight_bytes / 2);
    const int64_t buffer_bytes = training_zero_buffer_bytes(&settings, workload, layer_bytes);
    double peak = 0;
    for (int r = 0; r < step->parallel->pipeline; r++) {
        const int64_t bytes = step->ranks[r].weight_bytes;
        /* The first and last ranks share out tied weights between them too. */
        const int64_t others = (r == 0) != (r == step->parallel->pipeline - 1) ? profile->tied_bytes / 2 : 0;
        const struct memory_use state =
            training_model_state(&settings, workload, bytes, (bytes - others) / step->parallel->data);
        peak = fmax(peak, (double)state.peak_bytes + activation_bytes(step, r) + (double)buffer_bytes);
    }
    return (int64_t)fmin(peak, 0x1p62);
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
                              rates->handover_s + (double)profile->slice_bytes * rates->handover_s_per_byte};
    assign_parts(&step);
    return (struct config_estimate){step_s(&step), peak_bytes(&step, run_settings, workload)};
}
