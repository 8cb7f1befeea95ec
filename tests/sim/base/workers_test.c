/* Forked workers: order, failure and stopping. */
#include "sim/base/workers.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

static bool square(void *context, int item, struct message *message, struct arena *arena, struct error *error)
{
    (void)context;
    raise(SIGINT); /* which a worker must outlive */
    int *value = NEW(arena, int);
    *value = item * item;
    *message = (struct message){value, sizeof *value};
    return item != 7 || FAIL(error, ERROR_NO_ANSWER, "seven");
}

static bool take_any(void *context, int item, const struct worker_result *result, struct error *error)
{
    (void)context;
    (void)item;
    (void)error;
    return result->done;
}

TEST(a_failed_item_fails_a_batch_that_does_not_take_it)
{
    struct error error = {0};
    ck_assert_ptr_null(workers_run(&(struct worker_batch){20, 2, NULL, square}, test_arena(), &error));
    ck_assert_str_eq(error.cause, "seven");
}

TEST_LOOP(results_come_in_item_order_at_any_worker_count, 3)
{
    struct error error = {0};
    const struct worker_result *results =
        workers_run(&(struct worker_batch){20, _i + 1, NULL, square, take_any}, test_arena(), &error);
    ASSERT_OK(results, error);
    ck_assert_str_eq(message_of(results[7].error), "seven");
    for (int item = 0; item < 20; item++)
        ck_assert(item == 7 || *(const int *)results[item].message.bytes == item * item);
}

/* Dies once for each of the two files that it can remove. */
static bool die(void *context, int item, struct message *message, struct arena *arena, struct error *error)
{
    const char *const *files = context;
    if (unlink(files[0]) == 0 || unlink(files[1]) == 0)
        raise(SIGKILL);
    const struct worker_result *inner = workers_run(&(struct worker_batch){1, 1, NULL, square}, arena, error);
    if (inner)
        *message = inner[item].message;
    return inner != NULL;
}

TEST(a_killed_item_is_retried_once_and_batches_nest)
{
    struct error error = {0};
    const char *files[] = {test_file("a", ""), test_file("b", "")};
    struct worker_batch batch = {1, 1, files, die};
    ck_assert_ptr_null(workers_run(&batch, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "killed twice");
    test_file("a", "");
    const struct worker_result *results = workers_run(&batch, test_arena(), &error);
    ASSERT_OK(results, error);
    ck_assert_int_eq(results[0].message.size, sizeof(int));
}

static bool hang_after_first(void *context, int item, struct message *message, struct arena *arena,
                             struct error *error)
{
    if (item > 0)
        pause();
    return square(context, item, message, arena, error);
}

static void stop_after_one(void *context, const struct progress *progress)
{
    *(sig_atomic_t *)context = progress->done == 1;
}

TEST(stopping_kills_the_items_under_way)
{
    struct error error = {0};
    sig_atomic_t stop = 0;
    const struct worker_result *results = workers_run(
        &(struct worker_batch){3, 2, NULL, hang_after_first, NULL, {&stop, stop_after_one, &stop}, "Hanging"},
        test_arena(), &error);
    ASSERT_OK(results, error);
    ck_assert(results[0].done && !results[1].done && !results[2].done);
}

/* Writes its process's number to the pipe, and never ends. */
static bool announce_and_hang(void *context, int item, struct message *message, struct arena *arena,
                              struct error *error)
{
    const int *ends = context;
    const pid_t self = getpid();
    return write(ends[1], &self, sizeof self) == sizeof self &&
           hang_after_first(context, item + 1, message, arena, error);
}

static bool has_announced(const int *ends)
{
    return poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 0) == 1;
}

static pid_t announced_process(const int *ends)
{
    pid_t process = 0;
    ck_assert_int_eq(read(ends[0], &process, sizeof process), sizeof process);
    return process;
}

struct watch {
    const int *ends;
    sig_atomic_t stop;
};

static void stop_once_announced(void *context, const struct progress *progress)
{
    (void)progress;
    struct watch *watch = context;
    watch->stop = has_announced(watch->ends);
}

TEST(a_batch_can_be_stopped_while_no_item_ends)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    struct error error = {0};
    struct watch watch = {ends};
    const struct worker_batch batch = {
        2, 1, ends, announce_and_hang, NULL, {&watch.stop, stop_once_announced, &watch}, "Hanging"};
    const struct worker_result *results = workers_run(&batch, test_arena(), &error);
    ASSERT_OK(results, error);
    ck_assert(!results[0].done && !results[1].done);
    ck_assert_int_eq(kill(announced_process(ends), 0), -1);
    ck_assert(!has_announced(ends));
}

TEST(a_worker_dies_with_its_parent)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    /* The orphan then falls to this process, which can see how it ended. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    const pid_t parent = fork();
    ck_assert_int_ge(parent, 0);
    if (parent == 0) {
        workers_run(&(struct worker_batch){1, 1, ends, announce_and_hang}, test_arena(), &(struct error){0});
        _exit(1);
    }
    const pid_t worker = announced_process(ends);
    kill(parent, SIGKILL);
    ck_assert_int_eq(waitpid(parent, NULL, 0), parent);
    int status = 0;
    ck_assert_int_eq(waitpid(worker, &status, 0), worker);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static bool give_up_if_odd(void *context, int item, struct message *message, struct arena *arena,
                           struct error *error)
{
    if (item % 2 == 1)
        worker_give_up();
    return square(context, item, message, arena, error);
}

TEST_LOOP(an_item_that_gives_up_is_left_undone_and_the_rest_go_on, 2)
{
    struct error error = {0};
    const struct worker_result *results =
        workers_run(&(struct worker_batch){6, _i + 1, NULL, give_up_if_odd}, test_arena(), &error);
    ASSERT_OK(results, error);
    for (int item = 0; item < 6; item++)
        ck_assert_int_eq(results[item].done, item % 2 == 0);
    ck_assert_int_eq(*(const int *)results[4].message.bytes, 16);
}
