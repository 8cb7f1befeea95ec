/* The table of pipeline schedules, and the functions that its rows name. */
#include "mapping/schedule/schedule.h"

#include <assert.h>
#include <string.h>

#include "sim/base/number.h"

/* GPipe runs all forward passes, then all backward passes. Inference uses its forward half. */
static int64_t tick_gpipe(const struct pipeline_shape *shape, int64_t level, int64_t microbatch,
                          bool is_backward)
{
    return microbatch + (is_backward ? shape->microbatches + 2 * shape->depth - level : level);
}

/* Under 1F1B a stage runs ahead by one micro-batch for each later stage, and then alternates. */
static int64_t tick_1f1b(const struct pipeline_shape *shape, int64_t level, int64_t microbatch,
                         bool is_backward)
{
    return 2 * microbatch + (is_backward ? 2 * shape->depth - 1 - level : level);
}

static int64_t warmup_1f1b(const struct pipeline_shape *shape, int64_t later_sets)
{
    (void)shape;
    return later_sets;
}

/* This is Megatron-LM's schedule (Narayanan et al., SC 2021). Micro-batches go in rounds of as many as there
 * are sets, and a set takes a whole round through one of its stages before it turns to the next stage. */
static int64_t tick_interleaved(const struct pipeline_shape *shape, int64_t level, int64_t microbatch,
                                bool is_backward)
{
    if (shape->set_count >= shape->depth)
        return tick_1f1b(shape, level, microbatch, is_backward);
    const int64_t start = microbatch / shape->set_count * shape->depth + microbatch % shape->set_count;
    return is_backward ? 2 * (start + 2 * (shape->depth - 1) - level) + 1 : 2 * (start + level);
}

static int64_t warmup_interleaved(const struct pipeline_shape *shape, int64_t later_sets)
{
    return shape->set_count >= shape->depth ? later_sets : 2 * later_sets + shape->depth - shape->set_count;
}

const struct schedule schedules[] = {
    {"1f1b", tick_1f1b, warmup_1f1b},
    {"gpipe", tick_gpipe, .flushes = true},
    {"interleaved", tick_interleaved, warmup_interleaved, .interleaves = "1f1b"},
    {0},
};

const struct schedule *schedule_named(const char *name)
{
    const struct schedule *schedule = schedules;
    while (schedule->name && strcmp(schedule->name, name) != 0)
        schedule++;
    assert(schedule->name);
    return schedule;
}

const struct schedule *schedule_interleaved(const struct schedule *schedule)
{
    for (const struct schedule *other = schedules; other->name; other++)
        if (other->interleaves && strcmp(other->interleaves, schedule->name) == 0)
            return other;
    return schedule;
}

int64_t schedule_in_flight(const struct schedule *schedule, const struct pipeline_shape *shape,
                           int64_t later_sets)
{
    const int64_t all = shape->microbatches * (shape->depth / shape->set_count);
    return schedule->flushes ? all : min_int64(schedule->warmup(shape, later_sets) + 1, all);
}
