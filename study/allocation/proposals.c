/* An evolutionary search over allocations, on the predictor's guesses. All that it meets are kept, and they
 * are ranked afresh for each proposal, since the predictor learns from every trial. */
#include <math.h>
#include <string.h>

#include "sim/base/number.h"
#include "study/allocation/allocator.h"

enum { FIRST_MUTATIONS = 3000, LATER_MUTATIONS = 300, TOURNAMENT = 16 };

struct proposer {
    struct allocator *allocator;
    struct predictor *predictor;
    int job_count, design_count;
    struct table known;
    LIST(struct prospect *) prospects;
    LIST(struct standing) guesses; /* by prospect */
    int best;
    struct arena scratch;
};

static int *counts_of(const struct proposer *proposer, const struct allocation *allocation, int team)
{
    return &allocation->counts[(int64_t)team * proposer->design_count];
}

static struct allocation allocation_copy(const struct proposer *proposer, const struct allocation *allocation,
                                         struct arena *arena)
{
    return (struct allocation){
        COPY_ARRAY(arena, int, allocation->teams, proposer->job_count),
        COPY_ARRAY(arena, int, allocation->counts, (int64_t)proposer->job_count * proposer->design_count),
        allocation->prefers_taken};
}

/* Gives each team the number of its first job again. */
static struct allocation renumbered(struct proposer *proposer, const struct allocation *allocation)
{
    struct allocation tidy = allocation_copy(proposer, allocation, &proposer->scratch);
    const size_t size = (size_t)proposer->design_count * sizeof(int);
    for (int job = 0; job < proposer->job_count; job++) {
        for (tidy.teams[job] = 0; allocation->teams[tidy.teams[job]] != allocation->teams[job];)
            tidy.teams[job]++;
        if (tidy.teams[job] == job)
            memcpy(counts_of(proposer, &tidy, job), counts_of(proposer, allocation, allocation->teams[job]),
                   size);
        else
            memset(counts_of(proposer, &tidy, job), 0, size);
    }
    return tidy;
}

static bool is_better(const struct proposer *proposer, int prospect, int other)
{
    return other == NONE ||
           standing_compare(&proposer->guesses.items[prospect], &proposer->guesses.items[other]) < 0;
}

static void offer(struct proposer *proposer, const struct allocation *loose)
{
    struct allocator *allocator = proposer->allocator;
    const struct allocation tidy = renumbered(proposer, loose);
    int_list key = int_list_copy((int_list){tidy.counts, proposer->job_count * proposer->design_count},
                                 &proposer->scratch);
    for (int job = 0; job < proposer->job_count; job++)
        PUSH(&proposer->scratch, &key, 2 * tidy.teams[job] + tidy.prefers_taken);
    const int64_t known_count = proposer->known.count;
    struct layout layout;
    if (identify_list(&proposer->known, key, allocator->arena) < known_count ||
        !layout_place(allocator, &tidy, 0, &layout, allocator->arena))
        return;
    struct prospect *prospect = NEW(allocator->arena, struct prospect);
    *prospect =
        predictor_prospect(proposer->predictor, allocation_copy(proposer, &tidy, allocator->arena), layout);
    PUSH(allocator->arena, &proposer->prospects, prospect);
    PUSH(allocator->arena, &proposer->guesses, predictor_guess(proposer->predictor, prospect));
    if (is_better(proposer, proposer->prospects.count - 1, proposer->best))
        proposer->best = proposer->prospects.count - 1;
}

/* With so many accelerators of one design for each team: all jobs in one team, and each in its own. */
static void offer_uniform(struct proposer *proposer, int design, int count)
{
    for (int apart = 0; apart < 2; apart++) {
        const struct allocation allocation = {
            NEW_ARRAY(&proposer->scratch, int, proposer->job_count),
            NEW_ARRAY(&proposer->scratch, int, (int64_t)proposer->job_count * proposer->design_count)};
        for (int job = 0; job < proposer->job_count; job++) {
            allocation.teams[job] = apart * job;
            counts_of(proposer, &allocation, allocation.teams[job])[design] = count;
        }
        offer(proposer, &allocation);
    }
}

/* Takes up to `count` accelerators of a design that the team has. Returns how many, and their design. */
static int take_some(const struct proposer *proposer, int *counts, int count, int *design)
{
    *design = random_below(&proposer->allocator->random, proposer->design_count);
    for (int tries = 0; counts[*design] == 0 && tries < proposer->design_count; tries++)
        *design = (*design + 1) % proposer->design_count;
    const int taken = (int)min_int64(count, counts[*design]);
    counts[*design] -= taken;
    return taken;
}

static bool has_jobs(const struct proposer *proposer, const struct allocation *allocation, int team)
{
    return int_list_find((int_list){allocation->teams, proposer->job_count}, team) != NONE;
}

/* The job joins another team, or begins a new one with some of its accelerators. A team that it leaves empty
 * hands over all. */
static void change_team(const struct proposer *proposer, struct allocation *allocation, int job, int count)
{
    const int from = allocation->teams[job];
    const int to = random_below(&proposer->allocator->random, proposer->job_count);
    const bool is_new = !has_jobs(proposer, allocation, to);
    allocation->teams[job] = to;
    int *old_counts = counts_of(proposer, allocation, from);
    int design = 0;
    for (; !has_jobs(proposer, allocation, from) && design < proposer->design_count; design++) {
        counts_of(proposer, allocation, to)[design] += old_counts[design];
        old_counts[design] = 0;
    }
    const int taken = is_new && design == 0 ? take_some(proposer, old_counts, count, &design) : 0;
    if (taken > 0)
        counts_of(proposer, allocation, to)[design] += taken;
}

enum mutation { ADD, REMOVE, REDESIGN, EXCHANGE, HAND_OVER, CHANGE_TEAM, MUTATION_COUNT };

static void mutate(struct proposer *proposer, struct allocation *allocation)
{
    struct random *random = &proposer->allocator->random;
    const int most = 2 + proposer->allocator->platform->accelerator_count / 4;
    const int count = random_chance(random, 0.6) ? 1 : random_between(random, 1, most);
    const int job = random_below(random, proposer->job_count);
    int *counts = counts_of(proposer, allocation, allocation->teams[job]);
    const enum mutation mutation =
        (enum mutation)random_below(random, proposer->job_count > 1 ? MUTATION_COUNT : HAND_OVER);
    int design = 0;
    const int taken =
        mutation == ADD || mutation == CHANGE_TEAM ? 0 : take_some(proposer, counts, count, &design);
    if (mutation == HAND_OVER)
        counts_of(proposer, allocation,
                  allocation->teams[random_below(random, proposer->job_count)])[design] += taken;
    else if (mutation == CHANGE_TEAM)
        change_team(proposer, allocation, job, count);
    else if (mutation != REMOVE)
        counts[random_below(random, proposer->design_count)] += mutation == ADD ? count
                                                                : mutation == REDESIGN
                                                                    ? taken
                                                                    : random_between(random, 1, most);
    if (proposer->allocator->scenario && proposer->allocator->scenario->job_count > proposer->job_count &&
        random_chance(random, 0.1))
        allocation->prefers_taken = !allocation->prefers_taken;
}

/* Placing costs the square of the number of accelerators, so a large platform gets fewer mutations. */
static void evolve(struct proposer *proposer, int mutations)
{
    enum { SMALL_PLATFORM = 64 };
    struct random *random = &proposer->allocator->random;
    const double scale = fmax(1, (double)proposer->allocator->platform->accelerator_count / SMALL_PLATFORM);
    for (int m = 0; m < mutations / (scale * scale) && proposer->best != NONE; m++) {
        int parent = random_chance(random, 0.3) ? proposer->best : NONE;
        for (int round = 0; round < TOURNAMENT; round++) {
            const int rival = random_below(random, proposer->prospects.count);
            parent = is_better(proposer, rival, parent) ? rival : parent;
        }
        arena_clear(&proposer->scratch);
        struct allocation child =
            allocation_copy(proposer, &proposer->prospects.items[parent]->allocation, &proposer->scratch);
        do
            mutate(proposer, &child);
        while (random_chance(random, 0.4));
        offer(proposer, &child);
    }
    arena_free(&proposer->scratch);
}

struct proposer *proposer_create(struct allocator *allocator, struct predictor *predictor)
{
    struct proposer *proposer = NEW(allocator->arena, struct proposer);
    *proposer = (struct proposer){allocator, predictor, allocator->jobs.count,
                                  allocator->platform->designs.count, .best = NONE};
    for (int design = 0; design < proposer->design_count; design++)
        for (int count = allocator->platform->accelerator_count; count > 0; count -= 1 + count / 16)
            offer_uniform(proposer, design, count);
    evolve(proposer, FIRST_MUTATIONS);
    return proposer;
}

static bool builds_only(const struct proposer *proposer, const struct allocation *allocation, int design)
{
    for (int c = 0; c < proposer->job_count * proposer->design_count; c++)
        if (allocation->counts[c] > 0 && c % proposer->design_count != design)
            return false;
    return true;
}

static void guess_afresh(struct proposer *proposer)
{
    proposer->best = NONE;
    for (int p = 0; p < proposer->prospects.count; p++) {
        proposer->guesses.items[p] = predictor_guess(proposer->predictor, proposer->prospects.items[p]);
        proposer->best = is_better(proposer, p, proposer->best) ? p : proposer->best;
    }
}

struct prospect *proposer_best_of_design(struct proposer *proposer, int design)
{
    int best = NONE;
    for (int p = 0; p < proposer->prospects.count; p++)
        if (!proposer->prospects.items[p]->is_tried && is_better(proposer, p, best) &&
            (design == NONE || builds_only(proposer, &proposer->prospects.items[p]->allocation, design)))
            best = p;
    return best == NONE ? NULL : proposer->prospects.items[best];
}

struct prospect *proposer_next(struct proposer *proposer)
{
    guess_afresh(proposer);
    evolve(proposer, LATER_MUTATIONS);
    return proposer_best_of_design(proposer, NONE);
}
