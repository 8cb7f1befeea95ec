/* Helps algorithms to build scripts, and works out the sizes of a stream's messages in closed form. */
#include "sim/tasks/collectives/script.h"

#include <assert.h>

#include "sim/base/number.h"

enum { LEAST_CHUNK_BYTES = 1 << 20 };

int script_add_stream(struct script *script, struct stream stream)
{
    assert(stream.message_count > 0 && stream.first_piece >= 0 && stream.first_piece < stream.pieces);
    PUSH(script->arena, &script->streams, stream);
    return script->streams.count - 1;
}

void script_wait(struct script *script, int before, int head, int stride)
{
    const int after = script->streams.count - 1;
    assert(head == 0 || before < after);
    PUSH(script->arena, &script->waits, (struct stream_wait){before, after, head, stride});
}

void script_wait_for_all(struct script *script, int before)
{
    script_wait(script, before, script->streams.items[before].message_count, 0);
}

const struct route *member_route(const struct collective *collective, const struct platform *platform,
                                 int from, int to)
{
    return platform_route(platform, collective->members[from], collective->members[to]);
}

int narrowest_channel(const struct platform *platform, const struct route *route)
{
    int narrowest = route->channels[0];
    for (int hop = 1; hop < route->hop_count; hop++)
        if (channel_link(platform, route->channels[hop])->bytes_per_s <
            channel_link(platform, narrowest)->bytes_per_s)
            narrowest = route->channels[hop];
    return narrowest;
}

struct class_costs route_costs(const struct platform *platform, const struct route *route)
{
    return library_class(platform->library ? platform->library : &(struct library){0},
                         channel_link(platform, narrowest_channel(platform, route))->class_name);
}

int chunk_count(int64_t bytes, int most)
{
    return (int)max_int64(1, min_int64(bytes / LEAST_CHUNK_BYTES, most));
}

int64_t even_part(int64_t total, int parts, int index)
{
    return even_cut(total, parts, index + 1) - even_cut(total, parts, index);
}

/* Returns the bytes ahead of piece `index`, with the buffer repeated end to end as often as it takes. */
static int64_t bytes_ahead(const struct stream *stream, int index)
{
    return index / stream->pieces * stream->buffer_bytes +
           even_cut(stream->buffer_bytes, stream->pieces, index % stream->pieces);
}

int64_t stream_bytes(const struct stream *stream, int count)
{
    int lowest = stream->first_piece;
    if (stream->backwards)
        lowest = (lowest + 1 + stream->pieces - count % stream->pieces) % stream->pieces;
    return bytes_ahead(stream, lowest + count) - bytes_ahead(stream, lowest);
}

double stream_alone_s(const struct script *script, const struct stream *stream, int count,
                      const struct route *route)
{
    return count * message_delay_s(script, stream, route) +
           (double)stream_bytes(stream, count) / route->bytes_per_s;
}

void script_add_load(const struct collective *collective, const struct script *script, struct load *load)
{
    EACH (stream, script->streams)
        load_add(load, collective->members[stream->from], collective->members[stream->to],
                 stream_bytes(stream, stream->message_count));
}
