/* Runs a command, makes sure that its output arrived, and turns an error into an exit code. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "api/protocol.h"
#include "cli/command.h"
#include "cli/serve.h"
#include "study/printable.h"

static bool flush_output(struct error *error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE)
        return FAIL(error, ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    *error = (struct error){.kind = ERROR_SYSTEM}; /* whoever ran `marsim ... | head` needs no telling */
    return false;
}

static void print_error(const struct error *error, struct arena *arena)
{
    char *rest = *error->cause ? arena_text(arena, request_spell_error(error, arena)) : NULL;
    for (const char *lead = "marsim: "; rest; lead = "")
        fprintf(stderr, "%s%s\n", lead, text_printable(strsep(&rest, "\n"), arena));
}

int main(int argc, char **argv)
{
    /* A closed pipe or a limit on file size must fail the write, not kill us with a temporary file left. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc == 3 && strcmp(argv[1], HELPER_FLAG) == 0) {
        serve_library(argv[2]);
        return 0;
    }

    struct arena arena = {0};
    struct error error = {0};
    const bool done = command_dispatch(argc - 1, argv + 1, &arena, &error) && flush_output(&error);
    if (!done) {
        fflush(stdout);
        print_error(&error, &arena);
    }
    arena_free(&arena);
    return done ? 0 : (int)error.kind;
}
