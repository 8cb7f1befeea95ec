/* Interning, for caches: gives equal things equal numbers, so that a result is computed once for them all.
 * The caller appends integers that describe a thing to a description, and looks that up in a table. */
#pragma once

#include "mapping/device_mesh.h"
#include "sim/io/keys.h"

/* Zero-initialise it. It is emptied by each look-up, and can be used again. */
typedef integer_list description;

/* Appends a few integers, as in DESCRIBE(&words, arena, kind, size). */
#define DESCRIBE(words, arena, ...) \
    describe_words(words, (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})), arena)

void describe_words(description *words, const int64_t *more, int count, struct arena *arena);
void describe_real(description *words, double real, struct arena *arena);
void describe_list(description *words, int_list list, struct arena *arena);
void describe_text(description *words, const char *text, struct arena *arena);
void describe_mesh(description *words, const struct device_mesh *mesh, struct arena *arena);
void describe_sharding(description *words, const struct sharding *sharding, struct arena *arena);

/* Describes all that can differ between mappings of one workload on one platform. */
void describe_mapping(description *words, const struct mapping *mapping, struct arena *arena);

/* Returns the description's number in `known`. Numbers count from 0, so a new one equals the old count. */
int identify(struct table *known, description *words, struct arena *arena);

/* Does the same for a key of `size` bytes, which must have no padding. */
int identify_key(struct table *known, const void *key, size_t size, struct arena *arena);

static inline int identify_list(struct table *known, int_list list, struct arena *arena)
{
    return identify_key(known, list.items, (size_t)list.count * sizeof *list.items, arena);
}

/* Does the same for a few integers, as in IDENTIFY(&known, arena, stage, accelerator). */
#define IDENTIFY(known, arena, ...) \
    identify_key(known, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}), arena)
