/* libmarsim: marsim's commands, for a program of your own.
 *
 *     marsim_request *request = marsim_request_new("search");
 *     marsim_request_add(request, "platform", "f1");
 *     marsim_request_add(request, "workload", "alexnet");
 *     marsim_result *result = marsim_run(request);
 *     if (marsim_wait(result, MARSIM_FOREVER) == MARSIM_OK)
 *         printf("%g s\n", marsim_number(result, "latency_s"));
 *     else
 *         fprintf(stderr, "%s\n", marsim_error_of(result)->message);
 *     marsim_result_free(result);
 *     marsim_request_free(request);
 *
 * Build with `cc program.c $(pkg-config --cflags --libs marsim)`.
 *
 * Processes. SimGrid allows one simulation a process, so the work is done in helper processes, which the
 * library spawns from ../bin/marsim beside its own folder. They end when their handles are freed, or when
 * your process, and any that it has forked, end in any way. A terminal's Ctrl-C does not reach them; call
 * marsim_stop. The library never exits, forks, prints or handles a signal, and your locale does not affect
 * it.
 *
 * Threads. Different handles may be used at the same time, and a problem by any number of threads at once. A
 * request may be shared once nothing more is added. A result belongs to one thread at a time, except that
 * marsim_stop may be called from anywhere.
 *
 * Memory. The library copies the texts that you give it. What it returns lasts until its handle is freed. If
 * memory runs out, a handle may be NULL. Every function takes NULL for a handle, so it is enough to check the
 * status of the result. */
#ifndef MARSIM_H
#define MARSIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct marsim_request marsim_request;
typedef struct marsim_result marsim_result;
typedef struct marsim_problem marsim_problem;

/* Such as "0.3.0". */
const char *marsim_version(void);

/* ---- Requests ---- */

/* `command` is one of those that `marsim help` lists. Mistakes in a request are reported by its result. */
marsim_request *marsim_request_new(const char *command);

/* Adds an option, as on a command line. `key` is its long flag without the dashes in front: "batch", or
 * "weight_dtype" for --weight-dtype. For a switch, `value` is NULL. For an operand, `key` is NULL. Add a key
 * again to repeat it. */
void marsim_request_add(marsim_request *request, const char *key, const char *value);

/* Gives a "platform", "mapping", "start" or "pin" as a JSON object with the keys of its file. Errors name it
 * as in "<platform>.links[0].bandwidth". */
void marsim_request_add_json(marsim_request *request, const char *key, const char *json);

void marsim_request_free(marsim_request *request);

/* ---- Running ---- */

/* The first four are the program's exit codes. */
typedef enum marsim_status {
    MARSIM_OK = 0,
    MARSIM_NO_ANSWER = 1, /* the input is sound but has no answer: it does not fit, or deadlocks */
    MARSIM_BAD_INPUT = 2,
    MARSIM_FAILED = 3,  /* a full disk, a helper that died, or a fault in marsim */
    MARSIM_STOPPED = 4, /* by marsim_stop, with nothing to show */
    MARSIM_RUNNING = 5
} marsim_status;

/* Starts the command, and returns at once. */
marsim_result *marsim_run(const marsim_request *request);

enum { MARSIM_FOREVER = -1 };

/* Waits until the work ends, or for `timeout_ms` at most. */
marsim_status marsim_wait(marsim_result *result, int timeout_ms);

/* As in "Sweeping: 3 of 9 points". Later releases may add fields at the end. */
typedef struct marsim_progress {
    const char *activity, *unit;
    int64_t done, total;
    const char *detail; /* such as the best latency so far; or "" */
} marsim_progress;

/* The last progress that marsim_wait has seen, or NULL. It lasts until the next wait. */
const marsim_progress *marsim_progress_of(const marsim_result *result);

/* Asks the work to end early, as Ctrl-C does: a search gives its best mapping so far, and a sweep the points
 * that are done. Other work ends with MARSIM_STOPPED. It takes effect in marsim_wait, and is safe in a signal
 * handler. */
void marsim_stop(marsim_result *result);

/* Cancels the work at once, if it has not ended. */
void marsim_result_free(marsim_result *result);

/* ---- Results. Each of these first waits for the work to end. ---- */

/* Later releases may add fields at the end. */
typedef struct marsim_error {
    marsim_status status;
    const char *message; /* "rack.cfg:14: what is wrong; what to write instead" */
    const char *file;    /* or the option that is at fault; or "" */
    int line;            /* or 0 */
} marsim_error;

/* NULL if the status is MARSIM_OK. Work that failed late, as in writing a file, still has its figures. */
const marsim_error *marsim_error_of(marsim_result *result);

/* A `path` leads into the JSON that the command prints with --json: "latency_s", or "links.0.from". Where it
 * leads to nothing, or to another type, these give NaN, NULL and 0. A truth value is the number 0 or 1. */
double marsim_number(marsim_result *result, const char *path);
const char *marsim_string(marsim_result *result, const char *path);
size_t marsim_length(marsim_result *result, const char *path); /* of an array */

/* That part as JSON, or NULL. "" is the whole, and a search's "mapping" is fit for marsim_evaluate. */
const char *marsim_json(marsim_result *result, const char *path);

/* The report for people, as the command prints it; or "". */
const char *marsim_text(marsim_result *result);

/* ---- Many mappings of one problem ---- */

/* `request` is of "simulate", and has no mapping. With the switch "brief", evaluations leave out the figures
 * that need a further replay. */
marsim_problem *marsim_problem_new(const marsim_request *request);

/* Reads the problem's files now, and not at the first evaluation. The result has their "notes", or an error.
 */
marsim_result *marsim_load(marsim_problem *problem);

/* Starts to time a mapping, which is a JSON object or the path of a file, and returns at once. For a scenario
 * it is an object from the names of jobs to their mappings. The result has the figures of `simulate -m -`.
 *
 * A helper reads the problem once, and is kept for later evaluations. Those that are under way together have
 * a helper each, so start about as many as you have cores. If a helper dies, its mapping is tried once more.
 * A new helper reads the files again, from the folder in which the problem was made. */
marsim_result *marsim_evaluate(marsim_problem *problem, const char *mapping);

/* Its results stay valid. */
void marsim_problem_free(marsim_problem *problem);

#ifdef __cplusplus
}
#endif

#endif
