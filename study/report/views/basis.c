/* The data has every design. The text groups them by the origin of their times, and of several tables it
 * gives the one with the largest error. */
#include "study/report/views/basis.h"

#include <math.h>
#include <string.h>

#include "study/printable.h"

enum { NAME_WIDTH = 20, LIST_WIDTH = 32, TABLE_WIDTH = 24 };

/* For one design, and for several. */
static const char *const origin_phrases[ORIGIN_COUNT][2] = {
    [ORIGIN_CALIBRATED] = {"is calibrated", "are calibrated"},
    [ORIGIN_BORROWED] = {"borrows another design's calibration", "borrow other designs' calibrations"},
    [ORIGIN_TABLE] = {"is a table of measurements", "are tables of measurements"},
    [ORIGIN_ROOFLINE] = {"is a bare roofline", "are bare rooflines"},
    [ORIGIN_UNCHECKED] = {"is an unchecked model", "are unchecked models"},
};

static const char *const level_phrases[MEASURED_LEVEL_COUNT] = {
    [MEASURED_KERNELS] = "kernels, not whole runs",
    [MEASURED_NETWORKS] = "networks timed layer by layer",
    [MEASURED_STEPS] = "transformer steps",
};

static void add_once(name_list *names, const char *name, struct arena *arena)
{
    if (!names_contain(*names, name))
        PUSH(arena, names, name);
}

static void record_part(struct record *record, const struct basis_part *part)
{
    record_text(record, "name", NULL, part->design);
    record_text(record, "model", NULL, part->model);
    record_text(record, "origin", NULL, time_origin_names[part->origin]);
    record_text(record, "stack", NULL, part->stack);
    if (!part->nearest.table) {
        record_text(record, "nearest", NULL, NULL);
        return;
    }
    struct record *nearest = record_object(record, "nearest");
    record_text(nearest, "table", NULL, part->nearest.table);
    record_text(nearest, "design", NULL, part->nearest.design);
    record_text(nearest, "on", NULL, measured_level_names[part->nearest.level]);
    record_integer(nearest, "count", NULL, part->nearest.count);
    record_real(nearest, "mean_error", part->nearest.mean_error);
    record_real(nearest, "median_error", part->nearest.median_error);
}

static const char *stacks_phrase(name_list stacks, struct arena *arena)
{
    if (stacks.count == 1 && strcmp(stacks.items[0], stack_none()->name) == 0)
        return "no stack";
    return arena_printf(arena, "stack%s %s", stacks.count > 1 ? "s" : "",
                        text_list(stacks, LIST_WIDTH, arena));
}

/* Returns NULL if no part has this origin. */
static const char *origin_phrase(const struct basis *basis, enum time_origin origin, struct arena *arena)
{
    name_list designs = {0};
    EACH (part, *basis) {
        if (part->origin != origin)
            continue;
        if (origin == ORIGIN_STATED)
            return "times that the input states";
        add_once(&designs, part->design, arena);
    }
    return designs.count == 0 ? NULL
                              : arena_printf(arena, "%s %s", text_list(designs, LIST_WIDTH, arena),
                                             origin_phrases[origin][designs.count > 1]);
}

static void show_nearest(struct report *report, const struct basis *basis, const struct basis_part *part)
{
    struct arena *arena = report->arena;
    const struct nearest_table *nearest = &part->nearest;
    const char *design = text_clip(nearest->design, NAME_WIDTH, arena);
    const char *where = "";
    if (!part->design || strcmp(nearest->design, part->design) != 0)
        where = arena_printf(arena, ", on another design (%s)", design);
    else if (basis->count > 1)
        where = arena_printf(arena, ", on %s", design);
    const char *median =
        isnan(nearest->median_error)
            ? ""
            : arena_printf(arena, " (median %s)", text_percent(nearest->median_error, 1, arena));
    report_line(report, "Nearest table: %s%s; %s mean error%s on %s.",
                text_clip_end(nearest->table, TABLE_WIDTH, arena), where,
                text_percent(nearest->mean_error, 1, arena), median, level_phrases[nearest->level]);
}

void view_basis(struct report *report, const struct basis *basis)
{
    struct arena *arena = report->arena;
    if (basis->count == 0) {
        record_text(report->data, "basis", NULL, NULL);
        return;
    }
    struct record *data = record_object(report->data, "basis");
    struct record *designs = record_list(data, "designs");
    name_list stacks = {0};
    const struct basis_part *worst = NULL;
    bool lacks_table = false;
    EACH (part, *basis) {
        record_part(record_object(designs, NULL), part);
        add_once(&stacks, part->stack, arena);
        lacks_table = lacks_table || !part->nearest.table;
        if (part->nearest.table && (!worst || part->nearest.mean_error > worst->nearest.mean_error))
            worst = part;
    }
    record_names(data, "stacks", stacks);
    name_list phrases = {0};
    PUSH(arena, &phrases, stacks_phrase(stacks, arena));
    for (enum time_origin origin = ORIGIN_CALIBRATED; origin < ORIGIN_COUNT; origin++) {
        const char *phrase = origin_phrase(basis, origin, arena);
        if (phrase)
            PUSH(arena, &phrases, phrase);
    }
    if (lacks_table)
        PUSH(arena, &phrases, worst ? "not all compared with hardware" : "not compared with hardware");
    report_line(report, "Basis: %s.", names_join(phrases, "; ", arena));
    if (worst)
        show_nearest(report, basis, worst);
}
