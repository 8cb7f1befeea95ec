/* What a user asks for. */
#pragma once

#include "sim/base/arena.h"

/* A message or a note with each OPTION in it spelt as a flag. */
const char *request_spell(const char *text, struct arena *arena);
