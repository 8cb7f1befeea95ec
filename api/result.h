/* A result, from the start of its work to its figures. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>

#include "api/helper.h"
#include "api/protocol.h"

struct marsim_result {
    marsim_error error; /* its status is the result's */
    char *own_message;  /* of an error that arose in the library */

    /* While it runs. */
    struct helper *helper;
    marsim_problem *problem; /* of an evaluation */
    char *mapping;
    bool was_retried, was_interrupted;
    atomic_bool wants_stop;
    struct protocol_message *last_progress;
    marsim_progress progress;

    struct protocol_message *end; /* NULL if the helper never sent one */
    json_t *figures;              /* parsed when they are first asked for */
    json_t *parts;                /* by path: the texts that marsim_json has returned */
};
