/* Chooses the accelerators and channels first, from the result's own replay. The tasks that use them are then
 * the only ones whose runs a further replay must keep. */
#include "study/report/excerpt.h"

#include "sim/engine/program.h"
#include "study/analysis/link_load.h"
#include "study/analysis/stage_inputs.h"
#include "study/report/views/tally.h"

struct chooser {
    const struct result *result;
    const struct platform *platform;
    struct excerpt *excerpt;
    bool *shows_channel;
    int64_t *channel_bytes; /* all 0 between tasks */
    struct arena *arena;
};

static const int *count_classes(const struct timeline *timeline, int accelerator_count, struct arena *arena)
{
    int *sizes = NEW_ARRAY(arena, int, accelerator_count);
    for (int i = 0; i < accelerator_count; i++)
        sizes[timeline->accelerator_representatives[i]]++;
    return sizes;
}

static void choose_accelerators(const struct chooser *chooser, int most)
{
    struct excerpt *excerpt = chooser->excerpt;
    const bool *is_named = chooser->result->problem->is_shown;
    const int count = chooser->platform->accelerator_count;
    double *times_s = NEW_ARRAY(chooser->arena, double, count);
    for (int i = 0; i < count; i++)
        times_s[i] = excerpt->timeline.accelerators[i].compute_s;
    bool *is_shown = NEW_ARRAY(chooser->arena, bool, count);
    const int_list order = heaviest_first(times_s, count, chooser->arena);
    EACH (i, order) {
        is_shown[*i] = most > 0 && (!is_named || is_named[*i]) &&
                       (!excerpt->class_sizes || excerpt->class_sizes[*i] > 0);
        most -= is_shown[*i];
    }
    for (int i = 0; i < count; i++)
        if (is_shown[i])
            PUSH(chooser->arena, &excerpt->accelerators, i);
    excerpt->shows_accelerator = is_shown;
}

static bool shows_node(const struct chooser *chooser, int node)
{
    return node < chooser->platform->accelerator_count && chooser->excerpt->shows_accelerator[node];
}

static bool may_show_channel(const struct chooser *chooser, int channel)
{
    const struct link *link = channel_link(chooser->platform, channel);
    if (chooser->result->problem->is_shown)
        return shows_node(chooser, link->ends[0]) || shows_node(chooser, link->ends[1]);
    return !chooser->excerpt->class_sizes ||
           chooser->excerpt->timeline.channel_representatives[channel] == channel;
}

static void show_channel(const struct chooser *chooser, int channel)
{
    if (!chooser->shows_channel[channel] && may_show_channel(chooser, channel))
        PUSH(chooser->arena, &chooser->excerpt->channels, channel);
    chooser->shows_channel[channel] = may_show_channel(chooser, channel);
}

/* The links between the stages of a pipeline are seldom among the most loaded, yet a reader looks for them.
 */
static void choose_stage_inputs(const struct chooser *chooser, int most)
{
    const struct evaluation *evaluation = chooser->result->evaluation;
    const struct stage_input *inputs = evaluation ? stage_inputs_of(evaluation, chooser->arena) : NULL;
    struct excerpt *excerpt = chooser->excerpt;
    excerpt->entered_stages = NEW_ARRAY(chooser->arena, int, platform_channel_count(chooser->platform));
    for (int stage = 1; inputs && stage < evaluation->staging->stages.count && stage <= most; stage++) {
        int channel = inputs[stage].channel;
        if (channel == NONE)
            continue;
        channel = excerpt->class_sizes ? excerpt->timeline.channel_representatives[channel] : channel;
        if (excerpt->entered_stages[channel] == 0)
            excerpt->entered_stages[channel] = stage;
        show_channel(chooser, channel);
    }
}

static void choose_channels(const struct chooser *chooser, int most)
{
    const double *loads = link_loads_of(chooser->result, chooser->arena).loads;
    const int_list order = heaviest_first(loads, platform_channel_count(chooser->platform), chooser->arena);
    EACH (i, order)
        if (chooser->excerpt->channels.count < most && loads[*i] > 0)
            show_channel(chooser, *i);
    choose_stage_inputs(chooser, most);
}

static void add_flow(const struct chooser *chooser, channel_load_list *loads, const struct route *route,
                     int64_t bytes)
{
    for (int hop = 0; hop < route->hop_count && bytes > 0; hop++) {
        const int channel = route->channels[hop];
        if (chooser->shows_channel[channel] && chooser->channel_bytes[channel] == 0)
            PUSH(chooser->arena, loads, (struct channel_load){channel});
        chooser->channel_bytes[channel] += chooser->shows_channel[channel] ? bytes : 0;
    }
}

static channel_load_list loads_of(const struct chooser *chooser, const struct program *program, int index)
{
    const struct task *task = &program->graph->tasks.items[index];
    channel_load_list loads = {0};
    if (task->kind == TASK_TRANSFER)
        add_flow(chooser, &loads, program->facts[index].route, task->transfer.bytes);
    if (task->kind == TASK_COLLECTIVE) {
        const struct routed_script *routed = &program->scripts.items[program->facts[index].script];
        EACH (stream, routed->script.streams)
            add_flow(chooser, &loads, routed->routes[stream - routed->script.streams.items],
                     stream_bytes(stream, stream->message_count));
    }
    EACH (load, loads) {
        load->bytes = chooser->channel_bytes[load->channel];
        chooser->channel_bytes[load->channel] = 0;
    }
    return loads;
}

static bool find_loads(const struct chooser *chooser, struct error *error)
{
    const struct task_graph *graph = chooser->result->graph;
    struct arena scratch = {0};
    struct program program;
    const bool is_prepared =
        program_prepare(&program, graph, chooser->platform, &chooser->result->replay, &scratch, error);
    channel_load_list *loads = NEW_ARRAY(chooser->arena, channel_load_list, graph->tasks.count);
    for (int task = 0; is_prepared && task < graph->tasks.count; task++)
        loads[task] = loads_of(chooser, &program, task);
    chooser->excerpt->loads = loads;
    arena_free(&scratch);
    return is_prepared;
}

static bool shows_task(const struct chooser *chooser, int index)
{
    const struct task *task = &chooser->result->graph->tasks.items[index];
    const struct node_span receivers = task_receivers(task);
    EACH (receiver, receivers)
        if (shows_node(chooser, *receiver))
            return true;
    return chooser->excerpt->loads[index].count > 0 ||
           (task->kind == TASK_COMPUTE && shows_node(chooser, task->compute.accelerator));
}

static bool keep_runs(const struct chooser *chooser, struct error *error)
{
    const int count = chooser->result->graph->tasks.count;
    bool *needed = NEW_ARRAY(chooser->arena, bool, count);
    for (int task = 0; task < count; task++)
        needed[task] = shows_task(chooser, task);
    return result_replay_runs(chooser->result, needed, &chooser->excerpt->timeline, chooser->arena, error);
}

bool excerpt_create(const struct result *result, struct excerpt_limits limits, struct excerpt *excerpt,
                    struct arena *arena, struct error *error)
{
    const struct platform *platform = result->problem->platform;
    const int channel_count = platform_channel_count(platform);
    const struct chooser chooser = {result,
                                    platform,
                                    excerpt,
                                    NEW_ARRAY(arena, bool, channel_count),
                                    NEW_ARRAY(arena, int64_t, channel_count),
                                    arena};
    *excerpt = (struct excerpt){*result->timeline};
    if (!result->problem->is_shown && result->timeline->shortcuts.used_symmetry &&
        result_run_count(result) > limits.runs)
        excerpt->class_sizes = count_classes(result->timeline, platform->accelerator_count, arena);
    choose_accelerators(&chooser, limits.accelerators);
    choose_channels(&chooser, limits.channels);
    return find_loads(&chooser, error) && (excerpt->timeline.runs || keep_runs(&chooser, error));
}

const char *excerpt_track_name(const struct excerpt *excerpt, const struct platform *platform,
                               int accelerator, struct arena *arena)
{
    const char *name = platform->nodes.items[accelerator].name;
    const int others = excerpt->class_sizes ? excerpt->class_sizes[accelerator] - 1 : 0;
    return others > 0 ? arena_printf(arena, "%s and %d like it", name, others) : name;
}
