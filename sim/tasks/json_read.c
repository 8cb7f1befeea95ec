/* Reads a task graph from JSON: the blocks, the tasks, and then the dependencies and orders that name them. A
 * task's keys tell its kind. As an error travels up, each level adds which item it is about. */
#include <math.h>
#include <string.h>

#include "sim/io/json_fields.h"
#include "sim/io/quantity.h"
#include "sim/tasks/json.h"

struct directory {
    struct table indices;
    name_list names;
};

struct reader {
    const struct platform *platform;
    struct task_graph *graph;
    struct arena *scratch;
    struct error *error;
    struct directory tasks, blocks;
    int plain_block; /* the block of tasks that name none; NONE until one comes */
    int *last_list;  /* by node: the number of the last list that named it, from 1 */
    int list_count;
    bool *has_order; /* by accelerator */
};

/* Registers the item's name and returns a copy of it. Returns NULL if it is missing or already taken. */
static const char *declare(struct reader *reader, struct directory *directory, const json_t *item)
{
    const char *name = field_text(json_object_get(item, "name"), "name", reader->error);
    if (!name)
        return NULL;
    if (table_get_text(&directory->indices, name) != NONE) {
        error_set(reader->error, ERROR_INPUT, "the name is used twice; give each its own");
        return NULL;
    }
    name = arena_text(reader->graph->arena, name);
    table_put_text(&directory->indices, reader->scratch, name, directory->names.count);
    PUSH(reader->scratch, &directory->names, name);
    return name;
}

static bool look_up(struct reader *reader, const struct directory *directory, const json_t *value,
                    const char *what, int *index)
{
    const char *name = field_text(value, what, reader->error);
    if (!name)
        return false;
    *index = table_get_text(&directory->indices, name);
    if (*index != NONE)
        return true;
    error_set(reader->error, ERROR_INPUT, "unknown %s \"%s\"", what, name);
    if (directory->names.count == 0)
        error_append(reader->error, "; declare it under \"%ss\"", what);
    else
        names_suggest(reader->error, name, directory->names.items, directory->names.count);
    return false;
}

static bool read_node(struct reader *reader, const json_t *value, const char *key, bool host_too, int *node)
{
    const struct platform *platform = reader->platform;
    const char *name = field_text(value, key, reader->error);
    if (!name)
        return false;
    *node = platform_find_node(platform, name);
    if (*node == NONE) {
        error_set(reader->error, ERROR_INPUT, "unknown node \"%s\" in \"%s\"", name, key);
        platform_suggest_node(platform, name, reader->error);
        return false;
    }
    if (*node < platform->accelerator_count || (host_too && platform->nodes.items[*node].kind != NODE_SWITCH))
        return true;
    return FAIL(reader->error, ERROR_INPUT, "\"%s\" in \"%s\" is %s; name an accelerator%s", name, key,
                *node == platform->host                            ? "the host"
                : platform->nodes.items[*node].kind == NODE_MEMORY ? "a memory"
                                                                   : "a switch",
                host_too ? " or the host" : "");
}

/* Notes that the node is in the list that is being read, and fails if it was already. */
static bool list_once(struct reader *reader, int node, const char *key)
{
    if (reader->last_list[node] == reader->list_count)
        return FAIL(reader->error, ERROR_INPUT, "\"%s\" stands twice in \"%s\"; list it once",
                    reader->platform->nodes.items[node].name, key);
    reader->last_list[node] = reader->list_count;
    return true;
}

static bool read_accelerators(struct reader *reader, const json_t *item, const char *key, int_list *members)
{
    const json_t *list = json_object_get(item, key);
    if (json_array_size(list) == 0)
        return FAIL(reader->error, ERROR_INPUT, "\"%s\" lists no accelerators; write \"%s\": [\"%s\", ...]",
                    key, key, reader->platform->nodes.items[0].name);
    reader->list_count++;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int member = NONE;
        if (!read_node(reader, json_array_get(list, i), key, false, &member) ||
            !list_once(reader, member, key))
            return false;
        PUSH(reader->graph->arena, members, member);
    }
    return true;
}

static bool read_bytes(struct reader *reader, const json_t *item, int64_t *bytes)
{
    const json_t *value = json_object_get(item, "bytes");
    if (!json_is_string(value))
        return field_whole(value, "bytes", 0, MOST_TASK_BYTES, bytes, reader->error);
    double size = 0;
    if (!quantity_parse(json_string_value(value), QUANTITY_SIZE, "bytes", (struct place){0}, &size,
                        reader->error))
        return false;
    if (size > (double)MOST_TASK_BYTES)
        return FAIL(reader->error, ERROR_INPUT, "\"bytes\" is more than 2^60; send less");
    *bytes = (int64_t)ceil(size);
    return true;
}

static bool read_compute(struct reader *reader, const json_t *item, struct task *task)
{
    const json_t *time = json_object_get(item, "time_s");
    task->compute.time_s = json_number_value(time);
    if (!json_is_number(time) || task->compute.time_s < 0 || task->compute.time_s > LONGEST_TASK_S)
        return FAIL(reader->error, ERROR_INPUT, "\"time_s\" is %s; write a number of seconds from 0 to %g",
                    time ? "not valid" : "missing", LONGEST_TASK_S);
    const json_t *energy = json_object_get(item, "energy_j");
    task->compute.energy_j = json_number_value(energy);
    if (energy &&
        (!json_is_number(energy) || task->compute.energy_j < 0 || task->compute.energy_j > MOST_TASK_J))
        return FAIL(reader->error, ERROR_INPUT,
                    "\"energy_j\" is not valid; write a number of joules from 0 to %g", MOST_TASK_J);
    return read_node(reader, json_object_get(item, "on"), "on", false, &task->compute.accelerator);
}

/* "to" is a node, or a list of them for a multicast. */
static bool read_receivers(struct reader *reader, const json_t *to, struct task *task)
{
    if (json_array_size(to) == 0)
        return read_node(reader, to, "to", true, &task->transfer.to);
    if (json_array_size(to) > 1 && !reader->platform->has_multicast)
        return FAIL(reader->error, ERROR_INPUT,
                    "\"to\" lists several nodes, and the platform has no multicast; write a transfer to "
                    "each, or add multicast = true to the platform");
    reader->list_count++;
    for (size_t i = 0; i < json_array_size(to); i++) {
        int node = NONE;
        if (!read_node(reader, json_array_get(to, i), "to", true, &node) || !list_once(reader, node, "to"))
            return false;
        if (i == 0)
            task->transfer.to = node;
        else
            transfer_add_receiver(task, node, reader->graph->arena);
    }
    return true;
}

static bool read_transfer(struct reader *reader, const json_t *item, struct task *task)
{
    return read_node(reader, json_object_get(item, "from"), "from", true, &task->transfer.from) &&
           read_receivers(reader, json_object_get(item, "to"), task) &&
           read_bytes(reader, item, &task->transfer.bytes);
}

static bool read_collective(struct reader *reader, const json_t *item, struct task *task)
{
    struct collective *collective = &task->collective;
    int kind = 0;
    int_list members = {0};
    if (!field_choice(json_object_get(item, "collective"), "collective", collective_kind_names, &kind,
                      reader->error) ||
        !read_accelerators(reader, item, "over", &members))
        return false;
    *collective = (struct collective){(enum collective_kind)kind, NULL, members.items, members.count};
    const json_t *algorithm = json_object_get(item, "algorithm");
    if (algorithm) {
        const char *name = field_text(algorithm, "algorithm", reader->error);
        collective->algorithm = name ? collective_find_algorithm(name, reader->error) : NULL;
        if (!collective->algorithm)
            return false;
    }
    const bool has_bytes = collective->kind != COLLECTIVE_BARRIER || json_object_get(item, "bytes");
    return (!has_bytes || read_bytes(reader, item, &collective->bytes)) &&
           collective_check(collective, reader->error);
}

/* The kinds of task, each with the keys that identify it. A task with none of these keys is a join. */
static const struct task_form {
    enum task_kind kind;
    const char *name;
    const char *telling_keys[3];
    bool (*read)(struct reader *reader, const json_t *item, struct task *task);
} task_forms[] = {
    {TASK_COMPUTE, "compute task", {"on", "time_s", "energy_j"}, read_compute},
    {TASK_TRANSFER, "transfer", {"from", "to"}, read_transfer},
    {TASK_COLLECTIVE, "collective", {"collective", "over", "algorithm"}, read_collective},
};

static bool read_work(struct reader *reader, const json_t *item, struct task *task)
{
    const struct task_form *found = NULL;
    for (const struct task_form *form = task_forms; form < task_forms + LENGTH(task_forms); form++) {
        for (int i = 0; i < LENGTH(form->telling_keys) && form->telling_keys[i]; i++) {
            if (!json_object_get(item, form->telling_keys[i]))
                continue;
            if (found && found != form)
                return FAIL(reader->error, ERROR_INPUT,
                            "a %s cannot have \"%s\"; make the %s a task of its own", found->name,
                            form->telling_keys[i], form->name);
            found = form;
        }
    }
    task->kind = found ? found->kind : TASK_JOIN;
    if ((task->kind == TASK_JOIN || task->kind == TASK_COMPUTE) && json_object_get(item, "bytes"))
        return FAIL(
            reader->error, ERROR_INPUT,
            "\"bytes\" go nowhere; write them with \"from\" and \"to\", or with \"collective\" and \"over\"");
    return !found || found->read(reader, item, task);
}

static bool choose_block(struct reader *reader, const json_t *value, int *block)
{
    if (value)
        return look_up(reader, &reader->blocks, value, "block", block);
    if (reader->plain_block == NONE)
        reader->plain_block = task_graph_add_block(reader->graph, NULL, 1);
    *block = reader->plain_block;
    return true;
}

static bool read_task(struct reader *reader, json_t *item, int index)
{
    static const char *const keys[] = {"name", "after", "block",      "on",   "time_s",    "energy_j", "from",
                                       "to",   "bytes", "collective", "over", "algorithm", NULL};
    struct task task = {.origin = index};
    if (!field_check_keys(item, keys, reader->error))
        return false;
    task.name = declare(reader, &reader->tasks, item);
    if (!task.name || !read_work(reader, item, &task) ||
        !choose_block(reader, json_object_get(item, "block"), &task.block))
        return false;
    task_graph_add_task(reader->graph, &task);
    return true;
}

static bool read_lag(struct reader *reader, const json_t *value, int64_t *lag)
{
    *lag = json_is_string(value) && strcmp(json_string_value(value), "all") == 0 ? LAG_ALL : 0;
    if (!value || *lag == LAG_ALL || field_whole(value, "lag", 0, INT_MAX, lag, reader->error))
        return true;
    error_append(reader->error, ", or \"all\"");
    return false;
}

static bool read_waits(struct reader *reader, json_t *item, int index)
{
    static const char *const keys[] = {"task", "lag", NULL};
    const json_t *list = json_object_get(item, "after");
    if (!field_check_list(list, "after", reader->error))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *wait = json_array_get(list, i);
        const bool is_long = json_is_object(wait);
        int before = NONE;
        int64_t lag = 0;
        if ((is_long && !field_check_keys(wait, keys, reader->error)) ||
            !look_up(reader, &reader->tasks, is_long ? json_object_get(wait, "task") : wait, "task",
                     &before) ||
            !read_lag(reader, json_object_get(wait, "lag"), &lag)) {
            error_add_subject(reader->error, (struct place){0}, "in \"after\"");
            return false;
        }
        task_graph_depend(reader->graph, before, index, (int)lag);
    }
    return true;
}

static bool read_block(struct reader *reader, json_t *item, int index)
{
    static const char *const keys[] = {"name", "repeat", NULL};
    (void)index;
    if (!field_check_keys(item, keys, reader->error))
        return false;
    const char *name = declare(reader, &reader->blocks, item);
    const json_t *value = json_object_get(item, "repeat");
    int64_t repeats = 1;
    if (!name || (value && !field_whole(value, "repeat", 1, MOST_REPEATS, &repeats, reader->error)))
        return false;
    task_graph_add_block(reader->graph, name, (int)repeats);
    return true;
}

static bool read_turn(struct reader *reader, json_t *item, struct turn *turn)
{
    static const char *const keys[] = {"block", "instance", NULL};
    int64_t instance = 0;
    if (!field_check_keys(item, keys, reader->error) ||
        !look_up(reader, &reader->blocks, json_object_get(item, "block"), "block", &turn->block))
        return false;
    const json_t *value = json_object_get(item, "instance");
    const int last = reader->graph->blocks.items[turn->block].repeats - 1;
    if ((value || last > 0) && !field_whole(value, "instance", 0, last, &instance, reader->error))
        return false;
    turn->instance = (int)instance;
    return true;
}

/* Checks that each instance of a block that the order mentions has exactly one turn. */
static bool check_turns(struct reader *reader, const struct order *order)
{
    const struct block *blocks = reader->graph->blocks.items;
    struct table seen = {0};
    EACH (turn, order->turns)
        if (!table_add(&seen, reader->scratch, turn, sizeof *turn))
            return FAIL(reader->error, ERROR_INPUT, "instance %d of \"%s\" has two turns; list it once",
                        turn->instance, blocks[turn->block].name);
    EACH (turn, order->turns) {
        const struct turn next = {turn->block, (turn->instance + 1) % blocks[turn->block].repeats};
        if (table_get(&seen, &next, sizeof next) == NONE)
            return FAIL(reader->error, ERROR_INPUT, "instance %d of \"%s\" has no turn; list every instance",
                        next.instance, blocks[next.block].name);
    }
    return true;
}

static bool read_order(struct reader *reader, json_t *item, int index)
{
    static const char *const keys[] = {"on", "turns", NULL};
    (void)index;
    struct order order = {0};
    const json_t *turns = json_object_get(item, "turns");
    if (!field_check_keys(item, keys, reader->error) || !field_check_list(turns, "turns", reader->error) ||
        !read_accelerators(reader, item, "on", &order.accelerators))
        return false;
    EACH (accelerator, order.accelerators) {
        if (reader->has_order[*accelerator])
            return FAIL(reader->error, ERROR_INPUT, "\"%s\" has an order already; merge the two",
                        reader->platform->nodes.items[*accelerator].name);
        reader->has_order[*accelerator] = true;
    }
    for (size_t i = 0; i < json_array_size(turns); i++) {
        struct turn turn = {0};
        if (!read_turn(reader, json_array_get(turns, i), &turn)) {
            error_add_subject(reader->error, (struct place){0}, "turn %zu", i + 1);
            return false;
        }
        PUSH(reader->graph->arena, &order.turns, turn);
    }
    PUSH(reader->graph->arena, &reader->graph->orders, order);
    return check_turns(reader, &order);
}

/* Reads each item of a list, whose key is the plural of `what`. */
static bool read_each(struct reader *reader, const json_t *root, const char *what,
                      bool (*read)(struct reader *reader, json_t *item, int index))
{
    const char *key = arena_printf(reader->scratch, "%ss", what);
    const json_t *list = json_object_get(root, key);
    if (!field_check_list(list, key, reader->error))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        if (read(reader, item, (int)i))
            continue;
        const json_t *name = json_object_get(item, "name");
        if (json_string_length(name) > 0)
            error_add_subject(reader->error, (struct place){0}, "%s \"%s\"", what, json_string_value(name));
        else
            error_add_subject(reader->error, (struct place){0}, "%s %zu", what, i + 1);
        return false;
    }
    return true;
}

static bool read_graph(struct reader *reader, json_t *root)
{
    static const char *const keys[] = {"tasks", "format", "blocks", "orders", NULL};
    const json_t *format = json_object_get(root, "format");
    if (json_number_value(format) > 1)
        return FAIL(reader->error, ERROR_INPUT,
                    "format %g is later than this marsim reads; use a newer marsim",
                    json_number_value(format));
    if (format && json_number_value(format) != 1)
        return FAIL(reader->error, ERROR_INPUT, "\"format\" is not valid; write \"format\": 1");
    if (!field_check_keys(root, keys, reader->error) || !read_each(reader, root, "block", read_block) ||
        !read_each(reader, root, "task", read_task))
        return false;
    if (reader->graph->tasks.count == 0)
        return FAIL(reader->error, ERROR_INPUT, "the graph has no tasks; list at least one under \"tasks\"");
    return read_each(reader, root, "task", read_waits) && read_each(reader, root, "order", read_order) &&
           task_graph_check_cycles(reader->graph, "remove one of these from its \"after\"", reader->error);
}

struct task_graph *task_graph_read(const char *path, const struct platform *platform, struct arena *arena,
                                   struct error *error)
{
    struct arena scratch = {0};
    struct reader reader = {platform, task_graph_create(arena), &scratch, error, .plain_block = NONE};
    reader.graph->file = arena_text(arena, path);
    reader.last_list = NEW_ARRAY(&scratch, int, platform->nodes.count);
    reader.has_order = NEW_ARRAY(&scratch, bool, platform->accelerator_count);
    json_t *root = field_read_file(path, "{\"tasks\": [...]}", &scratch, error);
    const bool done = root && read_graph(&reader, root);
    if (root && !done)
        error_add_place(error, (struct place){path});
    json_decref(root);
    arena_free(&scratch);
    return done ? reader.graph : NULL;
}
