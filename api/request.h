/* What the rest of the library does with a request. */
#pragma once

#include <stdbool.h>

#include "api/marsim.h"

/* NULL if memory has run out, now or while the request was made. */
marsim_request *request_clone(const marsim_request *request);

/* Sends it as a message of this `kind`. Sets errno on failure. */
bool request_send(const marsim_request *request, const char *kind, int socket);
