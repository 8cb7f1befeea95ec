/* The inputs of `make bench` that are not shipped. */
#pragma once

#include "sim/base/arena.h"

/* Into the current folder. */
bool write_inputs(struct error *error);
