/* Writes a task graph as JSON, with one task on each line. Jansson makes each line, so any name is quoted
 * rightly and times keep all their bits. */
#include <jansson.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "sim/tasks/collectives/script.h"
#include "sim/tasks/json.h"

struct writer {
    const struct task_graph *graph;
    const struct platform *platform;
    struct arena *arena;
    struct dependency_index waits;
    const char **task_names, **block_names;
    bool has_blocks;
    text_builder text;
};

/* Replaces each name that is missing, repeated or not UTF-8 by one that no other has. */
static void make_names_unique(const char **names, int count, const char *stem, struct arena *arena)
{
    struct table taken = {0};
    for (int i = 0; i < count; i++) {
        json_t *text = json_string(names[i]);
        if (json_string_length(text) > 0 && table_get_text(&taken, names[i]) == NONE)
            table_put_text(&taken, arena, names[i], i);
        else
            names[i] = NULL;
        json_decref(text);
    }
    for (int i = 0; i < count; i++) {
        if (names[i])
            continue;
        names[i] = arena_printf(arena, "%s%d", stem, i);
        while (table_get_text(&taken, names[i]) != NONE)
            names[i] = arena_printf(arena, "%s_", names[i]);
    }
}

static void choose_names(struct writer *writer)
{
    const struct task_graph *graph = writer->graph;
    writer->task_names = NEW_ARRAY(writer->arena, const char *, graph->tasks.count);
    writer->block_names = NEW_ARRAY(writer->arena, const char *, graph->blocks.count);
    for (int i = 0; i < graph->tasks.count; i++)
        writer->task_names[i] = graph->tasks.items[i].name;
    for (int i = 0; i < graph->blocks.count; i++)
        writer->block_names[i] = graph->blocks.items[i].name;
    make_names_unique(writer->task_names, graph->tasks.count, "task", writer->arena);
    make_names_unique(writer->block_names, graph->blocks.count, "block", writer->arena);
}

static json_t *node_name(const struct writer *writer, int node)
{
    return json_string(writer->platform->nodes.items[node].name);
}

static json_t *node_names(const struct writer *writer, const int *nodes, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(list, node_name(writer, nodes[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *named_work(const struct writer *writer, const char *name, const struct task *task)
{
    const struct collective *collective = &task->collective;
    if (task->kind == TASK_COMPUTE)
        return json_pack("{ss so sf so*}", "name", name, "on", node_name(writer, task->compute.accelerator),
                         "time_s", task->compute.time_s, "energy_j",
                         task->compute.energy_j > 0 ? json_real(task->compute.energy_j) : NULL);
    if (task->kind == TASK_TRANSFER)
        return json_pack(
            "{ss so so sI}", "name", name, "from", node_name(writer, task->transfer.from), "to",
            task->transfer.receivers.count > 0
                ? node_names(writer, task->transfer.receivers.items, task->transfer.receivers.count)
                : node_name(writer, task->transfer.to),
            "bytes", (json_int_t)task->transfer.bytes);
    if (task->kind == TASK_COLLECTIVE)
        return json_pack("{ss ss ss so sI}", "name", name, "collective",
                         collective_kind_names[collective->kind], "algorithm",
                         collective_algorithm_on(collective, writer->platform)->name, "over",
                         node_names(writer, collective->members, collective->member_count), "bytes",
                         (json_int_t)collective->bytes);
    return json_pack("{ss}", "name", name);
}

static json_t *wait_item(const struct writer *writer, const struct dependency *wait)
{
    const char *name = writer->task_names[wait->before];
    if (wait->lag == LAG_ALL)
        return json_pack("{ss ss}", "task", name, "lag", "all");
    return wait->lag == 0 ? json_string(name) : json_pack("{ss si}", "task", name, "lag", wait->lag);
}

static json_t *task_item(const struct writer *writer, int index)
{
    const struct task *task = &writer->graph->tasks.items[index];
    json_t *item = named_work(writer, writer->task_names[index], task);
    if (writer->has_blocks)
        json_object_set_new(item, "block", json_string(writer->block_names[task->block]));
    json_t *after = json_array();
    for (int i = writer->waits.first[index]; i < writer->waits.first[index + 1]; i++)
        json_array_append_new(after, wait_item(writer, &writer->waits.items[i]));
    json_object_set_new(item, "after", after);
    return item;
}

static json_t *block_item(const struct writer *writer, int index)
{
    return json_pack("{ss si}", "name", writer->block_names[index], "repeat",
                     writer->graph->blocks.items[index].repeats);
}

static json_t *order_item(const struct writer *writer, int index)
{
    const struct order *order = &writer->graph->orders.items[index];
    json_t *turns = json_array();
    EACH (turn, order->turns)
        json_array_append_new(turns, json_pack("{ss si}", "block", writer->block_names[turn->block],
                                               "instance", turn->instance));
    return json_pack("{so so}", "on",
                     node_names(writer, order->accelerators.items, order->accelerators.count), "turns",
                     turns);
}

static int append_dumped(const char *bytes, size_t size, void *context)
{
    struct writer *writer = context;
    text_add_bytes(&writer->text, writer->arena, bytes, size);
    return 0;
}

static bool append_list(struct writer *writer, const char *key, int count,
                        json_t *(*make_item)(const struct writer *writer, int index), struct error *error)
{
    if (count == 0)
        return true;
    text_printf(&writer->text, writer->arena, ",\n\"%s\": [\n", key);
    for (int i = 0; i < count; i++) {
        json_t *item = make_item(writer, i);
        text_add(&writer->text, writer->arena, "  ");
        const bool dumped = json_dump_callback(item, append_dumped, writer, 0) == 0;
        json_decref(item);
        if (!dumped)
            return FAIL(
                error, ERROR_INPUT,
                "item %d of \"%s\" has an infinite time or a node name that is not UTF-8; check the platform",
                i + 1, key);
        text_add(&writer->text, writer->arena, i + 1 < count ? ",\n" : "\n]");
    }
    return true;
}

bool task_graph_write(const struct task_graph *graph, const struct platform *platform, const char *path,
                      struct error *error)
{
    struct arena arena = {0};
    struct writer writer = {graph, platform, &arena, task_graph_waits(graph, &arena)};
    writer.has_blocks =
        graph->blocks.count != 1 || graph->blocks.items[0].repeats > 1 || graph->orders.count > 0;
    choose_names(&writer);
    text_add(&writer.text, &arena, "{\"format\": 1");
    bool done =
        append_list(&writer, "blocks", writer.has_blocks ? graph->blocks.count : 0, block_item, error) &&
        append_list(&writer, "tasks", graph->tasks.count, task_item, error) &&
        append_list(&writer, "orders", graph->orders.count, order_item, error);
    text_add(&writer.text, &arena, "}\n");
    if (done)
        done = file_replace(path, writer.text.items, writer.text.count, error);
    else
        error_add_place(error, (struct place){path});
    arena_free(&arena);
    return done;
}
