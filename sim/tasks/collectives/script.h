/* How a collective algorithm describes its messages, to the replay, the estimate and the list of routes.
 *
 * A script is streams. A stream is a run of messages over one edge, each sent when the one before has
 * arrived, so a ring of n is n streams whatever its steps. Waits tie messages of one stream to those of
 * another. Folding turns each stream into one flow. */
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
};

/* Message k of `after` waits until (head + k x stride) messages of `before` have arrived, or all it has.
 * With a head above 0, `before` must be the earlier stream. Folded, only the head is waited for: all of a
 * stream by its flow's end, and a part of it by the time that this part would take alone. `after` then
 * ends no sooner than its messages that need all of `before` could follow it. */
struct stream_wait {
    int before, after;
    int head, stride;
};

struct script {
    struct arena *arena;
    const struct platform *platform;
    LIST(struct stream) streams;
    LIST(struct stream_wait) waits; /* in the order of `after` */
    int extra_latencies;            /* that each message pays */
    double pause_s;                 /* likewise */
    double tail_s;                  /* from the last arrival to the collective's end */
};

/* How long a message waits before its bytes flow. */
static inline double message_delay_s(const struct script *script, const struct route *route)
{
    return route->hop_count == 0 ? 0 : (1 + script->extra_latencies) * route->latency_s + script->pause_s;
}

/* Adds an algorithm's streams to the script. The collective has two members or more. */
typedef void script_writer(const struct collective *collective, struct script *script);

struct collective_algorithm {
    const char *name;
    unsigned kinds; /* bit k is set if it does collective_kind k */
    int most_members;
    int most_members_tried; /* by "auto" */
    script_writer *describe;
};

extern const struct collective_algorithm collective_algorithms[]; /* ends with one that has no name */

static inline bool algorithm_does(const struct collective_algorithm *algorithm, enum collective_kind kind)
{
    return (algorithm->kinds & (1U << kind)) != 0;
}

/* In sim/tasks/collectives. */
script_writer describe_ring, describe_direct, describe_tree, describe_halving_doubling, describe_hierarchical,
    describe_rings, describe_nccl, describe_auto;

/* The collective must pass collective_check. With one member the script is empty. */
struct script collective_script(const struct collective *collective, const struct platform *platform,
                                struct arena *arena);

/* Returns the new stream's index. */
int script_add_stream(struct script *script, struct stream stream);

/* Makes the stream that was added last wait for `before`. */
void script_wait(struct script *script, int before, int head, int stride);

/* The same, until all of `before` has arrived. */
void script_wait_for_all(struct script *script, int before);

/* Adds each stream to `load`, as one flow. */
void script_add_load(const struct collective *collective, const struct script *script, struct load *load);

/* Between two positions among the members. */
const struct route *member_route(const struct collective *collective, const struct platform *platform,
                                 int from, int to);

/* The first of the route's narrowest channels. The route has a hop or more. */
int narrowest_channel(const struct platform *platform, const struct route *route);

/* What the platform's library pays on that channel; nothing, where there is no library. */
struct class_costs route_costs(const struct platform *platform, const struct route *route);

/* How many chunks a pipeline cuts `bytes` into: as many as leave each 1 MiB, from one to `most`. */
int chunk_count(int64_t bytes, int most);

/* The size of part `index`, with the cuts of even_cut. */
int64_t even_part(int64_t total, int parts, int index);

/* Of the stream's first `count` messages together. */
int64_t stream_bytes(const struct stream *stream, int count);

/* How long those take with `route` to themselves. */
double stream_alone_s(const struct script *script, const struct stream *stream, int count,
                      const struct route *route);
