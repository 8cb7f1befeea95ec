/* Protobuf fields read from a file in place. A message is a range of the file, so what is not asked for is
 * never read. After a fault nothing more is read, and `fault` says what it was and what to do. */
#pragma once

#include "sim/base/arena.h"

struct extent {
    int64_t begin, end;
};

/* Zero-initialise all but `file` and `arena`. */
struct wire {
    int file;
    unsigned char buffer[4096];
    struct extent buffered; /* the bytes of the file that it holds */
    int64_t position;
    int64_t field_count;
    const char *fault, *remedy;
    struct arena *arena;
};

struct field {
    uint32_t number;
    uint64_t bits;        /* of a number */
    struct extent extent; /* the bytes of its value, whether a text, a message, packed numbers or one */
};

enum encoding { ENCODING_VARINT, ENCODING_FIXED32, ENCODING_FIXED64 };

/* These two take from the front of an extent. They return false at its end, and on a fault. */
bool wire_next(struct wire *wire, struct extent *message, struct field *field);
bool wire_next_number(struct wire *wire, struct extent *numbers, enum encoding encoding, uint64_t *bits);

/* `bytes` has room for the extent. */
bool wire_read(struct wire *wire, struct extent extent, unsigned char *bytes);

/* "" for one that is too long, which is a fault. */
const char *wire_text(struct wire *wire, const struct field *field);

void wire_fail(struct wire *wire, const char *fault, const char *remedy);
