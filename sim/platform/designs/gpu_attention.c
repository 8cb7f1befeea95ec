/* Models a GPU's fused attention, as FlashAttention does it. The query heads that share a set of keys are
 * stacked into the rows of one product. A tile of those rows walks along its keys in blocks, and the
 * multiprocessors take the tiles in waves. With one query a head, as in decoding, the keys may be split to
 * give idle multiprocessors work. The library is assumed to choose the best tile and split. */
#include <math.h>

#include "sim/platform/designs/gpu.h"

enum { BLOCK_KEYS = 64 };

static const double tile_rows[] = {64, 128};

struct attention_kernel {
    double key_sets;
    double rows;                 /* the queries that share one set */
    double mean_keys, most_keys; /* that a row meets; they differ under a mask */
    double score_s;              /* the time of both products for one query and key, on one multiprocessor */
    double row_bytes;            /* of a query and its result, and also of a key and its value */
    double memory_s;
    int most_splits;
};

static double head_count(const struct work *work)
{
    return ceil((double)work->extents[ROLE_GROUP] / 2); /* the groups count both products */
}

/* The backward pass's further products count as further keys. */
static struct attention_kernel kernel_of(const struct gpu *gpu, const struct work *work, double macs_per_s)
{
    const double queries = head_count(work) * (double)work->extents[ROLE_COLUMN];
    const double score_macs = (double)work->macs / (queries * (double)work->extents[ROLE_IN_CHANNEL]);
    const double mean_keys = work_executed_macs(work) / (queries * score_macs);
    return (struct attention_kernel){
        .key_sets = (double)work->key_sets,
        .rows = queries / (double)work->key_sets,
        .mean_keys = mean_keys,
        .most_keys = mean_keys / (1 - work->layer->masked_share),
        .score_s = score_macs * (double)gpu->multiprocessors / macs_per_s,
        .row_bytes = score_macs * work->element_bits / 8,
        .memory_s = touched_bytes(work) / (gpu->memory_bytes_per_s * gpu->memory_efficiency),
        .most_splits = work->extents[ROLE_COLUMN] == 1 ? GPU_MOST_SPLITS : 1,
    };
}

/* Keys within rounding of a whole number of blocks take that number. */
static double walk_s(const struct attention_kernel *kernel, double rows, double keys)
{
    return ceil(keys / BLOCK_KEYS * (1 - 1e-12)) * BLOCK_KEYS * rows * kernel->score_s;
}

/* Returns the best time over all splits of the keys, with tiles of so many rows. */
static double tiled_s(const struct gpu *gpu, const struct attention_kernel *kernel, double rows)
{
    const struct gpu_attention *costs = &gpu->attention;
    const double tiles = kernel->key_sets * ceil(kernel->rows / rows);
    const double ends_s =
        costs->wave_s + fmin(rows, kernel->rows) * kernel->row_bytes / costs->tile_bytes_per_s;
    double best_s = INFINITY;
    for (int splits = 1; splits <= kernel->most_splits; splits += 1 + splits / 4) {
        const double filled = tiles * splits / (double)gpu->multiprocessors;
        const double waves_s = ceil(filled) * (walk_s(kernel, rows, kernel->mean_keys / splits) + ends_s);
        const double longest_tile_s = walk_s(kernel, rows, kernel->most_keys / splits) + ends_s;
        best_s = fmin(best_s, gpu_overlapped_s(gpu, fmax(waves_s, longest_tile_s), kernel->memory_s) +
                                  (splits > 1 ? costs->split_s : 0));
        if (filled >= 2)
            break;
    }
    return best_s;
}

/* Stacking a decoding step's heads transposes [samples, key heads, heads of each]. That is a copy unless one
 * of the three is 1. */
static bool regroups(const struct work *work)
{
    return work->extents[ROLE_COLUMN] == 1 && work->samples > 1 && work->key_sets > work->samples &&
           head_count(work) > (double)work->key_sets;
}

/* A prefill also reads its new keys and values and writes them to the cache. */
static double caching_s(const struct gpu *gpu, const struct work *work, const struct attention_kernel *kernel)
{
    if (work->is_backward || work->layer->masked_share == 0)
        return 0;
    const double bytes = 2 * kernel->key_sets * (double)work->extents[ROLE_COLUMN] * kernel->row_bytes;
    return bytes / (gpu->memory_bytes_per_s * gpu->attention.cache_efficiency);
}

double gpu_attention_s(const struct gpu *gpu, const struct work *work, double macs_per_s)
{
    const struct attention_kernel kernel = kernel_of(gpu, work, macs_per_s);
    double best_s = INFINITY;
    for (int i = 0; i < LENGTH(tile_rows); i++)
        best_s = fmin(best_s, tiled_s(gpu, &kernel, tile_rows[i]));
    return gpu->attention.launch_s + (regroups(work) ? gpu->attention.regroup_s : 0) +
           caching_s(gpu, work, &kernel) + best_s;
}
