/* Holds the table of operators. Names that share a function describe the same nest. */
#include "sim/workload/operators/operators.h"

enum { MANY = 4096 };

static const struct operation operations[] = {
    {"conv", build_conv, 1, 1},
    {"conv_transpose", build_conv_transpose, 1, 1},
    {"linear", build_linear, 1, 1},
    {"matmul", build_matmul, 2, 2},
    {"maxpool", build_pool, 1, 1},
    {"avgpool", build_pool, 1, 1, NEEDS_NOTHING},
    {"global_maxpool", build_global_pool, 1, 1},
    {"global_avgpool", build_global_pool, 1, 1, NEEDS_NOTHING},
    {"add", build_elementwise, 2, MANY, NEEDS_NOTHING},
    {"mul", build_elementwise, 2, MANY},
    {"sub", build_elementwise, 2, 2, NEEDS_NOTHING},
    {"div", build_elementwise, 2, 2},
    {"relu", build_elementwise, 1, 1, NEEDS_OUTPUT},
    {"relu6", build_elementwise, 1, 1, NEEDS_OUTPUT},
    {"leaky_relu", build_elementwise, 1, 1, NEEDS_OUTPUT},
    {"gelu", build_elementwise, 1, 1},
    {"silu", build_elementwise, 1, 1},
    {"hardswish", build_elementwise, 1, 1},
    {"sigmoid", build_elementwise, 1, 1, NEEDS_OUTPUT},
    {"tanh", build_elementwise, 1, 1, NEEDS_OUTPUT},
    {"scale", build_elementwise, 1, 1, NEEDS_NOTHING},
    {"dropout", build_elementwise, 1, 1, NEEDS_NOTHING},
    {"map", build_map, 1, MANY},
    {"glu", build_glu, 1, 1},
    {"concat", build_concat, 1, MANY, NEEDS_NOTHING},
    {"norm", build_norm, 1, 1},
    {"softmax", build_softmax, 1, 1, NEEDS_OUTPUT},
    {"flatten", build_flatten, 1, 1},
    {"reshape", build_reshape, 1, 1},
    {"transpose", build_transpose, 1, 1},
    {"slice", build_slice, 1, 1},
    {"split_heads", build_split_heads, 1, 1},
    {"lrn", build_lrn, 1, 1},
    {"resize", build_resize, 1, 1},
    {"pad", build_pad, 1, 1, NEEDS_NOTHING},
    {"expand", build_expand, 1, 1, NEEDS_NOTHING},
    {"tile", build_tile, 1, 1, NEEDS_NOTHING},
    {"reduce", build_reduce, 1, 1},
    {"gather", build_gather, 2, 2},
    {"embedding", build_embedding, 1, 1},
    {"lstm", build_lstm, 1, 1},
    {"gru", build_gru, 1, 1},
    {"rnn", build_rnn, 1, 1},
    {"attention", build_attention, 3, 3},
    {"experts", build_experts, 2, 2},
    {"measured", build_measured, 1, MANY},
};

const struct operation *operation_find(const struct setting *layer, struct arena *arena, struct error *error)
{
    static const struct key op_key = {"op", KEY_TEXT, 0, .required = true};
    const char *name = NULL;
    if (!keys_read_one(layer, &op_key, (void *)&name, arena, error))
        return NULL;
    const char *known[LENGTH(operations)];
    for (int i = 0; i < LENGTH(operations); i++)
        known[i] = operations[i].name;
    const int index =
        names_find((name_list){known, LENGTH(known)}, name, "op", setting_place(layer, "op"), error);
    return index == NONE ? NULL : &operations[index];
}
