/* Finds groups by single-linkage clustering. A minimum spanning tree joins the members, and is cut where the
 * distance takes its largest step up. Distance is a route's time for a byte or, if that shows no step, its
 * hops. A large collective compares only members that are neighbours in the platform's numbering. */
#include "sim/tasks/collectives/groups.h"

#include <stdlib.h>

#include "sim/base/sets.h"

enum { MOST_COMPARED_IN_FULL = 64 };

struct pair {
    int ends[2]; /* positions among the members */
    double distance;
};

typedef LIST(struct pair) pair_list;

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->ends[0] != b->ends[0] ? a->ends[0] - b->ends[0] : a->ends[1] - b->ends[1];
}

static pair_list list_pairs(const struct collective *collective, struct arena *arena)
{
    const int count = collective->member_count;
    struct pair *by_number = NEW_ARRAY(arena, struct pair, count);
    for (int i = 0; i < count; i++)
        by_number[i] = (struct pair){{i, i}, collective->members[i]};
    qsort(by_number, (size_t)count, sizeof *by_number, compare_pairs);
    const int reach = count <= MOST_COMPARED_IN_FULL ? count : 1;
    pair_list pairs = {0};
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count && j <= i + reach; j++)
            PUSH(arena, &pairs, (struct pair){{by_number[i].ends[0], by_number[j].ends[0]}});
    return pairs;
}

/* Returns the pairs of the spanning tree that lie below the largest step, or none if there is no step. */
static pair_list closest_pairs(pair_list pairs, int member_count, struct arena *arena)
{
    if (pairs.count > 1)
        qsort(pairs.items, (size_t)pairs.count, sizeof *pairs.items, compare_pairs);
    int *leaders = sets_create(member_count, arena);
    pair_list tree = {0};
    EACH (pair, pairs)
        if (sets_join(leaders, pair->ends[0], pair->ends[1]))
            PUSH(arena, &tree, *pair);
    int cut = 0;
    double largest_step = 1;
    for (int i = 1; i < tree.count; i++) {
        const double step = tree.items[i].distance / tree.items[i - 1].distance;
        if (step > largest_step) {
            largest_step = step;
            cut = i;
        }
    }
    tree.count = cut;
    return tree;
}

static group_list gather(pair_list close, int member_count, struct arena *arena)
{
    int *leaders = sets_create(member_count, arena);
    EACH (pair, close)
        sets_join(leaders, pair->ends[0], pair->ends[1]);
    int *group_of = NEW_ARRAY(arena, int, member_count);
    group_list groups = {0};
    for (int member = 0; member < member_count; member++) {
        const int leader = close.count > 0 ? sets_leader(leaders, member) : 0;
        if (leader == member) {
            group_of[leader] = groups.count;
            PUSH(arena, &groups, (int_list){0});
        }
        PUSH(arena, &groups.items[group_of[leader]], member);
    }
    return groups;
}

group_list groups_find(const struct collective *collective, const struct platform *platform,
                       struct arena *arena)
{
    const pair_list pairs = list_pairs(collective, arena);
    pair_list close = {0};
    for (int by_hops = 0; by_hops <= 1 && close.count == 0; by_hops++) {
        EACH (pair, pairs) {
            const struct route *route = member_route(collective, platform, pair->ends[0], pair->ends[1]);
            pair->distance = by_hops ? route->hop_count : 1 / route->bytes_per_s;
        }
        close = closest_pairs(pairs, collective->member_count, arena);
    }
    return gather(close, collective->member_count, arena);
}
