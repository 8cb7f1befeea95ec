/* Local search on simulated latency. A round draws neighbours of the present candidate, changing units in
 * proportion to their blame for the critical path; estimates them all; and replays the most promising, with a
 * few at random, since the estimate is blind to overlap and contention. The best becomes the present
 * candidate, and the next round also tries all the improvements together.
 *
 * Once the drafts improve no further, the rest of the budget goes to leaps: a round of larger changes to the
 * best candidate, whose winner is taken up even if it is slower, and improved in turn. */
#include "mapping/search/best/local_search.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { NEIGHBOURS = 100, REPLAYS = 8, REPLAYS_AT_RANDOM = 3, PATIENCE = 5 };

/* What the drafts have missed is mostly what the estimate ranks low, so these rounds replay more. */
enum { REPLAYS_WHEN_LEAPING = 24, PATIENCE_AFTER_LEAP = 1, IDLE_LEAPS = 2 * LEAP_COUNT };

/* A replay must gain this share to count, so that rounding alone does not keep the search going. */
static const double least_gain = 1e-6;

/* A draft is given up if it is this many times as slow as the best so far. */
static const double hopeless = 1.25;

struct neighbour {
    struct candidate candidate;
    struct verdict estimated;
    int order;
};

struct walk {
    struct search *search;
    struct draft draft;
    struct verdict verdict;
    struct candidate together; /* the last round's improvements; no choices if there was at most one */
    struct draft home;         /* the best that a descent has ended on */
    struct verdict home_verdict;
    struct table replayed;
    int replays; /* a round */
    description words;
};

static int most_promising_first(const void *first, const void *second)
{
    const struct neighbour *a = first;
    const struct neighbour *b = second;
    const int order = verdict_compare(&a->estimated, &b->estimated);
    return order != 0 ? order : a->order - b->order;
}

static void describe_candidate(struct walk *walk, const struct candidate *candidate)
{
    const struct search *search = walk->search;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        describe_word(&walk->words, candidate->choices[unit]->number, search->arena);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        describe_word(&walk->words, candidate->designs[a], search->arena);
}

/* Notes the candidate in `seen`, and says whether it was new there. */
static bool is_first_sight(struct walk *walk, const struct candidate *candidate, struct table *seen,
                           struct arena *arena)
{
    const int64_t seen_before = seen->count;
    describe_candidate(walk, candidate);
    return identify(seen, &walk->words, arena) == seen_before;
}

/* One draw in four ignores blame: what is off the critical path can still crowd its links. */
static int draw_unit(const struct walk *walk)
{
    const struct unit_graph *graph = walk->search->graph;
    const float *blame_s = walk->verdict.blame_s;
    double total_s = 0;
    for (int l = 0; blame_s && l < graph->workload->layers.count; l++)
        total_s += blame_s[l];
    double left_s =
        random_chance(&walk->search->random, 0.25) ? 0 : random_unit(&walk->search->random) * total_s;
    for (int l = 0; blame_s && left_s > 0 && l < graph->workload->layers.count; l++) {
        left_s -= blame_s[l];
        if (left_s <= 0 && graph->layer_units[l] != NONE)
            return graph->layer_units[l];
    }
    return random_below(&walk->search->random, graph->units.count);
}

static void apply_random_moves(const struct walk *walk, const struct draft *draft, struct arena *scratch)
{
    do
        apply_random_move(walk->search, draft, draw_unit(walk), scratch);
    while (random_chance(&walk->search->random, 0.25));
}

/* By that kind of leap, or by moves if it is NULL. */
static int draw_neighbours(struct walk *walk, const enum leap *leap, struct neighbour *neighbours,
                           struct arena *scratch)
{
    struct search *search = walk->search;
    /* By how much the estimate misses the present candidate's peak memory. */
    const int64_t unseen_bytes =
        walk->verdict.excess_bytes - candidate_excess_bytes(search->estimator, &walk->draft.candidate);
    struct table drawn = {0};
    int count = 0;
    is_first_sight(walk, &walk->draft.candidate, &drawn, scratch);
    for (int n = 0; n < NEIGHBOURS && !judge_is_done(search->judge); n++) {
        const struct draft draft = {candidate_copy(search->estimator, &walk->draft.candidate, scratch),
                                    walk->draft.shortlists};
        if (leap)
            apply_random_leap(search, &draft, *leap, scratch);
        else
            apply_random_moves(walk, &draft, scratch);
        judge_count(search->judge, 1);
        if (!is_first_sight(walk, &draft.candidate, &drawn, scratch))
            continue;
        const struct verdict estimated = {candidate_latency_s(search->estimator, &draft.candidate),
                                          candidate_excess_bytes(search->estimator, &draft.candidate) +
                                              unseen_bytes};
        neighbours[count] = (struct neighbour){draft.candidate, estimated, count};
        count++;
    }
    qsort(neighbours, (size_t)count, sizeof *neighbours, most_promising_first);
    return count;
}

static int pick_entrants(struct walk *walk, const struct neighbour *neighbours, int count,
                         struct candidate *entrants)
{
    struct search *search = walk->search;
    int picked = 0;
    if (walk->together.choices)
        entrants[picked++] = walk->together;
    for (int n = 0; n < count && picked < walk->replays; n++)
        if ((picked < walk->replays - REPLAYS_AT_RANDOM || random_chance(&search->random, 0.25)) &&
            is_first_sight(walk, &neighbours[n].candidate, &walk->replayed, search->arena))
            entrants[picked++] = neighbours[n].candidate;
    return picked;
}

static bool improves(const struct verdict *challenger, const struct verdict *holder)
{
    struct verdict handicapped = *challenger;
    handicapped.value *= 1 + least_gain;
    return verdict_compare(&handicapped, holder) < 0;
}

/* Where `together` still has the present choice, it takes the improvement's. */
static void merge(const struct walk *walk, const struct candidate *together,
                  const struct candidate *improvement)
{
    for (int unit = 0; unit < walk->search->graph->units.count; unit++)
        if (together->choices[unit] == walk->draft.candidate.choices[unit])
            together->choices[unit] = improvement->choices[unit];
}

static bool advance(struct walk *walk, const struct candidate *entrants, const struct verdict *verdicts,
                    int count)
{
    const struct search *search = walk->search;
    int best = NONE;
    for (int e = 0; e < count; e++)
        if (improves(&verdicts[e], best == NONE ? &walk->verdict : &verdicts[best]))
            best = e;
    walk->together = (struct candidate){0};
    if (best == NONE)
        return false;
    for (int e = 0; e < count; e++) {
        if (e == best || !improves(&verdicts[e], &walk->verdict))
            continue;
        if (!walk->together.choices)
            walk->together = candidate_copy(search->estimator, &entrants[best], search->arena);
        merge(walk, &walk->together, &entrants[e]);
    }
    walk->draft.candidate = candidate_copy(search->estimator, &entrants[best], search->arena);
    walk->verdict = verdicts[best];
    return true;
}

/* One round. After a leap the walk goes to the best entrant, or has an infinite latency if none fits. */
static bool play_round(struct walk *walk, const enum leap *leap, bool *has_advanced, struct error *error)
{
    struct arena scratch = {0};
    struct neighbour *neighbours = NEW_ARRAY(&scratch, struct neighbour, NEIGHBOURS);
    struct candidate entrants[REPLAYS_WHEN_LEAPING];
    struct verdict verdicts[REPLAYS_WHEN_LEAPING];
    const int count =
        pick_entrants(walk, neighbours, draw_neighbours(walk, leap, neighbours, &scratch), entrants);
    const bool ran = search_replay(walk->search, entrants, count, verdicts, error);
    if (leap)
        walk->verdict.value = INFINITY;
    *has_advanced = ran && advance(walk, entrants, verdicts, count);
    arena_free(&scratch);
    return ran;
}

static bool descend(struct walk *walk, int patience, struct error *error)
{
    walk->together = (struct candidate){0};
    for (int idle = 0; idle < patience && !judge_is_done(walk->search->judge);) {
        bool has_advanced = false;
        if (!play_round(walk, NULL, &has_advanced, error))
            return false;
        idle = has_advanced ? 0 : idle + 1;
    }
    walk->together = (struct candidate){0};
    return true;
}

/* Says whether the walk had found a better one. */
static bool move_home(struct walk *walk)
{
    if (walk->home.shortlists && !improves(&walk->verdict, &walk->home_verdict))
        return false;
    walk->home = walk->draft;
    walk->home_verdict = walk->verdict;
    return true;
}

static bool is_hopeless(const struct walk *walk, const struct verdict *verdict)
{
    return verdict->value > hopeless * walk->search->judge->result->score;
}

/* The kinds of leap take turns: in one round, the smallest changes would win every replay. */
static bool leap_from_home(struct walk *walk, struct error *error)
{
    walk->replays = REPLAYS_WHEN_LEAPING;
    for (int turn = 0, idle = 0; idle < IDLE_LEAPS && !judge_is_done(walk->search->judge); turn++) {
        const enum leap leap = (enum leap)(turn % LEAP_COUNT);
        walk->draft = walk->home;
        walk->verdict = walk->home_verdict;
        walk->together = (struct candidate){0};
        bool has_landed = false;
        if (!play_round(walk, &leap, &has_landed, error))
            return false;
        if (has_landed && !is_hopeless(walk, &walk->verdict) && !descend(walk, PATIENCE_AFTER_LEAP, error))
            return false;
        idle = move_home(walk) ? 0 : idle + 1;
    }
    return true;
}

bool polish(struct search *search, const struct draft *drafts, int count, struct error *error)
{
    struct candidate *candidates = NEW_ARRAY(search->arena, struct candidate, count);
    struct verdict *verdicts = NEW_ARRAY(search->arena, struct verdict, count);
    bool *is_done = NEW_ARRAY(search->arena, bool, count);
    for (int d = 0; d < count; d++)
        candidates[d] = drafts[d].candidate;
    if (!search_replay(search, candidates, count, verdicts, error))
        return false;
    struct walk walk = {search, .replays = REPLAYS};
    struct table started = {0};
    assert(count > 0);
    for (int turn = 0; turn < count; turn++) {
        int next = NONE;
        for (int d = 0; d < count; d++)
            if (!is_done[d] && (next == NONE || verdict_compare(&verdicts[d], &verdicts[next]) < 0))
                next = d;
        assert(next != NONE);
        if (turn > 0 && is_hopeless(&walk, &verdicts[next]))
            break;
        is_done[next] = true;
        walk.draft = drafts[next];
        walk.verdict = verdicts[next];
        if (is_first_sight(&walk, &walk.draft.candidate, &started, search->arena) &&
            !descend(&walk, PATIENCE, error))
            return false;
        move_home(&walk);
    }
    return leap_from_home(&walk, error);
}
