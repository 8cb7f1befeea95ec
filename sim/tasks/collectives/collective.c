/* Holds the table of collective algorithms, and decides which of them a collective uses. */
#include "sim/tasks/collectives/collective.h"

#include <string.h>

#include "sim/tasks/collectives/script.h"

const char *const collective_kind_names[] = {
    "all-reduce", "reduce-scatter", "all-gather", "all-to-all", "broadcast",
    "reduce",     "gather",         "scatter",    "barrier",    NULL};

enum {
    EVERY_KIND = (1U << (COLLECTIVE_BARRIER + 1)) - 1,
    ALL_REDUCE = 1U << COLLECTIVE_ALL_REDUCE,
    ALL_REDUCE_AND_HALVES = ALL_REDUCE | 1U << COLLECTIVE_REDUCE_SCATTER | 1U << COLLECTIVE_ALL_GATHER,
    BROADCAST_AND_REDUCE = 1U << COLLECTIVE_BROADCAST | 1U << COLLECTIVE_REDUCE,
    BARRIER = 1U << COLLECTIVE_BARRIER,
    ANY_NUMBER = 1 << 24,
};

/* A kind's usual algorithm is the first that does it. "auto" does not try "direct" on more than 256 members,
 * where it soon has more flows at once than a replay allows. */
const struct collective_algorithm collective_algorithms[] = {
    {"ring", ALL_REDUCE_AND_HALVES | BROADCAST_AND_REDUCE, ANY_NUMBER, ANY_NUMBER, describe_ring},
    {"direct", EVERY_KIND - BARRIER, 1024, 256, describe_direct},
    {"tree", ALL_REDUCE | BROADCAST_AND_REDUCE | BARRIER, ANY_NUMBER, ANY_NUMBER, describe_tree},
    {"halving-doubling", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_halving_doubling},
    {"hierarchical", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_hierarchical},
    {"rings", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_rings},
    {"nccl", ALL_REDUCE_AND_HALVES, ANY_NUMBER, 0, describe_nccl},
    {"relay", 1U << COLLECTIVE_ALL_TO_ALL, 1024, 0, describe_relay},
    {"auto", EVERY_KIND, ANY_NUMBER, 0, describe_auto},
    {NULL},
};

enum { ALGORITHM_COUNT = LENGTH(collective_algorithms) - 1 };

const struct collective_algorithm *collective_find_algorithm(const char *name, struct error *error)
{
    const char *names[ALGORITHM_COUNT];
    for (int i = 0; i < ALGORITHM_COUNT; i++)
        names[i] = collective_algorithms[i].name;
    const int index =
        names_find((name_list){names, LENGTH(names)}, name, "algorithm", (struct place){0}, error);
    return index == NONE ? NULL : &collective_algorithms[index];
}

const char *collective_algorithm_name(const struct collective_algorithm *algorithm)
{
    return algorithm->name;
}

static const struct collective_algorithm *usual_algorithm(enum collective_kind kind)
{
    int row = 0;
    while (row + 1 < ALGORITHM_COUNT && !algorithm_does(&collective_algorithms[row], kind))
        row++;
    return &collective_algorithms[row];
}

const struct collective_algorithm *collective_algorithm_of(const struct collective *collective)
{
    return collective->algorithm ? collective->algorithm : usual_algorithm(collective->kind);
}

const struct collective_algorithm *collective_algorithm_on(const struct collective *collective,
                                                           const struct platform *platform)
{
    if (collective->algorithm || !platform->library)
        return collective_algorithm_of(collective);
    const struct collective_algorithm *algorithm =
        collective_find_algorithm(platform->library->algorithm, &(struct error){0});
    return algorithm_does(algorithm, collective->kind) ? algorithm : usual_algorithm(collective->kind);
}

bool collective_check(const struct collective *collective, struct error *error)
{
    const struct collective_algorithm *algorithm = collective_algorithm_of(collective);
    if (algorithm->describe == describe_auto) /* "auto" can always fall back on the usual one */
        algorithm = usual_algorithm(collective->kind);
    if (!algorithm_does(algorithm, collective->kind))
        return FAIL(error, ERROR_INPUT, "the algorithm \"%s\" cannot do %s; write \"%s\"", algorithm->name,
                    collective_kind_names[collective->kind], usual_algorithm(collective->kind)->name);
    if (collective->member_count > algorithm->most_members)
        return FAIL(error, ERROR_INPUT,
                    "the algorithm \"%s\" takes up to %d members, not %d; use smaller groups",
                    algorithm->name, algorithm->most_members, collective->member_count);
    return true;
}

void collective_make_key(const struct collective *collective, integer_list *key, struct arena *arena)
{
    key->count = 0;
    PUSH(arena, key, collective->kind);
    PUSH(arena, key, (intptr_t)collective->algorithm);
    PUSH(arena, key, (intptr_t)collective->overheads);
    PUSH(arena, key, collective->bytes);
    for (int i = 0; i < collective->member_count; i++)
        PUSH(arena, key, collective->members[i]);
}
