/* A hash table from bytes to non-negative numbers, usually indices into a list. It has no order. */
#pragma once

#include "sim/base/list.h"

struct table_slot;

/* A zeroed table is empty. */
struct table {
    struct table_slot *slots;
    int64_t count;
    int64_t capacity;
};

/* Returns NONE where the key is absent. Keys are compared byte for byte, so they must have no padding. */
int table_get(const struct table *table, const void *key, size_t key_size);
int table_get_text(const struct table *table, const char *key);

/* Copies the key, and replaces any value that it had. */
void table_put(struct table *table, struct arena *arena, const void *key, size_t key_size, int value);
void table_put_text(struct table *table, struct arena *arena, const char *key, int value);

/* For a table that numbers its keys from 0 as they first come. table_add returns whether the key is new. */
int table_number(struct table *table, struct arena *arena, const void *key, size_t key_size);
bool table_add(struct table *table, struct arena *arena, const void *key, size_t key_size);

/* The hash that tables use. All its bits are well mixed, so a caller may use any of them. */
uint32_t table_hash(const void *key, size_t size);
