/* A replay as one page that needs no network. Its markup, styles and scripts are the files in html/. */
#pragma once

#include "study/analysis/replayed.h"

/* The timeline must have kept its runs. Replaces `path` whole or not at all. */
bool html_write(const struct replayed *replayed, const char *path, struct error *error);
