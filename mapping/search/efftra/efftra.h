/* Two methods that cut the network into a pipeline: EffTra, and GPipe, with which its paper compares it. */
#pragma once

#include "mapping/search/method.h"

bool search_efftra(struct search *search, struct error *error);
bool search_gpipe(struct search *search, struct error *error);
