/* How the library talks to a helper, which is the program started with HELPER_FLAG and the library's version.
 *
 * A message is a list of texts. The library first sends a request: RUN_MESSAGE or PROBLEM_MESSAGE, the
 * command, and for each option its form, key and value. To a problem it then sends one mapping a message, or
 * "" to ask whether it has loaded. The helper answers a run or a mapping with any number of progress
 * messages, and then one end message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HELPER_FLAG "--serve-library"

/* The helper's end of the socket, and a pipe that kills it when the library's end is closed. */
enum { HELPER_SOCKET = 3, HELPER_LIFELINE = 4 };

#define RUN_MESSAGE "run"
#define PROBLEM_MESSAGE "problem"
#define PROGRESS_MESSAGE "progress"
#define END_MESSAGE "end"

#define FORM_VALUE "value"
#define FORM_SWITCH "switch"
#define FORM_OPERAND "operand"
#define FORM_JSON "json"

/* The places of the fields, after the message's name. */
enum { REQUEST_COMMAND = 1, REQUEST_OPTIONS };
enum { OPTION_FORM, OPTION_KEY, OPTION_VALUE, OPTION_FIELDS };
enum {
    PROGRESS_ACTIVITY = 1,
    PROGRESS_UNIT,
    PROGRESS_DONE,
    PROGRESS_TOTAL,
    PROGRESS_DETAIL,
    PROGRESS_FIELDS
};
enum { END_STATUS = 1, END_ERROR, END_FILE, END_LINE, END_JSON, END_TEXT, END_FIELDS };

struct protocol_message {
    size_t count;
    const char *fields[];
};

/* False if the other side has gone. It raises no signal. */
bool protocol_send(int socket, const char *const *fields, size_t count);

/* Waits for a message, which the caller frees. NULL if the other side has gone, or memory has run out. */
struct protocol_message *protocol_receive(int socket);
