/* Makes tasks wait for room, so that no node holds more than its peak at any instant of the replay.
 *
 * The peak comes from the plan's steps, but the replay runs ahead wherever it can. So each node has a chain
 * of gates. The gate of a step opens once all the node's buffers that end by that step are free. A task that
 * fills a buffer waits for the first gate behind which all the buffers that begin no later than its own fit
 * in the peak. That gate may be one of the micro-batch before. */
#include "mapping/lower/lowering.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

/* The buffers of a node that end at one step. */
struct release {
    int step;
    int64_t bytes; /* with all that end earlier */
    bool has_gate;
    int gate; /* the task, once it is emitted */
};

/* The buffers of a node that begin at one step. */
struct claim {
    int step;
    int64_t bytes; /* with all that begin earlier */
    int release;   /* that they wait for */
    int lag;       /* 1 if that is of the micro-batch before */
};

struct node_room {
    LIST(struct claim) claims;
    LIST(struct release) releases;
    int64_t peak_bytes;
    entry_heap users;          /* tasks that no gate waits for yet, by the step until which they hold room */
    int first_gate, last_gate; /* or NONE */
    int earlier_gate;          /* the last of the group before, or NONE */
};

struct lagged_wait {
    int task, node, release;
};

struct gate_id {
    int node, release;
};

typedef LIST(struct gate_id) gate_list;

struct room {
    struct buffers buffers;
    struct node_room *nodes;
    gate_list *gates; /* by step */
    LIST(struct lagged_wait) lagged;
    bool repeats;
};

static int64_t released_bytes(const struct node_room *node)
{
    return node->releases.count > 0 ? node->releases.items[node->releases.count - 1].bytes : 0;
}

static void add_claim(struct node_room *node, const struct buffer *buffer, struct arena *arena)
{
    const struct claim last =
        node->claims.count > 0 ? node->claims.items[node->claims.count - 1] : (struct claim){NONE};
    node->claims.count -= last.step == buffer->first;
    PUSH(arena, &node->claims, (struct claim){buffer->first, last.bytes + buffer->bytes});
    node->peak_bytes = max_int64(node->peak_bytes, last.bytes + buffer->bytes - released_bytes(node));
}

static void add_release(struct node_room *node, const struct buffer *buffer, struct arena *arena)
{
    const int64_t bytes = released_bytes(node) + buffer->bytes;
    node->releases.count -=
        node->releases.count > 0 && node->releases.items[node->releases.count - 1].step == buffer->last;
    PUSH(arena, &node->releases, (struct release){buffer->last, bytes});
}

/* Claims come in order, so the release that each waits for only moves on. */
static void match_claims(struct node_room *node, bool repeats, bool has_next_group)
{
    int next[] = {0, 0}; /* by lag */
    EACH (claim, node->claims) {
        const int64_t over_bytes = claim->bytes - node->peak_bytes;
        claim->lag = over_bytes <= 0;
        while (node->releases.items[next[claim->lag]].bytes < over_bytes + claim->lag * released_bytes(node))
            next[claim->lag]++;
        claim->release = next[claim->lag];
        node->releases.items[claim->release].has_gate |= claim->lag == 0 || repeats;
    }
    node->releases.items[node->releases.count - 1].has_gate |= repeats || has_next_group;
}

static void lay_out(struct lowering *lowering, struct room *room)
{
    const int step_count = lowering->plan->steps.count;
    const struct buffer_events events = buffers_by_step(&room->buffers, step_count, &lowering->tables);
    const struct buffer *buffers = room->buffers.items;
    for (int step = 0; step < step_count; step++) {
        EACH (b, events.begun[step])
            add_claim(&room->nodes[buffers[*b].node], &buffers[*b], &lowering->tables);
        EACH (b, events.ended[step])
            if (!buffers[*b].is_lasting)
                add_release(&room->nodes[buffers[*b].node], &buffers[*b], &lowering->tables);
    }
    room->gates = NEW_ARRAY(&lowering->tables, gate_list, step_count);
    for (int n = 0; n < lowering->mapping->platform->nodes.count; n++) {
        struct node_room *node = &room->nodes[n];
        if (node->releases.count > 0)
            match_claims(node, room->repeats, lowering->plan->next != NULL);
        for (int r = 0; r < node->releases.count; r++)
            if (node->releases.items[r].has_gate)
                PUSH(&lowering->tables, &room->gates[node->releases.items[r].step], (struct gate_id){n, r});
    }
}

void room_begin(struct lowering *lowering)
{
    if (!lowering->plan->waits_for_room)
        return;
    const int node_count = lowering->mapping->platform->nodes.count;
    struct room *room = NEW(&lowering->tables, struct room);
    room->buffers = buffers_of_plan(lowering->plan, &lowering->tables);
    room->nodes = NEW_ARRAY(&lowering->tables, struct node_room, node_count);
    room->repeats = lowering->mapping->microbatch_groups[lowering->group].count > 1;
    for (int n = 0; n < node_count; n++)
        room->nodes[n] =
            (struct node_room){.first_gate = NONE,
                               .last_gate = NONE,
                               .earlier_gate = lowering->room ? lowering->room->nodes[n].last_gate : NONE};
    lay_out(lowering, room);
    lowering->room = room;
    lowering->block = visit_block(lowering, lowering->group, 0, false);
}

static void wait_for_earlier_group(struct lowering *lowering, int task, const struct node_room *node)
{
    if (node->earlier_gate != NONE)
        task_graph_depend(lowering->lowered->graph, node->earlier_gate, task, LAG_ALL);
}

static void emit_gate(struct lowering *lowering, struct gate_id id)
{
    struct node_room *node = &lowering->room->nodes[id.node];
    struct release *release = &node->releases.items[id.release];
    const int layer = lowering->plan->steps.items[release->step].layer;
    release->gate =
        add_compute(lowering, (struct compute_cost){0}, &(struct origin){ORIGIN_GATE, layer, NONE});
    wait_for(lowering, release->gate, node->last_gate);
    while (node->users.count > 0 && node->users.items[0].key <= release->step)
        wait_for(lowering, release->gate, (int)heap_pop(&node->users).tie);
    if (node->first_gate == NONE) {
        node->first_gate = release->gate;
        wait_for_earlier_group(lowering, release->gate, node);
    }
    node->last_gate = release->gate;
}

void room_reach_step(struct lowering *lowering, int step)
{
    if (lowering->room && step > 0)
        EACH (gate, lowering->room->gates[step - 1])
            emit_gate(lowering, *gate);
}

void room_end(struct lowering *lowering)
{
    const struct room *room = lowering->room;
    room_reach_step(lowering, lowering->plan->steps.count);
    if (!room || !room->repeats)
        return;
    struct task_graph *graph = lowering->lowered->graph;
    EACH (wait, room->lagged)
        task_graph_depend(graph, room->nodes[wait->node].releases.items[wait->release].gate, wait->task, 1);
    for (int n = 0; n < lowering->mapping->platform->nodes.count; n++)
        if (room->nodes[n].first_gate != NONE)
            task_graph_depend(graph, room->nodes[n].last_gate, room->nodes[n].first_gate, 1);
}

int room_sent_by(const struct lowering *lowering, int tensor, int move)
{
    return lowering->room ? lowering->room->buffers.sent_by[tensor][move] : 0;
}

int room_load_start(const struct lowering *lowering, int layer, int shard, int input)
{
    const int input_count = lowering->workload->layers.items[layer].inputs.count;
    return lowering->room ? lowering->room->buffers.load_starts[layer][shard * input_count + input] : 0;
}

/* Returns the node's last claim up to this step, or NULL. */
static const struct claim *claim_at(const struct node_room *node, int step)
{
    int low = 0;
    int high = node->claims.count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (node->claims.items[middle].step <= step)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &node->claims.items[low - 1] : NULL;
}

void wait_for_room(struct lowering *lowering, int task, int node, int step)
{
    struct room *room = lowering->room;
    const struct claim *claim =
        room && room->nodes[node].releases.count > 0 ? claim_at(&room->nodes[node], step) : NULL;
    if (!claim)
        return;
    if (claim->lag == 0) {
        wait_for(lowering, task, room->nodes[node].releases.items[claim->release].gate);
        return;
    }
    wait_for_earlier_group(lowering, task, &room->nodes[node]);
    if (room->repeats)
        PUSH(&lowering->tables, &room->lagged, (struct lagged_wait){task, node, claim->release});
}

void hold_room(struct lowering *lowering, int task, int node, int step)
{
    if (lowering->room && lowering->room->nodes[node].releases.count > 0)
        heap_push(&lowering->room->nodes[node].users, &lowering->tables, (struct heap_entry){step, task});
}
