/* The method that chooses data, tensor and pipeline ranks for training, in the manner of Megatron-LM. */
#pragma once

#include "mapping/search/method.h"

bool search_megatron(struct search *search, struct error *error);
