/* The process: it runs a command, makes sure that the output arrived, and turns an error into an exit code.
 */
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "cli/commands/command.h"
#include "study/request.h"

static bool flush_output(struct error *error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE)
        return FAIL(error, ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    *error = (struct error){.kind = ERROR_SYSTEM}; /* whoever ran `marsim ... | head` needs no telling */
    return false;
}

static void print_error(struct error *error, struct arena *arena)
{
    const struct page page = {stderr, arena};
    char *rest = *error->cause ? arena_text(arena, request_spell(error_message(error).text, arena)) : NULL;
    for (const char *lead = "marsim: "; rest; lead = "")
        page_line(&page, "%s%s", lead, strsep(&rest, "\n"));
}

int main(int argc, char **argv)
{
    /* A closed pipe or a limit on file size must fail the write, not kill us with a temporary file left. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters; the user's locale changes no output */

    struct arena arena = {0};
    struct error error = {0};
    const struct page page = {stdout, &arena};
    bool done = command_dispatch(argc - 1, argv + 1, &page, &error) && flush_output(&error);
    if (!done) {
        fflush(stdout);
        print_error(&error, &arena);
    }
    arena_free(&arena);
    return done ? 0 : (int)error.kind;
}
