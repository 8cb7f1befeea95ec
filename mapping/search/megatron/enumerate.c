/* Nested loops. The tensor, context and expert ranks are outermost, as profiles depend on no other rank. Then
 * come the layouts (the numbers of pipeline and data ranks), and for each the micro-batches, interleavings
 * and ways to save memory. */
#include "mapping/search/megatron/enumerate.h"

#include <math.h>

#include "mapping/parallel/experts.h"
#include "mapping/parallel/stages.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"

enum {
    MOST_TENSOR_RANKS = 64,
    LARGEST_MICROBATCH = 4096,
    MOST_SIZES = 24, /* of micro-batches; beyond that only powers of two */
    MOST_DEPTH = 256,
    MOST_EXPERT_RANKS = 256,
    LEAST_CONTEXT_TOKENS = 2048, /* of a sample, on one context rank */
    LARGEST_EXPERT_MICROBATCH = 8,
    VARIANTS = 6,          /* with and without sequence parallelism, for each recomputation */
    MEMORY_TOLERANCE = 50, /* a configuration is kept if it is over memory by at most one part in this */
};

struct size {
    const struct workload *workload; /* at this micro-batch */
    const struct config_profile
        *profiles[VARIANTS]; /* for the present tensor, context and expert ranks; NULL where pointless */
};

struct enumeration {
    const struct workload *workload;
    const struct run_settings *run_settings;
    struct config_profiler profiler;
    struct blocks blocks;
    LIST(struct size) sizes;
    struct parallel
        *balanced; /* by the number of stages: the ends that balance them; its pipeline is 0 until then */
    int server_size;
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
    return other && other->usual->kept_bytes <= profile->usual->kept_bytes &&
           other->usual->backward_s <= profile->usual->backward_s;
}

/* Returns the workload of one micro-batch on each data rank of an expert group, or NULL if that size is not
 * worth trying. More data ranks serve better than context ranks with larger micro-batches. */
static const struct workload *group_workload(const struct enumeration *all, const struct parallel *parallel,
                                             int64_t samples)
{
    if ((parallel->context > 1 && samples > 1) ||
        (parallel->expert > 1 && samples > LARGEST_EXPERT_MICROBATCH))
        return NULL;
    EACH (size, all->sizes)
        if (size->workload->batch == samples * parallel->data)
            return size->workload;
    return NULL;
}

/* A variant that saves neither time nor memory is left out. */
static void profile_variants(struct enumeration *all, struct parallel parallel, struct size *size)
{
    const struct workload *workload = group_workload(all, &parallel, size->workload->batch);
    for (int variant = 0; variant < VARIANTS; variant++) {
        set_variant(&parallel, variant);
        const struct config_profile *profile =
            !workload || (parallel.sequence && parallel.tensor == 1) || (variant > 0 && !size->profiles[0])
                ? NULL
                : profile_config(&all->profiler, &parallel, workload, &all->blocks);
        size->profiles[variant] = profile && (profile->is_even || variant > 0) ? profile : NULL;
        for (int before = 0; profile && parallel.recompute != RECOMPUTE_FULL && before < variant; before++)
            if (gains_nothing(profile, size->profiles[before]))
                size->profiles[variant] = NULL;
    }
}

/* False if these ranks do not suit the workload. */
static bool profile_sizes(struct enumeration *all, struct parallel parallel)
{
    parallel.data = max_int64(1, parallel.expert / parallel.context);
    EACH (size, all->sizes) {
        profile_variants(all, parallel, size);
        if (!all->sizes.items[0].profiles[0])
            return false;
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
                        const struct config_profile *profile)
{
    const int64_t microbatches = all->workload->batch / parallel->data / parallel->micro_batch;
    double blocks_s = 0;
    for (int b = 0; b < profile->block_count; b++)
        blocks_s += profile->blocks[b].forward_s + profile->blocks[b].backward_s;
    return microbatches > MICROBATCH_LIMIT ||
           blocks_s * (double)microbatches / (double)parallel->pipeline > all->tolerance * all->best_s;
}

/* The rates of a layout with ZeRO among all the holders of a weight, and within each server. */
struct layout {
    struct layout_rates whole, grouped;
    int64_t zero_group; /* 0 if the holders do not divide into several servers */
};

static void vary_zero(struct enumeration *all, struct parallel parallel, const struct config_profile *profile,
                      const struct layout *layout)
{
    for (int zero = ZERO_NONE; zero <= (parallel.data * parallel.context > 1 ? ZERO_WEIGHTS : ZERO_NONE);
         zero++) {
        parallel.zero = (enum zero)zero;
        consider(all, &parallel, profile, &layout->whole);
    }
    parallel.zero_group = layout->zero_group;
    if (layout->zero_group > 0)
        consider(all, &parallel, profile, &layout->grouped);
}

/* Even stages are tried unless the stack balances them, and balanced ones if they differ. */
static void vary_stages(struct enumeration *all, struct parallel parallel,
                        const struct config_profile *profile, const struct layout *layout)
{
    const int stages = (int)(parallel.pipeline * parallel.interleave);
    const int count = all->blocks.count;
    struct parallel *balanced = &all->balanced[stages];
    if (balanced->pipeline == 0) {
        *balanced = (struct parallel){.pipeline = stages, .interleave = 1};
        parallel_balance_stages(balanced, all->workload, &all->blocks);
    }
    const bool differs =
        balanced->first_stage.is_stated &&
        (balanced->first_stage.blocks != parallel_first_block(&parallel, count, 1) ||
         balanced->last_stage.blocks != count - parallel_first_block(&parallel, count, stages - 1));
    if (!differs || all->profiler.platform->stack->stages == STAGES_EVEN)
        vary_zero(all, parallel, profile, layout);
    parallel.first_stage = balanced->first_stage;
    parallel.last_stage = balanced->last_stage;
    if (differs)
        vary_zero(all, parallel, profile, layout);
}

/* As in Megatron-LM, interleaving needs whole rounds, and stages that are equal. Each end may lack a block.
 */
static void vary_schedule(struct enumeration *all, struct parallel parallel,
                          const struct config_profile *profile, const struct layout *layout)
{
    const int64_t microbatches = all->workload->batch / parallel.data / parallel.micro_batch;
    const bool may_interleave = parallel.pipeline > 1 && microbatches % parallel.pipeline == 0;
    const int64_t most = may_interleave ? all->blocks.count / parallel.pipeline : 1;
    for (parallel.interleave = 1; parallel.interleave <= most; parallel.interleave++) {
        const int64_t stages = parallel.pipeline * parallel.interleave;
        if (parallel.interleave == 1 || all->blocks.count % stages == 0 ||
            (all->blocks.count + 2) % stages == 0)
            vary_stages(all, parallel, profile, layout);
    }
}

static struct layout layout_of(struct enumeration *all, struct parallel parallel)
{
    const struct config_profile *profile = all->sizes.items[0].profiles[0];
    const int64_t holders = parallel.data * parallel.context;
    const int64_t in_server = all->server_size / parallel.tensor;
    struct layout layout = {
        layout_rates_of(&all->profiler, &parallel, profile, all->run_settings, all->workload)};
    if (in_server > 1 && holders > in_server && holders % in_server == 0) {
        layout.zero_group = parallel.zero_group = in_server;
        layout.grouped =
            layout_rates_of(&all->profiler, &parallel, profile, all->run_settings, all->workload);
    }
    return layout;
}

static void vary_layout(struct enumeration *all, struct parallel parallel)
{
    const int64_t samples = all->workload->batch / parallel.data;
    struct layout layout = {0};
    EACH (size, all->sizes) {
        parallel.micro_batch = size->workload->batch;
        for (int variant = 0; samples % parallel.micro_batch == 0 && variant < VARIANTS; variant++) {
            set_variant(&parallel, variant);
            if (!size->profiles[variant] || is_hopeless(all, &parallel, size->profiles[variant]))
                continue;
            layout = layout.whole.stack ? layout : layout_of(all, parallel);
            vary_schedule(all, parallel, size->profiles[variant], &layout);
        }
    }
}

/* The layouts that fill the platform come first, so that their times rule the others out. */
static void vary_ranks(struct enumeration *all, struct parallel parallel)
{
    const int64_t room = all->profiler.platform->accelerator_count / parallel.tensor / parallel.context;
    const int64_t deepest = min_int64(min_int64(room, all->blocks.count), MOST_DEPTH);
    for (parallel.pipeline = 1; parallel.pipeline <= deepest; parallel.pipeline++)
        for (parallel.data = room / parallel.pipeline; parallel.data >= 1; parallel.data--)
            if (all->workload->batch % parallel.data == 0 &&
                parallel.data * parallel.context % parallel.expert == 0)
                vary_layout(all, parallel);
}

/* Context ranks come in powers of two. Expert ranks are not taken from the tensor ranks. */
static void vary_context_and_experts(struct enumeration *all, struct parallel parallel)
{
    const int64_t room = all->profiler.platform->accelerator_count / parallel.tensor;
    const int64_t most_context =
        min_int64(room, max_int64(1, workload_sequence_length(all->workload) / LEAST_CONTEXT_TOKENS));
    const struct layer *experts = workload_experts(all->workload);
    const int64_t count = experts ? experts->dimensions[layer_picked_dimension(experts)].size : 1;
    for (parallel.context = 1; parallel.context <= most_context; parallel.context *= 2)
        for (parallel.expert = min_int64(min_int64(count, room), MOST_EXPERT_RANKS); parallel.expert >= 1;
             parallel.expert--)
            if (count % parallel.expert == 0 &&
                (parallel.expert % parallel.context == 0 || parallel.context % parallel.expert == 0) &&
                profile_sizes(all, parallel))
                vary_ranks(all, parallel);
}

static int first_group_size(const struct platform *platform, struct arena *arena)
{
    const cluster_list groups = platform_groups(platform, arena);
    return groups.count > 0 ? groups.items[0].accelerators.count : 0;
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
    all.balanced = NEW_ARRAY(&own, struct parallel, all.blocks.count + 1);
    all.server_size = first_group_size(platform, &own);
    for (int tensor = MOST_TENSOR_RANKS; tensor >= 1; tensor--)
        if (platform->accelerator_count % tensor == 0)
            vary_context_and_experts(&all, (struct parallel){.tensor = tensor, .design = design_name});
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
