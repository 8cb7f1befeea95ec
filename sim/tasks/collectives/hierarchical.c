/* Three phases of rings: a reduce-scatter in each group, an all-reduce across the groups, an all-gather in
 * each. A reduce-scatter is the first half of that and an all-gather the second. Chunks follow one another
 * through the phases, so the links within and between groups work at the same time.
 *
 * Groups of unequal size cut a chunk at different places. A lane is what lies between two neighbouring cuts
 * of any groups: it has one owner in each group, and those form its ring. */
#include "sim/base/number.h"
#include "sim/tasks/collectives/groups.h"
#include "sim/tasks/collectives/ring.h"

enum { MOST_CHUNKS = 8, LANE_EDGES_A_MEMBER = 4, LANE_EDGES_ALWAYS_ALLOWED = 4096 };

struct fraction {
    int64_t part, whole;
};

struct lane {
    struct fraction end;
    const int *owners; /* by group */
};

struct plan {
    const struct collective *collective;
    struct script *script;
    group_list groups;
    LIST(struct lane) lanes;
    int streams_a_chunk; /* 0 during the first */
    int *summed_by;      /* by member: the stream that completes its piece of this chunk, or NONE */
    int_list *fed_by;    /* by member: the streams that bring it its lanes of this chunk */
};

static bool is_less(struct fraction a, struct fraction b)
{
    return a.part * b.whole < b.part * a.whole;
}

/* Fails if the groups are so unlike that the lanes would outgrow the members. */
static bool cut_lanes(struct plan *plan)
{
    struct arena *arena = plan->script->arena;
    const group_list groups = plan->groups;
    const int most_edges = LANE_EDGES_ALWAYS_ALLOWED + LANE_EDGES_A_MEMBER * plan->collective->member_count;
    int *places = NEW_ARRAY(arena, int, groups.count);
    while (places[0] < groups.items[0].count) {
        if ((plan->lanes.count + 1) * groups.count > most_edges)
            return false;
        int *owners = NEW_ARRAY(arena, int, groups.count);
        struct fraction end = {1, 1};
        for (int i = 0; i < groups.count; i++) {
            const struct fraction cut = {places[i] + 1, groups.items[i].count};
            owners[i] = groups.items[i].items[places[i]];
            end = is_less(cut, end) ? cut : end;
        }
        for (int i = 0; i < groups.count; i++)
            places[i] += !is_less(end, (struct fraction){places[i] + 1, groups.items[i].count});
        PUSH(arena, &plan->lanes, (struct lane){end, owners});
    }
    return true;
}

/* An edge takes the chunks one at a time. */
static int add_edge(const struct plan *plan, const struct ring *ring, int place)
{
    const int stream = ring_add_edge(plan->script, ring, place);
    if (plan->streams_a_chunk > 0)
        script_wait_for_all(plan->script, stream - plan->streams_a_chunk);
    return stream;
}

static void add_scatter(const struct plan *plan, int_list group, int64_t bytes)
{
    const struct ring ring = {COLLECTIVE_REDUCE_SCATTER, group.items, group.count, bytes};
    for (int place = 0; group.count > 1 && place < group.count; place++)
        plan->summed_by[group.items[(place + 1) % group.count]] = add_edge(plan, &ring, place);
}

static void add_gather(const struct plan *plan, int_list group, int64_t bytes)
{
    const struct ring ring = {COLLECTIVE_ALL_GATHER, group.items, group.count, bytes};
    for (int place = 0; group.count > 1 && place < group.count; place++) {
        add_edge(plan, &ring, place);
        EACH (stream, plan->fed_by[group.items[place]])
            script_wait_for_all(plan->script, *stream);
    }
}

/* For each member to own 1/n of the buffer, a group's piece of a lane must go by its size. An edge carries
 * every piece but one: the sender's in a reduce-scatter, the receiver's in an all-gather. */
static void leave_out_piece(const struct plan *plan, struct stream *stream, int members_before, int group)
{
    const int64_t bytes = stream->buffer_bytes;
    const int all = plan->collective->member_count;
    stream->buffer_bytes -= share_of(bytes, members_before + plan->groups.items[group].count, all) -
                            share_of(bytes, members_before, all);
    stream->pieces = stream->message_count;
    stream->first_piece = 0;
}

static void add_lane(const struct plan *plan, const struct lane *lane, int64_t bytes)
{
    struct script *script = plan->script;
    const struct ring ring = {plan->collective->kind, lane->owners, plan->groups.count, bytes};
    for (int place = 0, members_before = 0; place < ring.count; place++) {
        const int next = (place + 1) % ring.count;
        const int members_before_next = next == 0 ? 0 : members_before + plan->groups.items[place].count;
        const int stream = add_edge(plan, &ring, place);
        if (ring.kind == COLLECTIVE_REDUCE_SCATTER)
            leave_out_piece(plan, &script->streams.items[stream], members_before, place);
        if (ring.kind == COLLECTIVE_ALL_GATHER)
            leave_out_piece(plan, &script->streams.items[stream], members_before_next, next);
        if (plan->summed_by[lane->owners[place]] != NONE)
            script_wait_for_all(script, plan->summed_by[lane->owners[place]]);
        PUSH(script->arena, &plan->fed_by[lane->owners[next]], stream);
        members_before = members_before_next;
    }
}

static void add_chunk(const struct plan *plan, int64_t bytes)
{
    for (int member = 0; member < plan->collective->member_count; member++) {
        plan->summed_by[member] = NONE;
        plan->fed_by[member].count = 0;
    }
    if (plan->collective->kind != COLLECTIVE_ALL_GATHER)
        EACH (group, plan->groups)
            add_scatter(plan, *group, bytes);
    int64_t start = 0;
    EACH (lane, plan->lanes) {
        const int64_t end = share_of(bytes, lane->end.part, lane->end.whole);
        add_lane(plan, lane, end - start);
        start = end;
    }
    if (plan->collective->kind != COLLECTIVE_REDUCE_SCATTER)
        EACH (group, plan->groups)
            add_gather(plan, *group, bytes);
}

void describe_hierarchical(const struct collective *collective, struct script *script)
{
    struct plan plan = {collective, script, groups_find(collective, script->platform, script->arena)};
    if (plan.groups.count < 2 || !cut_lanes(&plan)) {
        describe_ring(collective, script);
        return;
    }
    plan.summed_by = NEW_ARRAY(script->arena, int, collective->member_count);
    plan.fed_by = NEW_ARRAY(script->arena, int_list, collective->member_count);
    const int chunks = chunk_count(collective->bytes / collective->member_count, MOST_CHUNKS);
    for (int chunk = 0; chunk < chunks; chunk++) {
        add_chunk(&plan, even_part(collective->bytes, chunks, chunk));
        plan.streams_a_chunk = script->streams.count / (chunk + 1);
    }
}
