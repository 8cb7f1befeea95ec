/* The names of a network while its blocks are expanded. A name is a node, or an alias of another name: a
 * block's input, a use of a block, a layer that is switched off. Names may be mentioned before they are
 * given, so mentions are resolved only once all are known. Private to this folder. */
#pragma once

#include "sim/base/list.h"
#include "sim/base/table.h"

/* `text` as written within `prefix` ("layer3.5." or ""). It means the local name, or else the top-level one.
 */
struct mention {
    const char *prefix;
    const char *text;
    struct place place;
};

struct symbol {
    const char *name;
    struct place place;
    int node;              /* NONE for an alias that is not resolved yet */
    struct mention target; /* of an alias */
};

/* Zero-initialise all but the last two. */
struct symbols {
    LIST(struct symbol) all;
    struct table by_name;
    struct arena *arena;
    struct error *error;
};

bool symbols_define(struct symbols *symbols, struct symbol symbol);
bool symbols_resolve(struct symbols *symbols, struct mention mention, int *node);
