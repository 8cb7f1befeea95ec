/* A busy period lasts from the start of a contended flow until none is under way. SimGrid begins each with
 * idle links, so the same starts at the same intervals give the same ends. A period that repeats an earlier
 * one takes SimGrid's answers from the record of that one, for as long as its starts agree. */
#pragma once

#include "sim/engine/event_loop.h"

/* The start or the end of a flow. */
struct period_event {
    double at_s;               /* since the period began */
    const struct route *route; /* NULL for an end */
    union {
        double bytes; /* of a start */
        int start;    /* of an end: the index of the flow's start */
    };
    struct activity *activity; /* of a start in the present period, until the flow ends */
};

typedef LIST(struct period_event) event_list;

/* Set `loop`, and zero the other fields. */
struct periods {
    struct event_loop *loop;
    double start_s;
    event_list events; /* of the present period */
    int taken;         /* counts those that SimGrid has been given */
    int flows_under_way;
    event_list precedent; /* the record that `events` has followed so far; empty if there is none */
    bool is_too_long;     /* early events were dropped, so the period leaves no record */
    integer_list key;     /* the period's first flows */
    struct table record_numbers;
    LIST(event_list) records;
    int64_t recorded_events;
    int64_t repeated_flows; /* counts the flows that a record ended */
};

/* Takes the event loop's new contended flows. If no flow was under way, they begin a period. */
void periods_take_starts(struct periods *periods);

/* Reports to the event loop that SimGrid ended a flow at `now_s`. `start` is the index of the flow's start.
 */
void periods_end_flow(struct periods *periods, struct activity *activity, int start, double now_s);

/* Gives the time of the next timer or recorded end. Returns false if the period has no precedent, or leaves
 * it before then. */
bool periods_foresee(struct periods *periods, double *next_s);

/* Ends the flows that the precedent has ending at `now_s`. Returns false if there is no precedent. */
bool periods_repeat_ends(struct periods *periods, double now_s);
