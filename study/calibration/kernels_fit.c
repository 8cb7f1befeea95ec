/* Fits a `gpu` design, in stages. Each stage has its own timings and parameters, and builds on those before
 * it, so timings of attention or of fp8 never move the time of a plain product.
 *
 * Only the parameters that the timings bear on are fitted, and they start from the model's defaults, so a
 * fitted design can be fitted again with the same result. The choice among tiles leaves the loss many small
 * hollows, so the fit starts again from a few seeded points near its best. */
#include <math.h>
#include <string.h>

#include "sim/base/random.h"
#include "sim/io/quantity.h"
#include "sim/platform/designs/gpu.h"
#include "sim/platform/readers/chip.h"
#include "study/calibration/kernels.h"
#include "study/fit.h"
#include "study/printable.h"

enum { STARTS = 6, MOST_FITTED = 2000 };

enum fit_stage { STAGE_PLAIN, STAGE_FP8, STAGE_ATTENTION, STAGE_COUNT };

/* What a benchmark times: the GPU's kernel, after its framework has quantised the input of an fp8 product.
 * That is a cost of software, so it is fitted to tell it from the product's, and is not saved. */
struct benchmark {
    struct gpu gpu; /* comes first, so that the model's keys apply */
    double quantise_launch_s, quantise_bytes_per_s;
};

static const struct key quantise_keys[] = {
    {"quantise_launch", KEY_TIME, offsetof(struct benchmark, quantise_launch_s), .fallback = "5us"},
    {"quantise_bandwidth", KEY_RATE, offsetof(struct benchmark, quantise_bytes_per_s), .fallback = "500GB/s"},
    {0},
};

static const struct range {
    const char *key;
    double least, most;
    enum fit_stage stage;
} ranges[] = {
    {"launch", 1e-7, 1e-3},
    {"tensor_efficiency", 0.05, 1},
    {"plain_efficiency", 0.05, 1},
    {"memory_efficiency", 0.05, 1},
    {"load_bandwidth", 1e9, 1e12},
    {"store_bandwidth", 1e9, 1e12},
    {"step", 1e-9, 1e-6},
    {"wave", 1e-9, 1e-5},
    {"split", 1e-8, 1e-4},
    {"tail_share", 0.05, 1},
    {"exposed_share", 0.01, 1},
    {"winograd_gain", 1, 4},
    {"stride_cost", 1, 8},
    {"vector_launch", 1e-7, 1e-3},
    {"vector_efficiency", 0.05, 1},
    {"activation_launch", 1e-7, 1e-3},
    {"activation_efficiency", 0.05, 1},
    {"norm_launch", 1e-7, 1e-3},
    {"norm_efficiency", 0.05, 1},
    {"cache_share", 0.01, 0.9},
    {"fp8_efficiency", 0.05, 2, STAGE_FP8},
    {"quantise_launch", 1e-8, 1e-3, STAGE_FP8},
    {"quantise_bandwidth", 1e9, 1e15, STAGE_FP8},
    {"attention_efficiency", 0.05, 2, STAGE_ATTENTION},
    {"attention_launch", 1e-7, 1e-3, STAGE_ATTENTION},
    {"attention_wave", 1e-8, 1e-4, STAGE_ATTENTION},
    {"attention_split", 1e-8, 1e-4, STAGE_ATTENTION},
    {"attention_regroup", 1e-8, 1e-4, STAGE_ATTENTION},
    {"attention_tile_bandwidth", 1e9, 1e12, STAGE_ATTENTION},
    {"attention_cache_efficiency", 0.01, 100, STAGE_ATTENTION},
};

/* The fit of one stage. */
struct kernel_fit {
    enum fit_stage stage;
    struct benchmark *benchmark;
    kernel_list fitted;
    LIST(const struct key *) keys; /* of the parameters */
    LIST(struct fit_parameter) parameters;
};

static enum fit_stage stage_of(const struct work *work)
{
    if (work->layer && work->layer->fusion == FUSION_ATTENTION)
        return STAGE_ATTENTION;
    return work->kind == WORK_MACS && gpu_is_fp8(work) ? STAGE_FP8 : STAGE_PLAIN;
}

static double benchmark_s(const struct benchmark *benchmark, const struct work *work)
{
    const double bytes = (double)work->cast_bytes;
    return gpu_kernel_s(&benchmark->gpu, work) +
           (bytes > 0 ? benchmark->quantise_launch_s + bytes / benchmark->quantise_bytes_per_s : 0);
}

static double *field_of(struct benchmark *benchmark, const struct key *key)
{
    return (double *)((char *)benchmark + key->offset);
}

static const struct key *key_among(const struct key *keys, const char *name)
{
    while (keys->name && strcmp(keys->name, name) != 0)
        keys++;
    return keys->name ? keys : NULL;
}

static const struct key *key_named(const char *name)
{
    const struct key *key = key_among(gpu_model.keys, name);
    return key ? key : key_among(quantise_keys, name);
}

static void find_errors(const void *context, const double *values, double *errors)
{
    const struct kernel_fit *kernel_fit = context;
    struct benchmark benchmark = *kernel_fit->benchmark;
    for (int p = 0; p < kernel_fit->keys.count; p++)
        *field_of(&benchmark, kernel_fit->keys.items[p]) = values[p];
    EACH (kernel, kernel_fit->fitted)
        *errors++ = log(benchmark_s(&benchmark, &kernel->work) / kernel->timing.measured_s);
}

static bool bears_on_timings(const struct kernel_fit *kernel_fit, const struct benchmark *start,
                             const struct range *range)
{
    struct benchmark low = *start;
    struct benchmark high = *start;
    *field_of(&low, key_named(range->key)) = range->least;
    *field_of(&high, key_named(range->key)) = range->most;
    EACH (kernel, kernel_fit->fitted)
        if (benchmark_s(&low, &kernel->work) != benchmark_s(&high, &kernel->work))
            return true;
    return false;
}

static bool choose_parameters(struct kernel_fit *kernel_fit, struct arena *arena, struct error *error)
{
    const struct setting *nothing = setting_add(NULL, NULL, SETTING_GROUP, arena);
    struct benchmark start = *kernel_fit->benchmark;
    for (const struct range *range = ranges; range < ranges + LENGTH(ranges); range++)
        if (range->stage == kernel_fit->stage &&
            !keys_read_one(nothing, key_named(range->key), &start, arena, error))
            return false;
    for (const struct range *range = ranges; range < ranges + LENGTH(ranges); range++) {
        if (range->stage != kernel_fit->stage || !bears_on_timings(kernel_fit, &start, range))
            continue;
        const struct key *key = key_named(range->key);
        PUSH(arena, &kernel_fit->keys, key);
        PUSH(arena, &kernel_fit->parameters,
             (struct fit_parameter){*field_of(&start, key), range->least, range->most});
    }
    return true;
}

/* Of very many timings, an even sample says as much. */
static kernel_list fitted_part(kernel_list kernels, enum fit_stage stage, struct arena *arena)
{
    kernel_list part = {0};
    EACH (kernel, kernels)
        if (!kernel->timing.is_held_out && stage_of(&kernel->work) == stage)
            PUSH(arena, &part, *kernel);
    if (part.count <= MOST_FITTED)
        return part;
    for (int i = 0; i < MOST_FITTED; i++)
        part.items[i] = part.items[(int64_t)i * part.count / MOST_FITTED];
    part.count = MOST_FITTED;
    return part;
}

static bool has_fitted_part(kernel_list kernels)
{
    EACH (kernel, kernels)
        if (!kernel->timing.is_held_out)
            return true;
    return false;
}

static void fit_from_several_starts(struct kernel_fit *kernel_fit, struct arena *arena)
{
    const int count = kernel_fit->parameters.count;
    struct fit_parameter *best = kernel_fit->parameters.items;
    const struct fit fit = {NEW_ARRAY(arena, struct fit_parameter, count), count, kernel_fit->fitted.count,
                            find_errors, kernel_fit};
    struct random random = random_seeded(1);
    double best_loss = INFINITY;
    for (int start = 0; start < STARTS; start++) {
        for (int p = 0; p < count; p++) {
            fit.parameters[p] = best[p];
            if (start > 0) /* by up to a tenth of its range */
                fit.parameters[p].value *=
                    pow(best[p].most / best[p].least, (random_unit(&random) - 0.5) / 5);
        }
        const double loss = fit_run(&fit, arena);
        if (loss < best_loss) {
            best_loss = loss;
            memcpy(best, fit.parameters, (size_t)count * sizeof *best);
        }
    }
}

static const char *value_text(const struct key *key, double value, struct arena *arena)
{
    if (key->type == KEY_NUMBER)
        return arena_printf(arena, "%.3f", value);
    return arena_text(arena,
                      quantity_text(key->type == KEY_TIME ? QUANTITY_TIME : QUANTITY_RATE, value).text);
}

/* Writes the parameters into the design's entry and reads them back, so that later stages and the reported
 * errors have the file's rounded figures. */
static bool keep_parameters(const struct kernel_fit *kernel_fit, struct setting *entry,
                            struct calibration *calibration, struct arena *arena, struct error *error)
{
    struct setting *unsaved = setting_add(NULL, NULL, SETTING_GROUP, arena);
    for (int p = 0; p < kernel_fit->keys.count; p++) {
        const struct key *key = kernel_fit->keys.items[p];
        const char *text = value_text(key, kernel_fit->parameters.items[p].value, arena);
        struct setting *group = key_among(quantise_keys, key->name) ? unsaved : entry;
        setting_add_typed(group, key->name, text, entry->place, arena);
        if (!keys_read_one(group, key, kernel_fit->benchmark, arena, error))
            return false;
        PUSH(arena, &calibration->parameters,
             (struct fitted_parameter){key->name, text, *field_of(kernel_fit->benchmark, key)});
    }
    if (unsaved->children.count > 0)
        PUSH(arena, &calibration->notes,
             "The times of fp8 products include quantising their inputs. That is a cost of the software, so "
             "quantise_launch and quantise_bandwidth are not saved; a stack's `cast` states it.");
    return true;
}

static bool fit_stage(struct kernel_fit *kernel_fit, struct setting *entry, struct calibration *calibration,
                      struct arena *arena, struct error *error)
{
    if (!choose_parameters(kernel_fit, arena, error))
        return false;
    if (kernel_fit->fitted.count < 3 * kernel_fit->keys.count)
        PUSH(arena, &calibration->notes,
             arena_printf(
                 arena, "Too few timings to trust: %d for %d parameters. Time more shapes, small and large.",
                 kernel_fit->fitted.count, kernel_fit->keys.count));
    fit_from_several_starts(kernel_fit, arena);
    return keep_parameters(kernel_fit, entry, calibration, arena, error);
}

static void state_calibration(const struct calibration *calibration, struct setting *entry,
                              struct arena *arena)
{
    name_list tables = {0};
    const char *last = NULL;
    EACH (timing, calibration->timings) {
        if (timing->place.file != last)
            PUSH(arena, &tables, file_stem(timing->place.file, arena));
        last = timing->place.file;
    }
    const struct error_summary errors = calibration_errors(calibration, NULL, true);
    const struct design_calibration stated = {
        MEASURED_KERNELS, text_printable(names_join(tables, ", ", arena), arena), errors.count, errors.mean};
    design_calibration_write(&stated, entry, arena);
}

static const struct chip *read_gpu(const struct request *request, const struct problem *problem,
                                   struct gpu *gpu, struct arena *arena, struct error *error)
{
    if (!request->platform_options.gpu || problem->platform) {
        error_set(error, ERROR_INPUT,
                  "timings of kernels fit a design; write " OPTION("gpu") " MODEL, as " OPTION(
                      "gpu") " a100, and no " OPTION("platform"));
        return NULL;
    }
    const struct chip *chip =
        chip_read(request->platform_options.gpu, request->platform_options.design_folder, arena, error);
    struct design design;
    if (!chip || !design_read(chip->design, &design, &(name_list){0}, arena, error))
        return NULL;
    if (design.model != &gpu_model) {
        error_set_at(error, setting_place(chip->design, "model"),
                     "calibrate fits no %s; in a copy, write model = \"gpu\" with multiprocessors, peak, "
                     "peak_fp32 and memory_bandwidth",
                     design_model_name(&design));
        return NULL;
    }
    *gpu = *(const struct gpu *)design.parameters;
    return chip;
}

bool calibrate_kernels(const struct request *request, const struct problem *problem,
                       struct calibration *calibration, struct arena *arena, struct error *error)
{
    if (request->hold_out)
        return FAIL(error, ERROR_INPUT,
                    OPTION("hold_out") " is for timings of collectives; leave it out, and every second "
                                       "kernel is held out");
    struct benchmark benchmark = {.quantise_bytes_per_s = INFINITY};
    const struct chip *chip = read_gpu(request, problem, &benchmark.gpu, arena, error);
    if (!chip)
        return false;
    const char *wanted = request->rows ? request->rows : chip->name;
    kernel_list kernels = {0};
    EACH (path, request->operands)
        if (!kernels_read(*path, wanted, &kernels, &calibration->notes, arena, error))
            return false;
    if (!has_fitted_part(kernels))
        return FAIL_AT(
            error, (struct place){request->operands.items[0]},
            "no row has a time on \"%s\"; give " OPTION("rows") " a part of the name in the gpu column",
            wanted);
    struct setting *root = setting_add_copy(NULL, NULL, chip->root, arena);
    struct setting *entry = setting_find(root, "design");
    for (enum fit_stage stage = STAGE_PLAIN; stage < STAGE_COUNT; stage++) {
        struct kernel_fit kernel_fit = {stage, &benchmark, fitted_part(kernels, stage, arena)};
        if (kernel_fit.fitted.count > 0 && !fit_stage(&kernel_fit, entry, calibration, arena, error))
            return false;
    }
    EACH (kernel, kernels) {
        kernel->timing.predicted_s = benchmark_s(&benchmark, &kernel->work);
        PUSH(arena, &calibration->timings, kernel->timing);
    }
    state_calibration(calibration, entry, arena);
    calibration->fitted = root;
    return true;
}
