/* A fabric links a list of nodes in a regular way, such as a ring, perhaps through new switches. A kind of
 * fabric is one file in this folder and one row of the table in fabric.c. */
#pragma once

#include "sim/platform/builder.h"

/* One group of an entry's members, which its kind of fabric is to link. */
struct fabric {
    const int *members; /* distinct nodes, one or more */
    int member_count;
    bool repeated; /* the entry has a `group` or a `stride`, so there may be more groups */
    struct link_style style;
    const struct setting *entry; /* for the places of its keys */
    const void *parameters;      /* the kind's own struct */
};

struct fabric_kind {
    const char *name;
    const struct key *keys; /* optional: the kind's own keys, which fill `parameters_size` bytes */
    size_t parameters_size;
    const void *defaults; /* optional: what those bytes are before the keys are read */
    bool (*build)(struct platform_builder *builder, const struct fabric *fabric);
    /* Optional. Where there is no member, makes the names of its switches known, as empty series. */
    void (*leave_out)(struct platform_builder *builder, const void *parameters);
};

extern const struct fabric_kind full_fabric, switch_fabric, ring_fabric, mesh_fabric, torus_fabric,
    fat_tree_fabric;

/* Returns NULL, with an error at `place`, if no kind has this name. */
const struct fabric_kind *fabric_kind_find(const char *name, struct place place, struct error *error);

/* Returns the names of a kind's own keys, or those of all kinds if `kind` is NULL. */
name_list fabric_kind_keys(const char *kind, struct arena *arena);
