/* A helper process, as the library sees it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "api/marsim.h"

struct helper {
    pid_t pid;
    int socket, lifeline;
    struct helper *next; /* among the idle helpers of a problem */
};

/* The path of the program that helpers run. */
const char *helper_program(void);

/* Starts a helper, and sends it the request as a message of this `kind`. `folder` is a descriptor of its
 * working folder, or -1 for the caller's. Returns NULL and sets errno on failure. */
struct helper *helper_start(const char *kind, const marsim_request *request, int folder);

/* False once it has ended, and in a process that was forked from the one that started it. */
bool helper_is_running(const struct helper *helper);

void helper_interrupt(const struct helper *helper);

/* Kills it and its workers. Takes NULL too. */
void helper_free(struct helper *helper);
