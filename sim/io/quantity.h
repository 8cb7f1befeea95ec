/* Parses and prints quantities with units. k, M, G, T and P are powers of ten, and Ki, Mi, Gi and Ti are
 * powers of two. b is a bit and B a byte. */
#pragma once

#include <stdint.h>

#include "sim/base/error.h"

enum quantity_kind {
    QUANTITY_SIZE,       /* bytes; it may be a bare number */
    QUANTITY_RATE,       /* bytes a second, above zero */
    QUANTITY_TIME,       /* seconds */
    QUANTITY_FREQUENCY,  /* hertz, above zero */
    QUANTITY_FLOPS,      /* operations a second, above zero */
    QUANTITY_POWER,      /* watts */
    QUANTITY_ENERGY,     /* joules */
    QUANTITY_BIT_ENERGY, /* joules a bit */
    QUANTITY_AREA,       /* square millimetres; it may be a bare number too */
};

/* Parses a quantity, whose value is finite and not negative. `name` is the key, for the message. */
bool quantity_parse(const char *text, enum quantity_kind kind, const char *name, struct place place,
                    double *value, struct error *error);

/* Says whether the text is a zero with a unit of this kind, as "0Gbps" is. quantity_parse refuses the zero of
 * some kinds. */
bool quantity_is_zero(const char *text, enum quantity_kind kind);

/* The text is returned by value, so that `quantity_text(...).text` can be an argument of printf. */
struct short_text {
    char text[48];
};

/* Prints a quantity for people, with four significant digits and a unit: "1.250 ms" or "16.38 kB". */
struct short_text quantity_text(enum quantity_kind kind, double value);
struct short_text size_text(int64_t bytes);
struct short_text time_text(double seconds);

/* Prints a count with its thousands separated: "21,797,672". */
struct short_text count_text(int64_t count);
