/* EffTra, and its rival GPipe, whose stages are cut by the same dynamic program. Each tries every sensible
 * number of micro-batches, and the replay picks among its leading plans. */
#include <math.h>

#include "mapping/search/clusters.h"
#include "mapping/search/efftra/stage_model.h"
#include "mapping/search/microbatches.h"
#include "sim/base/number.h"

enum { LEADERS = 12 };

/* A plan is worth finding if its estimate is within this factor of the best so far. */
static const double near_best = 1.6;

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

/* An interruption waits for the first plan. */
static void add_plan(struct planner *planner, struct stage_model *model, struct chain *chain)
{
    struct search *search = planner->search;
    chain->stop = planner->entrants.count > 0 ? search->options->monitor.stop : NULL;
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
    chain.is_steady = search_objective(planner->search->options)->is_steady;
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
            scores_s[e] *=
                other->run_settings.microbatches == leader->run_settings.microbatches ? handicap : 1;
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
    const int stride = !planner->is_gpipe && search->platform->accelerator_count > MANY_DEVICES ? 2 : 1;
    for (int c = (counts.count - 1) % stride;
         c < counts.count && !(judge_is_interrupted(search->judge) && planner->entrants.count > 0);
         c += stride) {
        struct arena arena = {0};
        terms.run_settings.microbatches = counts.items[c];
        struct stage_model *model = stage_model_create(search, &terms, &arena);
        for (int o = 0; model && o < 2 && planner->orders[o].count > 0; o++)
            plan_order(planner, model, planner->orders[o]);
        if (model)
            stage_model_free(model);
        arena_free(&arena);
    }
    if (!planner->is_gpipe)
        planner->entrants = pick_leaders(search, planner->entrants);
    return search_replay_entrants(search, planner->entrants, error);
}

static int64_t least_excess_bytes(entrant_list entrants)
{
    int64_t least = INT64_MAX;
    EACH (entrant, entrants)
        least = min_int64(least, entrant->verdict.excess_bytes);
    return least;
}

/* Where the model's memory was too hopeful it leaves more free, and tries again. */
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

/* Pretends to have more memory, so that the judge can say by how much the nearest plan misses. */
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
    struct stage_terms terms = {search_regime(search, 1),
                                is_tight && trains ? RECOMPUTE_IF_NEEDED : RECOMPUTE_NEVER,
                                has_heavy_weights};
    bool fits = false;
    for (int z = 0; z < (trains ? LENGTH(stages) : 1) && !fits; z++) {
        terms.run_settings.zero = stages[z];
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
    struct stage_terms terms = {search_regime(search, 1), RECOMPUTE_ALWAYS};
    terms.run_settings.schedule = SCHEDULE_GPIPE;
    bool fits = false;
    return plan_within_memory(&planner, terms, &fits, error) &&
           (fits || plan_nearest_miss(&planner, terms, error));
}
