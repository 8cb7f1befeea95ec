/* Both tables group the layers that the mapping lists, one by set and one by cut. Where a table is too long,
 * the groups with the most work are the ones shown. */
#include "sim/base/number.h"
#include "study/printable.h"
#include "study/report/views/describe/platform.h"
#include "study/report/views/result/parts.h"
#include "study/report/views/tally.h"

enum {
    SET_LINES = 6,
    CUT_LINES = 6,
    ACCELERATORS_WIDTH = 22,
    DESIGNS_WIDTH = 18,
    LAYER_WIDTH = 19,
    CUT_WIDTH = 48,
    CUT_AND_LAYERS_WIDTH = 82,
};

/* A profile has no MACs, so its layers are weighed by their stated forward times. */
static bool weighs_by_time(const struct workload *workload)
{
    bool has_times = false;
    EACH (layer, workload->layers)
        has_times = has_times || layer->forward_s > 0;
    return has_times && workload->macs == 0;
}

static double work_of(const struct workload *workload, int_list layers)
{
    double work = 0;
    EACH (index, layers) {
        const struct layer *layer = &workload->layers.items[*index];
        work += workload->macs > 0 ? (double)layer->macs : layer->forward_s;
    }
    return work;
}

/* Adds the columns with the number of these layers, and their share of the work. */
static void add_share(struct record *row, const struct workload *workload, int_list layers)
{
    double whole = 0;
    for (int layer = 0; layer < workload->layers.count; layer++)
        whole += work_of(workload, (int_list){&layer, 1});
    record_integer(row, NULL, "Layers", layers.count);
    record_figure(row, NULL, weighs_by_time(workload) ? "Time" : "MACs", UNIT_SHARE,
                  fraction(work_of(workload, layers), whole));
}

/* In the workload's order where all fit in `line_limit`. */
static const struct tally_group *groups_in_order(const struct workload *workload, const struct tally *tally,
                                                 int line_limit, struct arena *arena)
{
    int count = tally->groups.count;
    double *weights = NEW_ARRAY(arena, double, count);
    for (int i = 0; i < count; i++)
        weights[i] = count <= line_limit ? 0 : work_of(workload, tally->groups.items[i].members);
    int_list order = heaviest_first(weights, count, arena);
    struct tally_group *groups = NEW_ARRAY(arena, struct tally_group, count);
    for (int i = 0; i < count; i++)
        groups[i] = tally->groups.items[order.items[i]];
    return groups;
}

const char *designs_text(const struct mapping *mapping, int_list accelerators, struct arena *arena)
{
    struct tally tally = {0};
    EACH (accelerator, accelerators) {
        int design = mapping->designs[*accelerator];
        if (design != NONE)
            tally_add(&tally, mapping->platform->designs.items[design].name, *accelerator, arena);
    }
    name_list names = {0};
    EACH (group, tally.groups)
        PUSH(arena, &names, group->key);
    return text_list(names, DESIGNS_WIDTH, arena);
}

const char *layer_span_text(const struct workload *workload, int_list layers, struct arena *arena)
{
    const char *first = text_clip(workload->layers.items[layers.items[0]].name, LAYER_WIDTH, arena);
    const char *last =
        text_clip(workload->layers.items[layers.items[layers.count - 1]].name, LAYER_WIDTH, arena);
    return layers.count == 1 ? first : arena_printf(arena, "%s .. %s", first, last);
}

static void view_sets(struct report *report, const struct mapping *mapping, const struct tally *by_set)
{
    struct arena *arena = report->arena;
    const struct workload *workload = mapping->workload;
    const struct tally_group *groups =
        groups_in_order(workload, by_set, report_line_limit(report, SET_LINES), arena);
    struct record *table = table_create(arena);
    for (int i = 0; i < by_set->groups.count; i++) {
        int_list layers = groups[i].members;
        int_list accelerators = mapping->sets.items[mapping->layers[layers.items[0]].set];
        struct record *row = record_object(table, NULL);
        record_text(row, NULL, "Set", nodes_text(mapping->platform, accelerators, ACCELERATORS_WIDTH, arena));
        record_text(row, NULL, "Design", designs_text(mapping, accelerators, arena));
        add_share(row, workload, layers);
        record_text(row, NULL, "First .. last", layer_span_text(workload, layers, arena));
    }
    report_spaced_table(report, (struct table_view){table, SET_LINES});
}

static void view_cuts(struct report *report, const struct workload *workload, const struct tally *by_cut)
{
    struct arena *arena = report->arena;
    const struct tally_group *groups = groups_in_order(workload, by_cut, CUT_LINES, arena);
    int cut_width = 0;
    for (int i = 0; i < by_cut->groups.count && i < CUT_LINES; i++)
        cut_width = (int)max_int64(cut_width, text_width(text_clip(groups[i].key, CUT_WIDTH, arena)));
    struct record *table = table_create(arena);
    for (int i = 0; i < by_cut->groups.count; i++) {
        const struct tally_group *group = &groups[i];
        name_list names = {0};
        EACH (layer, group->members)
            PUSH(arena, &names, workload->layers.items[*layer].name);
        struct record *row = record_object(table, NULL);
        record_text(row, NULL, "Cut", group->key)->width = CUT_WIDTH;
        add_share(row, workload, group->members);
        record_text(row, NULL, "Which", text_list(names, CUT_AND_LAYERS_WIDTH - cut_width, arena));
    }
    report_spaced_table(report, (struct table_view){table, CUT_LINES});
}

void view_mapping(struct report *report, const struct mapping *mapping)
{
    struct arena *arena = report->arena;
    const struct workload *workload = mapping->workload;
    struct tally by_set = {0};
    struct tally by_cut = {0};
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const struct assignment *assignment = &mapping->layers[layer];
        if (assignment->set == NONE)
            continue;
        tally_add(&by_set, arena_printf(arena, "%d", assignment->set), layer, arena);
        tally_add(&by_cut, sharding_text(&workload->layers.items[layer], &assignment->sharding, arena), layer,
                  arena);
    }
    view_sets(report, mapping, &by_set);
    view_cuts(report, workload, &by_cut);
}
