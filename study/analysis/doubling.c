/* Replays the graph once a class, on a copy of the platform. Routes are chosen by their width and remember
 * it, so the copy has a router of its own, to which the routes in use are stated. */
#include "study/analysis/doubling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/workers.h"
#include "sim/engine/program.h"
#include "sim/platform/routing/router.h"
#include "study/scenario/merged_graph.h"

struct doubler {
    const struct result *result;
    struct replay_options options;
    struct program program; /* for its routes */
    doubling_list doublings;
};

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

static doubling_list classes_in_use(const struct result *result, struct arena *arena)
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

static void state_route(const struct platform *platform, const struct route *route, struct arena *arena)
{
    int_list arcs = {0};
    for (int hop = 0; hop < route->hop_count; hop++) {
        const int arc = route->channels[hop];
        PUSH(arena, &arcs, arc_tail(platform, arc) == route->nodes[hop] ? arc : arc ^ 1);
    }
    router_set_route(platform->router, arcs);
}

static const struct platform *double_class(const struct program *program, const char *class_name,
                                           struct arena *arena)
{
    struct platform *copy = COPY_ARRAY(arena, struct platform, program->platform, 1);
    copy->links.items = COPY_ARRAY(arena, struct link, copy->links.items, copy->links.count);
    EACH (link, copy->links)
        if (strcmp(link->class_name, class_name) == 0 && isfinite(2 * link->bytes_per_s))
            link->bytes_per_s *= 2;
    copy->router = router_create(topology_create(copy, arena), arena);
    EACH (route, program->routes)
        state_route(copy, *route, arena);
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

static bool replay_doubled(void *context, int item, struct message *message, struct arena *arena,
                           struct error *error)
{
    const struct doubler *doubler = context;
    const struct platform *platform =
        double_class(&doubler->program, doubler->doublings.items[item].class_name, arena);
    struct timeline *timeline = NEW(arena, struct timeline);
    *message = (struct message){&timeline->latency_s, sizeof timeline->latency_s};
    if (doubler->result->scenario)
        return replay_scenario_on(*doubler->result->scenario->lowered, platform, timeline, arena, error);
    return replay(doubler->result->graph, platform, &doubler->options, timeline, arena, error);
}

static bool take_latency(void *context, int item, const struct worker_result *result, struct error *error)
{
    const struct doubler *doubler = context;
    struct doubling *doubling = &doubler->doublings.items[item];
    if (result->error) {
        *error = *result->error;
        error_add_subject(error, (struct place){0}, "with the links of class %s doubled",
                          doubling->class_name);
        return false;
    }
    memcpy(&doubling->latency_s, result->message.bytes, sizeof(double));
    return true;
}

static bool replay_all(struct doubler *doubler, int worker_count, struct arena *scratch, struct error *error)
{
    const struct result *result = doubler->result;
    if (!program_prepare(&doubler->program, result->graph, result->problem->platform, &doubler->options,
                         scratch, error))
        return false;
    const struct worker_batch batch = {doubler->doublings.count, worker_count, doubler, replay_doubled,
                                       take_latency};
    return workers_run(&batch, scratch, error) != NULL;
}

static int compare_doublings(const void *left, const void *right)
{
    const struct doubling *a = left;
    const struct doubling *b = right;
    if (a->latency_s == b->latency_s)
        return strcmp(a->class_name, b->class_name);
    return a->latency_s < b->latency_s ? -1 : 1;
}

bool doublings_of(const struct result *result, int worker_count, doubling_list *doublings,
                  struct arena *arena, struct error *error)
{
    *doublings = classes_in_use(result, arena);
    if (doublings->count == 0)
        return true;
    struct doubler doubler = {result, result->replay, .doublings = *doublings};
    struct arena scratch = {0};
    const bool ran = replay_all(&doubler, worker_count, &scratch, error);
    arena_free(&scratch);
    qsort(doublings->items, (size_t)doublings->count, sizeof *doublings->items, compare_doublings);
    return ran;
}
