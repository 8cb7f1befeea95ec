/* A guess is a rough time for a unit on a set, from the first shard of an even cut alone. It costs far less
 * than an estimate, so it can rank every cut on every set. */
#pragma once

#include "mapping/search/solver.h"

struct guess {
    struct sharding sharding;
    double alone_s; /* compute, reduction and prices */
    double total_s; /* with what it must gather */
    int order;
};

/* The best even cuts of one kind of unit on one set. */
struct guesses {
    LIST(struct guess) kept; /* the best first; none if the layer cannot be cut into as many */
    double moving_s;         /* to move its input to the set, and its output away */
};

struct guesser;

struct guesser *guesser_create(const struct search *search);

const struct guesses *guesses_for(struct guesser *guesser, int unit, int set, const struct pricing *pricing);

/* Returns a time for the unit at its best on the set, with the layers that follow it; infinite if it has no
 * cut. This is quicker still, since sets that measure alike share the work, whatever their mix of designs. */
double guess_unit_s(struct guesser *guesser, int unit, int set, const struct pricing *pricing);

/* The bytes that the whole of the unit's first layer reads, other than weights. */
int64_t guess_input_bytes(struct guesser *guesser, int unit);

/* Adds to `words` the designs of these accelerators and the prices, on which all guesses and estimates
 * depend. */
void describe_pricing(description *words, int_list accelerators, const struct pricing *pricing,
                      struct arena *arena);
