/* Small arithmetic helpers, mostly on 64-bit integers. Those that can overflow report it. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t min_int64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Needs a >= 0 and b > 0. */
static inline int64_t divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

/* checked_multiply and checked_add return false on overflow. */
static inline bool checked_multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline bool checked_add(int64_t a, int64_t b, int64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

/* Returns total x part / whole, rounded up. Needs 0 <= part <= whole and whole > 0. */
static inline int64_t share_of(int64_t total, int64_t part, int64_t whole)
{
    __extension__ typedef __int128 wide;
    int64_t product = 0;
    if (checked_multiply(total, part, &product))
        return divide_up(product, whole);
    return (int64_t)(((wide)total * part + whole - 1) / whole);
}

/* Cuts `total` into `parts`, and returns where part `index` begins. The earlier parts take the remainder. */
static inline int64_t even_cut(int64_t total, int64_t parts, int64_t index)
{
    return index * (total / parts) + min_int64(index, total % parts);
}

/* Adds optional figures, for which NAN means "not stated". The sum is NAN only if neither is stated. */
static inline double add_stated(double a, double b)
{
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

/* Returns the product, or the largest number if that overflows. */
static inline int64_t saturating_multiply(int64_t a, int64_t b)
{
    int64_t product = 0;
    return checked_multiply(a, b, &product) ? product : INT64_MAX;
}

/* The greatest common divisor of a number and 0 is that number. */
static inline int64_t greatest_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
