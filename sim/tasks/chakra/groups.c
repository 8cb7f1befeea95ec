/* Finds the members of groups. ASTRA-sim's file or PyTorch's metadata may declare them. If not, the default
 * group is every accelerator, so that a lost last rank is noticed, and any other is the ranks that name
 * it. */
#include "sim/tasks/chakra/groups.h"

#include <stdio.h>
#include <string.h>

#include "sim/io/json_fields.h"

/* Returns the group with this name, and adds it if it is new. */
static struct process_group *group_named(struct lowering *lowering, struct slice name)
{
    if (name.size == 0)
        name = (struct slice){DEFAULT_GROUP, strlen(DEFAULT_GROUP)};
    const int index = table_number(&lowering->group_indices, lowering->scratch, name.bytes, name.size);
    if (index < lowering->groups.count)
        return lowering->groups.items[index];
    struct process_group *group = NEW(lowering->scratch, struct process_group);
    group->name = arena_printf(lowering->scratch, "%.*s", (int)name.size, name.bytes);
    PUSH(lowering->scratch, &lowering->groups, group);
    return group;
}

struct process_group *group_note_user(struct lowering *lowering, struct slice name)
{
    struct process_group *group = group_named(lowering, name);
    if (group->users.count == 0 || group->users.items[group->users.count - 1] != lowering->rank)
        PUSH(lowering->scratch, &group->users, lowering->rank);
    return group;
}

/* Returns the rank with its place in each of the dimensions set to 0. */
static int first_of_row(int_list sizes, int64_t dimensions, int rank)
{
    for (int d = 0, stride = 1; d < sizes.count; stride *= sizes.items[d++])
        rank -= dimensions >> d & 1 ? rank / stride % sizes.items[d] * stride : 0;
    return rank;
}

/* As in ASTRA-sim, a named group takes the place of the dimensions. */
struct process_group *group_of_collective(struct lowering *lowering, const struct trace_node *node)
{
    const struct platform *platform = lowering->platform;
    const int_list sizes = platform->dimensions;
    struct process_group *group = group_note_user(lowering, node->group);
    if (!node->has[INVOLVED_DIM] || strcmp(group->name, DEFAULT_GROUP) != 0)
        return group;
    const int64_t all = ((int64_t)1 << sizes.count) - 1;
    const int64_t dimensions = node->numbers[INVOLVED_DIM] & all;
    if (sizes.count == 0 && !node->involves_all) {
        error_set(lowering->error, ERROR_INPUT,
                  "its involved_dim leaves out a dimension, and %s states none; add their sizes to the "
                  "platform, as dimensions = [8, 4];",
                  platform->name);
        return NULL;
    }
    if (dimensions == all)
        return group;
    const int first = first_of_row(sizes, dimensions, lowering->rank);
    char name[64];
    const int size =
        snprintf(name, sizeof name, "rank %d along dimensions 0x%llx", first, (long long)dimensions);
    group = group_note_user(lowering, (struct slice){name, (size_t)size});
    group->dimensions = dimensions;
    const bool is_new = group->members.count == 0;
    for (int rank = first; is_new && rank < platform->accelerator_count; rank++)
        if (first_of_row(sizes, dimensions, rank) == first)
            PUSH(lowering->arena, &group->members, rank);
    return group;
}

static void add_first_ranks(const struct lowering *lowering, struct process_group *group, int count)
{
    for (int rank = 0; rank < count; rank++)
        PUSH(lowering->arena, &group->members, rank);
}

/* Declares a group. An empty list stands for the first `size` ranks, or for all if there is no size. */
static bool declare(struct lowering *lowering, const char *name, const json_t *ranks, const json_t *size)
{
    struct process_group *group = group_named(lowering, (struct slice){name, strlen(name)});
    if (group->members.count > 0)
        return true;
    const int most = lowering->platform->accelerator_count;
    int64_t count = most;
    bool done =
        json_is_array(ranks) || FAIL(lowering->error, ERROR_INPUT, "it has no ranks; list them, as [0, 1]");
    if (done && json_array_size(ranks) == 0) {
        done = !size || field_whole(size, "group_size", 1, most, &count, lowering->error);
        add_first_ranks(lowering, group, done ? (int)count : 0);
    }
    for (size_t i = 0; done && i < json_array_size(ranks); i++) {
        int64_t rank = 0;
        done = field_whole(json_array_get(ranks, i), "rank", 0, most - 1, &rank, lowering->error);
        PUSH(lowering->arena, &group->members, (int)rank);
    }
    if (!done)
        error_add_subject(lowering->error, (struct place){0}, "group \"%s\"", name);
    return done;
}

bool groups_read_file(struct lowering *lowering, const char *path)
{
    json_t *root = field_read_file(path, "{\"1\": [0, 1]}", lowering->scratch, lowering->error);
    if (!root)
        return false;
    bool done = json_is_object(root) ||
                FAIL(lowering->error, ERROR_INPUT, "this is a list; write an object, as {\"1\": [0, 1]}");
    for (void *at = json_object_iter(root); done && at; at = json_object_iter_next(root, at))
        done = declare(lowering, json_object_iter_key(at), json_object_iter_value(at), NULL);
    if (!done)
        error_add_place(lowering->error, (struct place){path});
    json_decref(root);
    return done;
}

/* The node's inputs are a Python list of one string of JSON: ['[{"pg_name": "0", "ranks": []}]']. */
bool groups_read_metadata(struct lowering *lowering, const struct trace_node *node)
{
    const struct slice values = node->input_values;
    if (values.size == 0 || !memmem(values.bytes, values.size, "pg_name", strlen("pg_name")))
        return true;
    const char *start = memmem(values.bytes, values.size, "[{", 2);
    json_t *list =
        start ? json_loadb(start, values.size - (size_t)(start - values.bytes), JSON_DISABLE_EOF_CHECK, NULL)
              : NULL;
    bool done = list || FAIL(lowering->error, ERROR_INPUT,
                             "its process groups are not a list in JSON; convert the trace again");
    for (size_t i = 0; done && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *name = field_text(json_object_get(item, "pg_name"), "pg_name", lowering->error);
        done = name &&
               declare(lowering, name, json_object_get(item, "ranks"), json_object_get(item, "group_size"));
    }
    json_decref(list);
    return done;
}

/* Returns the index of `rank` among the callers, or NONE. */
static int find_caller(const struct process_group *group, int rank)
{
    int low = 0;
    for (int high = group->callers.count - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (group->callers.items[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return group->callers.items[low].rank == rank ? low : NONE;
}

static bool check_member(const struct lowering *lowering, const struct process_group *group, int rank,
                         bool *is_member)
{
    if (rank >= lowering->files.count) {
        error_set(
            lowering->error, ERROR_INPUT,
            "rank %d is missing: it is in group \"%s\" and has no file; add the file, or list the group's "
            "ranks with " OPTION("astra_groups"),
            rank, group->name);
        return lowering_locate_error(lowering, group->calls.items[0].task);
    }
    const int caller = find_caller(group, rank);
    const int call_count = caller == NONE ? 0 : group->callers.items[caller].call_count;
    if (call_count < group->calls.count) {
        error_set(lowering->error, ERROR_INPUT,
                  "rank %d never joins this collective: it calls %d of the %d of group \"%s\"; check that "
                  "its file is whole",
                  rank, call_count, group->calls.count, group->name);
        return lowering_locate_error(lowering, group->calls.items[call_count].task);
    }
    if (is_member[caller])
        return FAIL_AT(lowering->error, (struct place){lowering->files.prefix},
                       "group \"%s\" has rank %d twice; list it once", group->name, rank);
    is_member[caller] = true;
    return true;
}

int_list group_members(const struct lowering *lowering, struct process_group *group)
{
    if (group->members.count == 0 && strcmp(group->name, DEFAULT_GROUP) == 0)
        add_first_ranks(lowering, group, lowering->platform->accelerator_count);
    if (group->members.count == 0)
        group->members = int_list_copy(group->users, lowering->arena);
    return group->members;
}

bool group_check_members(const struct lowering *lowering, struct process_group *group)
{
    group_members(lowering, group);
    bool *is_member = NEW_ARRAY(lowering->scratch, bool, group->callers.count);
    EACH (member, group->members)
        if (!check_member(lowering, group, *member, is_member))
            return false;
    for (int i = 0; i < group->callers.count; i++) {
        const int rank = group->callers.items[i].rank;
        if (!is_member[i])
            return FAIL_AT(lowering->error,
                           (struct place){rank_file(&lowering->files, rank, lowering->scratch)},
                           "rank %d calls a collective of group \"%s\" and is no member; add it to the group",
                           rank, group->name);
    }
    return true;
}
