/* The symbol table of a network whose blocks are being expanded. A name is a node, or an alias of another
 * name: a block's input, a use of a block, or a layer that is switched off. A name may be mentioned before it
 * is defined, so mentions are resolved only once all names are known. It is private to this folder. */
#pragma once

#include "sim/base/list.h"
#include "sim/base/table.h"

/* A mention is `text` written within `prefix` ("layer3.5." or ""). A local name wins over a top-level one. */
struct mention {
    const char *prefix;
    const char *text;
    struct place place;
};

struct symbol {
    const char *name;
    struct place place;
    int node;              /* NONE for an alias that is not resolved yet */
    struct mention target; /* what an alias stands for */
};

/* Set `arena` and `error`, and zero the other fields. */
struct symbols {
    LIST(struct symbol) all;
    struct table by_name;
    struct arena *arena;
    struct error *error;
};

bool symbols_define(struct symbols *symbols, struct symbol symbol);
bool symbols_resolve(struct symbols *symbols, struct mention mention, int *node);
