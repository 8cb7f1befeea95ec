/* A signal handler can reach only static data, so here is the program's one piece of it. Signals that come
 * close together count as one: timeout(1) and job schedulers signal the process and then its whole group. */
#include "cli/interrupt.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

enum { SAME_PRESS_MS = 100 };

/* It fills a page that is shared with the workers, so that they see it too. */
static volatile sig_atomic_t *interrupted;
static atomic_llong interrupted_at_ms;

static void on_signal(int number)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    if (!*interrupted) {
        *interrupted = 1;
        interrupted_at_ms = now_ms;
    } else if (now_ms - interrupted_at_ms > SAME_PRESS_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

const volatile sig_atomic_t *interrupt_catch(void)
{
    void *page = mmap(NULL, sizeof *interrupted, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    interrupted = page;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return interrupted;
}

void interrupt_release(void)
{
    if (interrupted && !*interrupted) {
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
    }
}
