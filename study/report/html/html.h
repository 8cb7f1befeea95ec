/* A replay as one page that needs no network. Its markup, styles and scripts are the files in html/. */
#pragma once

#include "study/result.h"

/* Replaces `path` whole or not at all. */
bool html_write(const struct result *result, const char *path, struct error *error);
