/* Keeps a pool of forked workers, each on a socket. A worker is forked with its first item, sends a reply,
 * and waits for the number of the next. A closed socket tells the worker to exit, or tells the parent that
 * the worker died. Sockets, unlike pipes, can be written without risk of SIGPIPE. */
#include "sim/base/workers.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/list.h"
#include "sim/base/number.h"

/* A signal that lands just before poll interrupts nothing, so the stop flag is also read this often. */
enum { STOP_CHECK_MS = 100 };

enum { GAVE_UP = 75 }; /* an exit status */

struct worker {
    pid_t process; /* 0 while there is none */
    int socket;
    int item; /* NONE while idle */
    bool is_retry;
};

struct pool {
    const struct worker_batch *batch;
    struct worker_result *results;
    struct worker *workers;
    struct pollfd *polls;
    int worker_count;
    int next_item;
    int done_count;
    struct arena *arena;
    struct arena last_reply; /* used if the batch drops its messages */
    struct error *error;
};

/* The header of a worker's reply. It is followed by `size` bytes: the message, or the error. */
struct reply {
    int64_t failed;
    int64_t size;
};

/* This function exists only in coverage builds. Without it, _exit would lose their counters. */
extern void dump_coverage(void) __asm__("__gcov_dump") __attribute__((weak));

static bool send_all(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t received = read(socket, (char *)bytes + done, size - done);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += received > 0 ? (size_t)received : 0;
    }
    return true;
}

static bool run_item(const struct worker_batch *batch, int item, int socket, struct arena *arena)
{
    struct message message = {0};
    struct error error = {0};
    bool failed = !batch->run(batch->context, item, &message, arena, &error);
    if (failed)
        message = (struct message){&error, sizeof error};
    fflush(NULL);
    struct reply reply = {failed, message.size};
    return send_all(socket, &reply, sizeof reply) && send_all(socket, message.bytes, (size_t)message.size);
}

static _Noreturn void leave(int status)
{
    if (dump_coverage)
        dump_coverage();
    _exit(status);
}

_Noreturn void worker_give_up(void)
{
    leave(GAVE_UP);
}

static _Noreturn void serve(const struct worker_batch *batch, int item, int socket, pid_t parent)
{
    /* The parent may have died before prctl took effect, so that is checked afterwards. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(ERROR_SYSTEM);
    struct arena arena = {0};
    /* No item follows the last one, so its worker exits without being told. */
    while (run_item(batch, item, socket, &arena) && item < batch->item_count - 1 &&
           receive_all(socket, &item, sizeof item))
        arena_clear(&arena);
    leave(0);
}

/* SIGINT stays blocked in the child: ignoring it would not outlast SimGrid, which installs a handler. */
static pid_t fork_without_interrupts(void)
{
    sigset_t interrupt;
    sigset_t before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    fflush(NULL);
    sigprocmask(SIG_BLOCK, &interrupt, &before);
    pid_t process = fork();
    if (process != 0)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return process;
}

static bool fail_to_start(struct pool *pool, int cause)
{
    return FAIL(pool->error, ERROR_SYSTEM, "cannot start a worker process: %s; free some memory or processes",
                strerror(cause));
}

static bool start_worker(struct pool *pool, struct worker *worker, int item, bool is_retry)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_to_start(pool, errno);
    pid_t parent = getpid();
    pid_t process = fork_without_interrupts();
    int cause = errno;
    if (process == 0) {
        close(sockets[0]);
        serve(pool->batch, item, sockets[1], parent);
    }
    close(sockets[1]);
    if (process < 0) {
        close(sockets[0]);
        return fail_to_start(pool, cause);
    }
    *worker = (struct worker){process, sockets[0], item, is_retry};
    return true;
}

/* Returns the worker's wait status. */
static int end_worker(struct worker *worker)
{
    int status = 0;
    if (worker->item != NONE)
        kill(worker->process, SIGKILL);
    /* Workers forked later hold copies of this socket, so the worker would not notice a mere close. */
    shutdown(worker->socket, SHUT_RDWR);
    close(worker->socket);
    while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
        ;
    *worker = (struct worker){.item = NONE};
    return status;
}

static bool replace_worker(struct pool *pool, struct worker *worker)
{
    struct worker dead = *worker;
    int status = end_worker(worker);
    if (WIFEXITED(status) && WEXITSTATUS(status) == GAVE_UP) {
        pool->done_count++;
        return pool->next_item == pool->batch->item_count ||
               start_worker(pool, worker, pool->next_item++, false);
    }
    if (!dead.is_retry)
        return start_worker(pool, worker, dead.item, true);
    if (!WIFSIGNALED(status))
        return FAIL(pool->error, ERROR_SYSTEM, "a worker process ended twice in mid-work, with status %d",
                    WEXITSTATUS(status));
    return FAIL(pool->error, ERROR_SYSTEM, "a worker process was killed twice, by signal %d (%s); %s",
                WTERMSIG(status), strsignal(WTERMSIG(status)),
                WTERMSIG(status) == SIGKILL ? "if memory ran out, use fewer workers" : "please report this");
}

static bool receive_result(struct pool *pool, const struct worker *worker)
{
    struct reply reply;
    if (!receive_all(worker->socket, &reply, sizeof reply))
        return false;
    arena_clear(&pool->last_reply);
    void *bytes =
        arena_allocate(pool->batch->drops_messages ? &pool->last_reply : pool->arena, reply.size, 1);
    if (!receive_all(worker->socket, bytes, (size_t)reply.size))
        return false;
    pool->results[worker->item] = reply.failed
                                      ? (struct worker_result){.done = true, .error = bytes}
                                      : (struct worker_result){.done = true, .message = {bytes, reply.size}};
    pool->done_count++;
    return true;
}

static bool is_stopped(const struct pool *pool)
{
    return monitor_has_stopped(&pool->batch->monitor);
}

/* Takes a worker's reply and sends it the next item. The signal that stops a batch may also reach a replay,
 * so an item that fails after the stop counts as not done, and not as failed. */
static bool hear_from(struct pool *pool, struct worker *worker)
{
    const struct worker_batch *batch = pool->batch;
    if (!receive_result(pool, worker))
        return is_stopped(pool) || replace_worker(pool, worker);
    const int item = worker->item;
    struct worker_result *result = &pool->results[item];
    worker->item = NONE;
    worker->is_retry = false;
    if (result->error && is_stopped(pool))
        *result = (struct worker_result){0};
    else if (batch->take && !batch->take(batch->context, item, result, pool->error))
        return false;
    if (pool->next_item < batch->item_count && !is_stopped(pool)) {
        worker->item = pool->next_item++;
        /* If the worker has died meanwhile, the next poll says so. */
        (void)send_all(worker->socket, &worker->item, sizeof worker->item);
    }
    return true;
}

static bool wait_for_replies(struct pool *pool)
{
    for (int i = 0; i < pool->worker_count; i++) {
        const struct worker *worker = &pool->workers[i];
        pool->polls[i] = (struct pollfd){.fd = worker->item == NONE ? -1 : worker->socket, .events = POLLIN};
    }
    if (poll(pool->polls, (nfds_t)pool->worker_count, pool->batch->monitor.stop ? STOP_CHECK_MS : -1) < 0)
        return errno == EINTR ||
               FAIL(pool->error, ERROR_SYSTEM, "cannot wait for workers: %s", strerror(errno));
    for (int i = 0; i < pool->worker_count; i++)
        if (pool->polls[i].revents && !hear_from(pool, &pool->workers[i]))
            return false;
    return true;
}

/* Runs the batch with as many of the wanted workers as the system lets it start. */
static bool run_pool(struct pool *pool, int wanted)
{
    if (wanted == 0 || is_stopped(pool))
        return true;
    while (pool->worker_count < wanted &&
           start_worker(pool, &pool->workers[pool->worker_count], pool->worker_count, false))
        pool->worker_count++;
    if (pool->worker_count == 0)
        return false;
    pool->next_item = pool->worker_count;
    const struct worker_batch *batch = pool->batch;
    while (pool->done_count < batch->item_count && !is_stopped(pool)) {
        if (batch->activity && batch->monitor.report)
            batch->monitor.report(
                batch->monitor.context,
                &(struct progress){batch->activity, batch->unit, pool->done_count, batch->item_count});
        if (!wait_for_replies(pool))
            return false;
    }
    return true;
}

const struct worker_result *workers_run(const struct worker_batch *batch, struct arena *arena,
                                        struct error *error)
{
    int wanted = (int)min_int64(max_int64(batch->worker_count, 1), batch->item_count);
    struct pool pool = {
        .batch = batch,
        .results = NEW_ARRAY(arena, struct worker_result, batch->item_count),
        .workers = NEW_ARRAY(arena, struct worker, wanted),
        .polls = NEW_ARRAY(arena, struct pollfd, wanted),
        .arena = arena,
        .error = error,
    };
    bool ran = run_pool(&pool, wanted);
    for (int i = 0; i < pool.worker_count; i++)
        if (pool.workers[i].process > 0)
            end_worker(&pool.workers[i]);
    arena_free(&pool.last_reply);
    for (int item = 0; ran && !batch->take && item < batch->item_count; item++) {
        if (pool.results[item].error) {
            *error = *pool.results[item].error;
            ran = false;
        }
    }
    return ran ? pool.results : NULL;
}

int workers_available(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)max_int64(1, sysconf(_SC_NPROCESSORS_ONLN));
}
