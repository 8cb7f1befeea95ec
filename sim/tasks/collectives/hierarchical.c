/* A hierarchical all-reduce is three phases of rings: a reduce-scatter in each group, an all-reduce across
 * the groups, and an all-gather in each. A reduce-scatter is the first half of that and an all-gather the
 * second. Chunks are pipelined through the phases, so the links within and between groups work at once.
 *
 * Groups of unequal size cut a chunk at different places. A segment lies between two neighbouring cuts of any
 * groups. It has one owner in each group, and those owners form its ring. */
#include "sim/base/number.h"
#include "sim/tasks/collectives/groups.h"
#include "sim/tasks/collectives/ring.h"

enum { MOST_CHUNKS = 8, SEGMENT_EDGES_A_MEMBER = 4, SEGMENT_EDGES_ALWAYS_ALLOWED = 4096 };

struct fraction {
    int64_t part, whole;
};

struct segment {
    struct fraction end;
    const int *owners; /* one member for each group */
};

struct hierarchy {
    const struct collective *collective;
    struct script *script;
    group_list groups;
    LIST(struct segment) segments;
    int streams_a_chunk; /* 0 while the first chunk is being added */
    int *summed_by;      /* by member: the stream that completes its piece of this chunk, or NONE */
    int_list *fed_by;    /* by member: the streams that bring it its segments of this chunk */
};

static bool is_less(struct fraction a, struct fraction b)
{
    return a.part * b.whole < b.part * a.whole;
}

/* Cuts a chunk into segments. Returns false if the groups' sizes are so unlike that there would be too
 * many. */
static bool cut_segments(struct hierarchy *hierarchy)
{
    struct arena *arena = hierarchy->script->arena;
    const group_list groups = hierarchy->groups;
    const int most_edges =
        SEGMENT_EDGES_ALWAYS_ALLOWED + SEGMENT_EDGES_A_MEMBER * hierarchy->collective->member_count;
    int *places = NEW_ARRAY(arena, int, groups.count);
    while (places[0] < groups.items[0].count) {
        if ((hierarchy->segments.count + 1) * groups.count > most_edges)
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
        PUSH(arena, &hierarchy->segments, (struct segment){end, owners});
    }
    return true;
}

/* Adds a ring's edge, which carries this chunk only after the one before. */
static int add_edge(const struct hierarchy *hierarchy, const struct ring *ring, int place)
{
    const int stream = ring_add_edge(hierarchy->script, ring, place);
    if (hierarchy->streams_a_chunk > 0)
        script_wait_for_all(hierarchy->script, stream - hierarchy->streams_a_chunk);
    return stream;
}

static void add_scatter(const struct hierarchy *hierarchy, int_list group, int64_t bytes)
{
    const struct ring ring = {COLLECTIVE_REDUCE_SCATTER, group.items, group.count, bytes};
    for (int place = 0; group.count > 1 && place < group.count; place++)
        hierarchy->summed_by[group.items[(place + 1) % group.count]] = add_edge(hierarchy, &ring, place);
}

static void add_gather(const struct hierarchy *hierarchy, int_list group, int64_t bytes)
{
    const struct ring ring = {COLLECTIVE_ALL_GATHER, group.items, group.count, bytes};
    for (int place = 0; group.count > 1 && place < group.count; place++) {
        add_edge(hierarchy, &ring, place);
        EACH (stream, hierarchy->fed_by[group.items[place]])
            script_wait_for_all(hierarchy->script, *stream);
    }
}

/* Each member must own 1/n of the buffer, so a group's piece of a segment goes by the group's size. An edge
 * carries every piece but one: the sender's in a reduce-scatter, the receiver's in an all-gather. */
static void leave_out_piece(const struct hierarchy *hierarchy, struct stream *stream, int members_before,
                            int group)
{
    const int64_t bytes = stream->buffer_bytes;
    const int all = hierarchy->collective->member_count;
    stream->buffer_bytes -= share_of(bytes, members_before + hierarchy->groups.items[group].count, all) -
                            share_of(bytes, members_before, all);
    stream->pieces = stream->message_count;
    stream->first_piece = 0;
}

static void add_segment(const struct hierarchy *hierarchy, const struct segment *segment, int64_t bytes)
{
    struct script *script = hierarchy->script;
    const struct ring ring = {hierarchy->collective->kind, segment->owners, hierarchy->groups.count, bytes};
    for (int place = 0, members_before = 0; place < ring.count; place++) {
        const int next = (place + 1) % ring.count;
        const int members_before_next = next == 0 ? 0 : members_before + hierarchy->groups.items[place].count;
        const int stream = add_edge(hierarchy, &ring, place);
        if (ring.kind == COLLECTIVE_REDUCE_SCATTER)
            leave_out_piece(hierarchy, &script->streams.items[stream], members_before, place);
        if (ring.kind == COLLECTIVE_ALL_GATHER)
            leave_out_piece(hierarchy, &script->streams.items[stream], members_before_next, next);
        if (hierarchy->summed_by[segment->owners[place]] != NONE)
            script_wait_for_all(script, hierarchy->summed_by[segment->owners[place]]);
        PUSH(script->arena, &hierarchy->fed_by[segment->owners[next]], stream);
        members_before = members_before_next;
    }
}

static void add_chunk(const struct hierarchy *hierarchy, int64_t bytes)
{
    for (int member = 0; member < hierarchy->collective->member_count; member++) {
        hierarchy->summed_by[member] = NONE;
        hierarchy->fed_by[member].count = 0;
    }
    if (hierarchy->collective->kind != COLLECTIVE_ALL_GATHER)
        EACH (group, hierarchy->groups)
            add_scatter(hierarchy, *group, bytes);
    int64_t start = 0;
    EACH (segment, hierarchy->segments) {
        const int64_t end = share_of(bytes, segment->end.part, segment->end.whole);
        add_segment(hierarchy, segment, end - start);
        start = end;
    }
    if (hierarchy->collective->kind != COLLECTIVE_REDUCE_SCATTER)
        EACH (group, hierarchy->groups)
            add_gather(hierarchy, *group, bytes);
}

void describe_hierarchical(const struct collective *collective, struct script *script)
{
    struct hierarchy hierarchy = {collective, script,
                                  groups_find(collective, script->platform, script->arena)};
    if (hierarchy.groups.count < 2 || !cut_segments(&hierarchy)) {
        describe_ring(collective, script);
        return;
    }
    hierarchy.summed_by = NEW_ARRAY(script->arena, int, collective->member_count);
    hierarchy.fed_by = NEW_ARRAY(script->arena, int_list, collective->member_count);
    const int chunks = chunk_count(collective->bytes / collective->member_count, MOST_CHUNKS);
    for (int chunk = 0; chunk < chunks; chunk++) {
        add_chunk(&hierarchy, even_part(collective->bytes, chunks, chunk));
        hierarchy.streams_a_chunk = script->streams.count / (chunk + 1);
    }
}
