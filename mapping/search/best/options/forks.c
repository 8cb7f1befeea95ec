/* Branches are the connected components between layers that every path passes through. A division is rated by
 * its slowest pool. A small platform tries all divisions; a large one, one in proportion to the work. */
#include "mapping/search/best/options/forks.h"

#include <math.h>

#include "sim/base/sets.h"

enum { MOST_DIVISIONS_TRIED = 7000, MOST_ACCELERATORS_TRIED = 8, DIVISIONS_KEPT = 4 };

/* Guesses ignore the hand-overs that smaller pools save, so a division may look this much worse than none. */
static const double tolerance = 1.15;

/* The guesses of the other pools count a little, since any of them may prove the slowest. */
static const double weight_of_mean = 0.25;

static void add_fork(const struct unit_graph *graph, int first, int end, fork_list *forks,
                     struct arena *arena)
{
    int *parents = sets_create(end - first, arena);
    for (int l = first; l < end; l++) {
        EACH (input, graph->workload->layers.items[l].inputs) {
            const int source = graph->workload->tensors.items[input->tensor].producer;
            if (source >= first)
                parents[sets_leader(parents, source - first)] = sets_leader(parents, l - first);
        }
    }
    int_list *by_root = NEW_ARRAY(arena, int_list, end - first);
    for (int l = first; l < end; l++) {
        int_list *branch = &by_root[sets_leader(parents, l - first)];
        if (graph->layer_units[l] != NONE && graph->layer_slots[l] == 0)
            PUSH(arena, branch, graph->layer_units[l]);
    }
    branch_list branches = {0};
    for (int root = 0; root < end - first; root++)
        if (by_root[root].count > 0)
            PUSH(arena, &branches, by_root[root]);
    if (branches.count > 1)
        PUSH(arena, forks, branches);
}

/* The last layer that needs the tensor; past them all for an output. */
static int last_use_of(const struct workload *workload, const struct tensor *tensor)
{
    if (tensor->is_output)
        return workload->layers.count;
    return tensor->readers.count > 0 ? tensor->readers.items[tensor->readers.count - 1] : 0;
}

/* Layers are in order, so every path passes through one that no earlier tensor reaches beyond. */
fork_list find_forks(const struct unit_graph *graph, struct arena *arena)
{
    const struct workload *workload = graph->workload;
    int last_use = 0;
    EACH (tensor, workload->tensors)
        if (tensor->kind == TENSOR_INPUT && last_use_of(workload, tensor) > last_use)
            last_use = last_use_of(workload, tensor);
    fork_list forks = {0};
    int first = 0;
    for (int l = 0; l < workload->layers.count; l++) {
        if (last_use <= l) {
            add_fork(graph, first, l, &forks, arena);
            first = l + 1;
        }
        const int own =
            last_use_of(workload, &workload->tensors.items[workload->layers.items[l].output.tensor]);
        last_use = own > last_use ? own : last_use;
    }
    add_fork(graph, first, workload->layers.count, &forks, arena);
    return forks;
}

/* A branch of one unit is left out: it is a shortcut, and early by nature. */
double branches_early_s(const struct unit_graph *graph, fork_list forks, const struct layer_times *layers)
{
    double early_s = 0;
    EACH (branches, forks) {
        double last_s = 0;
        double sum_s = 0;
        int count = 0;
        EACH (branch, *branches) {
            const double end_s =
                branch->count > 1 ? layers[unit_head(graph, branch->items[branch->count - 1])].end_s : 0;
            last_s = fmax(last_s, end_s);
            sum_s += end_s;
            count += branch->count > 1;
        }
        early_s += count > 0 ? last_s - sum_s / count : 0;
    }
    return early_s;
}

struct division {
    const int_list *pools;
    double guess_s;
};

struct divider {
    struct shortlister *shortlister;
    branch_list branches;
    const struct pricing *pricing;
    int accelerator_count;
    int pool_count;
    int *pool_indices; /* by branch; several may share a pool */
    struct table known;
    description words;
    LIST(double) guesses_s;
    struct division kept[DIVISIONS_KEPT];
    struct arena *arena;
};

static double branch_guess_s(struct divider *divider, int branch, int_list pool)
{
    DESCRIBE(&divider->words, divider->arena, branch);
    describe_list(&divider->words, pool, divider->arena);
    const int number = identify(&divider->known, &divider->words, divider->arena);
    if (number == divider->guesses_s.count) {
        double guess_s = 0;
        EACH (unit, divider->branches.items[branch])
            guess_s += shortlister_guess_s(divider->shortlister, *unit, pool, divider->pricing);
        PUSH(divider->arena, &divider->guesses_s, guess_s);
    }
    return divider->guesses_s.items[number];
}

/* Divisions with equal guesses are taken to be symmetric, and only the first is kept. */
static void keep(struct divider *divider, struct division division)
{
    for (int k = 0; k < DIVISIONS_KEPT; k++) {
        const struct division other = divider->kept[k];
        if (other.pools && fabs(other.guess_s - division.guess_s) <= 1e-9 * other.guess_s)
            return;
        if (!other.pools || division.guess_s < other.guess_s) {
            divider->kept[k] = division;
            division = other;
        }
        if (!division.pools)
            return;
    }
}

/* `owners` gives each accelerator's pool. */
static void consider(struct divider *divider, const int *owners)
{
    int_list *pools = NEW_ARRAY(divider->arena, int_list, divider->pool_count);
    for (int a = 0; a < divider->accelerator_count; a++)
        PUSH(divider->arena, &pools[owners[a]], a);
    for (int pool_index = 0; pool_index < divider->pool_count; pool_index++)
        if (pools[pool_index].count == 0)
            return;
    int_list *by_branch = NEW_ARRAY(divider->arena, int_list, divider->branches.count);
    double *times_s = NEW_ARRAY(divider->arena, double, divider->pool_count);
    double slowest_s = 0;
    for (int b = 0; b < divider->branches.count; b++) {
        by_branch[b] = pools[divider->pool_indices[b]];
        times_s[divider->pool_indices[b]] += branch_guess_s(divider, b, by_branch[b]);
        slowest_s = fmax(slowest_s, times_s[divider->pool_indices[b]]);
    }
    double sum_s = 0;
    for (int pool_index = 0; pool_index < divider->pool_count; pool_index++)
        sum_s += times_s[pool_index];
    keep(divider, (struct division){by_branch, (1 - weight_of_mean) * slowest_s +
                                                   weight_of_mean * sum_s / divider->pool_count});
}

/* Each branch joins the pool with the least work so far. Returns each pool's work. */
static const double *assign_pools(struct divider *divider, int_list all)
{
    double *works_s = NEW_ARRAY(divider->arena, double, divider->pool_count);
    for (int b = 0; b < divider->branches.count; b++) {
        int lightest = b < divider->pool_count ? b : 0;
        for (int pool_index = 0; b >= divider->pool_count && pool_index < divider->pool_count; pool_index++)
            lightest = works_s[pool_index] < works_s[lightest] ? pool_index : lightest;
        divider->pool_indices[b] = lightest;
        works_s[lightest] += branch_guess_s(divider, b, all);
    }
    return works_s;
}

/* Gives each pool a run of consecutive accelerators, in proportion to its work. */
static void consider_in_proportion(struct divider *divider, const double *works_s, double total_s)
{
    int *owners = NEW_ARRAY(divider->arena, int, divider->accelerator_count);
    const int spare = divider->accelerator_count - divider->pool_count;
    double before_s = 0;
    for (int pool_index = 0; pool_index < divider->pool_count; pool_index++) {
        for (int a = pool_index + (int)lround(spare * before_s / total_s); a < divider->accelerator_count;
             a++)
            owners[a] = pool_index;
        before_s += works_s[pool_index];
    }
    consider(divider, owners);
}

static void consider_all(struct divider *divider)
{
    int *owners = NEW_ARRAY(divider->arena, int, divider->accelerator_count);
    for (int a = 0; a >= 0;) {
        consider(divider, owners);
        for (a = divider->accelerator_count - 1; a >= 0 && ++owners[a] == divider->pool_count; a--)
            owners[a] = 0;
    }
}

division_list divide_accelerators(struct shortlister *shortlister, int_list all, branch_list branches,
                                  const struct pricing *pricing, struct arena *arena)
{
    struct divider divider = {shortlister,
                              branches,
                              pricing,
                              all.count,
                              .pool_count = branches.count < all.count ? branches.count : all.count,
                              .pool_indices = NEW_ARRAY(arena, int, branches.count),
                              .arena = arena};
    const double *works_s = assign_pools(&divider, all);
    double in_turn_s = 0;
    for (int pool_index = 0; pool_index < divider.pool_count; pool_index++)
        in_turn_s += works_s[pool_index];
    division_list divisions = {0};
    if (divider.pool_count < 2 || in_turn_s <= 0)
        return divisions;

    consider_in_proportion(&divider, works_s, in_turn_s);
    if (all.count <= MOST_ACCELERATORS_TRIED && pow(divider.pool_count, all.count) <= MOST_DIVISIONS_TRIED)
        consider_all(&divider);
    for (int k = 0; k < DIVISIONS_KEPT; k++)
        if (divider.kept[k].pools && divider.kept[k].guess_s <= tolerance * in_turn_s)
            PUSH(arena, &divisions, divider.kept[k].pools);
    return divisions;
}
