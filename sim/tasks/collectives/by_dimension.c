/* Runs a collective as ASTRA-sim does on a network of several dimensions. Each chunk goes through a phase in
 * each dimension, in which all the rows of members along it run a collective of their own. A dimension serves
 * one chunk at a time, in the order in which they arrive, so chunks in different dimensions overlap. That
 * order is worked out from each phase's estimate. The replay then times the phases. */
#include <math.h>

#include "sim/base/heap.h"

#include "sim/base/number.h"
#include "sim/tasks/collectives/script.h"
#include <assert.h>

struct phase {
    int dimension;
    enum collective_kind kind;
    int64_t bytes;       /* the whole buffer of one row's collective */
    int_list members;    /* positions, row after row */
    struct script *rows; /* the script of each */
    double estimate_s;
};

typedef LIST(struct phase) phase_list;

static phase_list list_phases(const struct collective *collective, struct arena *arena)
{
    const struct overheads *overheads = collective->overheads;
    const int last = overheads->dimensions.count - 1;
    const bool is_split = collective->kind == COLLECTIVE_ALL_REDUCE && overheads->scatters_first;
    const bool shrinks = is_split || collective->kind == COLLECTIVE_REDUCE_SCATTER ||
                         collective->kind == COLLECTIVE_ALL_GATHER;
    phase_list inward = {0};
    int64_t bytes = collective->bytes / overheads->chunks;
    for (int d = 0; d <= last; d++) {
        PUSH(arena, &inward,
             (struct phase){d, is_split && d < last ? COLLECTIVE_REDUCE_SCATTER : collective->kind, bytes});
        bytes /= shrinks ? overheads->dimensions.items[d].size : 1;
    }
    assert(inward.items);
    phase_list phases = collective->kind == COLLECTIVE_ALL_GATHER ? (phase_list){0} : inward;
    for (int d = last - is_split; (is_split || collective->kind == COLLECTIVE_ALL_GATHER) && d >= 0; d--) {
        const struct phase outward = {d, COLLECTIVE_ALL_GATHER, inward.items[d].bytes};
        PUSH(arena, &phases, outward);
    }
    return phases;
}

double by_dimension_stream_count(const struct collective *collective)
{
    double each = 0;
    EACH (dimension, collective->overheads->dimensions)
        each += dimension->algorithm->describe == describe_ring ||
                        dimension->algorithm->describe == describe_relay
                    ? 2
                    : 2 * dimension->size;
    return each * collective->member_count * collective->overheads->chunks;
}

static void write_rows(const struct collective *whole, struct phase *phase, const struct platform *platform,
                       struct arena *arena)
{
    const struct grid_dimension *dimensions = whole->overheads->dimensions.items;
    const int size = dimensions[phase->dimension].size;
    int stride = 1;
    for (int d = 0; d < phase->dimension; d++)
        stride *= dimensions[d].size;
    const struct overheads overheads = {1, whole->overheads->endpoint_delay_s,
                                        whole->overheads->memory_bytes_per_s};
    int *accelerators = NEW_ARRAY(arena, int, size);
    const struct collective row = {
        phase->kind, dimensions[phase->dimension].algorithm, accelerators, size, phase->bytes, &overheads};
    phase->rows = NEW_ARRAY(arena, struct script, whole->member_count / size);
    for (int r = 0; r < whole->member_count / size; r++) {
        for (int i = 0; i < size; i++) {
            const int position = (r / stride * size + i) * stride + r % stride;
            PUSH(arena, &phase->members, position);
            accelerators[i] = whole->members[position];
        }
        phase->rows[r] = collective_script(&row, platform, arena);
    }
    phase->estimate_s = collective_estimate_s(&row, platform, arena);
}

/* Adds the streams of all rows, after the stream `start` if there is one. Returns a stream that ends the
 * phase. */
static int add_phase(const struct collective *whole, const struct phase *phase, int start,
                     struct script *script)
{
    const int size = whole->overheads->dimensions.items[phase->dimension].size;
    const int first = script->streams.count;
    double tail_s = 0;
    for (int r = 0; r < whole->member_count / size; r++) {
        const struct script *row = &phase->rows[r];
        const int offset = script->streams.count;
        for (int s = 0, w = 0; s < row->streams.count; s++) {
            struct stream stream = row->streams.items[s];
            stream.pause_s += stream.from == stream.to ? 0 : row->pause_s;
            stream.from = phase->members.items[r * size + stream.from];
            stream.to = phase->members.items[r * size + stream.to];
            script_add_stream(script, stream);
            if (start != NONE)
                script_wait_for_all(script, start);
            for (; w < row->waits.count && row->waits.items[w].after == s; w++)
                script_wait(script, offset + row->waits.items[w].before, row->waits.items[w].head,
                            row->waits.items[w].stride);
        }
        tail_s = fmax(tail_s, row->tail_s);
    }
    const int end = script_add_stream(script, (struct stream){0, 0, 1, .pieces = 1, .pause_s = tail_s});
    for (int stream = first; stream < end; stream++)
        script_wait_for_all(script, stream);
    return end;
}

/* Returns a stream that ends when both have, either of which may be NONE. */
static int join(struct script *script, int first, int second)
{
    if (first == NONE || second == NONE || first == second)
        return (int)max_int64(first, second);
    const int both = script_add_stream(script, (struct stream){0, 0, 1, .pieces = 1});
    script_wait_for_all(script, first);
    script_wait_for_all(script, second);
    return both;
}

/* A chunk or a dimension, after the last phase that it has been given. */
struct progress {
    double free_s;
    int end; /* the stream that ends that phase, or NONE */
    int phases_done;
};

static struct progress *progress_create(int count, struct arena *arena)
{
    struct progress *all = NEW_ARRAY(arena, struct progress, count);
    for (int i = 0; i < count; i++)
        all[i].end = NONE;
    return all;
}

void describe_by_dimension(const struct collective *collective, struct script *script)
{
    const struct overheads *overheads = collective->overheads;
    struct arena scratch = {0};
    const phase_list phases = list_phases(collective, &scratch);
    EACH (phase, phases)
        write_rows(collective, phase, script->platform, &scratch);
    struct progress *chunks = progress_create(overheads->chunks, &scratch);
    struct progress *dimensions = progress_create(overheads->dimensions.count, &scratch);
    entry_heap arrivals = {0};
    for (int c = 0; c < overheads->chunks; c++)
        heap_push(&arrivals, &scratch, (struct heap_entry){0, c});
    while (arrivals.count > 0) {
        const int64_t c = heap_pop(&arrivals).tie;
        struct progress *chunk = &chunks[c];
        const struct phase *phase = &phases.items[chunk->phases_done++];
        struct progress *dimension = &dimensions[phase->dimension];
        chunk->end = dimension->end =
            add_phase(collective, phase, join(script, chunk->end, dimension->end), script);
        chunk->free_s = dimension->free_s = fmax(chunk->free_s, dimension->free_s) + phase->estimate_s;
        if (chunk->phases_done < phases.count)
            heap_push(&arrivals, &scratch, (struct heap_entry){chunk->free_s, c});
    }
    arena_free(&scratch);
}
