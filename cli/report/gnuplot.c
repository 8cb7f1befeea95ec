/* Users' text stands only in a script's strings, where every character that gnuplot could act on is an octal
 * escape. gnuplot is started without a shell and without its start-up files, and is never told a user's path.
 */
#include "cli/report/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/report/text.h"
#include "sim/base/text.h"

enum { MAX_LABEL_WIDTH = 100 };

const char *gnuplot_string(const char *text, struct arena *arena)
{
    text_builder escaped = {0};
    for (const char *at = text_clip(text, MAX_LABEL_WIDTH, arena); *at; at++) {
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

/* A stream that is NULL is /dev/null. */
static const char *run(const char *folder, const char *script, FILE *input, FILE *output, struct arena *arena)
{
    char *const words[] = {arena_text(arena, "gnuplot"), arena_text(arena, "--default-settings"),
                           script ? arena_text(arena, script) : NULL, NULL};
    FILE *const streams[] = {[STDIN_FILENO] = input, [STDOUT_FILENO] = output, [STDERR_FILENO] = NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    for (int i = 0; i < LENGTH(streams); i++) {
        if (streams[i])
            posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
        else
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    }
    pid_t child = 0;
    const int failure = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return failure == ENOENT ? "gnuplot is not installed" : strerror(failure);
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 ? NULL : "gnuplot failed";
}

const char *gnuplot_run_file(const char *folder, const char *name, struct arena *arena)
{
    return run(folder, name, NULL, NULL, arena);
}

static const char *read_picture(FILE *stream, struct file_text *picture, struct arena *arena)
{
    const off_t size = lseek(fileno(stream), 0, SEEK_END);
    if (size <= 0)
        return "gnuplot drew nothing";
    char *bytes = NEW_ARRAY(arena, char, size + 1);
    *picture = (struct file_text){bytes, size};
    return pread(fileno(stream), bytes, (size_t)size, 0) == size ? NULL
                                                                 : "the picture could not be read back";
}

/* Files and not pipes, so that neither process can wait for the other. */
const char *gnuplot_run_text(const char *script, struct file_text *picture, struct arena *arena)
{
    FILE *input = tmpfile();
    FILE *output = tmpfile();
    const bool is_ready = input && output && fputs(script, input) >= 0 && fflush(input) == 0 &&
                          lseek(fileno(input), 0, SEEK_SET) == 0;
    const char *reason =
        is_ready ? run(NULL, NULL, input, output, arena) : "no temporary file could be written";
    if (!reason)
        reason = read_picture(output, picture, arena);
    if (input)
        fclose(input);
    if (output)
        fclose(output);
    return reason;
}
