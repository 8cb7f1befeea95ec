/* Gathers a result's basis from data alone: the stack's `checked`, and each design's `calibrated`. */
#include "study/analysis/basis.h"

#include <math.h>
#include <string.h>

#include "sim/platform/designs/model.h"
#include "study/scenario/scenario.h"
#include "study/summary.h"

const char *const time_origin_names[] = {"calibrated", "borrowed", "table", "roofline",
                                         "unchecked",  "stated",   NULL};

static int compare_texts(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "");
}

static int compare_numbers(double one, double other)
{
    return (one > other) - (one < other);
}

static int compare_parts(const struct basis_part *one, const struct basis_part *other)
{
    const int orders[] = {
        compare_numbers(one->origin, other->origin),
        compare_texts(one->design, other->design),
        compare_texts(one->model, other->model),
        compare_texts(one->stack, other->stack),
        compare_texts(one->nearest.table, other->nearest.table),
        compare_texts(one->nearest.design, other->nearest.design),
        compare_numbers(one->nearest.mean_error, other->nearest.mean_error),
        compare_numbers((double)one->nearest.count, (double)other->nearest.count),
    };
    for (int i = 0; i < LENGTH(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static void add_part(struct basis *basis, struct basis_part part, struct arena *arena)
{
    EACH (known, *basis)
        if (compare_parts(known, &part) == 0)
            return;
    const char **texts[] = {&part.stack, &part.design, &part.model, &part.nearest.table,
                            &part.nearest.design};
    for (int i = 0; i < LENGTH(texts); i++)
        *texts[i] = *texts[i] ? arena_text(arena, *texts[i]) : NULL;
    PUSH(arena, basis, part);
    for (int at = basis->count - 1; at > 0 && compare_parts(&basis->items[at - 1], &part) > 0; at--) {
        basis->items[at] = basis->items[at - 1];
        basis->items[at - 1] = part;
    }
}

static enum time_origin origin_of_design(const struct design *design)
{
    if (design->calibration)
        return design->calibration->borrowed_from ? ORIGIN_BORROWED : ORIGIN_CALIBRATED;
    if (design->model == &table_model)
        return ORIGIN_TABLE;
    return design->model == &roofline_model ? ORIGIN_ROOFLINE : ORIGIN_UNCHECKED;
}

static const char *measured_design(const struct design *design)
{
    return origin_of_design(design) == ORIGIN_BORROWED ? design->calibration->borrowed_from : design->name;
}

/* The stack must have a check. */
static const struct stack_check *nearest_check(const struct stack *stack, const struct design *design)
{
    const char *const names[] = {design->name, measured_design(design)};
    for (int i = 0; i < LENGTH(names); i++)
        EACH (check, stack->checks)
            if (compare_texts(check->design, names[i]) == 0)
                return check;
    return stack->checks.items;
}

static struct nearest_table nearest_table_of(const struct mapping *mapping, const struct design *design)
{
    const struct stack *stack = mapping->platform->stack;
    if (mapping->run_settings.mode == MODE_TRAINING && stack->checks.count > 0) {
        const struct stack_check *check = nearest_check(stack, design);
        return (struct nearest_table){check->table,     check->design,     MEASURED_STEPS,
                                      check->run_count, check->mean_error, check->median_error};
    }
    const struct design_calibration *fit = design->calibration;
    return fit ? (struct nearest_table){fit->table, measured_design(design), fit->level,
                                        fit->count, fit->mean_error,         NAN}
               : (struct nearest_table){0};
}

void basis_add_mapping(struct basis *basis, const struct mapping *mapping, struct arena *arena)
{
    const struct platform *platform = mapping->platform;
    bool has_stated_times = false;
    EACH (layer, mapping->workload->layers)
        has_stated_times = has_stated_times || layer->work == WORK_MEASURED;
    if (has_stated_times)
        add_part(basis, (struct basis_part){platform->stack->name, .origin = ORIGIN_STATED}, arena);
    if (has_stated_times && mapping->workload->macs == 0)
        return;
    bool *is_used = NEW_ARRAY(arena, bool, platform->accelerator_count);
    mapping_mark_used(mapping, is_used);
    for (int a = 0; a < platform->accelerator_count; a++) {
        if (!is_used[a])
            continue;
        const struct design *design = mapping_design(mapping, a);
        add_part(basis,
                 (struct basis_part){platform->stack->name, design->name, design_model_name(design),
                                     origin_of_design(design), nearest_table_of(mapping, design)},
                 arena);
    }
}

struct basis basis_of(const struct result *result, struct arena *arena)
{
    struct basis basis = {0};
    if (result->evaluation)
        basis_add_mapping(&basis, result->evaluation->mapping, arena);
    const struct scenario *scenario = result->problem->scenario;
    for (int j = 0; scenario && j < scenario->job_count; j++) {
        const struct mapping *mapping = scenario->jobs.items[j].mapping;
        if (mapping)
            basis_add_mapping(&basis, mapping, arena);
        else
            add_part(&basis, (struct basis_part){stack_none()->name, .origin = ORIGIN_STATED}, arena);
    }
    return basis;
}

json_t *basis_json(const struct basis *basis, struct arena *arena)
{
    json_t *list = json_array();
    EACH (part, *basis) {
        const struct nearest_table *nearest = &part->nearest;
        json_t *object = json_pack("{soso*so*ss}", "stack", json_text(part->stack, arena), "design",
                                   json_text(part->design, arena), "model", json_text(part->model, arena),
                                   "origin", time_origin_names[part->origin]);
        if (nearest->table)
            json_object_set_new(object, "nearest",
                                json_pack("{sososssIsfso*}", "table", json_text(nearest->table, arena),
                                          "design", json_text(nearest->design, arena), "on",
                                          measured_level_names[nearest->level], "count",
                                          (json_int_t)nearest->count, "mean_error", nearest->mean_error,
                                          "median_error", json_real(nearest->median_error)));
        json_array_append_new(list, object);
    }
    return list;
}

/* Returns the index of the closing NULL if the name is not among them. */
static int index_among(const char *const *names, const char *name)
{
    int index = 0;
    while (names[index] && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static bool read_nearest(json_t *object, struct nearest_table *nearest)
{
    const char *level = NULL;
    json_int_t count = 0;
    nearest->median_error = NAN;
    if (json_unpack(object, "{sssssssIsFs?F}", "table", &nearest->table, "design", &nearest->design, "on",
                    &level, "count", &count, "mean_error", &nearest->mean_error, "median_error",
                    &nearest->median_error) != 0)
        return false;
    nearest->count = count;
    nearest->level = (enum measured_level)index_among(measured_level_names, level);
    return nearest->level < MEASURED_LEVEL_COUNT;
}

bool basis_add_json(struct basis *basis, json_t *list, struct arena *arena)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct basis_part part = {0};
        const char *origin = NULL;
        json_t *nearest = NULL;
        if (json_unpack(json_array_get(list, i), "{sss?ss?ssss?o}", "stack", &part.stack, "design",
                        &part.design, "model", &part.model, "origin", &origin, "nearest", &nearest) != 0)
            return false;
        part.origin = (enum time_origin)index_among(time_origin_names, origin);
        if (part.origin == ORIGIN_COUNT || (part.origin != ORIGIN_STATED && !(part.design && part.model)) ||
            (nearest && !read_nearest(nearest, &part.nearest)))
            return false;
        add_part(basis, part, arena);
    }
    return !list || json_is_array(list);
}
