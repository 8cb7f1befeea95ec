/* An outline is a network's names and edges, with its blocks expanded but before any operator is looked at.
 * It is private to this folder. */
#pragma once

#include "sim/base/table.h"
#include "sim/io/keys.h"

enum outline_kind { OUTLINE_INPUT, OUTLINE_WEIGHT, OUTLINE_LAYER };

struct outline_node {
    const char *name; /* in full: "layer3.5.conv2" */
    enum outline_kind kind;
    const struct setting *setting; /* with parameters filled in; its `name` and `from` are still as written */
    int_list from;                 /* the nodes that it reads */
    int weight_owner;              /* the node whose weights it uses: itself, unless it shares them */
};

struct outline {
    LIST(struct outline_node) nodes; /* inputs, weights, then layers as written */
    int_list outputs;                /* layers; empty where the file names none */
};

/* The parts of a file that give names. `inputs` and `layers` must be there; the others may be NULL. */
struct outline_source {
    const struct setting *inputs, *weights, *layers, *blocks;
    name_list outputs;
    struct place outputs_place;
};

bool outline_expand(const struct outline_source *source, struct outline *outline, struct arena *arena,
                    struct error *error);

/* Lists every node after those that it reads, and otherwise as written. A cycle is an error that names it. */
bool outline_order(const struct outline *outline, int_list *order, struct arena *arena, struct error *error);

/* Applies the `until` option. It keeps in `order` the inputs, the layer `last` and what leads to it. That
 * layer becomes the one output, and a dropped layer shares no weights. */
bool outline_end_at(struct outline *outline, const char *last, const char *workload_name, int_list *order,
                    struct arena *arena, struct error *error);
