/* The hash table uses open addressing with linear probing. It is at most half full, and never removes
 * keys. */
#include "sim/base/table.h"

#include <assert.h>
#include <string.h>

struct table_slot {
    const void *key; /* NULL while the slot is free */
    size_t key_size;
    uint32_t hash;
    int value;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

uint32_t table_hash(const void *key, size_t size)
{
    const unsigned char *bytes = key;
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | bytes[i];
    return (uint32_t)mix(mix(hash, word), 0);
}

/* Returns the slot that holds the key, or the free slot where it belongs. */
static struct table_slot *slot_for(const struct table *table, const void *key, size_t key_size, uint32_t hash)
{
    int64_t mask = table->capacity - 1;
    for (int64_t at = hash & mask;; at = (at + 1) & mask) {
        struct table_slot *slot = &table->slots[at];
        if (!slot->key)
            return slot;
        if (slot->hash == hash && slot->key_size == key_size &&
            (key_size == 0 || memcmp(slot->key, key, key_size) == 0))
            return slot;
    }
}

static void grow(struct table *table, struct arena *arena)
{
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->slots = NEW_ARRAY(arena, struct table_slot, table->capacity);
    for (int64_t i = 0; i < old.capacity; i++) {
        const struct table_slot *slot = &old.slots[i];
        if (slot->key)
            *slot_for(table, slot->key, slot->key_size, slot->hash) = *slot;
    }
}

int table_get(const struct table *table, const void *key, size_t key_size)
{
    if (table->count == 0)
        return NONE;
    const struct table_slot *slot = slot_for(table, key, key_size, table_hash(key, key_size));
    return slot->key ? slot->value : NONE;
}

int table_get_text(const struct table *table, const char *key)
{
    return table_get(table, key, strlen(key));
}

/* Returns the key's slot. A new key gets the number of keys before it as its value. */
static struct table_slot *insert(struct table *table, struct arena *arena, const void *key, size_t key_size)
{
    if (2 * table->count >= table->capacity)
        grow(table, arena);
    uint32_t hash = table_hash(key, key_size);
    struct table_slot *slot = slot_for(table, key, key_size, hash);
    if (!slot->key)
        *slot = (struct table_slot){arena_copy(arena, key, (int64_t)key_size, 1), key_size, hash,
                                    (int)table->count++};
    return slot;
}

void table_put(struct table *table, struct arena *arena, const void *key, size_t key_size, int value)
{
    assert(value >= 0);
    insert(table, arena, key, key_size)->value = value;
}

int table_number(struct table *table, struct arena *arena, const void *key, size_t key_size)
{
    return insert(table, arena, key, key_size)->value;
}

bool table_add(struct table *table, struct arena *arena, const void *key, size_t key_size)
{
    const int64_t count = table->count;
    return table_number(table, arena, key, key_size) == count;
}

void table_put_text(struct table *table, struct arena *arena, const char *key, int value)
{
    table_put(table, arena, key, strlen(key), value);
}
