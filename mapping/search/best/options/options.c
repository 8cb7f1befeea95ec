/* Lists the ways to run each unit, and prunes them in three passes:
 *   1. The sets that serve the best outlines are kept, and every even cut on them gets a guess.
 *   2. The best guesses of each set get a full estimate; on promising sets, so do their variants.
 *   3. The best estimates, counting what each must gather, become the options. So do the best of every set,
 *      so that the solver can always keep neighbouring units on one set. */
#include "mapping/search/best/options/options.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "mapping/search/cuts.h"
#include "sim/base/number.h"

enum { MOST_SMALL_SETS = 20, MOST_LARGE_SETS = 16, REORDERED = 12, MOST_OPTIONS = 48, OPTIONS_A_SET = 2 };

/* A choice on a larger set than this is slower to estimate, so it counts as several against the limits. */
enum { ORDINARY_SET_SIZE = 8 };

/* A guess is promising within this factor of the best, plus the time to move the data to the best's set and
 * back again. */
static const double promising = 1.1;

struct shortlister {
    const struct search *search;
    const struct set_rules *rules;
    struct solver *solver;
    struct guesser *guesser;
    struct outliner *outliner;
    description words;
    struct table known_pools, known_rankings, known_shortlists;
    LIST(int_list) pools;            /* the sets of each */
    LIST(const int_list *) rankings; /* from outline_rank_sets */
    LIST(struct shortlist *) shortlists;
};

struct shortlister *shortlister_create(const struct search *search, const struct set_rules *rules,
                                       struct solver *solver)
{
    struct shortlister *shortlister = NEW(search->arena, struct shortlister);
    struct guesser *guesser = guesser_create(search);
    *shortlister = (struct shortlister){search, rules, solver, guesser, outliner_create(search, guesser)};
    return shortlister;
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
    if ((search->options->without[FEATURE_TILES] && choice->sharding.tile_cut_count > 0) ||
        (search->options->without[FEATURE_DEPTH_FIRST] && choice->sharding.is_depth_first))
        return false;
    return pin.set == NONE ||
           int_list_starts_with(pin.accelerators, estimator_set(search->estimator, choice->set));
}

static int relative_size(const struct search *search, int set)
{
    return (int)divide_up(estimator_set(search->estimator, set).count, ORDINARY_SET_SIZE);
}

static int_list sets_in(struct shortlister *shortlister, int_list pool, const int *designs)
{
    const struct search *search = shortlister->search;
    describe_pricing(&shortlister->words, pool, &(struct pricing){designs}, search->arena);
    const int number = identify(&shortlister->known_pools, &shortlister->words, search->arena);
    if (number == shortlister->pools.count)
        PUSH(search->arena, &shortlister->pools,
             pool_sets(search, shortlister->rules, pool, designs, search->arena));
    return shortlister->pools.items[number];
}

struct outline shortlister_outline(struct shortlister *shortlister, int_list pool,
                                   const struct pricing *pricing)
{
    return outline_best(shortlister->outliner, sets_in(shortlister, pool, pricing->designs), pricing);
}

/* A unit that is pinned to a set may use the first few of it. */
static int_list sets_for(struct shortlister *shortlister, int unit, int_list pool, const int *designs)
{
    const struct search *search = shortlister->search;
    const struct pin pin = pin_of(search, unit);
    int_list sets = {0};
    for (int_list first = pin.accelerators; first.count > 0; first.count--)
        PUSH(search->arena, &sets, estimator_add_set(search->estimator, first));
    return pin.set != NONE ? sets : sets_in(shortlister, pool, designs);
}

/* Keeps the sets that the outlines rank first, as many as are affordable to estimate. */
static int_list promising_sets(struct shortlister *shortlister, int unit, int_list pool,
                               const struct pricing *pricing)
{
    const struct search *search = shortlister->search;
    const int_list sets = sets_for(shortlister, unit, pool, pricing->designs);
    if (pin_of(search, unit).set != NONE)
        return sets;
    describe_pricing(&shortlister->words, pool, pricing, search->arena);
    const int number = identify(&shortlister->known_rankings, &shortlister->words, search->arena);
    if (number == shortlister->rankings.count)
        PUSH(search->arena, &shortlister->rankings,
             outline_rank_sets(shortlister->outliner, sets, pricing, search->arena));
    const int_list ranked = shortlister->rankings.items[number][search->graph->units.items[unit].kind];
    int_list kept = {0};
    uint32_t octaves = 0;
    int room = MOST_LARGE_SETS;
    int small_count = 0;
    EACH (set, ranked) {
        const int size = relative_size(search, *set);
        const uint32_t octave = 1U << (int)ceil(log2(size));
        /* Outlines flatter large sets, so the best of each smaller order of size is kept too. */
        const bool is_first_smaller = (octaves & (2 * octave - 1)) == 0;
        if (size > 1 ? room <= 0 && !is_first_smaller : small_count++ >= MOST_SMALL_SETS)
            continue;
        PUSH(search->arena, &kept, *set);
        room -= size > 1 ? size : 0;
        octaves |= octave;
    }
    return kept;
}

static const struct guesses *best_guesses(struct shortlister *shortlister, int unit, int_list sets,
                                          const struct pricing *pricing)
{
    const struct guesses *best = NULL;
    EACH (set, sets) {
        const struct guesses *guesses = guesses_for(shortlister->guesser, unit, *set, pricing);
        if (guesses->kept.count > 0 &&
            (!best || guesses->kept.items[0].total_s < best->kept.items[0].total_s))
            best = guesses;
    }
    assert(best); /* the unit has a cut on some set */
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
    const bool may_share = !search->options->without[FEATURE_SS] && !ranking->pricing->may_tile;
    for (int v = variants.count - 1; is_promising && may_share && v >= 0; v--)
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
    return a->cost_s != b->cost_s ? (a->cost_s > b->cost_s) - (a->cost_s < b->cost_s) : a->order - b->order;
}

static void sort_ranked(struct ranking *ranking)
{
    if (ranking->ranked.items)
        qsort(ranking->ranked.items, (size_t)ranking->ranked.count, sizeof *ranking->ranked.items,
              cheapest_first);
}

static void estimate_all(struct ranking *ranking, int_list sets)
{
    const struct guesses *best = best_guesses(ranking->shortlister, ranking->unit, sets, ranking->pricing);
    const double limit_s = best->kept.items[0].total_s * promising + best->moving_s;
    EACH (set, sets) {
        const struct guesses *guesses =
            guesses_for(ranking->shortlister->guesser, ranking->unit, *set, ranking->pricing);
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
    const struct search *search = shortlister->search;
    const struct pin pin = pin_of(search, unit);
    DESCRIBE(&shortlister->words, search->arena, search->graph->units.items[unit].kind, pin.set,
             pin.choice ? unit : NONE);
    describe_pricing(&shortlister->words, pin.set != NONE ? pin.accelerators : pool, pricing, search->arena);
    const int number = identify(&shortlister->known_shortlists, &shortlister->words, search->arena);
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
        rank_choices(shortlister, shortlist, unit, promising_sets(shortlister, unit, pool, pricing), pricing);
    if (!shortlist->options)
        shortlist->options = options_of(shortlister, shortlist, unit);
    return shortlist;
}

void shortlister_adopt(struct shortlister *shortlister, int unit, int_list pool,
                       const struct pricing *pricing, const struct shortlist *shortlist)
{
    find_shortlist(shortlister, unit, pool, pricing)->ranked = shortlist->ranked;
}
