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
static const double tolerance = 1.6;

struct ranking {
    struct search *search;
    struct run_settings run_settings;
    const struct design *design;
    config_list configs;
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
    const bool is_similar =
        other->micro_batch == leader->micro_batch && other->interleave == leader->interleave;
    return alike * (is_similar ? 1.1 : 1.03);
}

/* NONE once all have been tried. */
static int next_leader(struct ranking *ranking)
{
    int next = NONE;
    for (int p = 0; p < ranking->configs.count; p++)
        if (ranking->scores_s[p] < (next == NONE ? INFINITY : ranking->scores_s[next]))
            next = p;
    if (next == NONE)
        return NONE;
    for (int p = 0; p < ranking->configs.count; p++)
        ranking->scores_s[p] *=
            handicap(&ranking->configs.items[next].parallel, &ranking->configs.items[p].parallel);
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

static void rank_config(const struct ranking *ranking, const struct candidate *candidate)
{
    const struct search *search = ranking->search;
    struct search_result *result = search->evaluator->result;
    const struct parallel *parallel = candidate->mapping->parallel;
    const double latency_s = candidate->score.metrics.latency_s;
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
        candidate->estimate_s,
        batch_tokens(search->workload, &scratch) / latency_s,
        model_time_s(search->workload, ranking->design, &scratch) / latency_s /
            (double)(parallel->data * parallel->tensor * parallel->pipeline),
        candidate->score.metrics.peak_memory_bytes,
    };
    result->plan_count += result->plan_count < MOST_RANKED_PLANS;
    arena_free(&scratch);
}

static bool replay_leaders(struct ranking *ranking, int wanted, struct error *error)
{
    struct search *search = ranking->search;
    struct candidate candidates[LEADERS];
    int count = 0;
    for (int tried = 0; tried < wanted; tried++) {
        const int next = next_leader(ranking);
        if (next == NONE)
            break;
        const struct estimated_config *config = &ranking->configs.items[next];
        struct error cause;
        candidates[count] =
            (struct candidate){parallel_expand(&config->parallel, &ranking->run_settings, search->workload,
                                               search->platform, (struct place){0}, search->arena, &cause),
                               config->estimate.step_s};
        if (candidates[count].mapping)
            count++;
        else if (search->evaluator->nearest_miss.kind == ERROR_NONE) {
            search->evaluator->nearest_miss = cause;
            search->evaluator->nearest_miss.kind = ERROR_NO_ANSWER;
        }
    }
    if (search->options->budget == 0)
        search->evaluator->budget += count;
    evaluator_count(search->evaluator, count);
    if (!evaluator_run(search->evaluator, candidates, count, error))
        return false;
    for (int e = 0; e < count; e++)
        if (isfinite(candidates[e].score.value))
            rank_config(ranking, &candidates[e]);
    return true;
}

/* The design is named only where some accelerator needs it to be. */
static void list_configs(struct ranking *ranking)
{
    const struct search *search = ranking->search;
    const struct platform *platform = search->platform;
    bool has_choice = false;
    for (int a = 0; a < platform->accelerator_count; a++)
        has_choice = has_choice || platform->nodes.items[a].designs.count > 1;
    ranking->design = &platform->designs.items[fastest_design(search, 0, 0, search->graph->units.count)];
    ranking->configs = configs_enumerate(search->workload, platform, &ranking->run_settings, ranking->design,
                                         has_choice ? ranking->design->name : NULL, tolerance, search->arena);
    ranking->scores_s = NEW_ARRAY(search->arena, double, ranking->configs.count);
    for (int p = 0; p + 1 < ranking->configs.count; p++)
        ranking->scores_s[p] = ranking->configs.items[p].estimate.step_s;
}

bool search_megatron(struct search *search, struct error *error)
{
    struct ranking ranking = {search, run_settings_default()};
    const struct search_result *result = search->evaluator->result;
    ranking.run_settings.mode = MODE_TRAINING;
    list_configs(&ranking);
    if (ranking.configs.count == 0) {
        error_set(&search->evaluator->nearest_miss, ERROR_NO_ANSWER,
                  "the batch makes too many micro-batches; give a smaller " OPTION("batch"));
        return true;
    }
    const int smallest = ranking.configs.count - 1;
    const int64_t usual = is_at_scale(search) ? LEADERS_AT_SCALE : LEADERS;
    const int wanted =
        (int)(search->options->budget > 0 ? min_int64(LEADERS, search->options->budget) : usual);
    ranking.scores_s[smallest] = INFINITY;
    for (int round = 0; round < ROUNDS && result->plan_count == 0; round++)
        if (!replay_leaders(&ranking, wanted, error))
            return false;
    /* The leanest plan fits after all, or says by how much none does. */
    for (int p = 0; p <= smallest; p++)
        ranking.scores_s[p] = p < smallest ? INFINITY : 0;
    return result->plan_count > 0 || replay_leaders(&ranking, 1, error);
}
