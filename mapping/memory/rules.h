/* The rules of memory that the exact model and the searches' estimates share, so that they cannot disagree:
 * what training keeps for each weight, what ZeRO's stages save and need, and what a stack adds. */
#pragma once

#include "mapping/memory/memory.h"

/* Returns the bytes of the gradients of `weight_bytes` of weights. */
int64_t training_gradient_bytes(const struct run_settings *settings, const struct workload *workload,
                                int64_t weight_bytes);

/* Returns what an accelerator keeps for the whole step: weights, gradients, optimizer state, and their sum
 * as the peak. It uses `whole_bytes` of weights. `share_bytes` is its share of them when each weight is
 * divided among the accelerators that use it, as ZeRO does. */
struct memory_use training_model_state(const struct run_settings *settings, const struct workload *workload,
                                       int64_t whole_bytes, int64_t share_bytes);

/* Returns the buffers that ZeRO needs while a unit with `weight_bytes` of divided weights runs. From stage
 * 2 on they hold its whole gradient, and in stage 3 also the gathered weights of two units. */
int64_t training_zero_buffer_bytes(const struct run_settings *settings, const struct workload *workload,
                                   int64_t weight_bytes);

/* Return the work and the time of the optimizer's step on `weight_bytes` of weights. */
struct work training_update_work(const struct run_settings *settings, const struct workload *workload,
                                 int64_t weight_bytes);
double training_update_s(const struct run_settings *settings, const struct workload *workload,
                         const struct design *design, int64_t weight_bytes);

/* Returns what a tile keeps beyond the workload's tensors. Experts keep their hidden activations and outputs,
 * for each token that picks one. The last product keeps the stack's copies of the logits. */
int64_t training_inner_bytes(const struct stack *stack, const struct workload *workload,
                             const struct layer *layer, const struct tile *tile);

/* Returns the stack's workspace, and what its allocator holds on top of `tensor_bytes`. */
int64_t training_overhead_bytes(const struct stack *stack, int64_t tensor_bytes);

/* Says whether the layer is of a kind that overwrites its input in inference, if no later layer reads it. */
bool inference_can_work_in_place(const struct layer *layer);
