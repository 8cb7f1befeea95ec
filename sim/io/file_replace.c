/* Writes files whole or not at all: a temporary file beside the target is filled, synced and renamed over it.
 * The helpers return an errno value, or 0. */
#include "sim/base/list.h"
#include "sim/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SYMLINKS = 40, MOST_ATTEMPTS = 100 };

struct target {
    const char *path; /* past any symbolic links */
    bool exists;
    mode_t mode;
    int stream; /* standard output or error, if the path names one of them; else NONE */
};

static int standard_stream(const struct stat *status)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat open;
        if (fstat(stream, &open) == 0 && open.st_dev == status->st_dev && open.st_ino == status->st_ino)
            return stream;
    }
    return NONE;
}

static bool is_in_place(const struct target *target)
{
    return target->exists && (!S_ISREG(target->mode) || target->stream != NONE);
}

/* Unlike realpath, this follows a symbolic link to a file that does not exist yet. */
static int follow_symlinks(struct target *target, struct arena *arena)
{
    for (int i = 0; i < MOST_SYMLINKS; i++) {
        char next[PATH_MAX] = {0};
        if (readlink(target->path, next, sizeof next - 1) < 0)
            return 0;
        target->path = file_beside(target->path, next, arena);
    }
    return ELOOP;
}

static int find_target(const char *path, struct target *target, struct arena *arena)
{
    *target = (struct target){.path = path, .stream = NONE};
    struct stat status;
    if (stat(path, &status) == 0) {
        *target = (struct target){path, true, status.st_mode, standard_stream(&status)};
        if (S_ISDIR(status.st_mode))
            return EISDIR;
        if (target->stream == NONE && access(path, W_OK) != 0)
            return errno;
    } else if (errno != ENOENT || !path[0]) {
        return errno;
    }
    if (is_in_place(target))
        return 0;
    int cause = follow_symlinks(target, arena);
    if (cause == 0 && access(file_beside(target->path, ".", arena), W_OK | X_OK) != 0)
        return errno;
    return cause;
}

static int write_all(int file, struct file_text text)
{
    for (int64_t done = 0; done < text.size;) {
        ssize_t written = write(file, text.bytes + done, (size_t)(text.size - done));
        if (written < 0 && errno != EINTR)
            return errno;
        done += written > 0 ? written : 0;
    }
    return 0;
}

static int write_in_place(const struct target *target, struct file_text text)
{
    if (target->stream != NONE) {
        fflush(NULL);
        return write_all(target->stream, text);
    }
    int file = open(target->path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int cause = write_all(file, text);
    return close(file) != 0 && cause == 0 ? errno : cause;
}

static int fill_and_close(int file, const struct target *target, struct file_text text)
{
    /* Some file systems have no modes, which is no reason to lose the result. */
    if (target->exists)
        (void)fchmod(file, target->mode & ALLPERMS);
    int cause = write_all(file, text);
    if (cause == 0 && fsync(file) != 0 && errno != EINVAL)
        cause = errno;
    return close(file) != 0 && cause == 0 ? errno : cause;
}

/* Temporary names are tried in turn, because mkstemp would ignore the umask. */
static int write_and_rename(const struct target *target, struct file_text text, struct arena *arena)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const char *name = arena_printf(arena, ".marsim-%d-%d.tmp", (int)getpid(), attempt);
        const char *temporary = file_beside(target->path, name, arena);
        int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (file < 0 && errno == EEXIST)
            continue;
        if (file < 0)
            return errno;
        int cause = fill_and_close(file, target, text);
        if (cause == 0 && rename(temporary, target->path) != 0)
            cause = errno;
        if (cause != 0)
            unlink(temporary);
        return cause;
    }
    return EEXIST;
}

/* Blocks signals while writing, so that none can end the process and leave the temporary file behind. */
static int replace_undisturbed(const struct target *target, struct file_text text, struct arena *arena)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const int cause = write_and_rename(target, text, arena);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cause;
}

static bool fail_to_write(const char *path, int cause, enum error_kind kind, struct error *error)
{
    const char *remedy = cause == ENOENT ? "make its directory first" : "choose another path";
    error_set(error, kind, "cannot write it: %s; %s", strerror(cause), remedy);
    error_add_place(error, (struct place){path});
    return false;
}

bool file_check_writable(const char *path, struct error *error)
{
    struct arena arena = {0};
    struct target target;
    int cause = find_target(path, &target, &arena);
    arena_free(&arena);
    return cause == 0 || fail_to_write(path, cause, ERROR_INPUT, error);
}

bool file_replace(const char *path, const char *bytes, int64_t size, struct error *error)
{
    struct arena arena = {0};
    struct target target;
    struct file_text text = {bytes, size};
    int cause = find_target(path, &target, &arena);
    enum error_kind kind = cause != 0 ? ERROR_INPUT : ERROR_SYSTEM;
    if (cause == 0)
        cause =
            is_in_place(&target) ? write_in_place(&target, text) : replace_undisturbed(&target, text, &arena);
    arena_free(&arena);
    return cause == 0 || fail_to_write(path, cause, kind, error);
}
