/* Errors travel up as values. A function that can fail returns false or NULL and fills `error`.
 *
 * An error keeps its parts apart: its kind, the file and line at fault, the cause and the remedy. Write the
 * last two as one format with "; " between them:
 *
 *     return FAIL_AT(error, place, "bandwidth %s has no unit; write \"%sGbps\"", text, text);
 *
 * Only the format is split, never what is put into it, so a user's text cannot move the boundary. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Mentions a key of the request (study/request.h) in a message or a note, as in "raise " OPTION("batch").
 * Whoever shows the text spells the key as the user would write it: see request_spell. */
#define OPTION(key) OPTION_START key OPTION_END
#define OPTION_START "\002"
#define OPTION_END "\003"

/* The values are the program's exit codes. */
enum error_kind {
    ERROR_NONE = 0,
    ERROR_NO_ANSWER = 1, /* sound input with no answer: does not fit, deadlock */
    ERROR_INPUT = 2,     /* bad input or usage */
    ERROR_SYSTEM = 3,    /* a full disk, a killed worker, or a fault of our own */
};

enum { ERROR_PART_SIZE = 1024 };

/* An error holds no pointers, so a worker process can send it. An overlong part is cut and ends in "...". */
struct error {
    enum error_kind kind;
    char context[ERROR_PART_SIZE]; /* the places that led to `file`, as "study.cfg:4: "; or empty */
    char file[ERROR_PART_SIZE];    /* empty where no file is at fault */
    int line;                      /* 0 where no line is at fault */
    char cause[ERROR_PART_SIZE];   /* what is wrong */
    char remedy[ERROR_PART_SIZE];  /* what to write instead; or empty */
};

/* A place is where something was written. For an option, `file` quotes the option and `line` is 0. */
struct place {
    const char *file;
    int line;
};

void error_set(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* error_set_at and error_vset_at make an ERROR_INPUT. `place` may be empty. */
void error_set_at(struct error *error, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);
void error_vset_at(struct error *error, struct place place, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

/* Use these as `return FAIL(...)`. They are macros so that the compiler and the analyser see the false. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_AT(...) (error_set_at(__VA_ARGS__), false)

/* Continues an error that is written in pieces: its cause, or its remedy once that has begun. */
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Add the place at which an error from a lower level arose. It becomes the error's own place if that has
 * none, and goes to the context if it is in another file. error_add_subject also says what the error is
 * about, such as a task, and its `place` may be empty. */
void error_add_place(struct error *error, struct place place);
void error_add_subject(struct error *error, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* The text is returned by value, so that `error_message(...).text` can be an argument of printf. */
struct error_message {
    char text[4 * ERROR_PART_SIZE + 32];
};

/* Joins all the parts into one line: "file:line: cause; remedy". */
struct error_message error_message(const struct error *error);
