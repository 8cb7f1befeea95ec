/* Holds the table of supported ONNX operators. A quantised one is read as the plain one, without its
 * scales. */
#include "sim/workload/readers/onnx/operators.h"

#include <string.h>

static const struct onnx_operator operators[] = {
    {"Constant", onnx_literal},
    {"ConstantOfShape", onnx_filled, 1},
    {"Shape", onnx_shape_of, 1},
    {"Size", onnx_size_of, 1},
    {"Range", onnx_range, 3},

    {"Identity", onnx_identity, 1},
    {"Reshape", onnx_reshape, 1},
    {"Flatten", onnx_flatten, 1},
    {"Squeeze", onnx_squeeze, 1},
    {"Unsqueeze", onnx_unsqueeze, 1},
    {"Transpose", onnx_transpose, 1},
    {"Slice", onnx_slice, 1},
    {"Split", onnx_split, 1},
    {"Expand", onnx_expand, 2},
    {"DepthToSpace", onnx_depth_to_space, 1},
    {"SpaceToDepth", onnx_space_to_depth, 1},

    {"Concat", onnx_concat, 1},
    {"QLinearConcat", onnx_quantised_concat, 3},
    {"Tile", onnx_tile, 2},
    {"Pad", onnx_pad, 1},
    {"Resize", onnx_resize, 1},
    {"Upsample", onnx_resize, 1},

    {"Gather", onnx_gather, 2},
    {"GatherElements", onnx_gather_elements, 2},
    {"GatherND", onnx_gather_nd, 2},
    {"Scatter", onnx_scatter_elements, 3, .operands = "021"},
    {"ScatterElements", onnx_scatter_elements, 3, .operands = "021"},
    {"TensorScatter", onnx_scatter_elements, 2, .operands = "01"},
    {"ScatterND", onnx_scatter_nd, 3},
    {"OneHot", onnx_one_hot, 3},

    {"Add", onnx_elementwise, 2, "add"},
    {"Sum", onnx_elementwise, 1, "add"},
    {"Sub", onnx_elementwise, 2, "sub"},
    {"Mul", onnx_elementwise, 2, "mul"},
    {"Div", onnx_elementwise, 2, "div"},
    {"Relu", onnx_elementwise, 1, "relu"},
    {"LeakyRelu", onnx_elementwise, 1, "leaky_relu"},
    {"Gelu", onnx_elementwise, 1, "gelu"},
    {"FastGelu", onnx_elementwise, 1, "gelu"},
    {"QuickGelu", onnx_elementwise, 1, "gelu"},
    {"Silu", onnx_elementwise, 1, "silu"},
    {"Swish", onnx_elementwise, 1, "silu"},
    {"HardSwish", onnx_elementwise, 1, "hardswish"},
    {"Sigmoid", onnx_elementwise, 1, "sigmoid"},
    {"Tanh", onnx_elementwise, 1, "tanh"},
    {"Trilu", onnx_elementwise, 1, "map", "0"},
    {"QLinearAdd", onnx_elementwise, 2, "add", "03"},
    {"QLinearMul", onnx_elementwise, 2, "mul", "03"},
    {"QLinearWhere", onnx_elementwise, 3, "map", "014"},
    {"QLinearSigmoid", onnx_elementwise, 1, "sigmoid", "0"},
    {"QLinearLeakyRelu", onnx_elementwise, 1, "leaky_relu", "0"},
    {"Equal", onnx_comparison, 2},
    {"Less", onnx_comparison, 2},
    {"LessOrEqual", onnx_comparison, 2},
    {"Greater", onnx_comparison, 2},
    {"GreaterOrEqual", onnx_comparison, 2},
    {"Clip", onnx_clip, 1},
    {"Cast", onnx_cast, 1},
    {"CastLike", onnx_cast, 2},
    {"QuantizeLinear", onnx_quantise, 1},
    {"DynamicQuantizeLinear", onnx_quantise, 1},
    {"DequantizeLinear", onnx_dequantise, 1},
    {"Dropout", onnx_dropout, 1},

    {"BatchNormalization", onnx_channel_norm, 1, "batch", .owns_weights = true},
    {"InstanceNormalization", onnx_channel_norm, 1, "instance", .owns_weights = true},
    {"GroupNormalization", onnx_channel_norm, 1, "group", .owns_weights = true},
    {"LayerNormalization", onnx_layer_norm, 1, "layer", .owns_weights = true},
    {"RMSNormalization", onnx_layer_norm, 1, "rms", .owns_weights = true},
    {"SimplifiedLayerNormalization", onnx_layer_norm, 1, "rms", .owns_weights = true},
    {"LpNormalization", onnx_softmax, 1, "norm"},
    {"SkipLayerNormalization", onnx_skip_norm, 2, "layer", "01423"},
    {"SkipSimplifiedLayerNormalization", onnx_skip_norm, 2, "rms", "0132"},
    {"LRN", onnx_lrn, 1},
    {"Softmax", onnx_softmax, 1, "softmax"},
    {"LogSoftmax", onnx_softmax, 1, "softmax"},
    {"Hardmax", onnx_softmax, 1, "softmax"},
    {"QLinearSoftmax", onnx_softmax, 1, "softmax", "0"},
    {"CumSum", onnx_running_sum, 2},
    {"TopK", onnx_top, 1},
    {"QLinearReduceMean", onnx_reduce, 1, .operands = "0"},
    {"ArgMax", onnx_arg_reduce, 1},
    {"ArgMin", onnx_arg_reduce, 1},

    {"Conv", onnx_conv, 2, .owns_weights = true},
    {"FusedConv", onnx_conv, 2},
    {"ConvInteger", onnx_conv, 2, .operands = "01"},
    {"QLinearConv", onnx_conv, 2, .operands = "038"},
    {"ConvTranspose", onnx_conv_transpose, 2, .owns_weights = true},
    {"MaxPool", onnx_pool, 1, "maxpool"},
    {"AveragePool", onnx_pool, 1, "avgpool"},
    {"LpPool", onnx_pool, 1, "avgpool"},
    {"QLinearAveragePool", onnx_pool, 1, "avgpool", "0"},
    {"GlobalMaxPool", onnx_global_pool, 1, "global_maxpool"},
    {"GlobalAveragePool", onnx_global_pool, 1, "global_avgpool"},
    {"GlobalLpPool", onnx_global_pool, 1, "global_avgpool"},
    {"QLinearGlobalAveragePool", onnx_global_pool, 1, "global_avgpool", "0"},

    {"MatMul", onnx_matmul, 2},
    {"Gemm", onnx_matmul, 2, .owns_weights = true},
    {"FusedMatMul", onnx_matmul, 2},
    {"FusedGemm", onnx_matmul, 2},
    {"MatMulInteger", onnx_matmul, 2, .operands = "01"},
    {"MatMulIntegerToFloat", onnx_matmul, 2, .operands = "016"},
    {"DynamicQuantizeMatMul", onnx_matmul, 2, .operands = "014"},
    {"QLinearMatMul", onnx_matmul, 2, .operands = "03"},
    {"QGemm", onnx_matmul, 2, .operands = "036"},
    {"MatMulNBits", onnx_packed_matmul, 2, .operands = "015"},
    {"Einsum", onnx_einsum, 2},
    {"Attention", onnx_attention, 3, .is_standard = true},
    {"RotaryEmbedding", onnx_rotary, 1},
    {"LSTM", onnx_recurrent, 3, "lstm", .owns_weights = true},
    {"GRU", onnx_recurrent, 3, "gru", .owns_weights = true},
    {"RNN", onnx_recurrent, 3, "rnn", .owns_weights = true},
};

/* Each row here lists operators that differ only in their arithmetic. */
static const struct onnx_operator families[] = {
    {"Abs Acos Acosh And Asin Asinh Atan Atanh BiasGelu BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor "
     "Ceil Celu Cos Cosh Elu Erf Exp Floor HardSigmoid IsInf IsNaN Log Max Mean Min Mish Mod Neg Not Or Pow "
     "PRelu Reciprocal Round Selu Shrink Sign Sin Sinh Softplus Softsign Sqrt Tan ThresholdedRelu Where Xor",
     onnx_elementwise, 1, "map"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare",
     onnx_reduce, 1},
};

const struct onnx_operator *onnx_operator_find(const struct onnx_node *node)
{
    /* These domains reuse the standard names for other layouts. */
    if (strstr(node->domain, "nchwc") || strstr(node->domain, "nhwc"))
        return NULL;
    const bool is_standard = !*node->domain || strcmp(node->domain, "ai.onnx") == 0;
    for (int i = 0; i < LENGTH(operators); i++)
        if (operators[i].name[0] == node->op[0] && strcmp(operators[i].name, node->op) == 0)
            return operators[i].is_standard && !is_standard ? NULL : &operators[i];
    for (int i = 0; i < LENGTH(families); i++)
        if (words_include(families[i].name, node->op))
            return &families[i];
    return NULL;
}
