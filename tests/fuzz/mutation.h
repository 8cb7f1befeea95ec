/* One random change to a file. */
#pragma once

#include "sim/base/random.h"
#include "sim/io/file.h"

/* `text` is not empty, and a NUL follows it. */
struct file_text fuzz_mutated(struct file_text text, struct random *random, struct arena *arena);
