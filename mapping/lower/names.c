/* Names tasks after their origins, as "c1 @a0", "c1 backward a1>a0" or "c2 all-reduce @a0". A name that is
 * taken gets the task's number. There may be millions of tasks, so names are joined without printf, and the
 * set of names taken holds only task numbers and hashes. */
#include <string.h>

#include "mapping/lower/lowering.h"

struct taken {
    uint32_t hash; /* 0 while the slot is free */
    int task;
};

struct namer {
    const struct lowered *lowered;
    struct taken *slots; /* at most half full */
    uint64_t slot_count;
    struct arena *arena;
};

static const char *joined(struct arena *arena, const char *const *words, int count)
{
    size_t size = 1;
    for (int w = 0; w < count; w++)
        size += strlen(words[w]);
    char *text = NEW_ARRAY(arena, char, (int64_t)size);
    char *end = text;
    for (int w = 0; w < count; w++)
        end = stpcpy(end, words[w]);
    return text;
}

static const char *subject_of(const struct workload *workload, const struct origin *origin)
{
    if (origin->contents.count > 0)
        return workload->tensors.items[origin->contents.items[0].tensor].name;
    if (origin->kind == ORIGIN_UPDATE)
        return "update";
    const bool is_of_layer = origin->kind == ORIGIN_SHARD || origin->kind == ORIGIN_LEAD ||
                             origin->kind == ORIGIN_STATISTICS || origin->kind == ORIGIN_GATE;
    return is_of_layer ? workload->layers.items[origin->layer].name
                       : workload->tensors.items[origin->data.tensor].name;
}

static const char *plain_name(const struct namer *namer, const struct task *task)
{
    static const char *const passes[] = {" ", " recompute ", " backward ", " "};
    const struct origin *origin = &namer->lowered->origins.items[task->origin];
    const struct node *nodes = namer->lowered->mapping->platform->nodes.items;
    const char *words[7] = {subject_of(namer->lowered->mapping->workload, origin)};
    int count = 1;
    if (origin->contents.count > 1)
        words[count++] = " and more";
    words[count++] = passes[origin->pass];
    if (task->kind == TASK_TRANSFER) {
        words[count++] = nodes[task->transfer.from].name;
        words[count++] = ">";
        words[count++] = nodes[task->transfer.to].name;
        words[count++] = task->transfer.receivers.count > 0 ? " and more" : "";
    } else if (task->kind == TASK_COLLECTIVE) {
        words[count++] = collective_kind_names[task->collective.kind];
        words[count++] = " @";
        words[count++] = nodes[task->collective.members[0]].name;
    } else if (origin->accelerator == NONE) {
        words[count++] = origin->whole ? "end" : "start";
    } else {
        words[count++] = origin->kind == ORIGIN_LEAD ? "lead @" : "@";
        words[count++] = nodes[origin->accelerator].name;
    }
    return joined(namer->arena, words, count);
}

static uint32_t hash_of(const char *name)
{
    return table_hash(name, strlen(name)) | 1U;
}

static uint64_t first_slot(const struct namer *namer, uint32_t hash)
{
    return hash * namer->slot_count >> 32;
}

/* Enters the task's name in the set. Returns false if another task has it. */
static bool claim(struct namer *namer, int task, uint32_t hash)
{
    const struct task *tasks = namer->lowered->graph->tasks.items;
    uint64_t at = first_slot(namer, hash);
    for (; namer->slots[at].hash != 0; at = (at + 1) % namer->slot_count)
        if (namer->slots[at].hash == hash && strcmp(tasks[namer->slots[at].task].name, tasks[task].name) == 0)
            return false;
    namer->slots[at] = (struct taken){hash, task};
    return true;
}

enum { BATCH = 16 };

/* Names a few tasks at a time, so that their slots can be prefetched: each is likely a cache miss. */
static void name_batch(struct namer *namer, int first, int count)
{
    struct task *tasks = &namer->lowered->graph->tasks.items[first];
    uint32_t hashes[BATCH];
    for (int t = 0; t < count; t++) {
        tasks[t].name = plain_name(namer, &tasks[t]);
        hashes[t] = hash_of(tasks[t].name);
        __builtin_prefetch(&namer->slots[first_slot(namer, hashes[t])]);
    }
    for (int t = 0; t < count; t++)
        for (uint32_t hash = hashes[t]; !claim(namer, first + t, hash); hash = hash_of(tasks[t].name))
            tasks[t].name = arena_printf(namer->arena, "%s #%d", tasks[t].name, first + t);
}

void name_tasks(struct lowered *lowered, struct arena *arena)
{
    struct arena scratch = {0};
    const int count = lowered->graph->tasks.count;
    const int64_t slot_count = 2 * (int64_t)count;
    struct namer namer = {lowered, NEW_ARRAY(&scratch, struct taken, slot_count), (uint64_t)slot_count,
                          arena};
    for (int first = 0; first < count; first += BATCH)
        name_batch(&namer, first, count - first < BATCH ? count - first : BATCH);
    arena_free(&scratch);
}
