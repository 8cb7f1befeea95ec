/* Lists the ways to run each unit, and prunes them in three passes:
 *   1. Every even cut on every set gets a guess, which is a rough time from its first shard alone.
 *   2. The best guesses of each set get a full estimate; on promising sets, so do their variants.
 *   3. The best estimates, counting what each must gather, become the options. So do the best of every set,
 *      so that the solver can always keep neighbouring units on one set. */
#include "mapping/search/best/options.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "mapping/search/cuts.h"
#include "sim/base/number.h"

enum { KEPT_BY_GUESS = 6, KEPT_BY_COMPUTE = 3, REORDERED = 12, MOST_OPTIONS = 48, OPTIONS_A_SET = 2 };

/* A choice on a larger set than this is slower to estimate, so it counts as several against the limits. */
enum { ORDINARY_SET_SIZE = 8 };

/* A guess is promising within this factor of the best, plus the time to move the data to the best's set and
 * back again. */
static const double promising = 1.1;

struct guess {
    struct sharding sharding;
    double alone_s; /* compute, reduction and prices */
    double total_s; /* with what it must gather */
    int order;
};

/* The figures of an even cut that depend on neither the set nor the designs. */
struct sample {
    struct work work; /* of its first shard */
    int team_size;    /* of its reduction */
};

/* The best even cuts of one kind of unit on one set. */
struct guesses {
    LIST(struct guess) kept; /* the best first; none if the layer cannot be cut into as many */
    double moving_s;         /* to move its input to the set, and its output away */
};

struct shortlister {
    struct search *search;
    struct solver *solver;
    cluster_list clusters;
    description words;
    struct table known_pools, known_samples, known_guesses, known_shortlists;
    LIST(int_list) pools;
    LIST(const struct sample *) samples;
    LIST(const struct guesses *) guesses;
    LIST(struct shortlist *) shortlists;
};

struct shortlister *shortlister_create(struct search *search, struct solver *solver)
{
    struct shortlister *shortlister = NEW(search->arena, struct shortlister);
    *shortlister = (struct shortlister){search, solver, platform_clusters(search->platform, search->arena)};
    return shortlister;
}

cluster_list shortlister_clusters(const struct shortlister *shortlister)
{
    return shortlister->clusters;
}

/* What the user has fixed for one unit. */
struct pin {
    int set; /* of the pins' mapping; NONE if the unit is free */
    int_list accelerators;
    const struct choice *choice; /* NULL unless its sharding is fixed too */
};

static struct pin pin_of(const struct search *search, int unit)
{
    const struct pins *pins = search->options->pins;
    const int layer = unit_head(search->graph, unit);
    if (!pins || pins->mapping->layers[layer].set == NONE)
        return (struct pin){NONE};
    const struct assignment *assignment = &pins->mapping->layers[layer];
    struct pin pin = {assignment->set, pins->mapping->sets.items[assignment->set]};
    if (pins->is_cut[layer])
        pin.choice =
            estimator_choice(search->estimator, unit, estimator_add_set(search->estimator, pin.accelerators),
                             &assignment->sharding);
    return pin;
}

bool choice_is_allowed(const struct search *search, int unit, const struct choice *choice)
{
    const struct pin pin = pin_of(search, unit);
    if (pin.choice)
        return choice == pin.choice;
    if (search->options->without[FEATURE_SS] && choice->sharding.shared_dimension != NONE)
        return false;
    return pin.set == NONE ||
           int_list_starts_with(pin.accelerators, estimator_set(search->estimator, choice->set));
}

static void describe_machine(struct shortlister *shortlister, int_list accelerators, const int *designs)
{
    EACH (accelerator, accelerators)
        DESCRIBE(&shortlister->words, shortlister->search->arena,
                 (int64_t)*accelerator * INT32_MAX + designs[*accelerator]);
}

static int number_request(struct shortlister *shortlister, struct table *known, int unit,
                          int_list accelerators, const struct pricing *pricing)
{
    struct arena *arena = shortlister->search->arena;
    describe_machine(shortlister, accelerators, pricing->designs);
    DESCRIBE(&shortlister->words, arena, shortlister->search->graph->units.items[unit].kind);
    describe_real(&shortlister->words, pricing->weight_s_per_byte, arena);
    DESCRIBE(&shortlister->words, arena, pricing->reserve_bytes);
    return identify(known, &shortlister->words, arena);
}

/* A unit that is pinned to a set may use the first few of it. */
static int_list sets_for(struct shortlister *shortlister, int unit, int_list pool, const int *designs)
{
    struct search *search = shortlister->search;
    const struct pin pin = pin_of(search, unit);
    if (pin.set != NONE) {
        int_list sets = {0};
        for (int_list first = pin.accelerators; first.count > 0; first.count--)
            PUSH(search->arena, &sets, estimator_add_set(search->estimator, first));
        return sets;
    }
    describe_machine(shortlister, pool, designs);
    const int number = identify(&shortlister->known_pools, &shortlister->words, search->arena);
    if (number == shortlister->pools.count)
        PUSH(search->arena, &shortlister->pools,
             pool_sets(search, shortlister->clusters, pool, designs, search->arena));
    return shortlister->pools.items[number];
}

/* As if the cut were balanced: the harmonic mean over the members. */
static double mean_time_s(const struct search *search, int_list members, const int *designs,
                          const struct work *work)
{
    double speed = 0;
    double time_s = 0;
    for (int m = 0; m < members.count; m++) {
        const int design = designs[members.items[m]];
        if (m == 0 || design != designs[members.items[m - 1]])
            time_s = design_time_s(&search->platform->designs.items[design], work);
        speed += 1 / time_s;
    }
    return members.count / speed;
}

/* Returns a sample for each of the unit's even cuts into `size` shards. */
static const struct sample *samples_for(struct shortlister *shortlister, int unit, int size,
                                        sharding_list even, struct arena *scratch)
{
    const struct search *search = shortlister->search;
    const int number =
        IDENTIFY(&shortlister->known_samples, search->arena, search->graph->units.items[unit].kind, size);
    if (number < shortlister->samples.count)
        return shortlister->samples.items[number];
    const struct layer *layer = unit_layer(search->graph, unit);
    struct sample *samples = NEW_ARRAY(search->arena, struct sample, even.count);
    for (int s = 0; s < even.count; s++) {
        const struct device_mesh mesh = mesh_of_sharding(&even.items[s]);
        const struct tile tile = mesh_first_tile(&mesh, layer);
        samples[s] = (struct sample){tile_work(search->workload, layer, &tile, scratch),
                                     mesh_team_size(&mesh, dimensions_of_kind(layer, DIMENSION_REDUCED))};
    }
    PUSH(search->arena, &shortlister->samples, samples);
    return samples;
}

static struct guess make_guess(const struct search *search, const struct work *whole,
                               const struct sample *sample, int set, const struct pricing *pricing)
{
    const int_list members = estimator_set(search->estimator, set);
    const double s_per_byte = estimator_set_s_per_byte(search->estimator, set);
    const struct work work = sample->work;
    const double team = sample->team_size;
    const double bytes = (double)work.input_bytes + (double)work.weight_bytes + (double)work.output_bytes;
    const double room = (double)(estimator_set_memory_bytes(search->estimator, set) - pricing->reserve_bytes);
    const double alone_s = mean_time_s(search, members, pricing->designs, &work) +
                           (double)work.output_bytes * (team - 1) / team * s_per_byte +
                           (double)work.weight_bytes * pricing->weight_s_per_byte + fmax(0, bytes - room);
    const double gathered = (double)work.input_bytes - (double)whole->input_bytes / members.count;
    return (struct guess){.alone_s = alone_s, .total_s = alone_s + fmax(0, gathered) * s_per_byte};
}

static int compare_times(double a, double b, int tie)
{
    return a != b ? (a > b) - (a < b) : tie;
}

static int best_guess_first(const void *first, const void *second)
{
    const struct guess *a = first;
    const struct guess *b = second;
    return compare_times(a->total_s, b->total_s, a->order - b->order);
}

static int least_compute_first(const void *first, const void *second)
{
    const struct guess *a = first;
    const struct guess *b = second;
    return compare_times(a->alone_s, b->alone_s, best_guess_first(a, b));
}

static const struct guesses *make_guesses(struct shortlister *shortlister, int unit, int set,
                                          const struct pricing *pricing)
{
    const struct search *search = shortlister->search;
    struct arena scratch = {0};
    const struct layer *layer = unit_layer(search->graph, unit);
    const struct tile tile = tile_whole(layer);
    const struct work whole = tile_work(search->workload, layer, &tile, &scratch);
    const int size = estimator_set(search->estimator, set).count;
    const sharding_list even = even_shardings(layer, size, &scratch);
    const struct sample *samples = samples_for(shortlister, unit, size, even, &scratch);
    struct guess *all = NEW_ARRAY(&scratch, struct guess, even.count);
    for (int s = 0; s < even.count; s++) {
        all[s] = make_guess(search, &whole, &samples[s], set, pricing);
        all[s].sharding = even.items[s];
        all[s].order = s;
    }
    qsort(all, (size_t)even.count, sizeof *all, best_guess_first);
    if (even.count > KEPT_BY_GUESS)
        qsort(all + KEPT_BY_GUESS, (size_t)(even.count - KEPT_BY_GUESS), sizeof *all, least_compute_first);

    struct guesses *guesses = NEW(search->arena, struct guesses);
    guesses->kept.count =
        even.count < KEPT_BY_GUESS + KEPT_BY_COMPUTE ? even.count : KEPT_BY_GUESS + KEPT_BY_COMPUTE;
    guesses->kept.items = COPY_ARRAY(search->arena, struct guess, all, guesses->kept.count);
    guesses->moving_s = ((double)whole.input_bytes + (double)whole.output_bytes) *
                        estimator_set_s_per_byte(search->estimator, set) / size;
    arena_free(&scratch);
    return guesses;
}

static const struct guesses *guesses_for(struct shortlister *shortlister, int unit, int set,
                                         const struct pricing *pricing)
{
    const int number = number_request(shortlister, &shortlister->known_guesses, unit,
                                      estimator_set(shortlister->search->estimator, set), pricing);
    if (number == shortlister->guesses.count)
        PUSH(shortlister->search->arena, &shortlister->guesses,
             make_guesses(shortlister, unit, set, pricing));
    return shortlister->guesses.items[number];
}

static const struct guesses *best_guesses(struct shortlister *shortlister, int unit, int_list sets,
                                          const struct pricing *pricing)
{
    const struct guesses *best = NULL;
    EACH (set, sets) {
        const struct guesses *guesses = guesses_for(shortlister, unit, *set, pricing);
        if (guesses->kept.count > 0 &&
            (!best || guesses->kept.items[0].total_s < best->kept.items[0].total_s))
            best = guesses;
    }
    assert(best); /* a set of one is always there */
    return best;
}

double shortlister_guess_s(struct shortlister *shortlister, int unit, int_list pool,
                           const struct pricing *pricing)
{
    return best_guesses(shortlister, unit, sets_for(shortlister, unit, pool, pricing->designs), pricing)
        ->kept.items[0]
        .total_s;
}

struct ranked_choice {
    const struct choice *choice;
    double cost_s;
    int order;
};

/* The choices of one unit, as they are estimated. */
struct ranking {
    struct shortlister *shortlister;
    int unit;
    const struct pricing *pricing;
    LIST(struct ranked_choice) ranked;
    struct table seen;
    struct arena *arena;
};

static void estimate_choice(struct ranking *ranking, int set, const struct sharding *sharding)
{
    const struct search *search = ranking->shortlister->search;
    const struct choice *choice = estimator_choice(search->estimator, ranking->unit, set, sharding);
    if (IDENTIFY(&ranking->seen, ranking->arena, choice->number) < ranking->ranked.count)
        return;
    const struct ranked_choice ranked = {
        choice, choice_cost_s(search, ranking->unit, choice, ranking->pricing) + choice->gather_s,
        ranking->ranked.count};
    PUSH(ranking->arena, &ranking->ranked, ranked);
}

static void estimate_variants(struct ranking *ranking, int set, const struct guess *guess, bool is_promising)
{
    const struct search *search = ranking->shortlister->search;
    const struct layer *layer = unit_layer(search->graph, ranking->unit);
    sharding_list variants = {0};
    PUSH(ranking->arena, &variants, guess->sharding);
    add_balanced_variants(search, layer, guess->sharding, set, ranking->pricing->designs, &variants,
                          ranking->arena);
    for (int v = variants.count - 1; is_promising && v >= 0; v--)
        add_scattered_variants(search->workload, layer, variants.items[v], &variants, ranking->arena);
    for (int v = variants.count - 1; is_promising && !search->options->without[FEATURE_SS] && v >= 0; v--)
        if (v == 0 || variants.items[v].scatter_dimension == NONE)
            add_shared_variants(search->workload, layer, variants.items[v], &variants, ranking->arena);
    const bool may_stream =
        ranking->pricing->weight_s_per_byte > 0 && platform_backing_store(search->platform, 0) != NONE;
    EACH (variant, variants) {
        estimate_choice(ranking, set, variant);
        variant->weights = WEIGHTS_STREAMED;
        if (may_stream)
            estimate_choice(ranking, set, variant);
    }
}

static int cheapest_first(const void *first, const void *second)
{
    const struct ranked_choice *a = first;
    const struct ranked_choice *b = second;
    return compare_times(a->cost_s, b->cost_s, a->order - b->order);
}

static void sort_ranked(struct ranking *ranking)
{
    if (ranking->ranked.items)
        qsort(ranking->ranked.items, (size_t)ranking->ranked.count, sizeof *ranking->ranked.items,
              cheapest_first);
}

static int relative_size(const struct search *search, int set)
{
    return (int)divide_up(estimator_set(search->estimator, set).count, ORDINARY_SET_SIZE);
}

static void estimate_all(struct ranking *ranking, int_list sets)
{
    const struct guesses *best = best_guesses(ranking->shortlister, ranking->unit, sets, ranking->pricing);
    const double limit_s = best->kept.items[0].total_s * promising + best->moving_s;
    EACH (set, sets) {
        const struct guesses *guesses =
            guesses_for(ranking->shortlister, ranking->unit, *set, ranking->pricing);
        const int size = relative_size(ranking->shortlister->search, *set);
        for (int g = 0; g < guesses->kept.count && (g < OPTIONS_A_SET || g * size < MOST_OPTIONS); g++) {
            const bool is_promising = guesses->kept.items[g].alone_s <= limit_s;
            if (is_promising || g * size < OPTIONS_A_SET)
                estimate_variants(ranking, *set, &guesses->kept.items[g],
                                  is_promising && size < MOST_OPTIONS / 2);
        }
    }
    sort_ranked(ranking);
    for (int s = (ranking->ranked.count < REORDERED ? ranking->ranked.count : REORDERED) - 1; s >= 0; s--) {
        const struct choice *choice = ranking->ranked.items[s].choice;
        sharding_list variants = {0};
        if (s * relative_size(ranking->shortlister->search, choice->set) < 2 * REORDERED)
            add_reordered_variants(choice->sharding, &variants, ranking->arena);
        EACH (variant, variants)
            estimate_choice(ranking, choice->set, variant);
    }
    sort_ranked(ranking);
}

static void rank_next(const struct search *search, struct shortlist *shortlist, const struct choice *choice,
                      bool is_option, struct arena *scratch)
{
    byte_list bytes = {0};
    pack_choice(&bytes, search->estimator, choice, scratch);
    const struct packed_choice packed = {COPY_ARRAY(search->arena, uint8_t, bytes.items, bytes.count),
                                         bytes.count, is_option};
    PUSH(search->arena, &shortlist->ranked, packed);
}

static void rank_choices(struct shortlister *shortlister, struct shortlist *shortlist, int unit,
                         int_list sets, const struct pricing *pricing)
{
    struct arena scratch = {0};
    struct ranking ranking = {shortlister, unit, pricing, .arena = &scratch};
    estimate_all(&ranking, sets);
    int room = MOST_OPTIONS;
    int *options_by_set = NEW_ARRAY(&scratch, int, sets.count);
    EACH (ranked, ranking.ranked) {
        int *of_its_set = &options_by_set[int_list_find(sets, ranked->choice->set)];
        const bool is_option = room > 0 || *of_its_set < OPTIONS_A_SET;
        const int size = is_option ? relative_size(shortlister->search, ranked->choice->set) : 0;
        rank_next(shortlister->search, shortlist, ranked->choice, is_option, &scratch);
        *of_its_set += size;
        room -= size;
    }
    arena_free(&scratch);
}

static const struct unit_options *options_of(const struct shortlister *shortlister,
                                             const struct shortlist *shortlist, int unit)
{
    struct arena scratch = {0};
    choice_list choices = {0};
    EACH (packed, shortlist->ranked) {
        const uint8_t *cursor = packed->bytes;
        if (packed->is_option)
            PUSH(&scratch, &choices, unpack_choice(&cursor, shortlister->search->estimator, unit, &scratch));
    }
    const struct unit_options *options = solver_options(shortlister->solver, choices);
    arena_free(&scratch);
    return options;
}

/* Returns the cached shortlist, which is empty if new. A unit with a pinned cut has one of its own. */
static struct shortlist *find_shortlist(struct shortlister *shortlister, int unit, int_list pool,
                                        const struct pricing *pricing)
{
    struct search *search = shortlister->search;
    const struct pin pin = pin_of(search, unit);
    DESCRIBE(&shortlister->words, search->arena, pin.set, pin.choice ? unit : NONE);
    const int number = number_request(shortlister, &shortlister->known_shortlists, unit,
                                      pin.set != NONE ? pin.accelerators : pool, pricing);
    if (number == shortlister->shortlists.count)
        PUSH(search->arena, &shortlister->shortlists, NEW(search->arena, struct shortlist));
    return shortlister->shortlists.items[number];
}

const struct shortlist *shortlist_of(struct shortlister *shortlister, int unit, int_list pool,
                                     const struct pricing *pricing)
{
    const struct search *search = shortlister->search;
    struct shortlist *shortlist = find_shortlist(shortlister, unit, pool, pricing);
    const struct pin pin = pin_of(search, unit);
    if (shortlist->ranked.count == 0 && pin.choice)
        rank_next(search, shortlist, pin.choice, true, search->arena);
    if (shortlist->ranked.count == 0)
        rank_choices(shortlister, shortlist, unit, sets_for(shortlister, unit, pool, pricing->designs),
                     pricing);
    if (!shortlist->options)
        shortlist->options = options_of(shortlister, shortlist, unit);
    return shortlist;
}

void shortlister_adopt(struct shortlister *shortlister, int unit, int_list pool,
                       const struct pricing *pricing, const struct shortlist *shortlist)
{
    find_shortlist(shortlister, unit, pool, pricing)->ranked = shortlist->ranked;
}
