/* Reads and writes a design's key `calibrated`. */
#include "sim/platform/designs/measured.h"

#include <string.h>

#include "sim/platform/figures.h"

const char *const measured_level_names[] = {"kernels", "networks", "steps", NULL};

#define FIELD(name) offsetof(struct design_calibration, name)

static const struct key calibration_keys[] = {
    {"on", KEY_CHOICE, FIELD(level), .required = true, .choices = measured_level_names},
    {"table", KEY_TEXT, FIELD(table), .required = true},
    {"held_out", KEY_COUNT, FIELD(count), .required = true},
    {"mean_error", KEY_NUMBER, FIELD(mean_error), .required = true},
    {"borrowed_from", KEY_TEXT, FIELD(borrowed_from)},
    {0},
};

const struct design_calibration *design_calibration_read(const struct setting *group, struct arena *arena,
                                                         struct error *error)
{
    struct design_calibration *calibration = NEW(arena, struct design_calibration);
    return figures_read(group, &(struct key_target){calibration_keys, calibration}, 1, arena, error)
               ? calibration
               : NULL;
}

void design_calibration_write(const struct design_calibration *calibration, struct setting *entry,
                              struct arena *arena)
{
    int kept = 0;
    EACH (key, entry->children)
        if (strcmp((*key)->name, "calibrated") != 0)
            entry->children.items[kept++] = *key;
    entry->children.count = kept;
    if (calibration->count == 0)
        return;
    struct setting *group = setting_add(entry, "calibrated", SETTING_GROUP, arena);
    setting_add_text(group, "on", measured_level_names[calibration->level], arena);
    setting_add_text(group, "table", calibration->table, arena);
    setting_add_integer(group, "held_out", calibration->count, arena);
    setting_add_typed(group, "mean_error", arena_printf(arena, "%.3f", calibration->mean_error), entry->place,
                      arena);
    if (calibration->borrowed_from)
        setting_add_text(group, "borrowed_from", calibration->borrowed_from, arena);
}
