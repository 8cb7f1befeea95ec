/* A rank's number that comes again belongs to another run. NCCL orders a ring by host, so it does not matter
 * how the ranks are dealt to the hosts. */
#include "study/calibration/nccl_ranks.h"

#include <string.h>

/* Counts how often each key comes. */
struct tally {
    struct table numbers;
    int_list counts;
};

/* Returns the count so far, with this one. */
static int count_key(struct tally *tally, const char *key, struct arena *arena)
{
    const int number = table_number(&tally->numbers, arena, key, strlen(key));
    if (number == tally->counts.count)
        PUSH(arena, &tally->counts, 0);
    return ++tally->counts.items[number];
}

/* Returns the count that all keys have, or NONE if they differ. */
static int common_count(const struct tally *tally)
{
    int common = NONE;
    EACH (count, tally->counts) {
        if (common != NONE && *count != common)
            return NONE;
        common = *count;
    }
    return common;
}

bool nccl_ranks_lay_out(nccl_rank_list ranks, struct place place, struct nccl_layout *layout,
                        struct error *error)
{
    struct arena arena = {0};
    struct tally numbers = {0};
    struct tally groups = {0};
    struct tally hosts = {0};
    EACH (rank, ranks) {
        const int run = count_key(&numbers, arena_printf(&arena, "%g", rank->number), &arena);
        const char *group = arena_printf(&arena, "%d %g", run, rank->group);
        count_key(&groups, group, &arena);
        count_key(&hosts, arena_printf(&arena, "%s %s", group, rank->host), &arena);
    }
    const int runs = common_count(&numbers);
    const int gpus = common_count(&groups);
    const int on_each_host = common_count(&hosts);
    const int group_count = groups.counts.count;
    arena_free(&arena);
    if (runs == NONE)
        return FAIL_AT(error, place,
                       "runs with different ranks are mixed before this row; give each a log of its own");
    if (gpus == NONE || on_each_host == NONE)
        return FAIL_AT(error, place,
                       "the ranks are not spread evenly over the %s; give runs with as many %s each",
                       gpus == NONE ? "groups" : "nodes", gpus == NONE ? "in" : "on");
    *layout = (struct nccl_layout){gpus, gpus / on_each_host, group_count / runs, runs};
    return true;
}
