/* Errors travel up as values. A function that can fail returns false or NULL and fills `error`. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The values are the program's exit codes. */
enum error_kind {
    ERROR_NONE = 0,
    ERROR_NO_ANSWER = 1, /* sound input with no answer: does not fit, deadlock */
    ERROR_INPUT = 2,     /* bad input or usage */
    ERROR_SYSTEM = 3,    /* a full disk, a killed worker, or a fault of our own */
};

enum { ERROR_MESSAGE_SIZE = 2048 };

struct error {
    enum error_kind kind;
    char message[ERROR_MESSAGE_SIZE]; /* "file:line: what is wrong; what to write" */
};

/* Where something was written. `line` is 0 where lines mean nothing, as in "--set link.latency=1". */
struct place {
    const char *file;
    int line;
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* An ERROR_INPUT whose message starts with `place`, if that has a file. */
void error_set_at(struct error *error, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds to the end, or to the front, of the message. What does not fit is cut and marked "...". */
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* For `return FAIL(...)`. Macros, so that the compiler and the analyser see the false. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_AT(...) (error_set_at(__VA_ARGS__), false)
