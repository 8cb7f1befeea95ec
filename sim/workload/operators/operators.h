/* The functions behind the table of operators. Each fills in the builder's layer, or refuses it. */
#pragma once

#include "sim/workload/operators/builder.h"

bool build_conv(struct builder *builder);
bool build_conv_transpose(struct builder *builder);
bool build_linear(struct builder *builder);
bool build_matmul(struct builder *builder);
bool build_pool(struct builder *builder);
bool build_global_pool(struct builder *builder);
bool build_elementwise(struct builder *builder);
bool build_concat(struct builder *builder);
bool build_norm(struct builder *builder);
bool build_softmax(struct builder *builder);
bool build_flatten(struct builder *builder);
bool build_reshape(struct builder *builder);
bool build_transpose(struct builder *builder);
bool build_slice(struct builder *builder);
bool build_map(struct builder *builder);
bool build_glu(struct builder *builder);
bool build_lrn(struct builder *builder);
bool build_resize(struct builder *builder);
bool build_pad(struct builder *builder);
bool build_expand(struct builder *builder);
bool build_tile(struct builder *builder);
bool build_reduce(struct builder *builder);
bool build_gather(struct builder *builder);
bool build_embedding(struct builder *builder);
bool build_lstm(struct builder *builder);
bool build_gru(struct builder *builder);
bool build_rnn(struct builder *builder);
bool build_attention(struct builder *builder);
bool build_split_heads(struct builder *builder);
bool build_experts(struct builder *builder);
bool build_measured(struct builder *builder);
