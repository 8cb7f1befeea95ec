/* Hill climbing on the time of the best outline, from each assignment with one design for all. A step gives a
 * new design to some share of the accelerators that have another. They are taken from the far end of an
 * order: the platform's own, a compact one, or one that scatters them evenly. Scattering suits designs that
 * take turns from layer to layer. The number of steps to try does not grow with the machine. */
#include "mapping/search/best/initial/mixes.h"

#include <math.h>

#include "sim/base/heap.h"
#include "sim/base/number.h"

enum { EIGHTHS = 8, MIXES_KEPT = 8, PLACEMENTS_A_MIX = 2 };

struct climber {
    struct subproblem *subproblem;
    const struct search *search;
    LIST(int_list) orders;
    int most_tried;
    struct table known;
    design_assignments tried;
    LIST(double) times_s;
};

bool have_same_mix(const struct platform *platform, const int *a, const int *b)
{
    for (int design = 0; design < platform->designs.count; design++) {
        int surplus = 0;
        for (int i = 0; i < platform->accelerator_count; i++)
            surplus += (a[i] == design) - (b[i] == design);
        if (surplus != 0)
            return false;
    }
    return true;
}

/* Returns the assignment's index among those tried. */
static int try_designs(struct climber *climber, int_list designs)
{
    struct arena *arena = climber->search->arena;
    const int index = identify_list(&climber->known, designs, arena);
    if (index == climber->tried.count) {
        int *kept = int_list_copy(designs, arena).items;
        PUSH(arena, &climber->tried, kept);
        const struct pricing pricing = subproblem_pricing(climber->subproblem, kept);
        PUSH(arena, &climber->times_s,
             shortlister_outline(climber->subproblem->shortlister, climber->subproblem->rules->all, &pricing)
                 .time_s);
    }
    return index;
}

static double time_s(const struct climber *climber, int index)
{
    return climber->times_s.items[index];
}

static bool may_take(const struct search *search, int accelerator, int design)
{
    return int_list_find(open_designs(search, accelerator), design) != NONE;
}

/* Those that cannot take the design take their fastest. */
static void try_one_design(struct climber *climber, int design, struct arena *scratch)
{
    const struct search *search = climber->search;
    int_list designs = {0};
    for (int a = 0; a < search->platform->accelerator_count; a++) {
        const int_list open = open_designs(search, a);
        int fastest = open.items[0];
        EACH (other, open)
            fastest = network_time_s(search->estimator, *other) < network_time_s(search->estimator, fastest)
                          ? *other
                          : fastest;
        PUSH(scratch, &designs, may_take(search, a, design) ? design : fastest);
    }
    if (int_list_find(designs, design) != NONE)
        try_designs(climber, designs);
}

/* Tries giving design `to` to one, an eighth, two eighths and so on of those in `order` that have design
 * `from`. Returns the best of those and of `best`. */
static int try_shares(struct climber *climber, int base, int_list order, int from, int to, int best)
{
    struct arena scratch = {0};
    const int_list designs = int_list_copy((int_list){climber->tried.items[base], order.count}, &scratch);
    int_list changeable = {0};
    for (int i = order.count - 1; i >= 0; i--)
        if (designs.items[order.items[i]] == from && may_take(climber->search, order.items[i], to))
            PUSH(&scratch, &changeable, order.items[i]);
    for (int eighths = 0, changed = 0;
         changed < changeable.count && climber->tried.count < climber->most_tried; eighths++) {
        while (changed < max_int64(1, share_of(changeable.count, eighths, EIGHTHS)))
            designs.items[changeable.items[changed++]] = to;
        const int index = try_designs(climber, designs);
        best = time_s(climber, index) < time_s(climber, best) * (1 - 1e-6) ? index : best;
    }
    arena_free(&scratch);
    return best;
}

static int best_step(struct climber *climber, int base)
{
    const int design_count = climber->search->platform->designs.count;
    int best = base;
    EACH (order, climber->orders)
        for (int from = 0; from < design_count; from++)
            for (int to = 0; to < design_count && !evaluator_is_interrupted(climber->search->evaluator); to++)
                best = from != to ? try_shares(climber, base, *order, from, to, best) : best;
    return best;
}

/* Sorts the accelerators by their numbers with the bits reversed: 0, 4, 2, 6, 1, 5, 3, 7. */
static int_list scattered_order(int count, struct arena *arena)
{
    entry_heap heap = {0};
    for (int a = 0; a < count; a++) {
        double reversed = 0;
        for (int bit = 0; a >> bit > 0; bit++)
            reversed += ldexp(a >> bit & 1, -bit);
        heap_push(&heap, arena, (struct heap_entry){reversed, a});
    }
    int_list order = {0};
    while (heap.count > 0)
        PUSH(arena, &order, (int)heap_pop(&heap).tie);
    return order;
}

static entry_heap by_time(const struct climber *climber, struct arena *arena)
{
    entry_heap heap = {0};
    for (int index = 0; index < climber->tried.count; index++)
        heap_push(&heap, arena, (struct heap_entry){time_s(climber, index), index});
    return heap;
}

static bool is_mostly_one_design(const struct platform *platform, const int *designs)
{
    for (int design = 0; design < platform->designs.count; design++) {
        int count = 0;
        for (int a = 0; a < platform->accelerator_count; a++)
            count += designs[a] == design;
        if (4 * count >= 3 * platform->accelerator_count)
            return true;
    }
    return false;
}

/* Assignments with equal times are taken to be symmetric. One that mostly has one design must gain by the
 * rest. */
static design_assignments keep_best(const struct climber *climber, int uniform_count, struct arena *scratch)
{
    design_assignments kept = {climber->tried.items, uniform_count, uniform_count};
    entry_heap heap = by_time(climber, scratch);
    bool has_passed_uniform = false;
    for (double above_s = -1; heap.count > 0 && kept.count < uniform_count + MIXES_KEPT;) {
        const struct heap_entry next = heap_pop(&heap);
        int *designs = climber->tried.items[next.tie];
        int alike = 0;
        EACH (other, kept)
            alike += have_same_mix(climber->search->platform, *other, designs);
        has_passed_uniform = has_passed_uniform || next.tie < uniform_count;
        if (has_passed_uniform && is_mostly_one_design(climber->search->platform, designs))
            continue;
        if (next.tie >= uniform_count && next.key > above_s && alike < PLACEMENTS_A_MIX)
            PUSH(climber->search->arena, &kept, designs);
        above_s = next.key * (1 + 1e-9);
    }
    return kept;
}

design_assignments promising_mixes(struct subproblem *subproblem, int most_tried)
{
    const struct search *search = &subproblem->search;
    struct arena scratch = {0};
    struct climber climber = {subproblem, search};
    PUSH(&scratch, &climber.orders, subproblem->rules->all);
    PUSH(&scratch, &climber.orders, scattered_order(subproblem->rules->all.count, &scratch));
    for (int i = 1; i < subproblem->rules->orders.count; i++)
        PUSH(&scratch, &climber.orders, subproblem->rules->orders.items[i]);
    for (int design = 0; design < search->platform->designs.count; design++)
        try_one_design(&climber, design, &scratch);
    const int uniform_count = climber.tried.count;
    climber.most_tried = uniform_count + most_tried;
    for (entry_heap starts = by_time(&climber, &scratch); starts.count > 0;) {
        int at = (int)heap_pop(&starts).tie;
        for (int before = NONE; at != before; at = best_step(&climber, at))
            before = at;
    }
    const design_assignments kept = keep_best(&climber, uniform_count, &scratch);
    arena_free(&scratch);
    return kept;
}
