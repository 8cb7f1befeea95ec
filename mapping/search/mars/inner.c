/* A layer's gene is a priority for each dimension, once for exclusive and once for shared shards. Fitness is
 * the estimated time of the run's units and of the edges that end in it, so a child recomputes only what
 * differs from its parent. The best gene of each layer on each set seeds later runs that hold that layer. */
#include "mapping/search/mars/inner.h"

#include <math.h>
#include <string.h>

#include "mapping/search/baseline.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

enum {
    POPULATION = 12,
    CHILDREN_A_RUN = 60,
    CHILDREN_A_LAYER = 1,
    CHILDREN_A_NEW_LAYER = 30,
    LAYERS_OF_GRACE = 25, /* so that a short run, too, gets a thorough first search */
    REFINING_ROUNDS = 6,
    LONGEST_STRETCH = 12,
};

static const double priority_spent_by_a_cut = 0.15;
static const double priority_of_no_sharing = 0.8;
static const double crossover_chance = 0.2;

struct gene {
    double exclusive[MAX_DIMENSIONS];
    double shared[MAX_DIMENSIONS];
};

struct locus {
    const struct gene *gene;
    const struct choice *choice;
    double time_s; /* of the unit, and of its edges to earlier ones */
};

struct genome {
    struct locus *loci; /* from the run's first unit */
    double time_s;
    int64_t excess_bytes; /* 0 if it fits */
};

struct inner_level {
    struct search *search;
    description words;
    struct table known_runs, known_machines;
    LIST(const struct choice **) solutions;
    LIST(struct gene **) best_genes; /* by machine (a set with its designs), then unit; NULL until solved */
};

struct evolution {
    struct search *search;
    struct layer_run run;
    int length;
    int set_size;
    int64_t room_bytes;
    const struct selection *selection;
    bool *is_stale; /* by locus, of the child being made */
    struct arena *arena;
};

struct inner_level *inner_level_create(struct search *search)
{
    struct inner_level *level = NEW(search->arena, struct inner_level);
    level->search = search;
    return level;
}

static int largest_prime_factor(int number)
{
    for (int factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return largest_prime_factor(number / factor);
    return number;
}

/* Each prime factor of the set's size cuts the dimension with the highest priority left. */
static struct sharding decode_cuts(const struct gene *gene, const struct layer *layer, int set_size)
{
    struct gene left = *gene;
    int parts[MAX_DIMENSIONS];
    for (int d = 0; d < MAX_DIMENSIONS; d++)
        parts[d] = 1;
    for (int rest = set_size; rest > 1; rest /= largest_prime_factor(rest)) {
        const int factor = largest_prime_factor(rest);
        int chosen = NONE;
        for (int d = 0; d < layer->dimension_count; d++)
            if (layer->dimensions[d].kind != DIMENSION_SEQUENTIAL &&
                (int64_t)parts[d] * factor <= layer->dimensions[d].size &&
                (chosen == NONE || left.exclusive[d] > left.exclusive[chosen]))
                chosen = d;
        if (chosen != NONE) {
            parts[chosen] *= factor;
            left.exclusive[chosen] -= priority_spent_by_a_cut;
        }
    }
    struct sharding sharding = sharding_whole();
    for (int d = 0; d < layer->dimension_count; d++)
        if (parts[d] > 1)
            sharding.cuts[sharding.cut_count++] = (struct cut){d, parts[d], NULL};
    return sharding;
}

static const struct choice *decode(const struct evolution *evolution, const struct gene *gene, int unit)
{
    const struct layer *layer = unit_layer(evolution->search->graph, unit);
    const bool *without = evolution->search->options->without;
    struct sharding sharding = without[FEATURE_SHARDING] ? baseline_sharding(layer, evolution->set_size)
                                                         : decode_cuts(gene, layer, evolution->set_size);
    int shared = NONE;
    for (int d = 0; d < layer->dimension_count && !without[FEATURE_SHARDING] && !without[FEATURE_SS]; d++) {
        sharding.shared_dimension = d;
        if (gene->shared[d] > (shared == NONE ? priority_of_no_sharing : gene->shared[shared]) &&
            sharding_is_legal(evolution->search->workload, layer, &sharding))
            shared = d;
    }
    sharding.shared_dimension = shared;
    return estimator_choice(evolution->search->estimator, unit, evolution->run.set, &sharding);
}

static void set_locus(const struct evolution *evolution, struct genome *genome, int at,
                      const struct gene *gene, const struct choice *choice)
{
    const struct unit_graph *graph = evolution->search->graph;
    const int unit = evolution->run.first + at;
    genome->loci[at].gene = gene;
    if (genome->loci[at].choice == choice)
        return;
    genome->loci[at].choice = choice;
    evolution->is_stale[at] = true;
    EACH (edge, graph->units.items[unit].edges) {
        const int other = edge_other_end(&graph->edges.items[*edge], unit);
        if (other > unit && other < evolution->run.end)
            evolution->is_stale[other - evolution->run.first] = true;
    }
}

static void set_gene(const struct evolution *evolution, struct genome *genome, int at,
                     const struct gene *gene)
{
    set_locus(evolution, genome, at, gene, decode(evolution, gene, evolution->run.first + at));
}

static const struct choice *choice_at(const struct evolution *evolution, const struct genome *genome,
                                      int unit)
{
    return unit < evolution->run.first ? evolution->selection->choices[unit]
                                       : genome->loci[unit - evolution->run.first].choice;
}

static double locus_time_s(const struct evolution *evolution, const struct genome *genome, int unit)
{
    const struct search *search = evolution->search;
    double time_s = choice_time_s(search->estimator, unit, choice_at(evolution, genome, unit),
                                  evolution->selection->designs);
    EACH (index, search->graph->units.items[unit].edges) {
        const struct edge *edge = &search->graph->edges.items[*index];
        if (edge_other_end(edge, unit) < unit)
            time_s += edge_time_s(search->estimator, edge, choice_at(evolution, genome, edge->from),
                                  choice_at(evolution, genome, edge->to));
    }
    return time_s;
}

static void evaluate(const struct evolution *evolution, struct genome *genome)
{
    int64_t weight_bytes = 0;
    int64_t buffer_bytes = 0;
    genome->time_s = 0;
    for (int at = 0; at < evolution->length; at++) {
        struct locus *locus = &genome->loci[at];
        if (evolution->is_stale[at])
            locus->time_s = locus_time_s(evolution, genome, evolution->run.first + at);
        evolution->is_stale[at] = false;
        genome->time_s += locus->time_s;
        weight_bytes += locus->choice->weight_bytes;
        buffer_bytes = max_int64(buffer_bytes, locus->choice->buffer_bytes);
    }
    genome->excess_bytes = max_int64(0, weight_bytes + buffer_bytes - evolution->room_bytes);
}

static bool is_fitter(const struct genome *a, const struct genome *b)
{
    return a->excess_bytes != b->excess_bytes ? a->excess_bytes < b->excess_bytes : a->time_s < b->time_s;
}

static struct gene *random_gene(const struct evolution *evolution)
{
    struct gene *gene = NEW(evolution->arena, struct gene);
    for (int d = 0; d < MAX_DIMENSIONS; d++) {
        gene->exclusive[d] = random_unit(&evolution->search->random);
        gene->shared[d] = random_unit(&evolution->search->random);
    }
    return gene;
}

/* A neighbour's gene, a random one, or the layer's own with new priorities for shared shards. */
static const struct gene *draw_gene(const struct evolution *evolution, const struct genome *genome, int at)
{
    struct random *random = &evolution->search->random;
    const int near = at + random_between(random, -3, 3);
    if (near >= 0 && near < evolution->length && near != at && random_chance(random, 0.25))
        return genome->loci[near].gene;
    struct gene *gene = random_gene(evolution);
    if (random_chance(random, 0.2))
        memcpy(gene->exclusive, genome->loci[at].gene->exclusive, sizeof gene->exclusive);
    return gene;
}

/* Neighbours that are cut alike exchange least, and layers of one kind suit the same cut, so a gene goes to a
 * stretch of layers, or to all of a kind. Now and then the next layer changes with it. */
static void mutate(const struct evolution *evolution, struct genome *child)
{
    struct random *random = &evolution->search->random;
    const struct unit *units = evolution->search->graph->units.items + evolution->run.first;
    const bool is_by_kind = random_chance(random, 0.4);
    int at = random_below(random, evolution->length);
    do {
        const struct gene *gene = draw_gene(evolution, child, at);
        const struct choice *choice = decode(evolution, gene, evolution->run.first + at);
        for (int other = 0; is_by_kind && other < evolution->length; other++)
            if (units[other].kind == units[at].kind)
                set_locus(evolution, child, other, gene, choice);
        const int end = at + (random_chance(random, 0.25) ? random_between(random, 2, LONGEST_STRETCH) : 1);
        for (; at < end && at < evolution->length; at++)
            set_gene(evolution, child, at, gene);
    } while (at < evolution->length && random_chance(random, 0.4));
}

static void cross(const struct evolution *evolution, struct genome *child, const struct genome *mate)
{
    struct random *random = &evolution->search->random;
    const int first = random_below(random, evolution->length);
    const int last = random_between(random, first, evolution->length - 1);
    for (int at = first; at <= last; at++)
        set_locus(evolution, child, at, mate->loci[at].gene, mate->loci[at].choice);
}

/* The population is kept in order, the fittest first. The child's memory is exchanged for the loser's. */
static void admit(struct genome *population, int count, struct genome *child)
{
    int place = count - 1;
    if (!is_fitter(child, &population[place]))
        return;
    while (place > 0 && is_fitter(child, &population[place - 1]))
        place--;
    if (place > 0 && !is_fitter(&population[place - 1], child))
        return;
    const struct genome loser = population[count - 1];
    memmove(&population[place + 1], &population[place], (size_t)(count - 1 - place) * sizeof *population);
    population[place] = *child;
    *child = loser;
}

static struct genome empty_genome(const struct evolution *evolution)
{
    return (struct genome){NEW_ARRAY(evolution->arena, struct locus, evolution->length), INFINITY, INT64_MAX};
}

/* Each founder gives one random gene to all layers, but every second founder keeps the known best genes. */
static int found_population(const struct evolution *evolution, struct genome *population,
                            struct gene **best_genes)
{
    int new_layers = 0;
    for (int at = 0; at < evolution->length; at++)
        new_layers += !best_genes[at];
    const int founder_count = new_layers > 0 ? POPULATION : 1;
    for (int p = 0; p < POPULATION; p++)
        population[p] = empty_genome(evolution);
    for (int p = 0; p < founder_count; p++) {
        struct genome founder = empty_genome(evolution);
        const struct gene *gene = random_gene(evolution);
        for (int at = 0; at < evolution->length; at++)
            set_gene(evolution, &founder, at, p % 2 == 0 && best_genes[at] ? best_genes[at] : gene);
        evaluate(evolution, &founder);
        admit(population, POPULATION, &founder);
    }
    return new_layers;
}

static const struct genome *pick_parent(const struct evolution *evolution, const struct genome *population)
{
    struct random *random = &evolution->search->random;
    int rank = random_below(random, 1 + random_below(random, POPULATION));
    while (!population[rank].loci[0].gene)
        rank--;
    return &population[rank];
}

/* A set with more prime factors has more ways to be cut. */
static int effort(int set_size)
{
    int factors = 0;
    for (int rest = set_size; rest > 1 && factors < 3; rest /= largest_prime_factor(rest))
        factors++;
    return factors * factors;
}

static struct genome evolve(const struct evolution *evolution, struct gene **best_genes)
{
    struct genome population[POPULATION];
    const int new_layers = found_population(evolution, population, best_genes);
    const int children = (CHILDREN_A_RUN + CHILDREN_A_LAYER * evolution->length +
                          CHILDREN_A_NEW_LAYER * (new_layers > 0 ? new_layers + LAYERS_OF_GRACE : 0)) *
                         effort(evolution->set_size);
    struct genome child = empty_genome(evolution);
    for (int c = 0; c < children && !evaluator_is_interrupted(evolution->search->evaluator); c++) {
        const bool is_crossed = random_chance(&evolution->search->random, crossover_chance);
        const struct genome *parent = c % 2 == 0 ? &population[0] : pick_parent(evolution, population);
        memcpy(child.loci, parent->loci, (size_t)evolution->length * sizeof *child.loci);
        if (is_crossed)
            cross(evolution, &child, pick_parent(evolution, population));
        else
            mutate(evolution, &child);
        evaluate(evolution, &child);
        admit(population, POPULATION, &child);
    }
    return population[0];
}

static int number_machine(struct inner_level *level, int set, const int *designs)
{
    struct search *search = level->search;
    DESCRIBE(&level->words, search->arena, set);
    const int_list accelerators = estimator_set(search->estimator, set);
    EACH (accelerator, accelerators)
        DESCRIBE(&level->words, search->arena, designs[*accelerator]);
    const int machine = identify(&level->known_machines, &level->words, search->arena);
    if (machine == level->best_genes.count)
        PUSH(search->arena, &level->best_genes,
             NEW_ARRAY(search->arena, struct gene *, search->graph->units.count));
    return machine;
}

static const struct choice **solve(struct search *search, struct layer_run run, int64_t reserve_bytes,
                                   const struct selection *selection, struct gene **best_genes)
{
    struct arena scratch = {0};
    const int64_t room_bytes = estimator_set_traits(search->estimator, run.set).memory_bytes - reserve_bytes;
    struct evolution evolution = {
        search,     run,       run.end - run.first, estimator_set(search->estimator, run.set).count,
        room_bytes, selection, .arena = &scratch};
    evolution.is_stale = NEW_ARRAY(&scratch, bool, evolution.length);

    const struct genome best = evolve(&evolution, best_genes);
    const struct choice **choices = NEW_ARRAY(search->arena, const struct choice *, evolution.length);
    struct gene *genes = NEW_ARRAY(&scratch, struct gene, evolution.length);
    for (int at = 0; at < evolution.length; at++) {
        choices[at] = best.loci[at].choice;
        genes[at] = *best.loci[at].gene; /* apart, as it may be one of those about to be overwritten */
    }
    for (int at = 0; at < evolution.length; at++) {
        if (!best_genes[at])
            best_genes[at] = NEW(search->arena, struct gene);
        *best_genes[at] = genes[at];
    }
    arena_free(&scratch);
    return choices;
}

void inner_level_solve(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                       const struct selection *selection)
{
    struct search *search = level->search;
    const int machine = number_machine(level, run.set, selection->designs);
    const int number = IDENTIFY(&level->known_runs, search->arena, machine, run.first, run.end, reserve_bytes,
                                run.first == 0 ? NONE : selection->choices[run.first - 1]->set);
    if (number == level->solutions.count)
        PUSH(search->arena, &level->solutions,
             solve(search, run, reserve_bytes, selection, level->best_genes.items[machine] + run.first));
    for (int unit = run.first; unit < run.end; unit++)
        selection->choices[unit] = level->solutions.items[number][unit - run.first];
}

/* Each round starts from a new population, as one that has converged seldom leaves its local optimum. */
void inner_level_refine(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                        const struct selection *selection)
{
    struct search *search = level->search;
    const int unit_count = search->graph->units.count;
    double least_s = selection_latency_s(search->estimator, selection);
    const struct selection trial = selection_copy(search->estimator, selection, search->arena);
    for (int round = 0; round < REFINING_ROUNDS; round++) {
        struct gene **genes = NEW_ARRAY(search->arena, struct gene *, unit_count);
        const struct choice **choices = solve(search, run, reserve_bytes, &trial, genes);
        for (int unit = run.first; unit < run.end; unit++)
            trial.choices[unit] = choices[unit - run.first];
        const double trial_s = selection_latency_s(search->estimator, &trial);
        for (int unit = run.first; trial_s < least_s && unit < run.end; unit++)
            selection->choices[unit] = trial.choices[unit];
        least_s = fmin(least_s, trial_s);
    }
}
