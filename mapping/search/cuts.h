/* Ways to cut a layer, for searches to choose among. */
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

/* Appends `plain` with each of its cuts in turn in the proportions that let unlike members end together. */
void add_balanced_variants(const struct search *search, const struct layer *layer, struct sharding plain,
                           int set, const int *designs, sharding_list *variants, struct arena *arena);

/* The same cuts, by their dimensions' names, for another layer. False if that cannot be cut so. */
bool sharding_transplant(const struct workload *workload, const struct layer *from, const struct layer *to,
                         struct sharding *sharding);
