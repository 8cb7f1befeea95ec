/* A stage at either end may have no block, if it has the embedding or the head. */
#include "mapping/parallel/stages.h"

#include <inttypes.h>

#include "sim/base/number.h"

static int64_t stage_count(const struct parallel *parallel)
{
    return saturating_multiply(parallel->pipeline, parallel->interleave);
}

static int64_t open_stages(const struct parallel *parallel)
{
    return stage_count(parallel) - parallel->first_stage.is_stated - parallel->last_stage.is_stated;
}

int parallel_first_block(const struct parallel *parallel, int block_count, int stage)
{
    if (stage == 0 || stage >= stage_count(parallel))
        return stage == 0 ? 0 : block_count;
    const int64_t first = parallel->first_stage.blocks;
    const int64_t open_blocks = block_count - first - parallel->last_stage.blocks;
    return (int)(first + even_cut(open_blocks, (int)max_int64(1, open_stages(parallel)),
                                  stage - parallel->first_stage.is_stated));
}

static double weight_macs(const struct workload *workload, int first, int end)
{
    double macs = 0;
    for (const struct layer *layer = workload->layers.items + first; layer < workload->layers.items + end;
         layer++)
        macs += layer->fusion == FUSION_ATTENTION ? 0 : (double)layer->macs;
    return macs;
}

/* A stage ends with the block at which the MACs so far reach its share. */
static int blocks_up_to(const struct workload *workload, const struct blocks *blocks, double share)
{
    const double rounding = 1e-9;
    const double wanted = (share - rounding) * weight_macs(workload, 0, workload->layers.count);
    double macs = weight_macs(workload, 0, blocks->bounds[0]);
    int count = 0;
    for (; count < blocks->count && macs < wanted; count++)
        macs += weight_macs(workload, blocks->bounds[count], blocks->bounds[count + 1]);
    return count;
}

void parallel_balance_stages(struct parallel *parallel, const struct workload *workload,
                             const struct blocks *blocks)
{
    const int64_t stages = stage_count(parallel);
    const int64_t spare = blocks->count - (stages - 2); /* once each stage between the ends has a block */
    if (stages == 1 || spare < 1 || !blocks->are_repeats)
        return;
    const int64_t first = min_int64(spare, blocks_up_to(workload, blocks, 1 / (double)stages));
    const int64_t last = blocks->count - blocks_up_to(workload, blocks, 1 - 1 / (double)stages);
    parallel->first_stage = (struct stage_size){true, first};
    parallel->last_stage = (struct stage_size){true, min_int64(last, spare - first)};
}

static bool check_ends(const struct parallel *parallel, const struct workload *workload, int block_count,
                       struct place place, struct error *error)
{
    const int64_t first = min_int64(parallel->first_stage.blocks, block_count + 1);
    const int64_t left = block_count - first - min_int64(parallel->last_stage.blocks, block_count + 1);
    const int64_t open = open_stages(parallel);
    if (parallel->pipeline == 1)
        return FAIL_AT(
            error, place,
            "first_stage and last_stage need a pipeline; write pipeline = 2 or more, or leave them out");
    return (open == 0 ? left == 0 : left >= open) ||
           FAIL_AT(error, place,
                   "%s has %d blocks; make first_stage and last_stage add up to %s%" PRId64 ", as %" PRId64
                   " other stages need one each",
                   workload->name, block_count, open == 0 ? "" : "at most ", block_count - open, open);
}

bool parallel_check_stages(const struct parallel *parallel, const struct workload *workload, int block_count,
                           struct place place, struct error *error)
{
    if (parallel->pipeline == 1 && parallel->interleave > 1)
        return FAIL_AT(error, place,
                       "interleave needs a pipeline; write pipeline = 2 or more, or leave it out");
    const bool has_ends = parallel->first_stage.is_stated || parallel->last_stage.is_stated;
    if (open_stages(parallel) <= block_count)
        return !has_ends || check_ends(parallel, workload, block_count, place, error);
    const bool is_too_deep = parallel->pipeline > block_count;
    return FAIL_AT(error, place,
                   "%s has %d block%s, too few for pipeline %" PRId64 " x interleave %" PRId64
                   " stages; write %s = %" PRId64 " or less",
                   workload->name, block_count, block_count == 1 ? "" : "s", parallel->pipeline,
                   parallel->interleave, is_too_deep ? "pipeline" : "interleave",
                   is_too_deep ? block_count : block_count / parallel->pipeline);
}
