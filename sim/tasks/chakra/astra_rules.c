/* A collective of all ranks, or of a row of them, goes through the platform's dimensions. One of any other
 * group is flat, and takes a ring if the file lists several algorithms. Both are ASTRA-sim's rules. */
#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "sim/tasks/chakra/groups.h"
#include "sim/tasks/collectives/script.h"

enum { MOST_STREAMS = 4000000 };

static bool is_whole_machine(const struct lowering *lowering, int_list members)
{
    for (int i = 0; i < members.count; i++)
        if (members.items[i] != i)
            return false;
    return members.count == lowering->platform->accelerator_count;
}

static void add_dimensions(struct lowering *lowering, const struct process_group *group,
                           enum collective_kind kind, struct overheads *overheads)
{
    const struct implementation *implementation = &lowering->system->implementations[kind];
    const int_list sizes = lowering->platform->dimensions;
    const int listed = implementation->algorithms.count;
    const int64_t involved = group->dimensions != 0                       ? group->dimensions
                             : is_whole_machine(lowering, group->members) ? -1
                                                                          : 0;
    for (int d = 0; d < sizes.count && !implementation->is_flat; d++) {
        if (!(involved >> d & 1) || sizes.items[d] == 1)
            continue;
        const struct collective_algorithm *algorithm =
            listed > 0 ? implementation->algorithms.items[min_int64(d, listed - 1)]
                       : collective_algorithm_of(&(struct collective){kind});
        PUSH(lowering->arena, &overheads->dimensions, (struct grid_dimension){sizes.items[d], algorithm});
        if (listed > 0 && d >= listed)
            notes_add(
                &lowering->trace->notes, lowering->arena,
                "The %s-implementation has no entry for dimension %d, which takes the last one. ASTRA-sim "
                "would skip that dimension.",
                collective_kind_names[kind], d);
    }
    if (overheads->dimensions.count == 0 && listed > 1 && sizes.count == 0 && involved != 0)
        notes_add(&lowering->trace->notes, lowering->arena,
                  "The platform states no `dimensions`, so each %s runs as one ring.",
                  collective_kind_names[kind]);
}

static const struct collective_algorithm *flat_algorithm(const struct implementation *implementation,
                                                         enum collective_kind kind)
{
    if (implementation->algorithms.count > 1 && !implementation->is_flat)
        return collective_find_algorithm(kind == COLLECTIVE_ALL_TO_ALL ? "relay" : "ring",
                                         &(struct error){0});
    return implementation->algorithms.count > 0 ? implementation->algorithms.items[0] : NULL;
}

static bool check_phases(const struct collective *collective, struct error *error)
{
    EACH (dimension, collective->overheads->dimensions)
        if (!collective_check(
                &(struct collective){collective->kind, dimension->algorithm, .member_count = dimension->size},
                error))
            return false;
    return by_dimension_stream_count(collective) <= MOST_STREAMS ||
           FAIL(error, ERROR_INPUT,
                "its chunks and phases have over %s series of messages; lower \"preferred-dataset-splits\"",
                count_text(MOST_STREAMS).text);
}

/* In ASTRA-sim, chunks that are active together each get the links' whole bandwidth. They end together, so
 * one of them stands for all. */
bool astra_rules_apply(struct lowering *lowering, struct process_group *group, struct collective *collective)
{
    const struct astra_system *system = lowering->system;
    const int kind = (int)min_int64(collective->kind, IMPLEMENTED_KIND_COUNT);
    const int rounds = (int)divide_up(system->overheads.chunks, system->active_chunks);
    if (!group->overheads[kind]) {
        struct overheads *overheads = COPY_ARRAY(lowering->arena, struct overheads, &system->overheads, 1);
        overheads->chunks = rounds;
        if (kind < IMPLEMENTED_KIND_COUNT)
            add_dimensions(lowering, group, collective->kind, overheads);
        group->overheads[kind] = overheads;
    }
    const struct overheads *overheads = collective->overheads = group->overheads[kind];
    if (rounds < system->overheads.chunks) {
        collective->bytes = share_of(collective->bytes, rounds, system->overheads.chunks);
        lowering_note(lowering, "Chunks that are active together do not slow each other, as in ASTRA-sim's "
                                "congestion-unaware build. The traffic counts one of them.");
    }
    if (kind == IMPLEMENTED_KIND_COUNT)
        return collective_check(collective, lowering->error);
    const struct implementation *implementation = &system->implementations[kind];
    if (implementation->is_custom)
        return FAIL(lowering->error, ERROR_INPUT,
                    "the system file's \"%s-implementation-custom\" cannot be followed; name an algorithm "
                    "such as [\"ring\"] in its place",
                    collective_kind_names[kind]);
    if (implementation->caveat)
        lowering_note(lowering, implementation->caveat);
    collective->algorithm = overheads->dimensions.count > 0
                                ? overheads->dimensions.items[0].algorithm
                                : flat_algorithm(implementation, collective->kind);
    return overheads->dimensions.count > 1 ? check_phases(collective, lowering->error)
                                           : collective_check(collective, lowering->error);
}
