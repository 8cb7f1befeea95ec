/* Runs a collective's script (collectives/script.h), message by message or folded into one flow for each
 * stream. Each stream counts its arrived messages and its unmet waits, and sends when none is unmet. */
#include "sim/base/number.h"
#include "sim/engine/state.h"

struct stream_state {
    int arrived; /* counts its messages that have arrived */
    int unmet;   /* waits that hold back the next message, and one more while a message is on its way */
    int tails;   /* when folded: the tail timers that must also end before the stream does */
};

struct collective_state {
    const struct routed_script *routed;
    struct live_task *live;
    bool folded;
    int streams_left;
    struct stream_state *streams;
    struct collective_state *next_spare;
};

static const struct stream *stream_of(const struct collective_state *state, int stream)
{
    return &state->routed->script.streams.items[stream];
}

/* Returns how many messages of `before` must have arrived for the next message of `after` to go. */
static int needed_by(const struct collective_state *state, const struct stream_wait *wait)
{
    const int64_t message = state->streams[wait->after].arrived;
    return (int)min_int64(wait->head + message * wait->stride, stream_of(state, wait->before)->message_count);
}

static void count_unmet(struct collective_state *state, int stream)
{
    const struct routed_script *routed = state->routed;
    state->streams[stream].unmet = 0;
    for (int i = routed->first_wait[stream]; i < routed->first_wait[stream + 1]; i++) {
        const struct stream_wait *wait = &routed->script.waits.items[i];
        state->streams[stream].unmet += state->streams[wait->before].arrived < needed_by(state, wait);
    }
}

/* Starts an activity on behalf of one stream of the collective. */
static void launch(struct dispatcher *dispatcher, struct collective_state *state, int stream,
                   struct activity activity)
{
    activity.live = state->live;
    activity.collective = state;
    activity.stream = stream;
    dispatcher_launch(dispatcher, activity);
}

/* A folded stream has no single messages. A stream that needs only its first few waits for a timer
 * instead. */
static void launch_head_timers(struct dispatcher *dispatcher, struct collective_state *state, int index)
{
    const struct stream *stream = stream_of(state, index);
    EACH (follower, state->routed->followers[index]) {
        const struct stream_wait *wait = &state->routed->script.waits.items[*follower];
        if (wait->head == 0 || wait->head >= stream->message_count)
            continue;
        const double head_s =
            stream_alone_s(&state->routed->script, stream, wait->head, state->routed->routes[index]);
        launch(dispatcher, state, wait->after, (struct activity){NONE, head_s, .is_head_timer = true});
    }
}

/* A folded stream must not end before the stream whose data it passes on. Returns how many messages of
 * `after` do not need the last message of `before`, or NONE if the rule does not apply to this wait. */
static int sent_before_tail(const struct collective_state *state, const struct stream_wait *wait)
{
    const int count = stream_of(state, wait->before)->message_count;
    if (!state->folded || wait->head == 0 || wait->head >= count || wait->stride == 0)
        return NONE;
    const int sent = (int)divide_up(count - wait->head, wait->stride);
    return sent < stream_of(state, wait->after)->message_count ? sent : NONE;
}

/* Once `before` has ended, `after` still needs at least the time that its remaining messages take alone. */
static void launch_tail_timer(struct dispatcher *dispatcher, struct collective_state *state,
                              const struct stream_wait *wait)
{
    const int sent = sent_before_tail(state, wait);
    if (sent == NONE)
        return;
    const struct script *script = &state->routed->script;
    const struct stream *stream = stream_of(state, wait->after);
    const struct route *route = state->routed->routes[wait->after];
    const double tail_s = stream_alone_s(script, stream, stream->message_count, route) -
                          stream_alone_s(script, stream, sent, route);
    launch(dispatcher, state, wait->after, (struct activity){NONE, tail_s});
}

static void send_if_free(struct dispatcher *dispatcher, struct collective_state *state, int index)
{
    const struct stream *stream = stream_of(state, index);
    const struct route *route = state->routed->routes[index];
    struct stream_state *progress = &state->streams[index];
    if (progress->unmet > 0 || progress->arrived == stream->message_count)
        return;
    progress->unmet = 1;
    const int count = state->folded ? stream->message_count : 1;
    const int64_t bytes =
        stream_bytes(stream, progress->arrived + count) - stream_bytes(stream, progress->arrived);
    const double delay_s = count * message_delay_s(&state->routed->script, stream, route);
    launch(dispatcher, state, index, (struct activity){NONE, delay_s, route, bytes});
    if (state->folded)
        launch_head_timers(dispatcher, state, index);
}

static void meet_wait(struct dispatcher *dispatcher, struct collective_state *state, int stream)
{
    state->streams[stream].unmet--;
    send_if_free(dispatcher, state, stream);
}

bool collective_start(struct dispatcher *dispatcher, struct live_task *live)
{
    const struct program *program = dispatcher->program;
    const int index = program->facts[live->run.task].script;
    const struct routed_script *routed = &program->scripts.items[index];
    const int count = routed->script.streams.count;
    if (count == 0)
        return true;
    struct collective_state *state = dispatcher->spare_collectives[index];
    if (!state) {
        state = NEW(dispatcher->arena, struct collective_state);
        state->streams = NEW_ARRAY(dispatcher->arena, struct stream_state, count);
    }
    dispatcher->spare_collectives[index] = state->next_spare;
    *state = (struct collective_state){routed, live, program->options.detail == DETAIL_FOLDED, count,
                                       state->streams};
    for (int stream = 0; stream < count; stream++)
        state->streams[stream].arrived = 0;
    EACH (wait, routed->script.waits)
        state->streams[wait->after].tails += sent_before_tail(state, wait) != NONE;
    for (int stream = 0; stream < count; stream++) {
        count_unmet(state, stream);
        send_if_free(dispatcher, state, stream);
    }
    return false;
}

static void take_arrival(struct dispatcher *dispatcher, struct collective_state *state, int index)
{
    const int total = stream_of(state, index)->message_count;
    const int arrived = state->folded ? total : state->streams[index].arrived + 1;
    state->streams[index].arrived = arrived;
    state->streams_left -= arrived == total;
    EACH (follower, state->routed->followers[index]) {
        /* A stream that is sending or has ended needed only earlier arrivals, so it is skipped. */
        const struct stream_wait *wait = &state->routed->script.waits.items[*follower];
        const bool is_over =
            state->streams[wait->after].arrived == stream_of(state, wait->after)->message_count;
        if (!is_over && needed_by(state, wait) == arrived)
            meet_wait(dispatcher, state, wait->after);
        launch_tail_timer(dispatcher, state, wait);
    }
    count_unmet(state, index);
    send_if_free(dispatcher, state, index);
}

bool collective_continue(struct dispatcher *dispatcher, const struct activity *ended)
{
    struct collective_state *state = ended->collective;
    if (ended->is_head_timer)
        meet_wait(dispatcher, state, ended->stream);
    else if (state->streams[ended->stream].tails > 0)
        state->streams[ended->stream].tails--;
    else
        take_arrival(dispatcher, state, ended->stream);
    if (state->streams_left > 0)
        return false;
    const int routed = dispatcher->program->facts[state->live->run.task].script;
    state->next_spare = dispatcher->spare_collectives[routed];
    dispatcher->spare_collectives[routed] = state;
    const double tail_s = state->routed->script.tail_s;
    if (tail_s > 0)
        dispatcher_launch(dispatcher, (struct activity){NONE, tail_s, .live = state->live});
    return tail_s == 0;
}
