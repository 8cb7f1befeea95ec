/* Answers the checker's two questions: does one task wait for another, and has some data reached a node? */
#include "mapping/check/checker.h"

bool reject(const struct checker *checker, int task, const char *fault)
{
    const char *name = checker->tasks[task].name;
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: task %d (%s) %s; please report this", task,
                name ? name : "unnamed", fault);
}

bool reject_named(const struct checker *checker, const char *name, const char *fault)
{
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: \"%s\" %s; please report this", name, fault);
}

static bool waits_directly(const struct checker *checker, int earlier, int later)
{
    const int_list before = checker->before[later];
    int low = 0;
    int high = before.count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (before.items[middle] < earlier)
            low = middle + 1;
        else
            high = middle;
    }
    return low < before.count && before.items[low] == earlier;
}

/* Searches back from `later`, skipping tasks numbered below `earlier`, which cannot wait for it. Tasks with
 * many dependencies, such as large collectives, are expanded last. */
bool precedes(struct checker *checker, int earlier, int later)
{
    if (earlier == NONE || earlier == later)
        return true;
    if (earlier > later)
        return false;
    if (waits_directly(checker, earlier, later))
        return true;
    enum { ROOM = 32, MANY = 16 };
    int room[ROOM];
    room[0] = later;
    int_list narrow = {room, 1, ROOM};
    int_list wide = {0};
    checker->search++;
    for (int n = 0, w = 0; n < narrow.count || w < wide.count;) {
        const int_list waits = checker->before[n < narrow.count ? narrow.items[n++] : wide.items[w++]];
        EACH (before, waits) {
            if (*before < earlier || checker->visited[*before] == checker->search)
                continue;
            if (waits_directly(checker, earlier, *before))
                return true;
            checker->visited[*before] = checker->search;
            int_list *frontier = checker->before[*before].count > MANY ? &wide : &narrow;
            PUSH(&checker->scratch, frontier, *before);
        }
    }
    return false;
}

/* Returns the node's slot, or the free one where it belongs. Neighbouring nodes get neighbouring slots, for
 * the cache's sake, so the probe takes a long step to leave such a run. An odd step reaches every slot. */
static struct fact_slot *slot_for(const struct facts *facts, int node)
{
    const int mask = facts->capacity - 1;
    const int step = (facts->capacity / 2 + facts->capacity / 8) | 1;
    int at = node & mask;
    while (facts->slots[at].facts.count > 0 && facts->slots[at].node != node)
        at = (at + step) & mask;
    return &facts->slots[at];
}

fact_list facts_at(const struct facts *facts, int node)
{
    return facts->count > 0 ? slot_for(facts, node)->facts : (fact_list){0};
}

/* A table that outgrows its first few slots most often ends as large as the last one that did, so it takes
 * that size at once. This leaves fewer copies behind in the arena. */
static void reserve_slot(struct checker *checker, struct facts *facts)
{
    enum { FEW = 4 };
    const struct facts old = *facts;
    if (4 * ((int64_t)old.count + 1) <= 3 * (int64_t)old.capacity)
        return;
    facts->capacity = old.capacity == 0 ? FEW : 2 * old.capacity;
    if (old.capacity == FEW && checker->last_grown)
        facts->capacity = 2 * checker->last_grown->count > facts->capacity ? checker->last_grown->capacity
                                                                           : facts->capacity;
    checker->last_grown = old.capacity > 0 ? facts : checker->last_grown;
    facts->slots = NEW_ARRAY(checker->arena, struct fact_slot, facts->capacity);
    for (int s = 0; s < old.capacity; s++)
        if (old.slots[s].facts.count > 0)
            *slot_for(facts, old.slots[s].node) = old.slots[s];
}

void note_fact(struct checker *checker, struct facts *facts, int node, struct fact fact)
{
    reserve_slot(checker, facts);
    struct fact_slot *slot = slot_for(facts, node);
    if (slot->facts.count == 0) {
        *slot = (struct fact_slot){node, {NEW(checker->arena, struct fact), 0, 1}};
        facts->count++;
    }
    PUSH(checker->arena, &slot->facts, fact);
}

void add_fact(struct checker *checker, int node, struct access data, int task)
{
    note_fact(checker, &checker->values[data.tensor], node, (struct fact){task, data.region});
}

static bool lasts_until(const struct checker *checker, const struct origin *source,
                        const struct origin *reader)
{
    const int *units = checker->lowered->staging->layer_units;
    switch (source->lifetime) {
    case LASTS_FORWARD:
        return reader->pass == PASS_FORWARD;
    case LASTS_ITS_PASS:
        return source->layer == reader->layer && source->pass == reader->pass;
    case LASTS_ITS_UNIT:
        return units[source->layer] == units[reader->layer] &&
               (source->pass == PASS_FORWARD) == (reader->pass == PASS_FORWARD);
    case LASTS_THE_STEP:
        break;
    }
    return !source->is_routed || source->kind != ORIGIN_GATHER || source->layer == reader->layer;
}

/* Apart from the lifetimes that tasks state, what the forward pass made inside a recomputed segment is
 * dropped. */
static bool is_still_there(const struct checker *checker, const struct fact *fact, int producer,
                           const struct origin *reader)
{
    const struct origin *source = fact->task == NONE ? NULL : origin_of(checker, fact->task);
    if (source && !lasts_until(checker, source, reader))
        return false;
    const int *segments = checker->lowered->staging->layer_segments;
    return !source || source->pass != PASS_FORWARD || reader->pass == PASS_FORWARD || producer == NONE ||
           segments[producer] == NONE || segments[producer] != segments[reader->layer];
}

/* Tiles read the same data one after another, so the last reader is most often a short way to it. */
static bool follows_fact(struct checker *checker, struct fact *fact, int task)
{
    if (!(fact->witness > 0 && waits_directly(checker, fact->witness - 1, task)) &&
        !precedes(checker, fact->task, task))
        return false;
    fact->witness = origin_of(checker, task)->kind == ORIGIN_SHARD ? task + 1 : fact->witness;
    return true;
}

bool has_arrived(struct checker *checker, int node, struct access data, int task)
{
    const int producer = checker->workload->tensors.items[data.tensor].producer;
    const enum node_kind kind = checker->mapping->platform->nodes.items[node].kind;
    if ((kind == NODE_HOST && producer == NONE) ||
        (kind == NODE_MEMORY && checker->workload->tensors.items[data.tensor].kind == TENSOR_WEIGHT))
        return true;
    const fact_list facts = facts_at(&checker->values[data.tensor], node);
    struct region missing = data.region;
    for (int f = facts.count - 1; f >= 0; f--) {
        struct fact *fact = &facts.items[f];
        const int64_t overlap = region_overlap(missing, fact->region);
        if (overlap == 0 || !is_still_there(checker, fact, producer, origin_of(checker, task)) ||
            !follows_fact(checker, fact, task))
            continue;
        if (overlap == region_volume(missing))
            return true;
        missing = region_subtract(missing, fact->region, &checker->scratch);
    }
    return missing.count == 0;
}
