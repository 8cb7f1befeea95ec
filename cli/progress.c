/* The line is cut to the terminal's width, since a carriage return cannot take back one that has wrapped. */
#include "cli/progress.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "api/protocol.h"
#include "sim/io/quantity.h"

#define ERASE_TO_LINE_END "\033[K"

enum { LONGEST_LINE = 100 };

static const double redraw_s = 0.1;
static const double settled_s = 2; /* before this, the time left is too uncertain to show */

static double now_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int terminal_width(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : LONGEST_LINE;
}

/* The work must not wait for a caller that is not listening. */
static void send_to_library(const struct progress *progress)
{
    char done[sizeof "-9223372036854775808"];
    char total[sizeof done];
    snprintf(done, sizeof done, "%" PRId64, progress->done);
    snprintf(total, sizeof total, "%" PRId64, progress->total);
    const char *const fields[PROGRESS_FIELDS] = {PROGRESS_MESSAGE,
                                                 progress->activity,
                                                 progress->unit,
                                                 done,
                                                 total,
                                                 progress->detail ? progress->detail : ""};
    if (poll(&(struct pollfd){HELPER_SOCKET, POLLOUT}, 1, 0) > 0)
        protocol_send(HELPER_SOCKET, fields, PROGRESS_FIELDS);
}

/* Most calls draw nothing, so work may report at every step. */
static void show(void *context, const struct progress *progress)
{
    struct progress_line *line = context;
    if (now_s() - line->shown_at_s < redraw_s)
        return;
    line->shown_at_s = now_s();
    if (line->is_for_library) {
        send_to_library(progress);
        return;
    }
    const double spent_s = line->shown_at_s - line->started_at_s;
    char ending[LONGEST_LINE / 2] = "";
    if (progress->detail) {
        snprintf(ending, sizeof ending, ", %s", progress->detail);
    } else if (progress->done > 0 && spent_s >= settled_s) {
        const long left_s =
            (long)(spent_s * (double)(progress->total - progress->done) / (double)progress->done);
        snprintf(ending, sizeof ending, ", about %ld:%02ld left", left_s / 60, left_s % 60);
    }
    char text[2 * LONGEST_LINE];
    snprintf(text, sizeof text, "%s: %s of %s %s%s", progress->activity, count_text(progress->done).text,
             count_text(progress->total).text, progress->unit, ending);
    fprintf(stderr, "\r%.*s" ERASE_TO_LINE_END, terminal_width() - 1, text);
}

struct monitor progress_start(const struct call *call, struct progress_line *line,
                              const volatile sig_atomic_t *stop)
{
    const char *terminal = getenv("TERM");
    const bool is_shown = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    *line = (struct progress_line){call->is_for_library, now_s()};
    return (struct monitor){stop, is_shown || call->is_for_library ? show : NULL, line};
}

void progress_end(const struct progress_line *line)
{
    if (line->shown_at_s > 0 && !line->is_for_library)
        fputs("\r" ERASE_TO_LINE_END, stderr);
}
