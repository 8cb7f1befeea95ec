/* A task's pass is in its origin, which only the lowering of a mapping has. */
#include "study/analysis/activity.h"

#include "mapping/lower/lower.h"

const char *activity_name(const struct evaluation *evaluation, const struct task *task)
{
    static const char *const passes[] = {[PASS_FORWARD] = "forward",
                                         [PASS_RECOMPUTE] = "recompute",
                                         [PASS_BACKWARD] = "backward",
                                         [PASS_UPDATE] = "update"};
    if (task->kind == TASK_TRANSFER)
        return "transfer";
    if (task->kind == TASK_COLLECTIVE)
        return "collective";
    if (task->kind != TASK_COMPUTE)
        return "delay";
    if (!evaluation || evaluation->mapping->run_settings.mode != MODE_TRAINING)
        return "compute";
    return passes[evaluation->lowered->origins.items[task->origin].pass];
}
