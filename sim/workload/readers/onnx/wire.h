/* Reads protobuf fields from a file in place. A message is a range of the file, so what is not asked for is
 * never read. After a fault nothing more is read, and `fault` and `remedy` describe it. */
#pragma once

#include "sim/base/arena.h"

struct extent {
    int64_t begin, end;
};

/* Set `file` and `arena`, and zero the other fields. */
struct wire {
    int file;
    unsigned char buffer[4096];
    struct extent buffered; /* the range of the file that the buffer holds */
    int64_t position;
    int64_t field_count;
    const char *fault, *remedy;
    struct arena *arena;
};

struct field {
    uint32_t number;
    uint64_t bits;        /* the value of a number */
    struct extent extent; /* the bytes of its value: a text, a message or numbers */
};

enum encoding { ENCODING_VARINT, ENCODING_FIXED32, ENCODING_FIXED64 };

/* Take a field or a number from the front of an extent. They return false at its end, and on a fault. */
bool wire_next(struct wire *wire, struct extent *message, struct field *field);
bool wire_next_number(struct wire *wire, struct extent *numbers, enum encoding encoding, uint64_t *bits);

/* Copies the extent into `bytes`, which must have room for it. */
bool wire_read(struct wire *wire, struct extent extent, unsigned char *bytes);

/* Returns the field as text. One that is too long is a fault, and gives "". */
const char *wire_text(struct wire *wire, const struct field *field);

void wire_fail(struct wire *wire, const char *fault, const char *remedy);
