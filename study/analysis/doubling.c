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

struct survey {
    const struct replayed *replayed;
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

static doubling_list classes_in_use(const struct replayed *replayed, struct arena *arena)
{
    const int channel_count = platform_channel_count(replayed->platform);
    struct class_use *uses = NEW_ARRAY(arena, struct class_use, channel_count);
    int count = 0;
    for (int channel = 0; channel < channel_count; channel++)
        if (replayed->timeline->channels[channel].bytes > 0)
            uses[count++] = (struct class_use){channel_link(replayed->platform, channel)->class_name,
                                               replayed->timeline->channels[channel].busy_s};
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
    router_state(platform->router, arcs);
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

/* What goes on throughout gets further over faster links, so the scenario's graph is written out afresh. */
static bool replay_cast_on(struct cast cast, const struct platform *platform, struct timeline *timeline,
                           struct arena *arena, struct error *error)
{
    struct scenario scenario = *cast.scenario;
    scenario.platform = platform;
    cast.scenario = &scenario;
    struct ensemble ensemble;
    if (!ensemble_replay(&cast, (struct ensemble_options){0}, &ensemble, arena, error))
        return false;
    *timeline = ensemble.timeline;
    return true;
}

static bool replay_doubled(void *context, int job, struct message *message, struct arena *arena,
                           struct error *error)
{
    const struct survey *survey = context;
    const struct platform *platform =
        double_class(&survey->program, survey->doublings.items[job].class_name, arena);
    struct timeline *timeline = NEW(arena, struct timeline);
    *message = (struct message){&timeline->latency_s, sizeof timeline->latency_s};
    if (survey->replayed->cast)
        return replay_cast_on(*survey->replayed->cast, platform, timeline, arena, error);
    return replay(survey->replayed->graph, platform, &survey->options, timeline, arena, error);
}

static bool run_survey(struct survey *survey, int worker_count, struct arena *scratch, struct error *error)
{
    const struct replayed *replayed = survey->replayed;
    if (!program_prepare(&survey->program, replayed->graph, replayed->platform, &survey->options, scratch,
                         error))
        return false;
    const struct worker_batch batch = {survey->doublings.count, worker_count, survey, replay_doubled};
    const struct worker_result *results = workers_run(&batch, scratch, error);
    for (int i = 0; results && i < batch.item_count; i++) {
        if (results[i].error) {
            *error = *results[i].error;
            error_add_subject(error, (struct place){0}, "with the links of class %s doubled",
                              survey->doublings.items[i].class_name);
            return false;
        }
        memcpy(&survey->doublings.items[i].latency_s, results[i].message.bytes, sizeof(double));
    }
    return results != NULL;
}

static int compare_doublings(const void *left, const void *right)
{
    const struct doubling *a = left;
    const struct doubling *b = right;
    if (a->latency_s == b->latency_s)
        return strcmp(a->class_name, b->class_name);
    return a->latency_s < b->latency_s ? -1 : 1;
}

bool doublings_of(const struct replayed *replayed, int worker_count, doubling_list *doublings,
                  struct arena *arena, struct error *error)
{
    *doublings = classes_in_use(replayed, arena);
    if (doublings->count == 0)
        return true;
    struct survey survey = {replayed, replayed_options(replayed), .doublings = *doublings};
    struct arena scratch = {0};
    const bool ran = run_survey(&survey, worker_count, &scratch, error);
    arena_free(&scratch);
    qsort(doublings->items, (size_t)doublings->count, sizeof *doublings->items, compare_doublings);
    return ran;
}
