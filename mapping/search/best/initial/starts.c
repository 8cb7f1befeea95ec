/* Every promising mix of designs is outlined with every number of micro-batches. Outlines err alike on starts
 * that are alike, so each start that is taken makes those that resemble it look slower. */
#include "mapping/search/best/initial/starts.h"

#include <math.h>
#include <string.h>

#include "mapping/search/best/initial/mixes.h"
#include "mapping/search/designs.h"
#include "sim/base/number.h"

enum {
    MOST_MIXES_TRIED = 400,
    MIXES_AN_EVALUATION = 3,
    EVALUATIONS_A_START = 240,
    FEWEST_STARTS = 2,
    MOST_STARTS = 12
};

/* A start is taken only if its outline is within this factor of the best. */
static const double promising = 1.25;

/* By this factor a start looks slower for each thing that it shares with one that was taken. */
static const double resemblance = 1.04;

static bool is_listed(design_assignments assignments, int_list designs)
{
    EACH (other, assignments)
        if (int_lists_equal((int_list){*other, designs.count}, designs))
            return true;
    return false;
}

/* The best mix changes slowly with the size of the micro-batch, so it is sought only for the largest and the
 * smallest. */
static design_assignments mixes_for(const struct search *search, subproblem_list subproblems)
{
    const int64_t asked = min_int64(search->options->budget, MOST_MIXES_TRIED);
    const int most_tried =
        (int)min_int64(MOST_MIXES_TRIED, asked > 0 ? asked * MIXES_AN_EVALUATION : INT64_MAX);
    design_assignments mixes = promising_mixes(subproblems.items[0], most_tried);
    const design_assignments more =
        subproblems.count > 1 ? promising_mixes(subproblems.items[subproblems.count - 1], most_tried)
                              : (design_assignments){0};
    EACH (designs, more)
        if (!is_listed(mixes, (int_list){*designs, search->platform->accelerator_count}))
            PUSH(search->arena, &mixes, *designs);
    return mixes;
}

/* The inputs of a micro-batch arrive while the one before is computed. */
struct start start_of(struct subproblem *subproblem, const int *designs)
{
    const struct pricing pricing = subproblem_pricing(subproblem, designs);
    const struct outline outline =
        shortlister_outline(subproblem->shortlister, subproblem->rules->all, &pricing);
    const double period_s =
        fmax(fmax(outline.time_s - outline.input_s, outline.input_s), subproblem->streaming_s);
    return (struct start){subproblem, designs,
                          fmax(outline.time_s, subproblem->streaming_s) +
                              (search_microbatches(&subproblem->search) - 1) * period_s};
}

/* Of starts that are nearly as good, the one with fewer micro-batches is quicker to replay. */
static double rank_s(const struct start *start)
{
    enum { WORK_A_SHARD = 10 };
    const struct search *search = &start->subproblem->search;
    const double shards = (double)search->workload->layers.count * search->platform->accelerator_count;
    return weighed_s(start->outline_s, WORK_A_SHARD * shards * search_microbatches(search));
}

static bool is_mixed(const struct platform *platform, const int *designs)
{
    for (int a = 1; a < platform->accelerator_count; a++)
        if (designs[a] != designs[0])
            return true;
    return false;
}

static int shared_traits(const struct platform *platform, const struct start *a, const struct start *b)
{
    return (a->subproblem == b->subproblem) + (a->designs == b->designs) +
           have_same_mix(platform, a->designs, b->designs) +
           (is_mixed(platform, a->designs) && is_mixed(platform, b->designs));
}

static int start_count(const struct search *search)
{
    const int64_t budget = evaluator_budget(search->evaluator);
    return (int)min_int64(MOST_STARTS, max_int64(search->options->budget > 0 ? 1 : FEWEST_STARTS,
                                                 budget / EVALUATIONS_A_START));
}

/* Outlines are least sure of mixed designs. So if several starts were taken, and all are mixed, this adds the
 * best with one design for all, unless that is hopeless. */
static void add_unmixed(const struct search *search, start_list all, start_list *taken)
{
    const struct start *best = NULL;
    EACH (start, all)
        if (!is_mixed(search->platform, start->designs) && (!best || start->outline_s < best->outline_s))
            best = start;
    EACH (start, *taken)
        if (!is_mixed(search->platform, start->designs))
            return;
    if (best && taken->count > 1 && best->outline_s <= 2 * taken->items[0].outline_s)
        PUSH(search->arena, taken, *best);
}

/* Outlines know no energy, so every design is also tried on all the accelerators that offer it. */
static void add_each_design(const struct search *search, start_list *taken)
{
    const int count = search->platform->accelerator_count;
    const struct start lead = taken->items[0];
    for (int design = 0; design < search->platform->designs.count; design++) {
        int *designs = COPY_ARRAY(search->arena, int, lead.designs, count);
        for (int a = 0; a < count; a++)
            designs[a] = int_list_find(open_designs(search, a), design) != NONE ? design : designs[a];
        bool is_taken = false;
        EACH (start, *taken)
            is_taken = is_taken || memcmp(start->designs, designs, (size_t)count * sizeof *designs) == 0;
        const struct start start = is_taken ? lead : start_of(lead.subproblem, designs);
        if (!is_taken)
            PUSH(search->arena, taken, start);
    }
}

start_list choose_starts(const struct search *search, subproblem_list subproblems)
{
    const design_assignments mixes = mixes_for(search, subproblems);
    start_list all = {0};
    LIST(double) ranks_s = {0}; /* NaN once a start is taken */
    EACH (subproblem, subproblems) {
        EACH (designs, mixes) {
            const struct start start = start_of(*subproblem, *designs);
            PUSH(search->arena, &all, start);
            PUSH(search->arena, &ranks_s, rank_s(&start));
        }
    }
    start_list taken = {0};
    while (taken.count < start_count(search)) {
        int next = NONE;
        for (int i = 0; i < all.count; i++)
            if (!isnan(ranks_s.items[i]) && (next == NONE || ranks_s.items[i] < ranks_s.items[next]) &&
                (taken.count == 0 || all.items[i].outline_s <= promising * taken.items[0].outline_s))
                next = i;
        if (next == NONE)
            break;
        all.items[next].is_leading = taken.count == 0;
        PUSH(search->arena, &taken, all.items[next]);
        ranks_s.items[next] = NAN;
        for (int i = 0; i < all.count; i++)
            ranks_s.items[i] *=
                pow(resemblance, shared_traits(search->platform, &all.items[i], &all.items[next]));
    }
    add_unmixed(search, all, &taken);
    if (search->s_per_j > 0 && taken.count > 0)
        add_each_design(search, &taken);
    return taken;
}
