/* Platforms from a few lines of text. */
#pragma once

#include "sim/platform/routing/route.h"
#include "tests/support/test.h"

/* Each takes one line. */
#define UNIT_DESIGN "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
#define ACCELERATORS(name) "accelerators = ({ name = \"" name "\"; memory = \"1GB\"; design = \"unit\"; });\n"

/* `text` is written with ' for ". `override` may be NULL. */
struct platform *sample_try(const char *text, const char *override, struct error *error);

/* These two fail the test unless the platform is read, or refused as bad input. */
struct platform *sample_platform(const char *text, const char *override);
const char *sample_refusal(const char *text, const char *override);

/* The names along a route, as "a0 s a1". */
const char *sample_route(const struct platform *platform, const char *from, const char *to);
