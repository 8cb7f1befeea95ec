/* Assignments are counted out as the digits of a mixed-radix number, with one digit for each group. */
#include "mapping/search/designs.h"

enum { MOST_ASSIGNMENTS = 81 };

int fastest_design(const struct search *search, int accelerator, int first, int end)
{
    const int_list offered = search->platform->nodes.items[accelerator].designs;
    int fastest = offered.items[0];
    for (int d = 1; d < offered.count; d++)
        if (units_time_s(search->estimator, offered.items[d], first, end) <
            units_time_s(search->estimator, fastest, first, end))
            fastest = offered.items[d];
    return fastest;
}

bool set_runs_unit(const struct search *search, int_list accelerators, const int *designs, int unit)
{
    EACH (accelerator, accelerators)
        if (!design_runs(&search->platform->designs.items[designs[*accelerator]],
                         unit_layer(search->graph, unit)))
            return false;
    return true;
}

const struct choice *whole_on_fastest(const struct search *search, const int *designs, int unit)
{
    int fastest = 0;
    for (int a = 1; a < search->platform->accelerator_count; a++)
        if (units_time_s(search->estimator, designs[a], unit, unit + 1) <
            units_time_s(search->estimator, designs[fastest], unit, unit + 1))
            fastest = a;
    const struct sharding whole = sharding_whole();
    return estimator_choice(search->estimator, unit,
                            estimator_add_set(search->estimator, (int_list){&fastest, 1}), &whole);
}

int_list open_designs(const struct search *search, int accelerator)
{
    const struct pins *pins = search->options->pins;
    if (pins && pins->mapping->designs[accelerator] != NONE)
        return (int_list){&pins->mapping->designs[accelerator], 1};
    return search->platform->nodes.items[accelerator].designs;
}

/* Accelerators with one label take the same design. Returns none if there would be more than `most`. */
static design_assignments assign_by_label(const struct search *search, const int *labels, int64_t most,
                                          struct arena *arena)
{
    const int count = search->platform->accelerator_count;
    int *radices = NEW_ARRAY(arena, int, count);
    for (int a = 0; a < count; a++)
        if (open_designs(search, a).count > radices[labels[a]])
            radices[labels[a]] = open_designs(search, a).count;
    int64_t *places = NEW_ARRAY(arena, int64_t, count);
    int64_t total = 1;
    for (int label = count - 1; label >= 0 && total <= most; label--) {
        places[label] = total;
        total *= radices[label] > 0 ? radices[label] : 1;
    }
    design_assignments assignments = {0};
    for (int64_t number = 0; total <= most && number < total; number++) {
        int *designs = NEW_ARRAY(arena, int, count);
        for (int a = 0; a < count; a++) {
            const int_list open = open_designs(search, a);
            designs[a] = open.items[number / places[labels[a]] % radices[labels[a]] % open.count];
        }
        PUSH(arena, &assignments, designs);
    }
    return assignments;
}

design_assignments list_design_assignments(const struct search *search, cluster_list clusters,
                                           struct arena *arena)
{
    const int count = search->platform->accelerator_count;
    int *labels = NEW_ARRAY(arena, int, count);
    for (int a = 0; a < count; a++)
        labels[a] = a;
    design_assignments assignments = assign_by_label(search, labels, MOST_ASSIGNMENTS, arena);
    /* Larger groups come first in the list, so their labels are written last. */
    for (int c = clusters.count - 1; c > 0; c--)
        if (clusters.items[c].is_group)
            EACH (accelerator, clusters.items[c].accelerators)
                labels[*accelerator] = clusters.items[c].accelerators.items[0];
    if (assignments.count == 0)
        assignments = assign_by_label(search, labels, MOST_ASSIGNMENTS, arena);
    if (assignments.count == 0)
        assignments = assign_by_label(search, NEW_ARRAY(arena, int, count), INT32_MAX, arena);
    return assignments;
}
