/* Plays a collective's script, message by message or folded. Either way it keeps a few counts a stream. */
#include "sim/base/number.h"
#include "sim/engine/state.h"

struct progress {
    int arrived; /* messages */
    int unmet;   /* waits that hold back the next message, and one more while a message is on its way */
    int tails;   /* folded: how many more ends, of its flow or of timers, it needs after the next */
};

struct exchange {
    const struct pattern *pattern;
    struct slot *slot;
    bool folded;
    int streams_left;
    struct progress *streams;
    struct exchange *next_spare;
};

static const struct stream *stream_of(const struct exchange *exchange, int stream)
{
    return &exchange->pattern->script.streams.items[stream];
}

/* How many messages of `before` the next message of `after` needs. */
static int needed_by(const struct exchange *exchange, const struct stream_wait *wait)
{
    const int64_t message = exchange->streams[wait->after].arrived;
    return (int)min_int64(wait->head + message * wait->stride,
                          stream_of(exchange, wait->before)->message_count);
}

static void count_unmet(struct exchange *exchange, int stream)
{
    const struct pattern *pattern = exchange->pattern;
    exchange->streams[stream].unmet = 0;
    for (int i = pattern->first_wait[stream]; i < pattern->first_wait[stream + 1]; i++) {
        const struct stream_wait *wait = &pattern->script.waits.items[i];
        exchange->streams[stream].unmet +=
            exchange->streams[wait->before].arrived < needed_by(exchange, wait);
    }
}

/* A folded stream has no messages to wait for, so those who need only its head wait for a timer. */
static void launch_gates(struct dispatcher *dispatcher, struct exchange *exchange, int index)
{
    const struct stream *stream = stream_of(exchange, index);
    EACH (follower, exchange->pattern->followers[index]) {
        const struct stream_wait *wait = &exchange->pattern->script.waits.items[*follower];
        if (wait->head == 0 || wait->head >= stream->message_count)
            continue;
        const struct job timer = {NONE, stream_alone_s(&exchange->pattern->script, stream, wait->head,
                                                       exchange->pattern->routes[index])};
        dispatcher_launch(dispatcher, (struct errand){timer, exchange->slot, exchange, wait->after, true});
    }
}

/* Folded, a stream cannot pass on what it has not got. Returns how many of its messages do not need the last
 * one of `before`, or NONE if it does not trail that stream. */
static int sent_before_tail(const struct exchange *exchange, const struct stream_wait *wait)
{
    const int count = stream_of(exchange, wait->before)->message_count;
    if (!exchange->folded || wait->head == 0 || wait->head >= count || wait->stride == 0)
        return NONE;
    const int sent = (int)divide_up(count - wait->head, wait->stride);
    return sent < stream_of(exchange, wait->after)->message_count ? sent : NONE;
}

/* The stream that trails one that has ended needs at least the time that the rest of it takes alone. */
static void launch_tail(struct dispatcher *dispatcher, struct exchange *exchange,
                        const struct stream_wait *wait)
{
    const int sent = sent_before_tail(exchange, wait);
    if (sent == NONE)
        return;
    const struct script *script = &exchange->pattern->script;
    const struct stream *stream = stream_of(exchange, wait->after);
    const struct route *route = exchange->pattern->routes[wait->after];
    const struct job timer = {NONE, stream_alone_s(script, stream, stream->message_count, route) -
                                        stream_alone_s(script, stream, sent, route)};
    dispatcher_launch(dispatcher, (struct errand){timer, exchange->slot, exchange, wait->after});
}

static void send_if_free(struct dispatcher *dispatcher, struct exchange *exchange, int index)
{
    const struct stream *stream = stream_of(exchange, index);
    const struct route *route = exchange->pattern->routes[index];
    struct progress *progress = &exchange->streams[index];
    if (progress->unmet > 0 || progress->arrived == stream->message_count)
        return;
    progress->unmet = 1;
    const int count = exchange->folded ? stream->message_count : 1;
    const int64_t bytes =
        stream_bytes(stream, progress->arrived + count) - stream_bytes(stream, progress->arrived);
    const struct job job = {NONE, count * message_delay_s(&exchange->pattern->script, route), route, bytes};
    dispatcher_launch(dispatcher, (struct errand){job, exchange->slot, exchange, index});
    if (exchange->folded)
        launch_gates(dispatcher, exchange, index);
}

static void meet_wait(struct dispatcher *dispatcher, struct exchange *exchange, int stream)
{
    exchange->streams[stream].unmet--;
    send_if_free(dispatcher, exchange, stream);
}

bool exchange_start(struct dispatcher *dispatcher, struct slot *slot)
{
    const struct program *program = dispatcher->program;
    const int index = program->facts[slot->run.task].pattern;
    const struct pattern *pattern = &program->patterns.items[index];
    const int count = pattern->script.streams.count;
    if (count == 0)
        return true;
    struct exchange *exchange = dispatcher->spare_exchanges[index];
    if (!exchange) {
        exchange = NEW(dispatcher->arena, struct exchange);
        exchange->streams = NEW_ARRAY(dispatcher->arena, struct progress, count);
    }
    dispatcher->spare_exchanges[index] = exchange->next_spare;
    *exchange =
        (struct exchange){pattern, slot, program->options.detail == DETAIL_FOLDED, count, exchange->streams};
    for (int stream = 0; stream < count; stream++)
        exchange->streams[stream].arrived = 0;
    EACH (wait, pattern->script.waits)
        exchange->streams[wait->after].tails += sent_before_tail(exchange, wait) != NONE;
    for (int stream = 0; stream < count; stream++) {
        count_unmet(exchange, stream);
        send_if_free(dispatcher, exchange, stream);
    }
    return false;
}

static void take_arrival(struct dispatcher *dispatcher, struct exchange *exchange, int index)
{
    const int total = stream_of(exchange, index)->message_count;
    const int arrived = exchange->folded ? total : exchange->streams[index].arrived + 1;
    exchange->streams[index].arrived = arrived;
    exchange->streams_left -= arrived == total;
    EACH (follower, exchange->pattern->followers[index]) {
        /* A stream that is under way or over needs only what had arrived before, and so is passed by. */
        const struct stream_wait *wait = &exchange->pattern->script.waits.items[*follower];
        const bool is_over =
            exchange->streams[wait->after].arrived == stream_of(exchange, wait->after)->message_count;
        if (!is_over && needed_by(exchange, wait) == arrived)
            meet_wait(dispatcher, exchange, wait->after);
        launch_tail(dispatcher, exchange, wait);
    }
    count_unmet(exchange, index);
    send_if_free(dispatcher, exchange, index);
}

bool exchange_continue(struct dispatcher *dispatcher, const struct errand *ended)
{
    struct exchange *exchange = ended->exchange;
    if (ended->is_gate)
        meet_wait(dispatcher, exchange, ended->stream);
    else if (exchange->streams[ended->stream].tails > 0)
        exchange->streams[ended->stream].tails--;
    else
        take_arrival(dispatcher, exchange, ended->stream);
    if (exchange->streams_left > 0)
        return false;
    const int pattern = dispatcher->program->facts[exchange->slot->run.task].pattern;
    exchange->next_spare = dispatcher->spare_exchanges[pattern];
    dispatcher->spare_exchanges[pattern] = exchange;
    const double tail_s = exchange->pattern->script.tail_s;
    if (tail_s > 0)
        dispatcher_launch(dispatcher, (struct errand){{NONE, tail_s}, exchange->slot});
    return tail_s == 0;
}
