/* Serialises numbers and choices as bytes without pointers, so that another process can read them. */
#pragma once

#include "mapping/estimate/estimate.h"

typedef LIST(uint8_t) byte_list;

/* A choice before it is estimated. */
struct raw_choice {
    int_list members;
    struct sharding sharding;
};

/* The number must not be less than NONE. */
void pack_number(byte_list *bytes, int64_t number, struct arena *arena);
void pack_real(byte_list *bytes, double real, struct arena *arena);
void pack_bytes(byte_list *bytes, const uint8_t *more, int size, struct arena *arena);
void pack_choice(byte_list *bytes, const struct estimator *estimator, const struct choice *choice,
                 struct arena *arena);

/* These move the cursor past what they read. */
int64_t unpack_number(const uint8_t **cursor);
double unpack_real(const uint8_t **cursor);
const uint8_t *unpack_bytes(const uint8_t **cursor, int *size); /* returns them in place */
struct raw_choice unpack_raw_choice(const uint8_t **cursor, struct arena *arena);
const struct choice *unpack_choice(const uint8_t **cursor, struct estimator *estimator, int unit,
                                   struct arena *scratch);
