/* The page of one result: its report, with a timeline and a drawing of the platform. */
#pragma once

#include "study/result.h"

/* The result must be explained. Replaces `path` whole or not at all. */
bool replay_page_write(const struct request *request, const struct result *result, const char *path,
                       struct error *error);
