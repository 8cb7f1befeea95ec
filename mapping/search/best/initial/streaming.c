/* All units begin by streaming. One by one they become resident again, if they still fit. That is done in two
 * orders, and the faster outcome is kept. The largest weights first leaves the smallest buffers. The worst
 * hidden first leaves the loads that can run beside the unit before. */
#include "mapping/search/best/initial/streaming.h"

#include <float.h>
#include <math.h>

#include "mapping/search/best/options/options.h"
#include "sim/base/heap.h"

enum restoring { LARGEST_FIRST, WORST_HIDDEN_FIRST, ORDER_COUNT };

/* Returns the choice itself if the search does not allow the change. */
static const struct choice *with_weights(const struct search *search, int unit, const struct choice *choice,
                                         enum weight_storage weights)
{
    struct sharding sharding = choice->sharding;
    sharding.weights = weights;
    const struct choice *changed = estimator_choice(search->estimator, unit, choice->set, &sharding);
    return choice_is_allowed(search, unit, changed) ? changed : choice;
}

static double urgency(const struct search *search, const struct selection *selection, int unit,
                      enum restoring order)
{
    const struct choice *choice = selection->choices[unit];
    if (order == LARGEST_FIRST)
        return (double)choice->streamed_bytes;
    const struct choice *before = unit > 0 ? selection->choices[unit - 1] : NULL;
    const double hiding_s =
        before ? choice_time_s(search->estimator, unit - 1, before, selection->designs) - before->load_s : 0;
    return choice->load_s / fmax(hiding_s, FLT_MIN);
}

static bool fits(const struct search *search, const struct selection *selection, int64_t reserve_bytes)
{
    return selection_excess_bytes(search->estimator, selection) + reserve_bytes <= 0;
}

/* While the whole does not fit, a unit also becomes resident if that brings it nearer. */
static struct selection restored(const struct search *search, const struct selection *streaming,
                                 enum restoring order, int64_t reserve_bytes)
{
    struct arena scratch = {0};
    const struct selection selection = selection_copy(search->estimator, streaming, search->arena);
    entry_heap units = {0};
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (selection.choices[unit]->sharding.weights == WEIGHTS_STREAMED)
            heap_push(&units, &scratch, (struct heap_entry){-urgency(search, streaming, unit, order), unit});
    int64_t excess_bytes = selection_excess_bytes(search->estimator, &selection) + reserve_bytes;
    while (units.count > 0) {
        const int unit = (int)heap_pop(&units).tie;
        selection.choices[unit] = with_weights(search, unit, streaming->choices[unit], WEIGHTS_RESIDENT);
        const int64_t new_bytes = selection_excess_bytes(search->estimator, &selection) + reserve_bytes;
        if (new_bytes <= 0 || new_bytes <= excess_bytes)
            excess_bytes = new_bytes;
        else
            selection.choices[unit] = streaming->choices[unit];
    }
    arena_free(&scratch);
    return selection;
}

struct selection stream_what_does_not_fit(const struct search *search, const struct selection *selection,
                                          int64_t reserve_bytes)
{
    bool streams = false;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        streams = streams || selection->choices[unit]->sharding.weights == WEIGHTS_STREAMED;
    const bool fits_already = fits(search, selection, reserve_bytes);
    if (platform_backing_store(search->platform, 0) == NONE || (fits_already && !streams))
        return *selection;
    const struct selection streaming = selection_copy(search->estimator, selection, search->arena);
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (streaming.choices[unit]->weight_bytes > 0)
            streaming.choices[unit] = with_weights(search, unit, streaming.choices[unit], WEIGHTS_STREAMED);
    struct selection best = *selection;
    double best_s = fits_already ? search_cost_s(search, selection) : INFINITY;
    for (enum restoring order = 0; order < ORDER_COUNT; order++) {
        const struct selection trial = restored(search, &streaming, order, reserve_bytes);
        const double trial_s = search_cost_s(search, &trial);
        if (trial_s < best_s && fits(search, &trial, reserve_bytes)) {
            best = trial;
            best_s = trial_s;
        }
    }
    return best;
}
