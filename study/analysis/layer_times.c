/* Each run of the critical path is charged the time since the one before it ended. Traffic counts for the
 * layer that needs it. */
#include "study/analysis/layer_times.h"

int charged_layer(const struct evaluation *evaluation, const struct task *task)
{
    const int layer = evaluation->lowered->origins.items[task->origin].layer;
    if (layer == NONE)
        return evaluation->mapping->workload->layers.count;
    const int leader = evaluation->staging->layer_leaders[layer];
    return leader == NONE ? layer : leader;
}

static void find_first_runs(const struct evaluation *evaluation, const struct timeline *timeline,
                            struct layer_time *times)
{
    for (const struct run *run = timeline->runs; run < timeline->runs + timeline->run_count; run++) {
        const struct task *task = &evaluation->lowered->graph->tasks.items[run->task];
        struct layer_time *time = &times[charged_layer(evaluation, task)];
        if (time->end_s == 0 && task->kind == TASK_COMPUTE)
            *time = (struct layer_time){time->compute_s, time->traffic_s, run->start_s, run->end_s};
    }
}

const struct layer_time *layer_times_of(const struct evaluation *evaluation, const struct timeline *timeline,
                                        const struct critical_path *path, struct arena *arena)
{
    struct layer_time *times =
        NEW_ARRAY(arena, struct layer_time, evaluation->mapping->workload->layers.count + 1);
    const struct layer_time *previous = NULL;
    double now_s = 0;
    double stretch_start_s = 0;
    EACH (index, path->runs) {
        const struct run *run = &timeline->runs[*index];
        const struct task *task = &evaluation->lowered->graph->tasks.items[run->task];
        if (run->end_s <= now_s)
            continue;
        struct layer_time *time = &times[charged_layer(evaluation, task)];
        *(task_receivers(task).count > 0 ? &time->traffic_s : &time->compute_s) += run->end_s - now_s;
        stretch_start_s = time == previous ? stretch_start_s : now_s;
        if (run->end_s - stretch_start_s > time->end_s - time->start_s) {
            time->start_s = stretch_start_s;
            time->end_s = run->end_s;
        }
        previous = time;
        now_s = run->end_s;
    }
    find_first_runs(evaluation, timeline, times);
    return times;
}
