/* Groups are found by their key in a hash table, so a tally of n things costs n steps. */
#include "study/report/views/tally.h"

#include <stdlib.h>

struct weighed {
    double weight;
    int index;
};

void tally_add(struct tally *tally, const char *key, int member, struct arena *arena)
{
    int group = table_get_text(&tally->keys, key);
    if (group == NONE) {
        group = tally->groups.count;
        table_put_text(&tally->keys, arena, key, group);
        PUSH(arena, &tally->groups, (struct tally_group){.key = key});
    }
    PUSH(arena, &tally->groups.items[group].members, member);
}

static int compare_weighed(const void *left, const void *right)
{
    const struct weighed *a = left;
    const struct weighed *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->index - b->index;
}

int_list heaviest_first(const double *weights, int count, struct arena *arena)
{
    struct weighed *items = NEW_ARRAY(arena, struct weighed, count);
    for (int i = 0; i < count; i++)
        items[i] = (struct weighed){weights[i], i};
    qsort(items, (size_t)count, sizeof *items, compare_weighed);
    int_list order = {0};
    for (int i = 0; i < count; i++)
        PUSH(arena, &order, items[i].index);
    return order;
}
