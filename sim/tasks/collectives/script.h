/* A script is how a collective algorithm describes its messages. The replay and the estimate both read it.
 *
 * A script is a list of streams. A stream is a series of messages over one edge, each sent when the one
 * before has arrived, so a ring of n members is n streams however many steps it has. Waits tie messages of
 * one stream to those of another. Folding turns each stream into a single flow. */
#pragma once

#include "sim/platform/routing/route.h"
#include "sim/tasks/collectives/collective.h"

/* Message k carries piece (first_piece + k), or (first_piece - k), modulo `pieces`, of an evenly cut buffer.
 * A stream from a member to itself takes no time: it lets many streams wait for many through one. */
struct stream {
    int from, to; /* positions among the members */
    int message_count;
    int64_t buffer_bytes;
    int pieces, first_piece;
    bool backwards;
    double pause_s; /* each message first waits this long, even to its own member */
};

/* Message k of `after` waits until (head + k x stride) messages of `before` have arrived, or all of them.
 * With a head above 0, `before` must be the earlier stream.
 *
 * When folded, only the head is waited for. A head of the whole stream is met when its flow ends, and a
 * shorter one after the time that it would take alone. `after` then ends no sooner than its messages that
 * need all of `before` could follow that. */
struct stream_wait {
    int before, after;
    int head, stride;
};

struct script {
    struct arena *arena;
    const struct platform *platform;
    LIST(struct stream) streams;
    LIST(struct stream_wait) waits; /* sorted by `after` */
    int extra_latencies;            /* each message pays its route's latency this many more times */
    double pause_s;                 /* each message waits this long too */
    double tail_s;                  /* from the last arrival to the collective's end */
};

/* Returns how long a message waits before its bytes flow. */
static inline double message_delay_s(const struct script *script, const struct stream *stream,
                                     const struct route *route)
{
    return stream->pause_s +
           (route->hop_count == 0 ? 0 : (1 + script->extra_latencies) * route->latency_s + script->pause_s);
}

/* Adds an algorithm's streams to the script. The collective has two members or more. */
typedef void script_writer(const struct collective *collective, struct script *script);

struct collective_algorithm {
    const char *name;
    unsigned kinds; /* bit k is set if it does collective_kind k */
    int most_members;
    int most_members_tried; /* "auto" tries it on up to this many members */
    script_writer *describe;
};

extern const struct collective_algorithm collective_algorithms[]; /* ends with a row that has no name */

static inline bool algorithm_does(const struct collective_algorithm *algorithm, enum collective_kind kind)
{
    return (algorithm->kinds & (1U << kind)) != 0;
}

/* The algorithms. Each has a file of its own in this folder. */
script_writer describe_ring, describe_direct, describe_tree, describe_halving_doubling, describe_hierarchical,
    describe_rings, describe_nccl, describe_relay, describe_auto;

/* Makes the script of a collective, which must pass collective_check. With one member the script is empty. */
struct script collective_script(const struct collective *collective, const struct platform *platform,
                                struct arena *arena);

/* Writes a collective whose overheads list several dimensions, with all its costs. */
script_writer describe_by_dimension;

/* Returns how many streams that takes, at most. */
double by_dimension_stream_count(const struct collective *collective);

/* Adds a stream, and returns its index. */
int script_add_stream(struct script *script, struct stream stream);

/* Makes the stream that was added last wait for `before`. */
void script_wait(struct script *script, int before, int head, int stride);

/* Makes the stream that was added last wait until all of `before` has arrived. */
void script_wait_for_all(struct script *script, int before);

/* Adds each stream to `load`, as one flow. */
void script_add_load(const struct collective *collective, const struct script *script, struct load *load);

/* Returns the route between two positions among the members. */
const struct route *member_route(const struct collective *collective, const struct platform *platform,
                                 int from, int to);

/* Returns the first of the route's narrowest channels. The route must have a hop. */
int narrowest_channel(const struct platform *platform, const struct route *route);

/* Returns the library's costs on the route's narrowest channel. Without a library they are zero. */
struct class_costs route_costs(const struct platform *platform, const struct route *route);

/* Returns how many chunks a pipeline cuts `bytes` into: as many as leave each 1 MiB, from 1 to `most`. */
int chunk_count(int64_t bytes, int most);

/* Returns the size of part `index` when `total` is cut as even_cut cuts it. */
int64_t even_part(int64_t total, int parts, int index);

/* Returns the total size of the stream's first `count` messages. */
int64_t stream_bytes(const struct stream *stream, int count);

/* Returns how long the stream's first `count` messages take alone on `route`. */
double stream_alone_s(const struct script *script, const struct stream *stream, int count,
                      const struct route *route);
