/* Declares the translations of ONNX's operators, by file. Each returns the node's first output. */
#pragma once

#include "sim/workload/readers/onnx/import.h"

typedef const struct value *onnx_translation(struct importer *importer);

/* fold.c */
onnx_translation onnx_literal, onnx_filled, onnx_shape_of, onnx_size_of, onnx_range;

/* views.c */
onnx_translation onnx_identity, onnx_reshape, onnx_flatten, onnx_squeeze, onnx_unsqueeze, onnx_transpose,
    onnx_slice, onnx_split, onnx_expand, onnx_depth_to_space, onnx_space_to_depth;

/* movement.c */
onnx_translation onnx_concat, onnx_quantised_concat, onnx_tile, onnx_pad, onnx_resize;

/* indexing.c */
onnx_translation onnx_gather, onnx_gather_elements, onnx_gather_nd, onnx_scatter_elements, onnx_scatter_nd,
    onnx_one_hot;

/* elementwise.c */
onnx_translation onnx_elementwise, onnx_comparison, onnx_clip, onnx_cast, onnx_quantise, onnx_dequantise,
    onnx_dropout;

/* statistics.c */
onnx_translation onnx_channel_norm, onnx_layer_norm, onnx_skip_norm, onnx_lrn, onnx_softmax, onnx_running_sum,
    onnx_top, onnx_reduce, onnx_arg_reduce;

/* windows.c */
onnx_translation onnx_conv, onnx_conv_transpose, onnx_pool, onnx_global_pool;

/* products.c */
onnx_translation onnx_matmul, onnx_packed_matmul, onnx_einsum, onnx_recurrent;

/* attention.c */
onnx_translation onnx_attention, onnx_rotary;
