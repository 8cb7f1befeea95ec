/* The methods that plan pipelines: EffTra, its rivals GPipe and data parallelism, and the best of all three.
 * Each tries every sensible number of micro-batches, and the replay picks among its leading plans. */
#include <math.h>

#include "mapping/parallel_blocks.h"
#include "mapping/search/clusters.h"
#include "mapping/search/stage_model.h"
#include "sim/base/number.h"

enum { LEADERS = 12, FEWEST_MOST_MICROBATCHES = 64, MOST_MICROBATCHES = 512, TUNING_ROUNDS = 2 };

/* A plan is worth finding if its estimate is within this factor of the best so far. */
static const double near_best = 1.6;

typedef LIST(struct entrant) entrant_list;

static struct regime regime_for(const struct search *search, int microbatches)
{
    struct regime regime = regime_inference();
    regime.mode = search->options->trains ? MODE_TRAINING : MODE_INFERENCE;
    regime.microbatches = microbatches;
    return regime;
}

/* About every power of two, but a divisor of the batch where one is near. The largest comes first. */
static int_list microbatch_counts(const struct search *search)
{
    const int64_t batch = search->workload->batch;
    const int64_t most =
        min_int64(MOST_MICROBATCHES,
                  max_int64(FEWEST_MOST_MICROBATCHES, 4 * (int64_t)search->platform->accelerator_count));
    int_list counts = {0};
    for (int64_t limit = min_int64(batch, most); limit >= 1;) {
        int64_t count = limit;
        while (batch % count != 0)
            count--;
        count = 2 * count > limit ? count : limit;
        PUSH(search->arena, &counts, (int)count);
        limit = count / 2;
    }
    return counts;
}

static bool replay_all(struct search *search, entrant_list entrants, struct error *error)
{
    judge_count(search->judge, entrants.count);
    return judge_replay(search->judge, entrants.items, entrants.count, error);
}

struct entrant data_parallel_entrant(const struct search *search, int accelerator_count, int microbatches)
{
    const struct platform *platform = search->platform;
    struct mapping *mapping = mapping_create(search->workload, platform, search->arena);
    const struct regime regime = regime_for(search, microbatches);
    struct error ignored;
    if (!mapping_set_regime(mapping, &regime, search->arena, &ignored))
        return (struct entrant){0};
    const struct workload *smallest = mapping->waves[mapping->waves[1].count > 0].workload;
    int_list all = {0};
    for (int a = 0; a < min_int64(accelerator_count, smallest->batch); a++) {
        PUSH(search->arena, &all, a);
        mapping->designs[a] = fastest_design(search, a, 0, search->graph->units.count);
    }
    EACH (unit, search->graph->units) {
        const struct layer *layer = &smallest->layers.items[unit->layers.items[0]];
        const int dimension = layer_find_dimension(layer, "N");
        const int parts =
            dimension == NONE ? 1 : (int)min_int64(all.count, layer->dimensions[dimension].size);
        struct sharding sharding = sharding_whole();
        if (parts > 1)
            sharding.cuts[sharding.cut_count++] = (struct cut){dimension, parts, NULL};
        mapping_assign(mapping, unit->layers.items[0], all, &sharding, search->arena);
    }
    return (struct entrant){mapping, NAN};
}

bool search_data(struct search *search, struct error *error)
{
    const int_list counts = microbatch_counts(search);
    entrant_list entrants = {0};
    const int all = search->platform->accelerator_count;
    for (int c = counts.count - 1; c >= 0 && !judge_is_interrupted(search->judge); c--) {
        const struct entrant entrant = data_parallel_entrant(search, all, counts.items[c]);
        if (entrant.mapping)
            PUSH(search->arena, &entrants, entrant);
    }
    /* Over slow links, fewer accelerators can be faster. */
    for (int fewer = all / 2; fewer >= 1; fewer /= 2)
        PUSH(search->arena, &entrants, data_parallel_entrant(search, fewer, 1));
    return replay_all(search, entrants, error);
}

/* The accelerators group by group, and dealt out across the groups: stages then either keep their own traffic
 * within a group, or their hand-overs. The second is empty where there are no groups. */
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

struct planner {
    struct search *search;
    bool is_gpipe;
    int_list orders[2];
    entrant_list entrants;
    double limit_s; /* for the time of a whole batch */
};

static void add_plan(struct planner *planner, struct stage_model *model, const struct chain *chain)
{
    struct search *search = planner->search;
    const double scale = chain->is_steady ? chain->microbatches : 1;
    const struct chain_plan plan = chain_solve(chain, planner->limit_s / scale, search->arena);
    if (plan.stages.count == 0)
        return;
    PUSH(search->arena, &planner->entrants,
         (struct entrant){stage_model_mapping(model, &plan, search->arena), plan.step_s * scale});
    if (!planner->is_gpipe)
        planner->limit_s = fmin(planner->limit_s, near_best * plan.step_s * scale);
}

/* One stage, and one device a stage, are quick to solve, and give the full program a limit to prune by. */
static void plan_order(struct planner *planner, struct stage_model *model, int_list order)
{
    struct chain chain = stage_model_chain(model, order);
    chain.is_steady = planner->search->options->objective == OBJECTIVE_THROUGHPUT;
    struct chain narrow = chain;
    if (planner->is_gpipe) {
        narrow.device_count = (int)min_int64(chain.device_count, chain.length);
        narrow.sizes = (int_list){(int[]){1}, 1};
        narrow.uses_all = true;
        add_plan(planner, model, &narrow);
        return;
    }
    narrow.sizes = (int_list){&order.count, 1};
    add_plan(planner, model, &narrow);
    narrow.sizes = (int_list){chain.sizes.items, 1};
    add_plan(planner, model, &narrow);
    add_plan(planner, model, &chain);
}

/* The estimate errs alike on plans of one shape, so each leader's shape handicaps those that share it. */
static entrant_list pick_leaders(const struct search *search, entrant_list entrants)
{
    static const double handicap = 1.15;
    double *scores_s = NEW_ARRAY(search->arena, double, entrants.count);
    for (int e = 0; e < entrants.count; e++)
        scores_s[e] = entrants.items[e].estimate_s;
    entrant_list leaders = {0};
    while (leaders.count < entrants.count && leaders.count < min_int64(LEADERS, search->judge->budget)) {
        int next = 0;
        for (int e = 0; e < entrants.count; e++)
            next = scores_s[e] < scores_s[next] ? e : next;
        const struct mapping *leader = entrants.items[next].mapping;
        PUSH(search->arena, &leaders, entrants.items[next]);
        scores_s[next] = INFINITY;
        for (int e = 0; e < entrants.count; e++) {
            const struct mapping *other = entrants.items[e].mapping;
            scores_s[e] *= other->sets.count == leader->sets.count ? handicap : 1;
            scores_s[e] *= other->regime.microbatches == leader->regime.microbatches ? handicap : 1;
        }
    }
    return leaders;
}

static bool plan_and_replay(struct planner *planner, struct stage_terms terms, struct error *error)
{
    struct search *search = planner->search;
    const int_list counts = microbatch_counts(search);
    planner->entrants.count = 0;
    planner->limit_s = INFINITY;
    for (int c = 0; c < counts.count && !(judge_is_interrupted(search->judge) && planner->entrants.count > 0);
         c++) {
        struct arena arena = {0};
        terms.regime.microbatches = counts.items[c];
        struct stage_model *model = stage_model_create(search, &terms, &arena);
        for (int o = 0; model && o < 2 && planner->orders[o].count > 0; o++)
            plan_order(planner, model, planner->orders[o]);
        if (model)
            stage_model_free(model);
        arena_free(&arena);
    }
    if (!planner->is_gpipe)
        planner->entrants = pick_leaders(search, planner->entrants);
    return replay_all(search, planner->entrants, error);
}

static int64_t least_excess_bytes(entrant_list entrants)
{
    int64_t least = INT64_MAX;
    EACH (entrant, entrants)
        least = min_int64(least, entrant->verdict.excess_bytes);
    return least;
}

/* Where the model's memory was too hopeful it leaves more free, and tries again. Where it finds no plan at
 * all, it pretends to have more, so that the judge can say by how much the nearest plan misses. */
static bool plan_within_memory(struct planner *planner, struct stage_terms terms, bool *fits,
                               struct error *error)
{
    enum { ATTEMPTS = 3 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!plan_and_replay(planner, terms, error))
            return false;
        const int64_t excess_bytes = least_excess_bytes(planner->entrants);
        *fits = excess_bytes <= 0;
        if (*fits || planner->entrants.count == 0 || terms.reserve_bytes < 0)
            break;
        terms.reserve_bytes = 2 * terms.reserve_bytes + excess_bytes;
    }
    return true;
}

static bool plan_nearest_miss(struct planner *planner, struct stage_terms terms, struct error *error)
{
    bool fits = false;
    terms.reserve_bytes = -max_int64(1, planner->search->platform->nodes.items[0].memory_bytes / 4);
    for (planner->entrants.count = 0; planner->entrants.count == 0 && terms.reserve_bytes > INT64_MIN / 16;
         terms.reserve_bytes *= 4)
        if (!plan_within_memory(planner, terms, &fits, error))
            return false;
    return true;
}

/* Whether tensors of this kind could take half of some accelerator's memory. Training keeps about eight times
 * the weights, and every activation. */
static bool could_crowd(const struct search *search, enum tensor_kind kind)
{
    double bytes = 0;
    EACH (tensor, search->workload->tensors)
        if (tensor->kind == kind)
            bytes += (double)tensor->bytes * (kind == TENSOR_WEIGHT && search->options->trains ? 8 : 1);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        if (2 * bytes > (double)search->platform->nodes.items[a].memory_bytes)
            return true;
    return false;
}

bool search_efftra(struct search *search, struct error *error)
{
    static const enum zero stages[] = {ZERO_NONE, ZERO_OPTIMIZER, ZERO_WEIGHTS};
    struct planner planner = {search};
    device_orders(search, planner.orders);
    const bool has_heavy_weights = could_crowd(search, TENSOR_WEIGHT);
    const bool is_tight = has_heavy_weights || could_crowd(search, TENSOR_ACTIVATION);
    const bool trains = search->options->trains;
    struct stage_terms terms = {
        regime_for(search, 1), is_tight && trains ? RECOMPUTE_IF_NEEDED : RECOMPUTE_NEVER, has_heavy_weights};
    bool fits = false;
    for (int z = 0; z < (trains ? LENGTH(stages) : 1) && !fits; z++) {
        terms.regime.zero = stages[z];
        if (!plan_within_memory(&planner, terms, &fits, error))
            return false;
    }
    return fits || plan_nearest_miss(&planner, terms, error);
}

bool search_gpipe(struct search *search, struct error *error)
{
    struct planner planner = {search, .is_gpipe = true};
    device_orders(search, planner.orders);
    planner.orders[1].count = 0;
    struct stage_terms terms = {regime_for(search, 1), RECOMPUTE_ALWAYS};
    terms.regime.schedule = SCHEDULE_GPIPE;
    bool fits = false;
    return plan_within_memory(&planner, terms, &fits, error) &&
           (fits || plan_nearest_miss(&planner, terms, error));
}

static struct regime *add_retuned(struct search *search, entrant_list *entrants,
                                  const struct mapping *mapping)
{
    struct mapping *copy = mapping_copy(mapping, search->arena);
    PUSH(search->arena, entrants, (struct entrant){copy, search->judge->result->estimate_s});
    return &copy->regime;
}

/* Tries the options that no plan decides, one at a time, on the best mapping so far. */
static bool tune(struct search *search, struct error *error)
{
    const struct mapping *best = search->judge->result->mapping;
    entrant_list entrants = {0};
    add_retuned(search, &entrants, best)->algorithm = collective_find_algorithm("auto", error);
    add_retuned(search, &entrants, best)->bucket_bytes = best->regime.bucket_bytes / 4;
    add_retuned(search, &entrants, best)->bucket_bytes = best->regime.bucket_bytes * 4;
    add_retuned(search, &entrants, best)->schedule =
        best->regime.schedule == SCHEDULE_GPIPE ? SCHEDULE_1F1B : SCHEDULE_GPIPE;
    if (best->regime.zero == ZERO_NONE && !best->parallel)
        add_retuned(search, &entrants, best)->zero = ZERO_OPTIMIZER;
    return replay_all(search, entrants, error);
}

/* There the dynamic program takes tens of seconds or more. */
static bool is_too_large_to_program(const struct search *search)
{
    enum { FEW_ACCELERATORS = 16, FEW_SHARDS = 5000 };
    const int64_t count = search->platform->accelerator_count;
    return count > FEW_ACCELERATORS && count * search->workload->layers.count > FEW_SHARDS;
}

bool search_best_training(struct search *search, struct error *error)
{
    const bool has_repeats = blocks_find(search->workload, search->arena).are_repeats;
    if (has_repeats && !search_megatron(search, error))
        return false;
    if (has_repeats && is_too_large_to_program(search))
        return true;
    if (!search_efftra(search, error) || !search_data(search, error) || !search_gpipe(search, error))
        return false;
    for (int round = 0;
         round < TUNING_ROUNDS && search->judge->result->mapping && !judge_is_done(search->judge); round++)
        if (!tune(search, error))
            return false;
    return true;
}
