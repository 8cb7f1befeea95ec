/* Writes and replays traces, mostly on accelerators around one switch, with 1 GB/s and 10 us a route. A MAC
 * takes a nanosecond. */
#pragma once

#include "sim/tasks/chakra/trace.h"
#include "tests/sim/engine/bench.h"
#include "tests/support/chakra_writer.h"

#define NODES(...) ((const struct written_node[]){__VA_ARGS__, {0}})
#define COMPUTE(id, us, ...)   \
    {                          \
        id, TRACE_COMPUTE, us, \
        {                      \
            __VA_ARGS__        \
        }                      \
    }
#define CPU(id, us)                         \
    {                                       \
        id, TRACE_COMPUTE, us, {0},         \
        {                                   \
            {                               \
                "is_cpu_op", 1, .field = 27 \
            }                               \
        }                                   \
    }
#define SEND(id, after, to, tag, bytes)          \
    {                                            \
        id, TRACE_SEND, 0, {after},              \
        {                                        \
            {"comm_dst", to}, {"comm_tag", tag}, \
            {                                    \
                "comm_size", bytes               \
            }                                    \
        }                                        \
    }
#define RECEIVE(id, after, from, tag, bytes)       \
    {                                              \
        id, TRACE_RECEIVE, 0, {after},             \
        {                                          \
            {"comm_src", from}, {"comm_tag", tag}, \
            {                                      \
                "comm_size", bytes                 \
            }                                      \
        }                                          \
    }
#define CALL(id, after, type, bytes, group)            \
    {                                                  \
        id, TRACE_COLLECTIVE, 0, {after},              \
        {                                              \
            {"comm_type", type}, {"comm_size", bytes}, \
            {                                          \
                "pg_name", 0, group                    \
            }                                          \
        }                                              \
    }
#define SUM(id, after, bytes, group) CALL(id, after, WRITTEN_ALL_REDUCE, bytes, group)

enum { MB = 1000000 };

static inline void write_bytes(int rank, text_builder bytes, bool compress)
{
    ck_assert(chakra_write(test_path("t"), rank, bytes, compress, test_arena()));
}

static inline void write_ranks(int first, int last, const struct written_node *nodes)
{
    for (int rank = first; rank <= last; rank++)
        write_bytes(rank, chakra_encode(nodes, test_arena()), false);
}

static inline const struct platform *star(int accelerators)
{
    return bench_star(accelerators, "1GB/s", "5us");
}

static inline const struct trace *read_trace(const struct platform *platform, struct trace_options options)
{
    struct error error = {0};
    const struct trace *trace = trace_read(test_path("t.0.et"), &options, platform, test_arena(), &error);
    ASSERT_OK(trace, error);
    return trace;
}

static inline struct trace_options with_system(const char *json)
{
    return (struct trace_options){json ? test_file("system.json", json) : NULL};
}

static inline double latency_on_s(const struct platform *platform, const char *system, enum detail detail)
{
    return bench_replay(read_trace(platform, with_system(system))->graph, platform, detail, false).latency_s;
}

static inline double latency_s(int accelerators, const char *system)
{
    return latency_on_s(star(accelerators), system, DETAIL_STEPS);
}

static inline void assert_refused(int accelerators, struct trace_options options, const char *message)
{
    struct error error = {0};
    ck_assert(!trace_read(test_path("t.0.et"), &options, star(accelerators), test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), message);
}

static inline const char *notes_with(int accelerators, const char *system)
{
    return notes_text(read_trace(star(accelerators), with_system(system))->notes);
}
