/* Ranks parallel configurations by their estimate, and replays the leaders. The estimate errs alike on
 * configurations with the same ranks, so each leader that is picked penalises those like it. */
#include <math.h>

#include "mapping/search/designs.h"
#include "mapping/search/megatron/enumerate.h"
#include "mapping/search/megatron/megatron.h"
#include "sim/base/number.h"

/* Only the first round in which some leader fits is ranked, so the result has room for all of them. */
enum { LEADERS = MOST_RANKED_CONFIGS, LEADERS_AT_SCALE = 6, ROUNDS = 3 };

/* Beyond this many layers x accelerators a replay is slow, so fewer leaders are replayed. */
static const int64_t most_cheap_shards = 20000;

/* A configuration is kept if its estimate is within this factor of the best. */
static const double tolerance = 1.6;

struct ranking {
    struct search *search;
    struct run_settings run_settings;
    const struct design *design;
    config_list configs;
    double *scores_s; /* infinite once it has been tried */
};

static double handicap(const struct parallel *leader, const struct parallel *other)
{
    const double alike = leader->zero >= ZERO_GRADIENTS && other->zero >= ZERO_GRADIENTS ? 1.03 : 1;
    if (other->data != leader->data || other->tensor != leader->tensor ||
        other->pipeline != leader->pipeline || other->context != leader->context ||
        other->expert != leader->expert)
        return alike;
    const bool is_similar =
        other->micro_batch == leader->micro_batch && other->interleave == leader->interleave;
    return alike * (is_similar ? 1.1 : 1.03);
}

/* Returns the best configuration not yet tried, or NONE. */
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

/* Returns the time of three times the forward MACs that are not masked, at the design's best peak rate for a
 * plain product. */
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
    double macs = 0;
    EACH (layer, workload->layers)
        macs += (double)layer->macs * (1 - layer->masked_share);
    return 3 * macs * s_per_mac;
}

/* Adds a configuration that fits to the search's ranking, after those that are as fast. */
static void rank_config(const struct ranking *ranking, const struct candidate *candidate)
{
    struct search *search = ranking->search;
    const struct parallel *parallel = candidate->mapping->parallel;
    const double latency_s = candidate->score.metrics.latency_s;
    struct arena scratch = {0};
    const struct ranked_config ranked = {
        *parallel,
        latency_s,
        candidate->estimate_s,
        batch_tokens(search->workload, &scratch) / latency_s,
        model_time_s(search->workload, ranking->design, &scratch) / latency_s /
            (double)parallel_rank_count(parallel),
        candidate->score.metrics.peak_memory_bytes,
    };
    arena_free(&scratch);
    PUSH(search->arena, &search->ranked_configs, ranked);
    struct ranked_config *place = &search->ranked_configs.items[search->ranked_configs.count - 1];
    for (; place > search->ranked_configs.items && place[-1].latency_s > latency_s; place--)
        *place = place[-1];
    *place = ranked;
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
        else if (evaluator_nearest_miss(search->evaluator)->kind == ERROR_NONE)
            evaluator_set_nearest_miss(search->evaluator, &cause);
    }
    if (search->options->budget == 0)
        evaluator_extend_budget(search->evaluator, count);
    if (!search_evaluate(search, (candidate_list){candidates, count}, error))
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
    struct ranking ranking = {search, search_run_settings(search, 1)};
    list_configs(&ranking);
    if (ranking.configs.count == 0) {
        struct error reason;
        error_set(&reason, ERROR_NO_ANSWER, "the batch makes too many micro-batches");
        evaluator_set_nearest_miss(search->evaluator, &reason);
        return true;
    }
    const int smallest = ranking.configs.count - 1;
    const int64_t shards = (int64_t)search->workload->layers.count * search->platform->accelerator_count;
    const int64_t usual = shards > most_cheap_shards ? LEADERS_AT_SCALE : LEADERS;
    const int wanted =
        (int)(search->options->budget > 0 ? min_int64(LEADERS, search->options->budget) : usual);
    ranking.scores_s[smallest] = INFINITY;
    for (int round = 0; round < ROUNDS && search->ranked_configs.count == 0; round++)
        if (!replay_leaders(&ranking, wanted, error))
            return false;
    /* If none has fitted, try the one that needs least memory. It fits, or gives the nearest miss. */
    for (int p = 0; p <= smallest; p++)
        ranking.scores_s[p] = p < smallest ? INFINITY : 0;
    return search->ranked_configs.count > 0 || replay_leaders(&ranking, 1, error);
}
