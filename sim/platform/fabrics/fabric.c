/* Holds the table of the kinds of fabric, and looks up kinds and their keys in it. */
#include "sim/platform/fabrics/fabric.h"

#include <string.h>

static const struct fabric_kind *const kinds[] = {
    &full_fabric, &switch_fabric, &ring_fabric, &mesh_fabric, &torus_fabric, &fat_tree_fabric,
};

name_list fabric_kind_keys(const char *kind, struct arena *arena)
{
    name_list names = {0};
    for (int i = 0; i < LENGTH(kinds); i++)
        if (!kind || strcmp(kinds[i]->name, kind) == 0)
            for (const struct key *key = kinds[i]->keys; key && key->name; key++)
                PUSH(arena, &names, key->name);
    return names;
}

const struct fabric_kind *fabric_kind_find(const char *name, struct place place, struct error *error)
{
    const char *known[LENGTH(kinds)];
    for (int i = 0; i < LENGTH(kinds); i++)
        known[i] = kinds[i]->name;
    const int index = names_find((name_list){known, LENGTH(known)}, name, "kind of fabric", place, error);
    return index == NONE ? NULL : kinds[index];
}
