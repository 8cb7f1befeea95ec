/* Users' text stands only in a script's strings, where every character that gnuplot could act on is an octal
 * escape. gnuplot is started without a shell and without its start-up files, and is never told a user's
 * path. */
#include "study/report/formats/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/printable.h"

enum { LABEL_WIDTH = 100 };

const char *gnuplot_string(const char *text, struct arena *arena)
{
    text_builder escaped = {0};
    for (const char *at = text_clip(text, LABEL_WIDTH, arena); *at; at++) {
        if (strchr("\"'`\\@#$;!{}", *at))
            text_printf(&escaped, arena, "\\%03o", (unsigned)*at);
        else
            text_add_bytes(&escaped, arena, at, 1);
    }
    return arena_printf(arena, "\"%s\"", text_finish(&escaped, arena));
}

const char *gnuplot_colour(int series)
{
    /* Okabe and Ito's palette, which readers with colour blindness can tell apart. */
    static const char *const colours[] = {"#0072B2", "#E69F00", "#009E73", "#56B4E9",
                                          "#D55E00", "#CC79A7", "#F0E442", "#999999"};
    return colours[series % LENGTH(colours)];
}

/* Returns an errno value, or 0. */
static int start(int input, int output, pid_t *child, struct arena *arena)
{
    char *const words[] = {arena_text(arena, "gnuplot"), arena_text(arena, "--default-settings"), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int failure = posix_spawnp(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* gnuplot does not notice a write that fails, so it gets a pipe, which cannot run out of room. Returns why
 * there is no picture, or NULL. */
static const char *run(int input, text_builder *picture, struct arena *arena)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return strerror(errno);
    pid_t child = 0;
    const int failure = start(input, ends[1], &child, arena);
    close(ends[1]);
    char block[BUFSIZ];
    ssize_t size = 0;
    while ((size = TEMP_FAILURE_RETRY(read(ends[0], block, sizeof block))) > 0)
        text_add_bytes(picture, arena, block, (size_t)size);
    close(ends[0]);
    if (failure)
        return failure == ENOENT ? "gnuplot is not installed" : strerror(failure);

    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0 && size == 0 && picture->count > 0 ? NULL : "gnuplot failed";
}

/* The script waits in a file in memory, so that neither process can wait for the other. */
bool gnuplot_draw(const char *script, const char *path, const char **reason, struct arena *arena,
                  struct error *error)
{
    const int input = memfd_create("script", MFD_CLOEXEC);
    const bool is_ready =
        (input >= 0 && dprintf(input, "%s", script) >= 0 && lseek(input, 0, SEEK_SET) == 0) ||
        FAIL(error, ERROR_SYSTEM, "%s: cannot hand gnuplot its script: %s", path, strerror(errno));
    text_builder picture = {0};
    *reason = is_ready ? run(input, &picture, arena) : NULL;
    if (input >= 0)
        close(input);
    return is_ready && (*reason || file_replace(path, picture.items, picture.count, error));
}
