/* Nested loops. Tensor ranks are outermost, as profiles depend on no other rank. Then come the layouts (the
 * numbers of pipeline and data ranks), and for each the micro-batches, interleavings and ways to save
 * memory. */
#include "mapping/search/megatron/enumerate.h"

#include <math.h>

#include "sim/base/number.h"

enum {
    MOST_TENSOR_RANKS = 64,
    LARGEST_MICROBATCH = 4096,
    MOST_SIZES = 24, /* of micro-batches; beyond that only powers of two */
    MOST_DEPTH = 256,
    VARIANTS = 6,          /* with and without sequence parallelism, for each recomputation */
    MEMORY_TOLERANCE = 50, /* a configuration is kept if it is over memory by at most one part in this */
};

struct size {
    const struct workload *workload;                 /* at this micro-batch */
    const struct config_profile *profiles[VARIANTS]; /* for the present tensor ranks; NULL where pointless */
};

struct enumeration {
    const struct workload *workload;
    const struct run_settings *run_settings;
    struct config_profiler profiler;
    struct blocks blocks;
    LIST(struct size) sizes;
    double tolerance, best_s;
    config_list configs;
    struct estimated_config smallest;
    struct arena *arena;
    struct arena scratch;
};

static void list_sizes(struct enumeration *all)
{
    const int64_t batch = all->workload->batch;
    const int64_t largest = min_int64(batch, LARGEST_MICROBATCH);
    int divisors = 0;
    for (int64_t size = 1; size <= largest; size++)
        divisors += batch % size == 0;
    for (int64_t size = 1; size <= largest; size = divisors > MOST_SIZES ? 2 * size : size + 1) {
        struct error ignored;
        const struct workload *workload =
            batch % size == 0 ? workload_at_batch(all->workload, size, all->profiler.arena, &ignored) : NULL;
        if (workload)
            PUSH(all->profiler.arena, &all->sizes, (struct size){workload});
    }
}

static void set_variant(struct parallel *parallel, int variant)
{
    parallel->sequence = variant % 2 == 1;
    parallel->recompute = (enum recomputation)(variant / 2);
}

static bool gains_nothing(const struct config_profile *profile, const struct config_profile *other)
{
    return other && other->blocks[0].kept_bytes <= profile->blocks[0].kept_bytes &&
           other->blocks[0].backward_s <= profile->blocks[0].backward_s;
}

/* A variant that saves neither time nor memory is left out. False if so many tensor ranks do not suit the
 * workload. */
static bool profile_sizes(struct enumeration *all, struct parallel parallel)
{
    EACH (size, all->sizes) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            set_variant(&parallel, variant);
            const struct config_profile *profile =
                parallel.sequence && parallel.tensor == 1
                    ? NULL
                    : profile_config(&all->profiler, &parallel, size->workload, &all->blocks);
            if (variant == 0 && !(profile && profile->is_even))
                return false;
            size->profiles[variant] = profile;
            for (int before = 0; profile && parallel.recompute != RECOMPUTE_FULL && before < variant;
                 before++)
                if (gains_nothing(profile, size->profiles[before]))
                    size->profiles[variant] = NULL;
        }
    }
    return all->sizes.count > 0;
}

static void consider(struct enumeration *all, const struct parallel *parallel,
                     const struct config_profile *profile, const struct layout_rates *rates)
{
    arena_clear(&all->scratch);
    struct estimated_config config = {*parallel, estimate_config(parallel, profile, rates, all->run_settings,
                                                                 all->workload, &all->scratch)};
    config.excess_bytes = config.estimate.peak_bytes - rates->memory_bytes;
    if (config.excess_bytes < all->smallest.excess_bytes)
        all->smallest = config;
    if (config.excess_bytes <= 0)
        all->best_s = fmin(all->best_s, config.estimate.step_s);
    if (config.excess_bytes <= rates->memory_bytes / MEMORY_TOLERANCE &&
        config.estimate.step_s <= all->tolerance * all->best_s)
        PUSH(all->arena, &all->configs, config);
}

/* No configuration with this layout and profile is faster than its blocks, shared out evenly. */
static bool is_hopeless(const struct enumeration *all, const struct parallel *parallel,
                        const struct config_profile *profile, int64_t microbatches)
{
    double blocks_s = 0;
    for (int b = 0; b < profile->block_count; b++)
        blocks_s += profile->blocks[b].forward_s + profile->blocks[b].backward_s;
    return blocks_s * (double)microbatches / (double)parallel->pipeline > all->tolerance * all->best_s;
}

/* As in Megatron-LM, interleaving needs equal stages and whole rounds. */
static void vary_schedule(struct enumeration *all, struct parallel parallel,
                          const struct config_profile *profile, const struct layout_rates *rates)
{
    const int64_t microbatches = all->workload->batch / parallel.data / parallel.micro_batch;
    if (microbatches > MICROBATCH_LIMIT || is_hopeless(all, &parallel, profile, microbatches))
        return;
    const bool may_interleave = parallel.pipeline > 1 && microbatches % parallel.pipeline == 0;
    const int64_t most = may_interleave ? all->blocks.count / parallel.pipeline : 1;
    for (parallel.interleave = 1; parallel.interleave <= most; parallel.interleave++) {
        if (parallel.interleave > 1 && all->blocks.count % (parallel.pipeline * parallel.interleave) != 0)
            continue;
        for (int zero = ZERO_NONE; zero <= (parallel.data > 1 ? ZERO_WEIGHTS : ZERO_NONE); zero++) {
            parallel.zero = (enum zero)zero;
            consider(all, &parallel, profile, rates);
        }
    }
}

static void vary_layout(struct enumeration *all, struct parallel parallel)
{
    const int64_t samples = all->workload->batch / parallel.data;
    const struct layout_rates rates = layout_rates_of(
        &all->profiler, &parallel, all->sizes.items[0].profiles[0], all->run_settings, all->workload);
    EACH (size, all->sizes) {
        parallel.micro_batch = size->workload->batch;
        for (int variant = 0; samples % parallel.micro_batch == 0 && variant < VARIANTS; variant++) {
            set_variant(&parallel, variant);
            if (size->profiles[variant])
                vary_schedule(all, parallel, size->profiles[variant], &rates);
        }
    }
}

/* The layouts that fill the platform come first, so that their times rule the others out. */
static void vary_ranks(struct enumeration *all, struct parallel parallel)
{
    const int64_t room = all->profiler.platform->accelerator_count / parallel.tensor;
    const int64_t deepest = min_int64(min_int64(room, all->blocks.count), MOST_DEPTH);
    for (parallel.pipeline = 1; parallel.pipeline <= deepest; parallel.pipeline++)
        for (parallel.data = room / parallel.pipeline; parallel.data >= 1; parallel.data--)
            if (all->workload->batch % parallel.data == 0)
                vary_layout(all, parallel);
}

config_list configs_enumerate(const struct workload *workload, const struct platform *platform,
                              const struct run_settings *run_settings, const struct design *design,
                              const char *design_name, double tolerance, struct arena *arena)
{
    struct arena own = {0};
    struct enumeration all = {workload,
                              run_settings,
                              {platform, design, run_settings->algorithm, &own},
                              blocks_find(workload, &own),
                              .tolerance = tolerance,
                              .best_s = INFINITY,
                              .smallest.excess_bytes = INT64_MAX,
                              .arena = &own};
    list_sizes(&all);
    for (int tensor = MOST_TENSOR_RANKS; tensor >= 1; tensor--) {
        const struct parallel parallel = {.tensor = tensor, .design = design_name};
        if (platform->accelerator_count % tensor == 0 && profile_sizes(&all, parallel))
            vary_ranks(&all, parallel);
    }
    config_list configs = {0};
    EACH (config, all.configs)
        if (config->estimate.step_s <= tolerance * all.best_s)
            PUSH(arena, &configs, *config);
    if (all.smallest.excess_bytes < INT64_MAX)
        PUSH(arena, &configs, all.smallest);
    arena_free(&all.scratch);
    arena_free(&own);
    return configs;
}
