/* Quantities with units. k, M, G, T, P are powers of ten and Ki, Mi, Gi, Ti of two; b is a bit, B a byte. */
#pragma once

#include <stdint.h>

#include "sim/base/error.h"

enum quantity_kind {
    QUANTITY_SIZE,       /* bytes; the only kind that may be a bare number */
    QUANTITY_RATE,       /* bytes a second, above zero */
    QUANTITY_TIME,       /* seconds */
    QUANTITY_FREQUENCY,  /* hertz, above zero */
    QUANTITY_FLOPS,      /* operations a second, above zero */
    QUANTITY_POWER,      /* watts */
    QUANTITY_ENERGY,     /* joules */
    QUANTITY_BIT_ENERGY, /* joules a bit */
};

/* Gives a finite value that is not negative. `name` is the key, for the message. */
bool quantity_parse(const char *text, enum quantity_kind kind, const char *name, struct place place,
                    double *value, struct error *error);

/* Returned by value, so that `quantity_text(...).text` can be an argument of printf. */
struct short_text {
    char text[48];
};

/* For people: four significant digits and a unit, as "1.250 ms" or "16.38 kB". */
struct short_text quantity_text(enum quantity_kind kind, double value);
struct short_text size_text(int64_t bytes);
struct short_text time_text(double seconds);

/* With thousands separated: "21,797,672". */
struct short_text count_text(int64_t count);
