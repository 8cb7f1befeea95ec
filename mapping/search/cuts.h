/* Generates the shardings of a layer that searches choose among. */
#pragma once

#include "mapping/search/method.h"

typedef LIST(struct sharding) sharding_list;

/* Every even cut into exactly `size` shards, with the dimensions in the layer's order. */
sharding_list even_shardings(const struct layer *layer, int size, struct arena *arena);

/* Each of these appends the legal variants of `plain`: with shared shards, with a reduce-scatter, and with
 * its cuts in another order. */
void add_shared_variants(const struct workload *workload, const struct layer *layer, struct sharding plain,
                         sharding_list *variants, struct arena *arena);
void add_scattered_variants(const struct workload *workload, const struct layer *layer, struct sharding plain,
                            sharding_list *variants, struct arena *arena);
void add_reordered_variants(struct sharding plain, sharding_list *variants, struct arena *arena);

/* For a set of mixed designs: appends `plain` with each cut in turn sized so that its parts end together. */
void add_balanced_variants(const struct search *search, const struct layer *layer, struct sharding plain,
                           int set, const int *designs, sharding_list *variants, struct arena *arena);

/* Converts a sharding to another layer, matching dimensions by name. Returns false if it is illegal there. */
bool sharding_transplant(const struct workload *workload, const struct layer *from, const struct layer *to,
                         struct sharding *sharding);
