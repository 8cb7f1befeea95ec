/* How a parallel plan shares out the experts. An expert group is consecutive ranks that hold each expert once
 * between them, and exchange their tokens. */
#pragma once

#include "mapping/parallel/parallel.h"

/* The ranks of each kind that one expert group spans. It spans all the tensor ranks. */
struct expert_group {
    int64_t data, context;
    int64_t inner; /* the ranks that have the same experts, and cut their inner width */
};

/* Expert ranks are taken from the context ranks, then the data ranks, and last the tensor ranks. Returns
 * false if they do not divide those. */
bool parallel_expert_group(const struct parallel *parallel, struct expert_group *group);

/* Returns the first layer of experts, or NULL. */
const struct layer *workload_experts(const struct workload *workload);

bool parallel_check_experts(const struct parallel *parallel, const struct workload *workload,
                            struct place place, struct error *error);

/* Returns the sharding of a layer of experts. The tensor ranks divide its result along `tensor_dimension`. */
struct sharding parallel_route_experts(const struct parallel *parallel, const struct layer *layer,
                                       int data_dimension, int context_dimension, int tensor_dimension);
