/* Times the first shard of every even cut once for each design, and adds to that what a set's links would
 * cost. */
#include "mapping/search/best/options/guess.h"

#include <math.h>
#include <stdlib.h>

#include "mapping/search/cuts.h"
#include "sim/base/number.h"

enum { KEPT_BY_GUESS = 6, KEPT_BY_COMPUTE = 3 };

/* Designs that share a layer never end quite together. */
static const double mixing_loss = 1.1;

/* The first shard of an even cut. */
struct sample {
    int64_t input_bytes, weight_bytes, output_bytes;
    int team_size; /* of its reduction */
};

/* The even cuts of one kind of unit into one number of shards, in the order of even_shardings. */
struct samples {
    struct sample *items;
    int count;
    double *times_s; /* by sample, then design */
};

struct guesser {
    const struct search *search;
    description words;
    struct table known_samples, known_guesses, known_times;
    LIST(const struct samples *) samples;
    LIST(const struct guesses *) guesses;
    LIST(double) times_s;
};

struct guesser *guesser_create(const struct search *search)
{
    struct guesser *guesser = NEW(search->arena, struct guesser);
    guesser->search = search;
    return guesser;
}

static const struct samples *make_samples(const struct search *search, const struct layer *layer, int size)
{
    struct arena scratch = {0};
    const sharding_list even = even_shardings(layer, size, &scratch);
    const int design_count = search->platform->designs.count;
    struct samples *samples = NEW(search->arena, struct samples);
    *samples = (struct samples){NEW_ARRAY(search->arena, struct sample, even.count), even.count,
                                NEW_ARRAY(search->arena, double, (int64_t)even.count *design_count)};
    for (int s = 0; s < even.count; s++) {
        const struct device_mesh mesh = mesh_of_sharding(&even.items[s]);
        const struct tile tile = mesh_first_tile(&mesh, layer);
        const struct work work = tile_work(search->workload, layer, &tile, &scratch);
        samples->items[s] =
            (struct sample){work.input_bytes, work.weight_bytes, work.output_bytes,
                            mesh_team_size(&mesh, dimensions_of_kind(layer, DIMENSION_REDUCED))};
        for (int d = 0; d < design_count; d++)
            samples->times_s[s * design_count + d] =
                design_time_s(&search->platform->designs.items[d], &work);
    }
    arena_free(&scratch);
    return samples;
}

static const struct samples *samples_for(struct guesser *guesser, int unit, int size)
{
    const struct search *search = guesser->search;
    const int number =
        IDENTIFY(&guesser->known_samples, search->arena, search->graph->units.items[unit].kind, size);
    if (number == guesser->samples.count)
        PUSH(search->arena, &guesser->samples, make_samples(search, unit_layer(search->graph, unit), size));
    return guesser->samples.items[number];
}

int64_t guess_input_bytes(struct guesser *guesser, int unit)
{
    return samples_for(guesser, unit, 1)->items[0].input_bytes;
}

/* Without tiles, each byte that does not fit counts as a second. */
static struct guess make_guess(const struct sample *sample, double compute_s, int64_t whole_input_bytes,
                               const struct set_traits *set, const struct pricing *pricing)
{
    const double team = sample->team_size;
    const double bytes =
        (double)sample->input_bytes + (double)sample->weight_bytes + (double)sample->output_bytes;
    const double alone_s =
        compute_s +
        (team - 1) * (set->neighbour_latency_s + (double)sample->output_bytes / team * set->s_per_byte) +
        (double)sample->weight_bytes * pricing->weight_s_per_byte +
        (pricing->may_tile ? tiled_overflow_s(set, bytes - (double)sample->weight_bytes)
                           : fmax(0, bytes - (double)(set->memory_bytes - pricing->reserve_bytes)));
    const double gathered = (double)sample->input_bytes - (double)whole_input_bytes / (double)set->size;
    return (struct guess){.alone_s = alone_s,
                          .total_s =
                              alone_s + (gathered > 0 ? set->latency_s + gathered * set->s_per_byte : 0)};
}

static int compare_times(double a, double b, int tie)
{
    return a != b ? (a > b) - (a < b) : tie;
}

static int best_guess_first(const void *first, const void *second)
{
    const struct guess *a = *(const struct guess *const *)first;
    const struct guess *b = *(const struct guess *const *)second;
    return compare_times(a->total_s, b->total_s, a->order - b->order);
}

static int least_compute_first(const void *first, const void *second)
{
    const struct guess *a = *(const struct guess *const *)first;
    const struct guess *b = *(const struct guess *const *)second;
    return compare_times(a->alone_s, b->alone_s, best_guess_first(first, second));
}

/* Returns how many members of the set have each design. */
static const int *count_designs(const struct search *search, int set, const int *designs, struct arena *arena)
{
    int *counts = NEW_ARRAY(arena, int, search->platform->designs.count);
    const int_list members = estimator_set(search->estimator, set);
    EACH (member, members)
        counts[designs[*member]]++;
    return counts;
}

/* Mixed designs are taken to share the cut so that they end together, which gives the harmonic mean. */
static const struct guesses *make_guesses(struct guesser *guesser, int unit, int set,
                                          const struct pricing *pricing)
{
    const struct search *search = guesser->search;
    struct arena scratch = {0};
    const struct set_traits traits = estimator_set_traits(search->estimator, set);
    const int design_count = search->platform->designs.count;
    const int *counts = count_designs(search, set, pricing->designs, &scratch);
    const sharding_list even = even_shardings(unit_layer(search->graph, unit), (int)traits.size, &scratch);
    const struct samples *samples = samples_for(guesser, unit, (int)traits.size);
    const struct sample *whole = samples_for(guesser, unit, 1)->items;
    struct guess **all = NEW_ARRAY(&scratch, struct guess *, even.count);
    for (int s = 0; s < even.count; s++) {
        double speed = 0;
        for (int d = 0; d < design_count; d++)
            speed += counts[d] > 0 ? counts[d] / samples->times_s[s * design_count + d] : 0;
        all[s] = NEW(&scratch, struct guess);
        *all[s] =
            make_guess(&samples->items[s], (double)traits.size / speed, whole->input_bytes, &traits, pricing);
        all[s]->sharding = even.items[s];
        all[s]->order = s;
    }
    qsort((void *)all, (size_t)even.count, sizeof(struct guess *), best_guess_first);
    if (even.count > KEPT_BY_GUESS)
        qsort((void *)(all + KEPT_BY_GUESS), (size_t)(even.count - KEPT_BY_GUESS), sizeof(struct guess *),
              least_compute_first);

    struct guesses *guesses = NEW(search->arena, struct guesses);
    guesses->kept.count = (int)min_int64(even.count, KEPT_BY_GUESS + KEPT_BY_COMPUTE);
    guesses->kept.items = NEW_ARRAY(search->arena, struct guess, guesses->kept.count);
    for (int g = 0; g < guesses->kept.count; g++)
        guesses->kept.items[g] = *all[g];
    guesses->moving_s =
        ((double)whole->input_bytes + (double)whole->output_bytes) * traits.s_per_byte / (double)traits.size;
    arena_free(&scratch);
    return guesses;
}

void describe_pricing(description *words, int_list accelerators, const struct pricing *pricing,
                      struct arena *arena)
{
    EACH (accelerator, accelerators)
        DESCRIBE(words, arena, (int64_t)*accelerator * INT32_MAX + pricing->designs[*accelerator]);
    describe_real(words, pricing->weight_s_per_byte, arena);
    DESCRIBE(words, arena, pricing->reserve_bytes, pricing->may_tile);
}

const struct guesses *guesses_for(struct guesser *guesser, int unit, int set, const struct pricing *pricing)
{
    const struct search *search = guesser->search;
    DESCRIBE(&guesser->words, search->arena, search->graph->units.items[unit].kind);
    describe_pricing(&guesser->words, estimator_set(search->estimator, set), pricing, search->arena);
    const int number = identify(&guesser->known_guesses, &guesser->words, search->arena);
    if (number == guesser->guesses.count)
        PUSH(search->arena, &guesser->guesses, make_guesses(guesser, unit, set, pricing));
    return guesser->guesses.items[number];
}

/* The best guess if the whole set had this design. */
static double one_design_s(struct guesser *guesser, int unit, const struct set_traits *set, int design,
                           const struct pricing *pricing)
{
    const struct search *search = guesser->search;
    const struct {
        struct set_traits set;
        int64_t kind, design, reserve_bytes, may_tile;
        double price;
    } key = {*set,
             search->graph->units.items[unit].kind,
             design,
             pricing->reserve_bytes,
             pricing->may_tile,
             pricing->weight_s_per_byte};
    const int number = identify_key(&guesser->known_times, &key, sizeof key, search->arena);
    if (number < guesser->times_s.count)
        return guesser->times_s.items[number];
    const struct samples *whole = samples_for(guesser, unit, 1);
    const struct samples *samples = samples_for(guesser, unit, (int)set->size);
    double least_s = INFINITY;
    for (int s = 0; s < samples->count; s++)
        least_s = fmin(least_s, make_guess(&samples->items[s],
                                           samples->times_s[s * search->platform->designs.count + design],
                                           whole->items[0].input_bytes, set, pricing)
                                    .total_s);
    const double followers_s =
        units_time_s(search->estimator, design, unit, unit + 1) - whole->times_s[design];
    PUSH(search->arena, &guesser->times_s, least_s + fmax(0, followers_s) / (double)set->size);
    return guesser->times_s.items[number];
}

double guess_unit_s(struct guesser *guesser, int unit, int set, const struct pricing *pricing)
{
    const struct set_traits traits = estimator_set_traits(guesser->search->estimator, set);
    const int_list members = estimator_set(guesser->search->estimator, set);
    const int *designs = pricing->designs;
    double speed = 0;
    double time_s = 0;
    bool is_mixed = false;
    for (int m = 0; m < members.count; m++) {
        const bool is_new = m == 0 || designs[members.items[m]] != designs[members.items[m - 1]];
        time_s = is_new ? one_design_s(guesser, unit, &traits, designs[members.items[m]], pricing) : time_s;
        is_mixed = is_mixed || (is_new && m > 0);
        speed += 1 / time_s;
    }
    return is_mixed ? mixing_loss * members.count / speed : time_s;
}
