/* Replays the graph on a copy of the platform. Routes are chosen by their width, so the copy follows the
 * original's. */
#include "study/analysis/doubling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/platform/routing/router.h"
#include "study/scenario/merged_graph.h"

struct class_use {
    const char *name;
    double busy_s;
};

static int compare_uses(const void *left, const void *right)
{
    const struct class_use *a = left;
    const struct class_use *b = right;
    if (a->busy_s != b->busy_s)
        return a->busy_s > b->busy_s ? -1 : 1;
    return strcmp(a->name, b->name);
}

doubling_list doublings_of(const struct result *result, struct arena *arena)
{
    const int channel_count = platform_channel_count(result->problem->platform);
    struct class_use *uses = NEW_ARRAY(arena, struct class_use, channel_count);
    int count = 0;
    for (int channel = 0; channel < channel_count; channel++)
        if (result->timeline->channels[channel].bytes > 0)
            uses[count++] = (struct class_use){channel_link(result->problem->platform, channel)->class_name,
                                               result->timeline->channels[channel].busy_s};
    qsort(uses, (size_t)count, sizeof *uses, compare_uses);
    doubling_list doublings = {0};
    struct table seen = {0};
    for (int i = 0; i < count && doublings.count < MOST_DOUBLED_CLASSES; i++) {
        if (table_get_text(&seen, uses[i].name) == NONE)
            PUSH(arena, &doublings, (struct doubling){uses[i].name});
        table_put_text(&seen, arena, uses[i].name, i);
    }
    return doublings;
}

static const struct platform *double_class(const struct platform *platform, const char *class_name,
                                           struct arena *arena)
{
    struct platform *copy = COPY_ARRAY(arena, struct platform, platform, 1);
    copy->links.items = COPY_ARRAY(arena, struct link, copy->links.items, copy->links.count);
    EACH (link, copy->links)
        if (strcmp(link->class_name, class_name) == 0 && isfinite(2 * link->bytes_per_s))
            link->bytes_per_s *= 2;
    copy->router = router_follow(copy, platform, arena);
    return copy;
}

/* An endless job gets further over faster links, so the scenario's graph must be built afresh. */
static bool replay_scenario_on(struct lowered_jobs lowered, const struct platform *platform,
                               struct timeline *timeline, struct arena *arena, struct error *error)
{
    struct scenario scenario = *lowered.scenario;
    scenario.platform = platform;
    lowered.scenario = &scenario;
    struct merged_graph merged;
    if (!merged_graph_replay(&lowered, (struct merge_options){0}, &merged, arena, error))
        return false;
    *timeline = merged.timeline;
    return true;
}

bool doubling_replay(const struct result *result, struct doubling *doubling, struct arena *arena,
                     struct error *error)
{
    const struct platform *platform = double_class(result->problem->platform, doubling->class_name, arena);
    struct timeline timeline;
    if (!(result->scenario ? replay_scenario_on(*result->scenario->lowered, platform, &timeline, arena, error)
                           : replay(result->graph, platform, &result->replay, &timeline, arena, error))) {
        error_add_subject(error, (struct place){0}, "with the links of class %s doubled",
                          doubling->class_name);
        return false;
    }
    doubling->latency_s = timeline.latency_s;
    return true;
}

static int compare_doublings(const void *left, const void *right)
{
    const struct doubling *a = left;
    const struct doubling *b = right;
    if (a->latency_s == b->latency_s)
        return strcmp(a->class_name, b->class_name);
    return a->latency_s < b->latency_s ? -1 : 1;
}

void doublings_sort(doubling_list doublings)
{
    if (doublings.count > 1)
        qsort(doublings.items, (size_t)doublings.count, sizeof *doublings.items, compare_doublings);
}
