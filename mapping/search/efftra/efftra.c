/* Both methods cut their stages by the dynamic program of chain.h; GPipe's have one device each. They try
 * several numbers of micro-batches, and replay the partitions with the best estimates. */
#include <math.h>

#include "mapping/memory/rules.h"
#include "mapping/search/efftra/efftra.h"
#include "mapping/search/efftra/stage_model.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"

enum { LEADERS = 12 };

/* A partition is worth finding if its estimate is within this factor of the best so far. */
static const double near_best = 1.6;

/* Gives two orders of the accelerators. Group by group keeps a stage's own traffic within a group;
 * round-robin over the groups keeps the hand-overs there. The second is empty if there are no groups. */
static void device_orders(const struct search *search, int_list orders[2])
{
    const cluster_list clusters = platform_clusters(search->platform, search->arena);
    const int count = search->platform->accelerator_count;
    int_list *group_of = NEW_ARRAY(search->arena, int_list, count);
    EACH (cluster, clusters)
        if (cluster == clusters.items || (cluster->is_group && cluster->accelerators.count > 1))
            EACH (accelerator, cluster->accelerators)
                group_of[*accelerator] = cluster->accelerators;
    orders[0] = orders[1] = (int_list){0};
    bool *is_placed = NEW_ARRAY(search->arena, bool, count);
    for (int a = 0; a < count; a++)
        EACH (member, group_of[a])
            if (group_of[*member].items == group_of[a].items && !is_placed[*member]) {
                is_placed[*member] = true;
                PUSH(search->arena, &orders[0], *member);
            }
    for (int rank = 0; group_of[0].count < count && orders[1].count < count; rank++)
        EACH (accelerator, orders[0])
            if (int_list_find(group_of[*accelerator], *accelerator) == rank)
                PUSH(search->arena, &orders[1], *accelerator);
}

struct partitioner {
    struct search *search;
    bool is_gpipe;
    int_list orders[2];
    candidate_list candidates;
    double limit_s; /* for the time of a whole batch */
};

static const volatile sig_atomic_t *stop_of(const struct partitioner *partitioner)
{
    return partitioner->candidates.count > 0 ? partitioner->search->options->monitor.stop
                                             : search_stop(partitioner->search);
}

static void add_partition(struct partitioner *partitioner, struct stage_model *model, struct chain *chain)
{
    struct search *search = partitioner->search;
    chain->stop = stop_of(partitioner);
    const double scale = chain->is_steady ? chain->microbatches : 1;
    const struct partition partition = chain_solve(chain, partitioner->limit_s / scale, search->arena);
    if (partition.stages.count == 0)
        return;
    PUSH(search->arena, &partitioner->candidates,
         (struct candidate){stage_model_mapping(model, &partition, search->arena), partition.step_s * scale});
    if (!partitioner->is_gpipe)
        partitioner->limit_s = fmin(partitioner->limit_s, near_best * partition.step_s * scale);
}

/* One stage, and one device a stage, are quick to solve, and give the full program a limit to prune by. */
static void partition_order(struct partitioner *partitioner, struct stage_model *model, int_list order)
{
    struct chain chain = stage_model_chain(model, order);
    chain.is_steady = search_objective(partitioner->search->options)->is_steady;
    struct chain narrow = chain;
    if (partitioner->is_gpipe) {
        narrow.device_count = (int)min_int64(chain.device_count, chain.length);
        narrow.sizes = (int_list){(int[]){1}, 1};
        narrow.uses_all = true;
        add_partition(partitioner, model, &narrow);
        return;
    }
    narrow.sizes = (int_list){&order.count, 1};
    add_partition(partitioner, model, &narrow);
    narrow.sizes = (int_list){chain.sizes.items, 1};
    add_partition(partitioner, model, &narrow);
    add_partition(partitioner, model, &chain);
}

/* The estimate errs alike for equal numbers of stages or micro-batches, so each pick penalises its like. */
static candidate_list pick_leaders(const struct search *search, candidate_list candidates)
{
    static const double handicap = 1.15;
    double *scores_s = NEW_ARRAY(search->arena, double, candidates.count);
    for (int e = 0; e < candidates.count; e++)
        scores_s[e] = candidates.items[e].estimate_s;
    candidate_list leaders = {0};
    while (leaders.count < candidates.count &&
           leaders.count < min_int64(LEADERS, evaluator_budget(search->evaluator))) {
        int next = 0;
        for (int e = 0; e < candidates.count; e++)
            next = scores_s[e] < scores_s[next] ? e : next;
        const struct mapping *leader = candidates.items[next].mapping;
        PUSH(search->arena, &leaders, candidates.items[next]);
        scores_s[next] = INFINITY;
        for (int e = 0; e < candidates.count; e++) {
            const struct mapping *other = candidates.items[e].mapping;
            scores_s[e] *= other->sets.count == leader->sets.count ? handicap : 1;
            scores_s[e] *=
                other->run_settings.microbatches == leader->run_settings.microbatches ? handicap : 1;
        }
    }
    return leaders;
}

static bool partition_and_replay(struct partitioner *partitioner, struct stage_settings settings,
                                 struct error *error)
{
    struct search *search = partitioner->search;
    const int_list counts = microbatch_counts(search);
    partitioner->candidates.count = 0;
    partitioner->limit_s = INFINITY;
    const int stride = !partitioner->is_gpipe && search->platform->accelerator_count > MANY_DEVICES ? 2 : 1;
    for (int c = (counts.count - 1) % stride;
         c < counts.count && !monitor_has_stopped(&(struct monitor){stop_of(partitioner)}); c += stride) {
        struct arena arena = {0};
        settings.run_settings.microbatches = counts.items[c];
        struct stage_model *model = stage_model_create(search, &settings, &arena);
        for (int o = 0; model && o < 2 && partitioner->orders[o].count > 0; o++)
            partition_order(partitioner, model, partitioner->orders[o]);
        if (model)
            stage_model_free(model);
        arena_free(&arena);
    }
    if (!partitioner->is_gpipe)
        partitioner->candidates = pick_leaders(search, partitioner->candidates);
    return search_evaluate(search, partitioner->candidates, error);
}

/* If no candidate fits, the model underestimated memory, so this reserves more and tries again. */
static bool partition_within_memory(struct partitioner *partitioner, struct stage_settings settings,
                                    bool *fits, struct error *error)
{
    enum { ATTEMPTS = 3 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!partition_and_replay(partitioner, settings, error))
            return false;
        int64_t excess_bytes = INT64_MAX;
        EACH (candidate, partitioner->candidates)
            excess_bytes = min_int64(excess_bytes, candidate->score.excess_bytes);
        *fits = excess_bytes <= 0;
        if (*fits || partitioner->candidates.count == 0 || settings.reserve_bytes < 0)
            break;
        settings.reserve_bytes = 2 * settings.reserve_bytes + excess_bytes;
    }
    return true;
}

/* Pretends to have more memory, so that the evaluator can say by how much the nearest mapping misses. */
static bool find_nearest_miss(struct partitioner *partitioner, struct stage_settings settings,
                              struct error *error)
{
    bool fits = false;
    settings.reserve_bytes = -max_int64(1, partitioner->search->platform->nodes.items[0].memory_bytes / 4);
    for (partitioner->candidates.count = 0;
         partitioner->candidates.count == 0 && settings.reserve_bytes > INT64_MIN / 16;
         settings.reserve_bytes *= 4)
        if (!partition_within_memory(partitioner, settings, &fits, error))
            return false;
    return true;
}

bool could_fill_memory(const struct search *search, enum tensor_kind kind)
{
    const struct run_settings settings = search_run_settings(search, 1);
    const bool has_state = kind == TENSOR_WEIGHT && search->options->trains;
    double bytes = 0;
    EACH (tensor, search->workload->tensors)
        if (tensor->kind == kind)
            bytes +=
                (double)(has_state
                             ? training_model_state(&settings, search->workload, tensor->bytes, 0).peak_bytes
                             : tensor->bytes);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        if (2 * bytes > (double)search->platform->nodes.items[a].memory_bytes)
            return true;
    return false;
}

bool search_efftra(struct search *search, struct error *error)
{
    static const enum zero stages[] = {ZERO_NONE, ZERO_OPTIMIZER, ZERO_WEIGHTS};
    struct partitioner partitioner = {search};
    device_orders(search, partitioner.orders);
    const bool has_heavy_weights = could_fill_memory(search, TENSOR_WEIGHT);
    const bool is_tight = has_heavy_weights || could_fill_memory(search, TENSOR_ACTIVATION);
    const bool trains = search->options->trains;
    struct stage_settings settings = {search_run_settings(search, 1),
                                      is_tight && trains ? RECOMPUTE_IF_NEEDED : RECOMPUTE_NEVER,
                                      has_heavy_weights};
    bool fits = false;
    for (int z = 0; z < (trains ? LENGTH(stages) : 1) && !fits; z++) {
        settings.run_settings.zero = stages[z];
        if (!partition_within_memory(&partitioner, settings, &fits, error))
            return false;
    }
    return fits || find_nearest_miss(&partitioner, settings, error);
}

bool search_gpipe(struct search *search, struct error *error)
{
    struct partitioner partitioner = {search, .is_gpipe = true};
    device_orders(search, partitioner.orders);
    partitioner.orders[1].count = 0;
    struct stage_settings settings = {search_run_settings(search, 1), RECOMPUTE_ALWAYS};
    settings.run_settings.schedule = schedule_named("gpipe");
    bool fits = false;
    return partition_within_memory(&partitioner, settings, &fits, error) &&
           (fits || find_nearest_miss(&partitioner, settings, error));
}
