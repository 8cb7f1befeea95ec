/* The program as a helper of libmarsim. api/protocol.h says how the two talk. */
#pragma once

/* Answers the library until it hangs up. `version` is the library's. */
void serve_library(const char *version);
