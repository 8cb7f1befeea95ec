/* MARS (Shen et al., DAC 2023), the outer level: a genetic algorithm that picks the sets, their designs and
 * their runs of layers. Genes are real numbers, read as priorities. Each generation's leaders are replayed,
 * and their simulated latency is their fitness; the rest are ranked by the estimate, scaled by what replays
 * have shown of its bias. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mapping/search/baseline.h"
#include "mapping/search/designs.h"
#include "mapping/search/mars/inner.h"
#include "mapping/search/mars/mars.h"
#include "sim/base/number.h"

enum {
    POPULATION = 24,
    LEADERS = 6,
    REFINING_BUDGET = 240,
    LARGEST_SET = 32,
    IMMIGRANTS = 4,
    MOST_ON_THE_SAME_SETS = 3,
    TRIES_FOR_A_NEW_CHILD = 20
};

/* A candidate set's genes: its priority, where its run ends, and a priority for each design. */
enum { GENE_PRIORITY, GENE_END, GENE_FIRST_DESIGN };

/* Ends reach past the last layer, so that a set often takes all that is left. */
static const double end_overshoot = 1.25;
static const double crossover_chance = 0.5;

struct individual {
    double *genes;
    LIST(struct layer_run) runs; /* here `set` is an index into the clusters */
    struct selection selection;
    double estimate_s;
    bool is_replayed;
    struct score score; /* until then, estimated */
    int birth;
};

struct mars {
    struct search *search;
    struct inner_level *inner;
    cluster_list clusters;
    int genes_a_set;
    LIST(struct individual) population;
    int births;
    struct table seen;
    description words;
    int64_t reserve_bytes;           /* by how much the estimate has been found to miss peak memory */
    double simulated_s, estimated_s; /* summed over replays */
};

static double *genes_of(const struct mars *mars, const struct individual *individual, int cluster)
{
    return individual->genes + (ptrdiff_t)cluster * mars->genes_a_set;
}

static int end_of(const struct mars *mars, const double *genes)
{
    const int unit_count = mars->search->graph->units.count;
    return (int)min_int64(unit_count, lround(genes[GENE_END] * end_overshoot * unit_count));
}

/* The cluster with the highest priority of those that are free and whose run would end past `first`. */
static int next_cluster(const struct mars *mars, const struct individual *individual, const bool *taken,
                        int first)
{
    int chosen = NONE;
    for (int c = 0; c < mars->clusters.count; c++) {
        const double *genes = genes_of(mars, individual, c);
        if (end_of(mars, genes) <= first ||
            (chosen != NONE && genes[GENE_PRIORITY] <= genes_of(mars, individual, chosen)[GENE_PRIORITY]))
            continue;
        bool is_free = true;
        EACH (accelerator, mars->clusters.items[c].accelerators)
            is_free = is_free && !taken[*accelerator];
        chosen = is_free ? c : chosen;
    }
    return chosen;
}

static void decode_runs(const struct mars *mars, struct individual *individual)
{
    struct search *search = mars->search;
    struct arena scratch = {0};
    bool *taken = NEW_ARRAY(&scratch, bool, search->platform->accelerator_count);
    assert(mars->clusters.count > 0);
    individual->runs.count = 0;
    int first = 0;
    for (int c = next_cluster(mars, individual, taken, 0); c != NONE;
         c = next_cluster(mars, individual, taken, first)) {
        const int end = end_of(mars, genes_of(mars, individual, c));
        PUSH(search->arena, &individual->runs, (struct layer_run){first, end, c});
        EACH (accelerator, mars->clusters.items[c].accelerators)
            taken[*accelerator] = true;
        first = end;
    }
    if (individual->runs.count == 0)
        PUSH(search->arena, &individual->runs, (struct layer_run){0});
    individual->runs.items[individual->runs.count - 1].end = search->graph->units.count;
    arena_free(&scratch);
}

static void decode_designs(const struct mars *mars, struct individual *individual)
{
    const struct platform *platform = mars->search->platform;
    int *designs = individual->selection.designs;
    for (int a = 0; a < platform->accelerator_count; a++)
        designs[a] = platform->nodes.items[a].designs.items[0];
    EACH (run, individual->runs) {
        const double *priorities = genes_of(mars, individual, run->set) + GENE_FIRST_DESIGN;
        EACH (accelerator, mars->clusters.items[run->set].accelerators)
            EACH (design, platform->nodes.items[*accelerator].designs)
                if (priorities[*design] > priorities[designs[*accelerator]])
                    designs[*accelerator] = *design;
    }
}

/* Decodes the genes, and says whether they stand for something not yet seen. */
static bool is_new(struct mars *mars, struct individual *individual)
{
    struct arena *arena = mars->search->arena;
    decode_runs(mars, individual);
    decode_designs(mars, individual);
    DESCRIBE(&mars->words, arena, mars->reserve_bytes);
    EACH (run, individual->runs) {
        DESCRIBE(&mars->words, arena, (int64_t)run->end * mars->clusters.count + run->set);
        EACH (accelerator, mars->clusters.items[run->set].accelerators)
            DESCRIBE(&mars->words, arena, individual->selection.designs[*accelerator]);
    }
    const int64_t seen_before = mars->seen.count;
    return identify(&mars->seen, &mars->words, arena) == seen_before;
}

typedef void run_solver(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                        const struct selection *selection);

/* A layer of a kind that the set cannot run goes elsewhere, and cuts the run in two. */
static void solve_runs(struct mars *mars, const struct individual *individual, run_solver *solve)
{
    struct search *search = mars->search;
    const struct selection *selection = &individual->selection;
    EACH (run, individual->runs) {
        const int_list accelerators = mars->clusters.items[run->set].accelerators;
        struct layer_run part = {run->first, .set = estimator_add_set(search->estimator, accelerators)};
        for (; part.first < run->end; part.first = part.end + 1) {
            part.end = part.first;
            while (part.end < run->end && set_runs_unit(search, accelerators, selection->designs, part.end))
                part.end++;
            if (part.first < part.end)
                solve(mars->inner, part, mars->reserve_bytes, selection);
            if (part.end < run->end)
                selection->choices[part.end] = whole_on_fastest(search, selection->designs, part.end);
        }
    }
}

static void add_to_population(struct mars *mars, struct individual *individual)
{
    struct search *search = mars->search;
    solve_runs(mars, individual, inner_level_solve);
    individual->estimate_s = selection_latency_s(search->estimator, &individual->selection);
    individual->score.excess_bytes =
        selection_excess_bytes(search->estimator, &individual->selection) + mars->reserve_bytes;
    individual->birth = mars->births++;
    PUSH(search->arena, &mars->population, *individual);
}

static struct individual blank_individual(const struct mars *mars)
{
    const struct search *search = mars->search;
    return (struct individual){
        .genes = NEW_ARRAY(search->arena, double, (int64_t)mars->clusters.count * mars->genes_a_set),
        .selection = selection_create(search->estimator, search->arena),
    };
}

/* Design genes follow each design's speed on the units from `first` up to `end`, with a little noise. */
static void follow_speeds(struct mars *mars, double *genes, int first, int end)
{
    struct search *search = mars->search;
    double *priorities = genes + GENE_FIRST_DESIGN;
    double fastest_s = INFINITY;
    for (int d = 0; d < search->platform->designs.count; d++) {
        priorities[d] = units_time_s(search->estimator, d, first, end);
        fastest_s = fmin(fastest_s, priorities[d]);
    }
    for (int d = 0; d < search->platform->designs.count; d++)
        priorities[d] =
            (priorities[d] > 0 ? fastest_s / priorities[d] : 1) * (0.8 + 0.2 * random_unit(&search->random));
}

/* Whole groups start with an advantage, the more so the larger they are. */
static void draw_founder(struct mars *mars, struct individual *founder)
{
    struct search *search = mars->search;
    follow_speeds(mars, founder->genes, 0, search->graph->units.count);
    for (int c = 0; c < mars->clusters.count; c++) {
        const struct cluster *cluster = &mars->clusters.items[c];
        const double share = (double)cluster->accelerators.count / search->platform->accelerator_count;
        double *genes = genes_of(mars, founder, c);
        memmove(genes, founder->genes, (size_t)mars->genes_a_set * sizeof *genes);
        genes[GENE_PRIORITY] =
            random_unit(&search->random) * (cluster->is_group ? 0.7 + 0.3 * sqrt(share) : 0.7);
        genes[GENE_END] = random_unit(&search->random);
    }
    decode_runs(mars, founder);
    EACH (run, founder->runs)
        follow_speeds(mars, genes_of(mars, founder, run->set), run->first, run->end);
}

static const struct individual *pick_parent(const struct mars *mars, int parent_count)
{
    struct random *random = &mars->search->random;
    return &mars->population.items[random_below(random, 1 + random_below(random, parent_count))];
}

/* The genes of unused sets have no effect, so mutation favours those of the sets in use. */
static void mutate(struct mars *mars, struct individual *child, const struct individual *parent)
{
    struct random *random = &mars->search->random;
    const int in_use = parent->runs.items[random_below(random, parent->runs.count)].set;
    double *own = genes_of(mars, child, in_use);
    double *other = genes_of(mars, child, random_below(random, mars->clusters.count));
    const double step = pow(random_unit(random), 3) * (random_chance(random, 0.5) ? 0.5 : -0.5);
    switch (random_below(random, 5)) {
    case 0:
        own[random_below(random, mars->genes_a_set)] = random_unit(random);
        break;
    case 1: /* another set takes over the run */
        memmove(other, own, (size_t)mars->genes_a_set * sizeof *own);
        own[GENE_PRIORITY] *= random_unit(random);
        break;
    case 2:
        other[GENE_PRIORITY] = fmax(other[GENE_PRIORITY], own[GENE_PRIORITY] + step);
        other[GENE_END] = random_unit(random);
        break;
    default:
        own[GENE_END] = fmin(1, fmax(0, own[GENE_END] + step));
    }
}

static void breed(struct mars *mars, struct individual *child, int parent_count)
{
    struct random *random = &mars->search->random;
    const struct individual *parent = pick_parent(mars, parent_count);
    const struct individual *mate =
        random_chance(random, crossover_chance) ? pick_parent(mars, parent_count) : parent;
    for (int c = 0; c < mars->clusters.count; c++)
        memcpy(genes_of(mars, child, c), genes_of(mars, random_chance(random, 0.5) ? parent : mate, c),
               (size_t)mars->genes_a_set * sizeof *child->genes);
    do
        mutate(mars, child, parent);
    while (random_chance(random, 0.3));
}

/* Returns how many were born: none once the space is used up. */
static int add_generation(struct mars *mars)
{
    const int parent_count = mars->population.count;
    for (int c = 0; c < POPULATION && !evaluator_is_done(mars->search->evaluator); c++) {
        struct individual child = blank_individual(mars);
        for (int attempt = 0; attempt < TRIES_FOR_A_NEW_CHILD; attempt++) {
            if (parent_count == 0 || c < IMMIGRANTS)
                draw_founder(mars, &child);
            else
                breed(mars, &child, parent_count);
            if (is_new(mars, &child)) {
                add_to_population(mars, &child);
                evaluator_count(mars->search->evaluator, 1);
                break;
            }
        }
    }
    return mars->population.count - parent_count;
}

static int fitter_first(const void *first, const void *second)
{
    const struct individual *a = first;
    const struct individual *b = second;
    const int order = score_compare(&a->score, &b->score);
    return order != 0 ? order : a->birth - b->birth;
}

static void rank(struct mars *mars)
{
    const double bias = mars->estimated_s > 0 ? mars->simulated_s / mars->estimated_s : 1;
    EACH (individual, mars->population)
        if (!individual->is_replayed)
            individual->score.value = individual->estimate_s * bias;
    qsort(mars->population.items, (size_t)mars->population.count, sizeof *mars->population.items,
          fitter_first);
}

static bool use_the_same_sets(const struct individual *a, const struct individual *b)
{
    bool same = a->runs.count == b->runs.count;
    for (int r = 0; same && r < a->runs.count; r++)
        same = a->runs.items[r].set == b->runs.items[r].set;
    return same;
}

/* The fittest survive, but only a few on the same sets: else one lineage soon fills the population. */
static void select_survivors(struct mars *mars)
{
    struct individual *population = mars->population.items;
    int kept = 0;
    for (int i = 0; i < mars->population.count && kept < POPULATION; i++) {
        int kin = 0;
        for (int k = 0; k < kept; k++)
            kin += use_the_same_sets(&population[k], &population[i]);
        if (kin < MOST_ON_THE_SAME_SETS)
            population[kept++] = population[i];
    }
    mars->population.count = kept;
}

static void learn(struct mars *mars, struct individual *leader, struct score score)
{
    if (score.excess_bytes > 0 && !evaluator_best(mars->search->evaluator)->mapping)
        mars->reserve_bytes = max_int64(
            mars->reserve_bytes,
            score.excess_bytes - selection_excess_bytes(mars->search->estimator, &leader->selection));
    if (isfinite(score.value)) {
        mars->simulated_s += score.value;
        mars->estimated_s += leader->estimate_s;
    }
    leader->is_replayed = true;
    leader->score = score;
}

static bool replay_leaders(struct mars *mars, int *replayed, struct error *error)
{
    struct individual *leaders[LEADERS];
    struct selection selections[LEADERS];
    struct score scores[LEADERS];
    *replayed = 0;
    EACH (individual, mars->population) {
        if (individual->is_replayed || *replayed == LEADERS)
            continue;
        leaders[*replayed] = individual;
        selections[(*replayed)++] = individual->selection;
    }
    if (!search_evaluate_selections(mars->search, selections, *replayed, scores, error))
        return false;
    for (int l = 0; l < *replayed; l++)
        learn(mars, leaders[l], scores[l]);
    return true;
}

static bool refine_winner(struct mars *mars, struct error *error)
{
    struct search *search = mars->search;
    if (mars->population.count == 0 || evaluator_is_interrupted(search->evaluator) ||
        evaluator_budget(search->evaluator) < REFINING_BUDGET)
        return true;
    const struct individual *winner = &mars->population.items[0];
    solve_runs(mars, winner, inner_level_refine);
    return search_evaluate_selections(search, &winner->selection, 1, NULL, error);
}

static cluster_list eligible_sets(const struct search *search)
{
    const cluster_list all = platform_clusters(search->platform, search->arena);
    cluster_list sets = {0};
    EACH (cluster, all)
        if (cluster->accelerators.count <= LARGEST_SET &&
            platform_allows_set(search->platform, cluster->accelerators))
            PUSH(search->arena, &sets, *cluster);
    return sets;
}

/* The inner level alone, within the baseline's sets and designs. */
static bool shard_baseline(struct search *search, struct error *error)
{
    const struct selection selection = baseline_selection(search);
    struct inner_level *inner = inner_level_create(search);
    for (struct layer_run run = {0}; run.first < search->graph->units.count; run.first = run.end) {
        run.set = selection.choices[run.first]->set;
        while (run.end < search->graph->units.count && selection.choices[run.end]->set == run.set)
            run.end++;
        inner_level_solve(inner, run, 0, &selection);
    }
    evaluator_count(search->evaluator, 1);
    return search_evaluate_selections(search, &selection, 1, NULL, error);
}

bool search_mars(struct search *search, struct error *error)
{
    if (search->options->without[FEATURE_DESIGNS])
        return shard_baseline(search, error);
    struct mars mars = {
        .search = search,
        .inner = inner_level_create(search),
        .clusters = eligible_sets(search),
        .genes_a_set = GENE_FIRST_DESIGN + search->platform->designs.count,
    };
    while (!evaluator_is_done(search->evaluator)) {
        const int born = add_generation(&mars);
        int replayed = 0;
        if (mars.population.count == 0)
            break;
        rank(&mars);
        if (!replay_leaders(&mars, &replayed, error))
            return false;
        rank(&mars);
        select_survivors(&mars);
        if (born == 0 && replayed == 0)
            break;
    }
    return refine_winner(&mars, error);
}
