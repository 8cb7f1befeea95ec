/* The samples of format 1. */
#pragma once

#include "tests/support/program.h"

/* The text of a file under tests/formats/1. */
const char *sample_text(const char *name);

/* Puts all the input files in the test's folder. */
void samples_copy(void);
