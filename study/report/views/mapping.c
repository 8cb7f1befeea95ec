/* Both tables group the layers that the mapping lists, one by set and one by cut. Where a table is too long,
 * the groups with the most work are the ones shown. */
#include "study/report/views/mapping.h"

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/report/views/platform.h"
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

static const char *share_heading(const struct workload *workload)
{
    return weighs_by_time(workload) ? ">Time" : ">MACs";
}

static const char *share_text(const struct workload *workload, int_list layers, struct arena *arena)
{
    double whole = 0;
    for (int layer = 0; layer < workload->layers.count; layer++)
        whole += work_of(workload, (int_list){&layer, 1});
    return text_percent(work_of(workload, layers), whole, arena);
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

static const char *designs_text(const struct mapping *mapping, int_list accelerators, struct arena *arena)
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

static const char *span_text(const struct workload *workload, int_list layers, struct arena *arena)
{
    const char *first = text_clip(workload->layers.items[layers.items[0]].name, LAYER_WIDTH, arena);
    const char *last =
        text_clip(workload->layers.items[layers.items[layers.count - 1]].name, LAYER_WIDTH, arena);
    return layers.count == 1 ? first : arena_printf(arena, "%s .. %s", first, last);
}

static void report_sets(const struct page *page, const struct mapping *mapping, const struct tally *by_set)
{
    struct arena *arena = page->arena;
    const struct workload *workload = mapping->workload;
    const struct tally_group *groups = groups_in_order(workload, by_set, SET_LINES, arena);
    struct grid grid = GRID(page, "Set", "Design", ">Layers", share_heading(workload), "First .. last");
    for (int i = 0; i < by_set->groups.count; i++) {
        int_list layers = groups[i].members;
        int_list accelerators = mapping->sets.items[mapping->layers[layers.items[0]].set];
        GRID_ROW(&grid, nodes_text(mapping->platform, accelerators, ACCELERATORS_WIDTH, arena),
                 designs_text(mapping, accelerators, arena), count_text(layers.count).text,
                 share_text(workload, layers, arena), span_text(workload, layers, arena));
    }
    page_blank_line(page);
    grid_print(&grid, SET_LINES);
}

static void report_cuts(const struct page *page, const struct workload *workload, const struct tally *by_cut)
{
    struct arena *arena = page->arena;
    const struct tally_group *groups = groups_in_order(workload, by_cut, CUT_LINES, arena);
    int cut_width = 0;
    for (int i = 0; i < by_cut->groups.count && i < CUT_LINES; i++)
        cut_width = (int)max_int64(cut_width, text_width(text_clip(groups[i].key, CUT_WIDTH, arena)));
    struct grid grid = GRID(page, "Cut", ">Layers", share_heading(workload), "Which");
    for (int i = 0; i < by_cut->groups.count; i++) {
        const struct tally_group *group = &groups[i];
        name_list names = {0};
        EACH (layer, group->members)
            PUSH(arena, &names, workload->layers.items[*layer].name);
        GRID_ROW(&grid, text_clip(group->key, CUT_WIDTH, arena), count_text(names.count).text,
                 share_text(workload, group->members, arena),
                 text_list(names, CUT_AND_LAYERS_WIDTH - cut_width, arena));
    }
    page_blank_line(page);
    grid_print(&grid, CUT_LINES);
}

void report_mapping(const struct page *page, const struct mapping *mapping)
{
    struct arena *arena = page->arena;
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
    report_sets(page, mapping, &by_set);
    report_cuts(page, workload, &by_cut);
}
