/* Translates convolutions and pools. Padding that `auto_pad` or `output_shape` implies is written out. */
#include <inttypes.h>
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

enum { MAX_SPATIAL = 3, MOST_WINDOW = 1 << 30 };

struct sliding {
    int rank;
    int64_t kernel[MAX_SPATIAL], stride[MAX_SPATIAL], dilation[MAX_SPATIAL], pad[2 * MAX_SPATIAL];
    const char *auto_pad;
    bool is_same; /* the padding is to give size / stride outputs, or size x stride if transposed */
};

static void read_list(struct importer *importer, const char *name, int64_t *values, int count, int64_t least)
{
    const integer_list listed = onnx_integers(importer, name, NONE);
    if (listed.count > 0 && listed.count != count)
        onnx_refuse(importer, "`%s` has %d values, not %d", name, listed.count, count);
    for (int i = 0; i < count; i++) {
        values[i] = i < listed.count ? listed.items[i] : max_int64(values[i], least);
        if (values[i] < least || values[i] > MOST_WINDOW)
            onnx_refuse(importer, "`%s` has the value %" PRId64 "; keep it from %" PRId64 " to 2^30", name,
                        values[i], least);
    }
}

static bool read_sliding(struct importer *importer, const struct value *weight, struct sliding *sliding)
{
    const struct value *value = importer->operands[0];
    const int rank = value->shape.rank - 2;
    *sliding = (struct sliding){rank, .auto_pad = onnx_text(importer, "auto_pad", "NOTSET")};
    if (rank < 1 || rank > MAX_SPATIAL || (weight && weight->shape.rank != value->shape.rank) ||
        onnx_integer(importer, "channels_last", 0)) {
        onnx_refuse(importer,
                    "it needs a batch, then channels, then 1 to 3 spatial axes, and weights of as many");
        return false;
    }
    sliding->is_same = strncmp(sliding->auto_pad, "SAME", strlen("SAME")) == 0;
    for (int i = 0; weight && i < rank; i++)
        sliding->kernel[i] = weight->shape.sizes[2 + i];
    read_list(importer, "kernel_shape", sliding->kernel, rank, 1);
    read_list(importer, "strides", sliding->stride, rank, 1);
    read_list(importer, "dilations", sliding->dilation, rank, 1);
    read_list(importer, "pads", sliding->pad, 2 * rank, 0);
    onnx_mix_axes(importer, value, ~1U);
    return !importer->has_failed;
}

static int64_t reach_of(const struct sliding *sliding, int axis)
{
    return (sliding->kernel[axis] - 1) * sliding->dilation[axis] + 1;
}

static void spread_padding(struct sliding *sliding, int axis, int64_t total)
{
    sliding->pad[axis] = strcmp(sliding->auto_pad, "SAME_UPPER") == 0 ? total / 2 : total - total / 2;
    sliding->pad[sliding->rank + axis] = total - sliding->pad[axis];
}

static struct shape slid_shape(struct importer *importer, struct sliding *sliding, bool rounds_up)
{
    struct shape shape = importer->operands[0]->shape;
    for (int i = 0; i < sliding->rank; i++) {
        const int64_t size = shape.sizes[2 + i];
        const int64_t stride = sliding->stride[i];
        if (sliding->is_same)
            spread_padding(
                sliding, i,
                max_int64(0, (divide_up(size, stride) - 1) * stride + reach_of(sliding, i) - size));
        const int64_t room = size + sliding->pad[i] + sliding->pad[sliding->rank + i] - reach_of(sliding, i) +
                             (rounds_up ? stride - 1 : 0);
        if (room < 0)
            onnx_refuse(importer, "its window is larger than its input %s",
                        shape_text(&importer->operands[0]->shape, importer->scratch));
        const int64_t last = room / stride;
        shape.sizes[2 + i] = rounds_up && last * stride >= size + sliding->pad[i] ? last : last + 1;
    }
    return shape;
}

/* Writes one number if all values are equal, and nothing if that number is `usual`. */
static void put_briefly(struct importer *importer, struct setting *keys, const char *name,
                        const int64_t *values, int count, int64_t usual)
{
    for (int i = 1; i < count; i++)
        if (values[i] != values[0]) {
            onnx_put(importer, keys, name, values, count);
            return;
        }
    if (values[0] != usual)
        setting_add_integer(keys, name, values[0], importer->arena);
}

static void put_sliding(struct importer *importer, struct setting *keys, const struct sliding *sliding,
                        int64_t usual_stride)
{
    put_briefly(importer, keys, "kernel", sliding->kernel, sliding->rank, NONE);
    put_briefly(importer, keys, "stride", sliding->stride, sliding->rank, usual_stride);
    put_briefly(importer, keys, "pad", sliding->pad, 2 * sliding->rank, 0);
    put_briefly(importer, keys, "dilation", sliding->dilation, sliding->rank, 1);
}

static struct new_layer add_conv(struct importer *importer, const char *op, const struct sliding *sliding,
                                 struct shape shape, int64_t in_channels)
{
    const struct value *value = importer->operands[0];
    const struct value *weight = importer->operands[1];
    const struct value *bias = onnx_operand(importer, 2);
    const int64_t groups = onnx_integer(importer, "group", 1);
    if (in_channels != value->shape.sizes[1])
        onnx_refuse(importer, "its weights %s do not fit its input %s",
                    shape_text(&weight->shape, importer->scratch),
                    shape_text(&value->shape, importer->scratch));
    if (bias && !bias->origin)
        onnx_refuse(importer, "its bias depends on the data; only a constant one is supported");
    const struct new_layer layer = onnx_layer(importer, op, NULL, value, shape);
    setting_add_integer(layer.keys, "out", shape.sizes[1], importer->arena);
    put_sliding(importer, layer.keys, sliding, 1);
    put_briefly(importer, layer.keys, "groups", &groups, 1, 1);
    if (bias)
        setting_add_bool(layer.keys, "bias", true, importer->arena);
    onnx_own_weight(importer, layer, weight, false);
    onnx_count_product(importer, value, weight);
    return layer;
}

/* A fused convolution may also add a fourth operand. */
const struct value *onnx_conv(struct importer *importer)
{
    const struct value *weight = importer->operands[1];
    struct sliding sliding;
    if (!read_sliding(importer, weight, &sliding))
        return NULL;
    struct shape shape = slid_shape(importer, &sliding, false);
    shape.sizes[1] = weight->shape.sizes[0];
    const int64_t in_channels = onnx_product(weight->shape.sizes[1], onnx_integer(importer, "group", 1));
    const struct value *terms[] = {add_conv(importer, "conv", &sliding, shape, in_channels).value,
                                   onnx_operand(importer, 3)};
    const struct value *result = terms[1] ? onnx_combined(importer, "add", "sum", terms, 2) : terms[0];
    return onnx_given(importer, "activation") ? onnx_combined(importer, "map", "activation", &result, 1)
                                              : result;
}

const struct value *onnx_conv_transpose(struct importer *importer)
{
    const struct value *weight = importer->operands[1];
    struct sliding sliding;
    if (!read_sliding(importer, weight, &sliding))
        return NULL;
    int64_t extra[MAX_SPATIAL] = {0};
    read_list(importer, "output_padding", extra, sliding.rank, 0);
    const integer_list stated = onnx_integers(importer, "output_shape", NONE);
    struct shape shape = importer->operands[0]->shape;
    for (int i = 0; i < sliding.rank; i++) {
        const int64_t size = shape.sizes[2 + i];
        const int64_t whole = onnx_product(size - 1, sliding.stride[i]) + reach_of(&sliding, i);
        if (stated.count >= sliding.rank || sliding.is_same) {
            const int64_t wanted = stated.count >= sliding.rank
                                       ? stated.items[stated.count - sliding.rank + i]
                                       : onnx_product(size, sliding.stride[i]);
            extra[i] = max_int64(extra[i], wanted - whole);
            spread_padding(&sliding, i, whole + extra[i] - wanted);
        }
        shape.sizes[2 + i] = whole + extra[i] - sliding.pad[i] - sliding.pad[sliding.rank + i];
    }
    shape.sizes[1] = onnx_product(weight->shape.sizes[1], onnx_integer(importer, "group", 1));
    const struct new_layer layer =
        add_conv(importer, "conv_transpose", &sliding, shape, weight->shape.sizes[0]);
    put_briefly(importer, layer.keys, "output_pad", extra, sliding.rank, 0);
    return layer.value;
}

const struct value *onnx_pool(struct importer *importer)
{
    struct sliding sliding;
    if (!read_sliding(importer, NULL, &sliding))
        return NULL;
    const bool rounds_up = onnx_integer(importer, "ceil_mode", 0) && !sliding.is_same;
    const struct shape shape = slid_shape(importer, &sliding, rounds_up);
    const struct new_layer layer =
        onnx_layer(importer, importer->row->op, NULL, importer->operands[0], shape);
    put_sliding(importer, layer.keys, &sliding, NONE);
    if (rounds_up)
        setting_add_bool(layer.keys, "ceil", true, importer->arena);
    return layer.value;
}

const struct value *onnx_global_pool(struct importer *importer)
{
    struct sliding sliding;
    if (!read_sliding(importer, NULL, &sliding))
        return NULL;
    struct shape shape = importer->operands[0]->shape;
    for (int axis = 2; axis < shape.rank; axis++)
        shape.sizes[axis] = 1;
    return onnx_layer(importer, importer->row->op, NULL, importer->operands[0], shape).value;
}
