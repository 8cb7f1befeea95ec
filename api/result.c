/* Starts work in a helper, and follows its messages. Nothing happens between the caller's calls: there is no
 * thread, and no handler. */
#include "api/result.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/problem.h"

/* A wait looks this often whether marsim_stop was called. */
enum { STOP_CHECK_MS = 50 };

/* A helper that can take another mapping goes back to its problem. */
static void let_go(marsim_result *result, bool is_reusable)
{
    if (result->problem && is_reusable)
        problem_return_helper(result->problem, result->helper);
    else
        helper_free(result->helper);
    result->helper = NULL;
    marsim_problem_free(result->problem);
    result->problem = NULL;
}

static void fail(marsim_result *result, marsim_status status, const char *message)
{
    result->error = (marsim_error){status, message, ""};
    let_go(result, false);
}

static void fail_to_start(marsim_result *result)
{
    if (asprintf(&result->own_message, "cannot start the helper %s: %s", helper_program(),
                 strerrordesc_np(errno)) < 0)
        result->own_message = NULL;
    fail(result, MARSIM_FAILED, result->own_message ? result->own_message : "out of memory");
}

static marsim_result *result_create(void)
{
    marsim_result *result = calloc(1, sizeof *result);
    if (result)
        result->error.status = MARSIM_RUNNING;
    return result;
}

marsim_result *marsim_run(const marsim_request *request)
{
    marsim_result *result = result_create();
    if (result && !(result->helper = helper_start(RUN_MESSAGE, request, -1)))
        fail_to_start(result);
    return result;
}

static void send_mapping(marsim_result *result)
{
    result->helper = problem_take_helper(result->problem);
    /* A helper that has gone is noticed when its answer is read. */
    if (!result->helper ||
        (!protocol_send(result->helper->socket, (const char *const[]){result->mapping}, 1) &&
         errno == ENOMEM))
        fail_to_start(result);
}

static marsim_result *ask_problem(marsim_problem *problem, const char *mapping)
{
    marsim_result *result = problem ? result_create() : NULL;
    if (!result || !(result->mapping = strdup(mapping))) {
        free(result);
        return NULL;
    }
    problem_retain(problem);
    result->problem = problem;
    send_mapping(result);
    return result;
}

marsim_result *marsim_load(marsim_problem *problem)
{
    return ask_problem(problem, "");
}

marsim_result *marsim_evaluate(marsim_problem *problem, const char *mapping)
{
    return ask_problem(problem, mapping && *mapping ? mapping : "{}");
}

static void take_death(marsim_result *result)
{
    if (result->was_interrupted) {
        fail(result, MARSIM_STOPPED, "the work was stopped before it had a result");
    } else if (!result->problem || result->was_retried) {
        fail(result, MARSIM_FAILED, "the helper process died; it may have run out of memory, or been killed");
    } else {
        result->was_retried = true;
        helper_free(result->helper);
        send_mapping(result);
    }
}

static void take_message(marsim_result *result)
{
    struct protocol_message *message = protocol_receive(result->helper->socket);
    if (!message) {
        take_death(result);
        return;
    }
    const char *const *fields = message->fields;
    if (strcmp(fields[0], PROGRESS_MESSAGE) == 0) {
        free(result->last_progress);
        result->last_progress = message;
        result->progress = (marsim_progress){
            fields[PROGRESS_ACTIVITY], fields[PROGRESS_UNIT], strtoll(fields[PROGRESS_DONE], NULL, 10),
            strtoll(fields[PROGRESS_TOTAL], NULL, 10), fields[PROGRESS_DETAIL]};
        return;
    }
    result->end = message;
    result->error = (marsim_error){(marsim_status)strtol(fields[END_STATUS], NULL, 10), fields[END_ERROR],
                                   fields[END_FILE], (int)strtol(fields[END_LINE], NULL, 10)};
    let_go(result, !result->was_interrupted);
}

static int64_t now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

marsim_status marsim_wait(marsim_result *result, int timeout_ms)
{
    if (!result)
        return MARSIM_FAILED;
    const int64_t start_ms = now_ms();
    while (result->helper) {
        if (result->wants_stop && !result->was_interrupted) {
            result->was_interrupted = true;
            helper_interrupt(result->helper);
        }
        const int64_t left_ms = timeout_ms < 0 ? STOP_CHECK_MS : timeout_ms - (now_ms() - start_ms);
        const int slice_ms = left_ms < 0 ? 0 : left_ms < STOP_CHECK_MS ? (int)left_ms : STOP_CHECK_MS;
        if (poll(&(struct pollfd){result->helper->socket, POLLIN}, 1, slice_ms) > 0)
            take_message(result);
        else if (left_ms <= 0)
            break;
    }
    return result->error.status;
}

const marsim_progress *marsim_progress_of(const marsim_result *result)
{
    return result && result->last_progress ? &result->progress : NULL;
}

void marsim_stop(marsim_result *result)
{
    if (result)
        result->wants_stop = true;
}

const marsim_error *marsim_error_of(marsim_result *result)
{
    static const marsim_error no_memory = {MARSIM_FAILED, "out of memory", ""};
    if (!result)
        return &no_memory;
    return marsim_wait(result, MARSIM_FOREVER) == MARSIM_OK ? NULL : &result->error;
}

void marsim_result_free(marsim_result *result)
{
    if (!result)
        return;
    let_go(result, false);
    json_decref(result->figures);
    json_decref(result->parts);
    free(result->own_message);
    free(result->mapping);
    free(result->last_progress);
    free(result->end);
    free(result);
}
