/* Numbers are varints: seven bits to a byte, the lowest first, with the top bit set if more follow. */
#include "mapping/search/best/options/packing.h"

#include <assert.h>
#include <string.h>

enum { BITS_A_BYTE = 7, MORE = 1 << BITS_A_BYTE };

void pack_number(byte_list *bytes, int64_t number, struct arena *arena)
{
    assert(number >= NONE);
    uint64_t left = (uint64_t)number - (uint64_t)NONE;
    for (; left >= MORE; left /= MORE)
        PUSH(arena, bytes, (uint8_t)(left % MORE + MORE));
    PUSH(arena, bytes, (uint8_t)left);
}

int64_t unpack_number(const uint8_t **cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += BITS_A_BYTE) {
        const uint64_t byte = *(*cursor)++;
        number += byte % MORE << shift;
        if (byte < MORE)
            return (int64_t)(number + (uint64_t)NONE);
    }
}

static int unpack_int(const uint8_t **cursor)
{
    return (int)unpack_number(cursor);
}

static void pack_cut(byte_list *bytes, const struct cut *cut, struct arena *arena)
{
    pack_number(bytes, cut->dimension, arena);
    pack_number(bytes, cut->parts, arena);
    pack_number(bytes, cut->proportions != NULL, arena);
    for (int p = 0; cut->proportions && p < cut->parts; p++)
        pack_number(bytes, cut->proportions[p], arena);
}

static struct cut unpack_cut(const uint8_t **cursor, struct arena *arena)
{
    const int dimension = unpack_int(cursor);
    const int parts = unpack_int(cursor);
    int64_t *proportions = unpack_int(cursor) ? NEW_ARRAY(arena, int64_t, parts) : NULL;
    for (int p = 0; proportions && p < parts; p++)
        proportions[p] = unpack_number(cursor);
    return (struct cut){dimension, parts, proportions};
}

void pack_choice(byte_list *bytes, const struct estimator *estimator, const struct choice *choice,
                 struct arena *arena)
{
    const int_list members = estimator_set(estimator, choice->set);
    pack_number(bytes, members.count, arena);
    EACH (member, members)
        pack_number(bytes, *member, arena);
    const struct sharding *sharding = &choice->sharding;
    const int fields[] = {
        sharding->cut_count,      sharding->replicas,          sharding->shared_dimension,
        (int)sharding->reduction, sharding->scatter_dimension, (int)sharding->gathering,
        (int)sharding->weights,   (int)sharding->activations,  sharding->tile_cut_count,
        sharding->is_depth_first, sharding->return_count,
    };
    for (int f = 0; f < LENGTH(fields); f++)
        pack_number(bytes, fields[f], arena);
    for (int c = 0; c < sharding->cut_count; c++)
        pack_cut(bytes, &sharding->cuts[c], arena);
    for (int c = 0; c < sharding->tile_cut_count; c++)
        pack_cut(bytes, &sharding->tiles[c], arena);
    for (int c = 0; c < sharding->return_count; c++)
        pack_cut(bytes, &sharding->returns[c], arena);
}

struct raw_choice unpack_raw_choice(const uint8_t **cursor, struct arena *arena)
{
    struct raw_choice raw = {0};
    for (int left = unpack_int(cursor); left > 0; left--) {
        const int member = unpack_int(cursor);
        PUSH(arena, &raw.members, member);
    }
    struct sharding *sharding = &raw.sharding;
    sharding->cut_count = unpack_int(cursor);
    sharding->replicas = unpack_int(cursor);
    sharding->shared_dimension = unpack_int(cursor);
    sharding->reduction = (enum reduction)unpack_int(cursor);
    sharding->scatter_dimension = unpack_int(cursor);
    sharding->gathering = (enum gathering)unpack_int(cursor);
    sharding->weights = (enum weight_storage)unpack_int(cursor);
    sharding->activations = (enum activation_storage)unpack_int(cursor);
    sharding->tile_cut_count = unpack_int(cursor);
    sharding->is_depth_first = unpack_int(cursor) != 0;
    sharding->return_count = unpack_int(cursor);
    for (int c = 0; c < sharding->cut_count; c++)
        sharding->cuts[c] = unpack_cut(cursor, arena);
    for (int c = 0; c < sharding->tile_cut_count; c++)
        sharding->tiles[c] = unpack_cut(cursor, arena);
    for (int c = 0; c < sharding->return_count; c++)
        sharding->returns[c] = unpack_cut(cursor, arena);
    return raw;
}

const struct choice *unpack_choice(const uint8_t **cursor, struct estimator *estimator, int unit,
                                   struct arena *scratch)
{
    const struct raw_choice raw = unpack_raw_choice(cursor, scratch);
    return estimator_choice(estimator, unit, estimator_add_set(estimator, raw.members), &raw.sharding);
}

void pack_bytes(byte_list *bytes, const uint8_t *more, int size, struct arena *arena)
{
    pack_number(bytes, size, arena);
    for (int i = 0; i < size; i++)
        PUSH(arena, bytes, more[i]);
}

const uint8_t *unpack_bytes(const uint8_t **cursor, int *size)
{
    *size = (int)unpack_number(cursor);
    *cursor += *size;
    return *cursor - *size;
}

void pack_real(byte_list *bytes, double real, struct arena *arena)
{
    pack_bytes(bytes, (const uint8_t *)&real, sizeof real, arena);
}

double unpack_real(const uint8_t **cursor)
{
    double real = 0;
    memcpy(&real, unpack_bytes(cursor, &(int){0}), sizeof real);
    return real;
}
