/* Models a GPU, on which each operator is one kernel. A product's output is cut into tiles, which the
 * multiprocessors take in waves, and its sum may be split to give idle ones work. The library is assumed to
 * choose the best tile and split. A convolution counts as the product that it implies. Fused attention is in
 * gpu_attention.c. Work without MACs only streams its bytes. */
#include "sim/platform/designs/gpu.h"

#include <math.h>
#include <string.h>

#include "sim/platform/designs/product.h"

enum {
    STEP_BYTES = 64,    /* what a tile takes in at once from each row and column */
    ALIGNED_BYTES = 16, /* tensor cores take a convolution's channels in such pieces */
    PARTIAL_SUM_BYTES = 4,
};

#define FIELD(name) offsetof(struct gpu, name)

/* The fallbacks are round figures, from which calibration starts. */
static const struct key gpu_keys[] = {
    {"multiprocessors", KEY_COUNT, FIELD(multiprocessors), .required = true},
    PEAK_KEYS(true),
    {"memory_bandwidth", KEY_RATE, FIELD(memory_bytes_per_s), .required = true},
    {"cache", KEY_SIZE, FIELD(cache_bytes)},
    {"launch", KEY_TIME, FIELD(launch_s), .fallback = "3us"},
    {"tensor_efficiency", KEY_NUMBER, FIELD(tensor_efficiency), .fallback = "0.85"},
    {"plain_efficiency", KEY_NUMBER, FIELD(plain_efficiency), .fallback = "0.85"},
    {"memory_efficiency", KEY_NUMBER, FIELD(memory_efficiency), .fallback = "0.85"},
    {"load_bandwidth", KEY_RATE, FIELD(load_bytes_per_s), .fallback = "50GB/s"},
    {"store_bandwidth", KEY_RATE, FIELD(store_bytes_per_s), .fallback = "25GB/s"},
    {"step", KEY_TIME, FIELD(step_s), .fallback = "80ns"},
    {"wave", KEY_TIME, FIELD(wave_s), .fallback = "200ns"},
    {"split", KEY_TIME, FIELD(split_s), .fallback = "2us"},
    {"tail_share", KEY_NUMBER, FIELD(tail_share), .fallback = "0.8"},
    {"exposed_share", KEY_NUMBER, FIELD(exposed_share), .fallback = "0.2"},
    {"winograd_gain", KEY_NUMBER, FIELD(winograd_gain), .fallback = "1.5"},
    {"stride_cost", KEY_NUMBER, FIELD(stride_cost), .fallback = "1.5"},
    {"vector_launch", KEY_TIME, FIELD(vector.launch_s), .fallback = "2us"},
    {"vector_efficiency", KEY_NUMBER, FIELD(vector.efficiency), .fallback = "0.85"},
    {"activation_launch", KEY_TIME, FIELD(activation.launch_s), .fallback = "4us"},
    {"activation_efficiency", KEY_NUMBER, FIELD(activation.efficiency), .fallback = "0.6"},
    {"norm_launch", KEY_TIME, FIELD(norm.launch_s), .fallback = "5us"},
    {"norm_efficiency", KEY_NUMBER, FIELD(norm.efficiency), .fallback = "0.4"},
    {"cache_share", KEY_NUMBER, FIELD(cache_share), .fallback = "0.3"},
    {"fp8_efficiency", KEY_NUMBER, FIELD(fp8_efficiency), .fallback = "1"},
    {"attention_efficiency", KEY_NUMBER, FIELD(attention.efficiency), .fallback = "0.75"},
    {"attention_launch", KEY_TIME, FIELD(attention.launch_s), .fallback = "8us"},
    {"attention_wave", KEY_TIME, FIELD(attention.wave_s), .fallback = "3us"},
    {"attention_split", KEY_TIME, FIELD(attention.split_s), .fallback = "5us"},
    {"attention_regroup", KEY_TIME, FIELD(attention.regroup_s), .fallback = "2us"},
    {"attention_tile_bandwidth", KEY_RATE, FIELD(attention.tile_bytes_per_s), .fallback = "40GB/s"},
    {"attention_cache_efficiency", KEY_NUMBER, FIELD(attention.cache_efficiency), .fallback = "0.4"},
    {0},
};

/* The ranges are wide enough for any use, and narrow enough that every time is finite. */
static bool gpu_check(const void *parameters, const struct setting *entry, struct error *error)
{
    static const double LEAST = 0.001;
    static const double MOST = 1000;
    for (const struct key *key = gpu_keys; key->name; key++) {
        if (key->type != KEY_NUMBER)
            continue;
        const double value = *(const double *)((const char *)parameters + key->offset);
        const bool is_share = strstr(key->name, "_share") != NULL;
        const double least = is_share ? 0 : key->offset == FIELD(winograd_gain) ? 1 : LEAST;
        const double most = is_share ? 1 : MOST;
        if (value < least || value > most)
            return FAIL_AT(error, setting_place(entry, key->name), "%s is %g; write a number from %g to %g",
                           key->name, value, least, most);
    }
    return true;
}

static bool uses_tensor_cores(const struct gpu *gpu, const struct work *work)
{
    return peak_for(&gpu->peaks, work) > gpu->peaks.fp32;
}

static bool is_attention(const struct work *work)
{
    return work->layer && work->layer->fusion == FUSION_ATTENTION;
}

static bool has_window(const struct work *work)
{
    return work->extents[ROLE_KERNEL_ROW] > 1 || work->extents[ROLE_KERNEL_COLUMN] > 1;
}

/* Returns the whole GPU's rate in a tile's inner loop. No cut raises it, as none gives work a window. */
static double macs_per_s(const struct gpu *gpu, const struct work *work)
{
    const bool is_tensor = uses_tensor_cores(gpu, work);
    const double rate = peak_for(&gpu->peaks, work) / 2 *
                        (is_tensor ? gpu->tensor_efficiency : gpu->plain_efficiency) *
                        (gpu_is_fp8(work) ? gpu->fp8_efficiency : 1);
    if (is_attention(work))
        return rate * gpu->attention.efficiency;
    if (work->row_stride > 1 || work->column_stride > 1)
        return work->is_backward ? rate / gpu->stride_cost : rate;
    return !is_tensor && (has_window(work) || work->is_dense_weight_gradient) ? rate * gpu->winograd_gain
                                                                              : rate;
}

/* A matrix product, with the time of one MAC on one multiprocessor and the memory's time for all of it. */
struct kernel {
    struct product product;
    double groups;
    double element_bytes;
    double mac_s;
    double memory_s;
};

static double round_up(double value, double unit)
{
    return ceil(value / unit) * unit;
}

static struct kernel kernel_of(const struct gpu *gpu, const struct work *work)
{
    struct kernel kernel = {
        .product = product_of(work),
        .groups = (double)work->extents[ROLE_GROUP],
        .element_bytes = work->element_bits / 8.0,
        .mac_s = (double)gpu->multiprocessors / macs_per_s(gpu, work),
        .memory_s = touched_bytes(work) / (gpu->memory_bytes_per_s * gpu->memory_efficiency),
    };
    kernel.product.k = (double)work->macs / (kernel.groups * kernel.product.m * kernel.product.n);
    const double channels = (double)work->extents[ROLE_IN_CHANNEL];
    if (has_window(work) && kernel.groups == 1 && uses_tensor_cores(gpu, work))
        kernel.product.k *= round_up(channels, ALIGNED_BYTES / kernel.element_bytes) / channels;
    return kernel;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

struct tile_shape {
    double rows, columns;
};

static const struct tile_shape tile_shapes[] = {
    {256, 128}, {128, 256}, {128, 128}, {256, 64}, {64, 256}, {128, 64},
    {64, 128},  {64, 64},   {128, 32},  {32, 128}, {64, 32},  {32, 64},
};

/* Returns the best time over all splits of the sum, with one shape of tile. */
static double tiled_s(const struct gpu *gpu, const struct kernel *kernel, struct tile_shape shape)
{
    const struct product *product = &kernel->product;
    const double tiles = kernel->groups * ceil(product->m / shape.rows) * ceil(product->n / shape.columns);
    const double depth = STEP_BYTES / kernel->element_bytes;
    const double area = shape.rows * shape.columns;
    const double load_s = (shape.rows + shape.columns) * STEP_BYTES / gpu->load_bytes_per_s;
    const double step_s = gpu_overlapped_s(gpu, area * depth * kernel->mac_s, larger(load_s, gpu->step_s));
    const double ends_s = gpu->wave_s + area * kernel->element_bytes / gpu->store_bytes_per_s;
    const double partial_s = 2 * kernel->groups * product->m * product->n * PARTIAL_SUM_BYTES /
                             (gpu->load_bytes_per_s * (double)gpu->multiprocessors);
    double best_s = INFINITY;
    for (int splits = 1; splits <= GPU_MOST_SPLITS; splits += 1 + splits / 4) {
        const double filled = tiles * splits / (double)gpu->multiprocessors;
        const double waves = larger(1, filled + gpu->tail_share * (ceil(filled) - filled));
        const double waves_s = waves * (ceil(product->k / (depth * splits)) * step_s + ends_s);
        const double joining_s = splits > 1 ? gpu->split_s + splits * partial_s : 0;
        const double time_s = gpu_overlapped_s(gpu, waves_s, kernel->memory_s) + joining_s;
        best_s = time_s < best_s ? time_s : best_s;
        if (filled >= 2)
            break;
    }
    return best_s;
}

static double product_s(const struct gpu *gpu, const struct work *work)
{
    const struct kernel kernel = kernel_of(gpu, work);
    double best_s = INFINITY;
    for (int i = 0; i < LENGTH(tile_shapes); i++)
        best_s = fmin(best_s, tiled_s(gpu, &kernel, tile_shapes[i]));
    return best_s;
}

/* A softmax does an activation's arithmetic on each element. */
static bool is_activation(const struct work *work)
{
    return work->kind == WORK_ACTIVATION ||
           (work->kind == WORK_VECTOR && work->layer && work->layer->statistic_count > 0);
}

static struct gpu_stream stream_of(const struct gpu *gpu, const struct work *work)
{
    if (work->kind == WORK_MACS)
        return (struct gpu_stream){gpu->launch_s, gpu->memory_efficiency};
    if (work->kind == WORK_NORM)
        return gpu->norm;
    return is_activation(work) ? gpu->activation : gpu->vector;
}

static double stream_s(const struct gpu *gpu, const struct work *work)
{
    return touched_bytes(work) / (gpu->memory_bytes_per_s * stream_of(gpu, work).efficiency);
}

/* Where channels share nothing, as in a depthwise convolution, libraries do not use a product's tiles. */
static bool is_tiled(const struct work *work)
{
    return work->macs > 0 && (work->extents[ROLE_GROUP] == 1 || !has_window(work) ||
                              work->extents[ROLE_IN_CHANNEL] * work->extents[ROLE_OUT_CHANNEL] > 1);
}

/* No kernel beats its inner loop or its memory, and both times are in proportion to the work. */
static double steady_s(const struct gpu *gpu, const struct work *work)
{
    return larger(work_executed_macs(work) / macs_per_s(gpu, work), stream_s(gpu, work));
}

/* An activation is limited by its arithmetic, so the cache does not help it. */
static double most_cached_share(const struct gpu *gpu, const struct work *work)
{
    return gpu->cache_bytes == 0 || is_activation(work) ? 0 : gpu->cache_share;
}

/* Data that fits was most likely left in the cache by the kernel before. Past that size, hits soon vanish. */
static double cached_share(const struct gpu *gpu, const struct work *work)
{
    const double fill = touched_bytes(work) / larger(1, (double)gpu->cache_bytes);
    return most_cached_share(gpu, work) / (1 + fill * fill * fill * fill);
}

double gpu_kernel_s(const struct gpu *gpu, const struct work *work)
{
    if (work->kind != WORK_MACS)
        return stream_of(gpu, work).launch_s + stream_s(gpu, work) * (1 - cached_share(gpu, work));
    if (is_attention(work) && work->macs > 0)
        return gpu_attention_s(gpu, work, macs_per_s(gpu, work));
    return gpu->launch_s + (is_tiled(work) ? product_s(gpu, work) : steady_s(gpu, work));
}

static double gpu_time_s(const void *parameters, const struct work *work)
{
    return work->macs == 0 && touched_bytes(work) == 0 ? 0 : gpu_kernel_s(parameters, work);
}

static double gpu_least_time_s(const void *parameters, const struct work *work)
{
    const struct gpu *gpu = parameters;
    return work->kind == WORK_MACS ? steady_s(gpu, work)
                                   : stream_s(gpu, work) * (1 - most_cached_share(gpu, work));
}

static double gpu_peak_time_s(const void *parameters, const struct work *work)
{
    const struct gpu *gpu = parameters;
    return 2 * (double)work->macs / peak_for(&gpu->peaks, work);
}

const struct design_model gpu_model = {
    .name = "gpu",
    .parameters_size = sizeof(struct gpu),
    .keys = gpu_keys,
    .check = gpu_check,
    .time_s = gpu_time_s,
    .least_time_s = gpu_least_time_s,
    .peak_time_s = gpu_peak_time_s,
};
