/* A stretch is a run of changed units, with the unchanged ones close after it, since a change moves its
 * hand-overs too. Its time runs from when all units before it have ended to when all up to its last have.
 * That is only a guide where branches run at once, so the spliced mapping is replayed like any other. */
#include "mapping/search/best/local/splice.h"

#include <math.h>
#include <string.h>

#include "sim/base/heap.h"

enum { MARGIN = 2 };

struct stretch {
    const struct selection *selection;
    int first, end;
};

static bool has_same_designs(const struct platform *platform, const struct selection *a,
                             const struct selection *b)
{
    return memcmp(a->designs, b->designs, (size_t)platform->accelerator_count * sizeof *a->designs) == 0;
}

static bool is_changed(const struct selection *base, const struct selection *selection, int first, int end)
{
    for (int unit = first; unit < end; unit++)
        if (selection->choices[unit] != base->choices[unit])
            return true;
    return false;
}

/* Returns, for each number of units from none to all, when so many of the first have ended. */
static const double *ends_of(const struct unit_graph *graph, const struct score *score, struct arena *arena)
{
    double *ends_s = NEW_ARRAY(arena, double, graph->units.count + 1);
    for (int unit = 0; unit < graph->units.count; unit++)
        ends_s[unit + 1] = fmax(ends_s[unit], score->layers[unit_head(graph, unit)].end_s);
    for (int l = 0; l < graph->workload->layers.count; l++)
        ends_s[graph->units.count] = fmax(ends_s[graph->units.count], score->layers[l].end_s);
    return ends_s;
}

static void add_gains(const struct unit_graph *graph, const struct scored_selection *base,
                      const struct scored_selection *candidate, entry_heap *gains, struct arena *arena)
{
    const double rounding = 1e-6;
    const int count = graph->units.count;
    const double *before_s = ends_of(graph, &base->score, arena);
    const double *after_s = ends_of(graph, &candidate->score, arena);
    for (int first = 0, end = 0; first<count; first = end> first ? end : first + 1) {
        for (int unit = first; unit < count && (unit == first || unit < end); unit++)
            if (is_changed(&base->selection, &candidate->selection, unit, unit + 1))
                end = unit + MARGIN < count ? unit + MARGIN + 1 : count;
        const double gain_s =
            end > first ? (before_s[end] - before_s[first]) - (after_s[end] - after_s[first]) : 0;
        if (gain_s > rounding * before_s[count])
            heap_push(
                gains, arena,
                (struct heap_entry){-gain_s, gains->count,
                                    COPY_ARRAY(arena, struct stretch,
                                               (&(struct stretch){&candidate->selection, first, end}), 1)});
    }
}

struct selection splice_gains(const struct search *search, const struct scored_selection *base,
                              const struct scored_selection *candidates, int count)
{
    struct arena scratch = {0};
    entry_heap gains = {0};
    for (const struct scored_selection *candidate = candidates; candidate < candidates + count; candidate++)
        if (isfinite(base->score.value) && isfinite(candidate->score.value) &&
            has_same_designs(search->platform, &base->selection, &candidate->selection))
            add_gains(search->graph, base, candidate, &gains, &scratch);
    const struct selection spliced = selection_copy(search->estimator, &base->selection, search->arena);
    while (gains.count > 0) {
        const struct stretch *stretch = heap_pop(&gains).item;
        const bool is_free = !is_changed(&base->selection, &spliced,
                                         stretch->first > 0 ? stretch->first - 1 : 0, stretch->end);
        for (int unit = stretch->first; is_free && unit < stretch->end; unit++)
            spliced.choices[unit] = stretch->selection->choices[unit];
    }
    arena_free(&scratch);
    return spliced;
}
