/* Declares the functions in the table of operators. Each fills in the builder's layer, or refuses it. */
#pragma once

#include "sim/workload/operators/builder.h"

nest_builder build_conv, build_conv_transpose, build_linear, build_matmul, build_pool, build_global_pool,
    build_elementwise, build_concat, build_norm, build_softmax, build_flatten, build_reshape, build_transpose,
    build_slice, build_map, build_glu, build_lrn, build_resize, build_pad, build_expand, build_tile,
    build_reduce, build_gather, build_embedding, build_lstm, build_gru, build_rnn, build_attention,
    build_split_heads, build_experts, build_measured;
