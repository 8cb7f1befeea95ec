/* Orders the work of each accelerator. The pipeline schedule gives every visit a tick, later than those of
 * the visits that it depends on, and each accelerator takes its visits by tick. As all follow one global
 * order, there is no deadlock, however the sets overlap. */
#include <stdlib.h>

#include "mapping/identity.h"
#include "mapping/schedule/stage.h"
#include "sim/io/quantity.h"

/* Limits the visits of all device schedules together, and also the summed sizes of the stages' sets. */
enum { MOST_VISITS = 20000000 };

struct ticked {
    int64_t tick;
    struct visit visit;
};

/* At the same tick, the older micro-batch goes first. */
static int earlier_first(const void *first, const void *second)
{
    const struct ticked *a = first;
    const struct ticked *b = second;
    if (a->tick != b->tick)
        return a->tick < b->tick ? -1 : 1;
    if (a->visit.microbatch != b->visit.microbatch)
        return a->visit.microbatch - b->visit.microbatch;
    return a->visit.stage - b->visit.stage;
}

static struct pipeline_shape measure_pipeline(const struct staging *staging, const struct mapping *mapping,
                                              struct arena *scratch)
{
    struct pipeline_shape shape = {.microbatches = mapping->run_settings.microbatches};
    struct table sets = {0};
    EACH (stage, staging->stages) {
        identify_list(&sets, mapping->sets.items[stage->set], scratch);
        shape.depth = stage->height >= shape.depth ? stage->height + 1 : shape.depth;
    }
    shape.set_count = sets.count;
    return shape;
}

static void order_visits(struct device_schedule *device_schedule, const struct staging *staging,
                         const struct run_settings *run_settings, const struct pipeline_shape *shape,
                         int_list stages, struct arena *arena)
{
    const bool trains = run_settings->mode == MODE_TRAINING;
    const struct schedule *schedule = trains ? run_settings->schedule : schedule_named("gpipe");
    struct arena scratch = {0};
    struct ticked *all =
        NEW_ARRAY(&scratch, struct ticked, (int64_t)stages.count * run_settings->microbatches * 2);
    size_t count = 0;
    EACH (stage, stages) {
        const int level = (int)shape->depth - 1 - staging->stages.items[*stage].height;
        for (int microbatch = 0; microbatch < run_settings->microbatches; microbatch++)
            for (int backward = 0; backward <= trains; backward++)
                all[count++] = (struct ticked){schedule->tick(shape, level, microbatch, backward),
                                               {*stage, backward, microbatch}};
    }
    qsort(all, count, sizeof *all, earlier_first);
    for (size_t v = 0; v < count; v++)
        PUSH(arena, &device_schedule->visits, all[v].visit);
    arena_free(&scratch);
}

/* Adds the device schedules, still without visits. Returns, by accelerator, the stages that it is in. */
static const int_list *form_device_schedules(struct staging *staging, const struct mapping *mapping,
                                             struct arena *arena, struct arena *scratch)
{
    int_list *stages_of = NEW_ARRAY(scratch, int_list, mapping->platform->accelerator_count);
    for (int s = 0; s < staging->stages.count; s++)
        EACH (accelerator, mapping->sets.items[staging->stages.items[s].set])
            PUSH(scratch, &stages_of[*accelerator], s);
    struct table known = {0};
    for (int a = 0; a < mapping->platform->accelerator_count; a++) {
        if (stages_of[a].count == 0)
            continue;
        const int number = identify_list(&known, stages_of[a], scratch);
        if (number == staging->device_schedules.count)
            PUSH(arena, &staging->device_schedules, (struct device_schedule){0});
        PUSH(arena, &staging->device_schedules.items[number].accelerators, a);
    }
    return stages_of;
}

static bool check_places(const struct staging *staging, const struct mapping *mapping, struct error *error)
{
    int64_t count = 0;
    EACH (stage, staging->stages)
        count += mapping->sets.items[stage->set].count;
    return count <= MOST_VISITS ||
           FAIL_AT(
               error, mapping->place,
               "the sets of the %d stages have over %s accelerators in all; list only those that layers use",
               staging->stages.count, count_text(MOST_VISITS).text);
}

static bool check_visits(const struct staging *staging, const struct mapping *mapping,
                         const int_list *stages_of, struct error *error)
{
    int64_t each = 0;
    EACH (device_schedule, staging->device_schedules)
        each += (int64_t)stages_of[device_schedule->accelerators.items[0]].count *
                (mapping_trains(mapping) ? 2 : 1);
    return each * mapping->run_settings.microbatches <= MOST_VISITS ||
           FAIL_AT(error, mapping->place,
                   "%d micro-batches make over %s visits to the %d stages; keep to %d micro-batches, or use "
                   "fewer stages",
                   mapping->run_settings.microbatches, count_text(MOST_VISITS).text, staging->stages.count,
                   (int)(MOST_VISITS / each));
}

bool staging_schedule(struct staging *staging, const struct mapping *mapping, struct arena *arena,
                      struct error *error)
{
    if (!check_places(staging, mapping, error))
        return false;
    struct arena scratch = {0};
    const struct pipeline_shape shape = measure_pipeline(staging, mapping, &scratch);
    const int_list *stages_of = form_device_schedules(staging, mapping, arena, &scratch);
    const bool fits = check_visits(staging, mapping, stages_of, error);
    if (fits)
        EACH (device_schedule, staging->device_schedules)
            order_visits(device_schedule, staging, &mapping->run_settings, &shape,
                         stages_of[device_schedule->accelerators.items[0]], arena);
    arena_free(&scratch);
    return fits;
}
