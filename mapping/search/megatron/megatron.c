/* Ranks the plans of the short form by their estimate, and replays the leaders. The estimate errs alike on
 * plans of one layout, so each leader handicaps those that are like it. */
#include <math.h>

#include "mapping/search/megatron/enumerate.h"
#include "mapping/search/method.h"
#include "sim/base/number.h"

enum { LEADERS = 12, LEADERS_AT_SCALE = 6, ROUNDS = 3 };

/* Layers x accelerators, beyond which a replay is dear. */
static const int64_t most_cheap_shards = 20000;

/* A plan is worth keeping if its estimate is within this factor of the best. */
static const double reach = 1.6;

struct ranking {
    struct search *search;
    struct run_settings run_settings;
    const struct design *design;
    estimated_plans plans;
    double *scores_s; /* infinite once it has been tried */
};

static bool is_at_scale(const struct search *search)
{
    return (int64_t)search->workload->layers.count * search->platform->accelerator_count > most_cheap_shards;
}

static double handicap(const struct parallel *leader, const struct parallel *other)
{
    const double alike = leader->zero >= ZERO_GRADIENTS && other->zero >= ZERO_GRADIENTS ? 1.03 : 1;
    if (other->data != leader->data || other->tensor != leader->tensor || other->pipeline != leader->pipeline)
        return alike;
    const bool is_twin = other->micro_batch == leader->micro_batch && other->interleave == leader->interleave;
    return alike * (is_twin ? 1.1 : 1.03);
}

/* NONE once all have been tried. */
static int next_leader(struct ranking *ranking)
{
    int next = NONE;
    for (int p = 0; p < ranking->plans.count; p++)
        if (ranking->scores_s[p] < (next == NONE ? INFINITY : ranking->scores_s[next]))
            next = p;
    if (next == NONE)
        return NONE;
    for (int p = 0; p < ranking->plans.count; p++)
        ranking->scores_s[p] *=
            handicap(&ranking->plans.items[next].parallel, &ranking->plans.items[p].parallel);
    ranking->scores_s[next] = INFINITY;
    return next;
}

/* Of the model's MACs, forwards and twice backwards, at the best rate that a plain product has on the design.
 */
static double model_time_s(const struct workload *workload, const struct design *design, struct arena *arena)
{
    double s_per_mac = NAN;
    EACH (layer, workload->layers) {
        if (layer->work != WORK_MACS || layer->fusion != FUSION_NONE)
            continue;
        const struct tile tile = tile_whole(layer);
        const struct work work = tile_work(workload, layer, &tile, arena);
        s_per_mac = fmin(s_per_mac, design_peak_time_s(design, &work) / (double)work.macs);
    }
    return 3 * (double)workload->macs * s_per_mac;
}

static void rank_plan(const struct ranking *ranking, const struct entrant *entrant)
{
    const struct search *search = ranking->search;
    struct search_result *result = search->judge->result;
    const struct parallel *parallel = entrant->mapping->parallel;
    const double latency_s = entrant->verdict.metrics.latency_s;
    int place = result->plan_count;
    for (; place > 0 && result->plans[place - 1].latency_s > latency_s; place--)
        if (place < MOST_RANKED_PLANS)
            result->plans[place] = result->plans[place - 1];
    if (place == MOST_RANKED_PLANS)
        return;
    struct arena scratch = {0};
    result->plans[place] = (struct ranked_plan){
        *parallel,
        latency_s,
        entrant->estimate_s,
        batch_tokens(search->workload, &scratch) / latency_s,
        model_time_s(search->workload, ranking->design, &scratch) / latency_s /
            (double)(parallel->data * parallel->tensor * parallel->pipeline),
        entrant->verdict.metrics.peak_memory_bytes,
    };
    result->plan_count += result->plan_count < MOST_RANKED_PLANS;
    arena_free(&scratch);
}

static bool replay_leaders(struct ranking *ranking, int wanted, struct error *error)
{
    struct search *search = ranking->search;
    struct entrant entrants[LEADERS];
    int count = 0;
    for (int tried = 0; tried < wanted; tried++) {
        const int next = next_leader(ranking);
        if (next == NONE)
            break;
        const struct estimated_plan *plan = &ranking->plans.items[next];
        struct error cause;
        entrants[count] =
            (struct entrant){parallel_expand(&plan->parallel, &ranking->run_settings, search->workload,
                                             search->platform, (struct place){0}, search->arena, &cause),
                             plan->estimate.step_s};
        if (entrants[count].mapping)
            count++;
        else if (search->judge->nearest_miss.kind == ERROR_NONE) {
            search->judge->nearest_miss = cause;
            search->judge->nearest_miss.kind = ERROR_NO_ANSWER;
        }
    }
    if (search->options->budget == 0)
        search->judge->budget += count;
    judge_count(search->judge, count);
    if (!judge_replay(search->judge, entrants, count, error))
        return false;
    for (int e = 0; e < count; e++)
        if (isfinite(entrants[e].verdict.value))
            rank_plan(ranking, &entrants[e]);
    return true;
}

/* The design is named only where some accelerator needs it to be. */
static void list_plans(struct ranking *ranking)
{
    const struct search *search = ranking->search;
    const struct platform *platform = search->platform;
    bool has_choice = false;
    for (int a = 0; a < platform->accelerator_count; a++)
        has_choice = has_choice || platform->nodes.items[a].designs.count > 1;
    ranking->design = &platform->designs.items[fastest_design(search, 0, 0, search->graph->units.count)];
    ranking->plans = plans_enumerate(search->workload, platform, &ranking->run_settings, ranking->design,
                                     has_choice ? ranking->design->name : NULL, reach, search->arena);
    ranking->scores_s = NEW_ARRAY(search->arena, double, ranking->plans.count);
    for (int p = 0; p + 1 < ranking->plans.count; p++)
        ranking->scores_s[p] = ranking->plans.items[p].estimate.step_s;
}

bool search_megatron(struct search *search, struct error *error)
{
    struct ranking ranking = {search, run_settings_default()};
    const struct search_result *result = search->judge->result;
    ranking.run_settings.mode = MODE_TRAINING;
    list_plans(&ranking);
    if (ranking.plans.count == 0) {
        error_set(&search->judge->nearest_miss, ERROR_NO_ANSWER,
                  "the batch makes too many micro-batches; give a smaller " OPTION("batch"));
        return true;
    }
    const int leanest = ranking.plans.count - 1;
    const int64_t usual = is_at_scale(search) ? LEADERS_AT_SCALE : LEADERS;
    const int wanted =
        (int)(search->options->budget > 0 ? min_int64(LEADERS, search->options->budget) : usual);
    ranking.scores_s[leanest] = INFINITY;
    for (int round = 0; round < ROUNDS && result->plan_count == 0; round++)
        if (!replay_leaders(&ranking, wanted, error))
            return false;
    /* The leanest plan fits after all, or says by how much none does. */
    for (int p = 0; p <= leanest; p++)
        ranking.scores_s[p] = p < leanest ? INFINITY : 0;
    return result->plan_count > 0 || replay_leaders(&ranking, 1, error);
}
