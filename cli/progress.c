/* The line is cut to the terminal's width, since a carriage return cannot take back one that has wrapped. */
#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_TO_LINE_END "\033[K"

enum { LONGEST_LINE = 100 };

static const double redraw_s = 0.1;

struct progress_line progress_start(void)
{
    const char *terminal = getenv("TERM");
    return (struct progress_line){.is_on =
                                      isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
}

static int terminal_width(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : LONGEST_LINE;
}

void progress_show(struct progress_line *progress_line, const char *format, ...)
{
    struct timespec now;
    if (!progress_line->is_on || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return;
    double now_s = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    if (now_s - progress_line->shown_at_s < redraw_s)
        return;
    progress_line->shown_at_s = now_s;
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%.*s" ERASE_TO_LINE_END, terminal_width() - 1, line);
}

void progress_end(const struct progress_line *progress_line)
{
    if (progress_line->shown_at_s > 0)
        fputs("\r" ERASE_TO_LINE_END, stderr);
}
