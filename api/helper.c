/* A helper leads a process group of its own, which its workers join. The kernel kills that group when the
 * lifeline's writing end closes, so no helper outlives the caller, however that ends. PR_SET_PDEATHSIG would
 * not do: it acts when the spawning thread ends. */
#include "api/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/protocol.h"
#include "api/request.h"
#include "study/version.h"

static char program[PATH_MAX + sizeof "/../bin/marsim"];

/* This runs as the library is loaded, since the path by which it was loaded may be relative. */
__attribute__((constructor)) static void find_program(void)
{
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(program, &library) && realpath(library.dli_fname, path))
        snprintf(program, sizeof program, "%.*s../bin/marsim", (int)(basename(path) - path), path);
}

const char *helper_program(void)
{
    return program;
}

const char *marsim_version(void)
{
    return MARSIM_VERSION;
}

/* The helper inherits two descriptors and the environment, and nothing else of the caller's state. These
 * return an error number, or 0. */
static int set_files(posix_spawn_file_actions_t *files, int socket, int lifeline, int folder)
{
    /* Each goes by way of a number above them all, so that neither overwrites the other. */
    const int spare = 1 + HELPER_LIFELINE + (socket > lifeline ? socket : lifeline);
    int fault = folder < 0 ? 0 : posix_spawn_file_actions_addfchdir_np(files, folder);
    fault = fault ? fault : posix_spawn_file_actions_adddup2(files, lifeline, spare);
    fault = fault ? fault : posix_spawn_file_actions_adddup2(files, socket, HELPER_SOCKET);
    fault = fault ? fault : posix_spawn_file_actions_adddup2(files, spare, HELPER_LIFELINE);
    for (int stream = STDIN_FILENO; !fault && stream <= STDERR_FILENO; stream++)
        fault = posix_spawn_file_actions_addopen(files, stream, "/dev/null", O_RDWR, 0);
    return fault ? fault : posix_spawn_file_actions_addclosefrom_np(files, HELPER_LIFELINE + 1);
}

static int spawn(pid_t *pid, int socket, int lifeline, int folder)
{
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    char *const words[] = {program, (char[]){HELPER_FLAG}, (char[]){MARSIM_VERSION}, NULL};
    int fault = set_files(&files, socket, lifeline, folder);
    fault = fault ? fault : posix_spawn(pid, program, &files, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return fault;
}

/* Until this is done the helper has no request, and ends as soon as its socket closes. */
static bool arm(int lifeline, pid_t pid)
{
    return fcntl(lifeline, F_SETOWN, -pid) == 0 && fcntl(lifeline, F_SETSIG, SIGKILL) == 0 &&
           fcntl(lifeline, F_SETFL, O_ASYNC) == 0;
}

struct helper *helper_start(const char *kind, const marsim_request *request, int folder)
{
    struct helper *helper = malloc(sizeof *helper);
    if (!helper)
        return NULL;
    int sockets[2] = {-1, -1};
    int lifeline[2] = {-1, -1};
    pid_t pid = 0;
    int fault =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 && pipe2(lifeline, O_CLOEXEC) == 0
            ? spawn(&pid, sockets[1], lifeline[0], folder)
            : errno;
    if (!fault && !arm(lifeline[0], pid))
        fault = errno;
    close(sockets[1]);
    close(lifeline[0]);
    *helper = (struct helper){pid, sockets[0], lifeline[1]};
    if (!fault && !request_send(request, kind, helper->socket))
        fault = errno;
    if (!fault)
        return helper;
    helper_free(helper);
    errno = fault;
    return NULL;
}

/* The caller may reap its children itself, or ignore SIGCHLD. The number may then be another process's. */
static bool is_our_child(const struct helper *helper, siginfo_t *end)
{
    *end = (siginfo_t){0};
    return helper->pid > 0 && waitid(P_PID, (id_t)helper->pid, end, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool helper_is_running(const struct helper *helper)
{
    siginfo_t end;
    return is_our_child(helper, &end) && end.si_pid == 0;
}

void helper_interrupt(const struct helper *helper)
{
    if (helper_is_running(helper))
        kill(helper->pid, SIGINT);
}

void helper_free(struct helper *helper)
{
    if (!helper)
        return;
    siginfo_t end;
    if (is_our_child(helper, &end)) {
        kill(-helper->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
    }
    close(helper->socket);
    close(helper->lifeline);
    free(helper);
}
