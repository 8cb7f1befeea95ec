/* Two methods that cut the network into a pipeline: EffTra, and GPipe, with which its paper compares it. */
#pragma once

#include "mapping/search/method.h"

/* Says whether the tensors of this kind could take half of some accelerator's memory. In training the weights
 * count with their gradients and optimizer state. */
bool could_fill_memory(const struct search *search, enum tensor_kind kind);

bool search_efftra(struct search *search, struct error *error);
bool search_gpipe(struct search *search, struct error *error);
