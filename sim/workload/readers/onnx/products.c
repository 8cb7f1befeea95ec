/* Translates matrix products, and the recurrent layers made of them. A product with a constant matrix is a
 * `linear` layer where that fits. Any other is a `matmul`, whose constant operand is a declared weight. */
#include <stdio.h>
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

struct product {
    const struct value *factors[2];
    bool is_transposed[2];
    const struct value *bias;
};

static int summed_axis(const struct product *product, int side)
{
    return product->factors[side]->shape.rank - (product->is_transposed[side] == (side == 1) ? 1 : 2);
}

static int64_t kept_size(const struct product *product, int side)
{
    const struct shape *shape = &product->factors[side]->shape;
    return shape->sizes[2 * shape->rank - 3 - summed_axis(product, side)];
}

static bool product_shape(struct importer *importer, const struct product *product, struct shape *shape)
{
    struct shape a = product->factors[0]->shape;
    struct shape b = product->factors[1]->shape;
    if (a.sizes[summed_axis(product, 0)] != b.sizes[summed_axis(product, 1)])
        onnx_refuse(importer, "the inner sizes of %s and %s differ", shape_text(&a, importer->scratch),
                    shape_text(&b, importer->scratch));
    a.sizes[--a.rank] = b.sizes[--b.rank] = 1;
    a.sizes[--a.rank] = b.sizes[--b.rank] = 1;
    if (!onnx_broadcast(importer, &a, &b))
        return false;
    *shape = a;
    shape->sizes[shape->rank++] = kept_size(product, 0);
    shape->sizes[shape->rank++] = kept_size(product, 1);
    return true;
}

static bool is_linear(const struct importer *importer, const struct product *product)
{
    const struct value *data = product->factors[0];
    const struct value *weight = product->factors[1];
    return weight->origin && !weight->origin->declaration && !onnx_must_declare(importer, weight->origin) &&
           weight->shape.rank == 2 && data->shape.rank <= 3 && !product->is_transposed[0];
}

static const struct value *add_linear(struct importer *importer, struct product *product, struct shape shape)
{
    const struct value *weight = product->factors[1];
    const struct value *bias = product->bias;
    const struct new_layer layer = onnx_layer(importer, "linear", NULL, product->factors[0], shape);
    setting_add_integer(layer.keys, "out", kept_size(product, 1), importer->arena);
    if (bias && bias->origin && shape_elements(&bias->shape) == kept_size(product, 1)) {
        setting_add_bool(layer.keys, "bias", true, importer->arena);
        product->bias = NULL;
    }
    onnx_own_weight(importer, layer, weight, product->is_transposed[1]);
    return layer.value;
}

static const struct value *add_matmul(struct importer *importer, struct product *product, struct shape shape)
{
    struct value result = {shape};
    onnx_align_batch(importer, product->factors, 2, &result, shape.rank - 2, true);
    if (result.batch_axis >= shape.rank - 2)
        result.batch_axis = shape.rank - (product->factors[0]->origin ? 1 : 2);
    const struct new_layer layer = onnx_layer_of(importer, "matmul", NULL, product->factors, 2, shape);
    for (int side = 0; side < 2; side++)
        if (product->is_transposed[side])
            setting_add_bool(layer.keys, side == 0 ? "transpose_a" : "transpose_b", true, importer->arena);
    layer.value->batch_axis = layer.value->origin ? NONE : result.batch_axis;
    return layer.value;
}

/* Writes the layers of a product. Both factors must have two axes or more. */
static const struct value *multiplied(struct importer *importer, struct product product)
{
    for (int side = 0; side < 2; side++) {
        if (product.factors[side]->is_transposed) {
            product.factors[side] =
                onnx_transposed(importer, product.factors[side], (const int64_t[]){1, 0}, NULL);
            product.is_transposed[side] = !product.is_transposed[side];
        }
        onnx_mix_axes(importer, product.factors[side], 1U << summed_axis(&product, side));
    }
    struct shape shape;
    if (!product_shape(importer, &product, &shape))
        return NULL;
    onnx_count_product(importer, product.factors[0], product.factors[1]);
    const struct value *result = is_linear(importer, &product) ? add_linear(importer, &product, shape)
                                                               : add_matmul(importer, &product, shape);
    if (product.bias)
        result = onnx_combined(importer, "add", "bias", (const struct value *[]){result, product.bias}, 2);
    return onnx_given(importer, "activation") ? onnx_combined(importer, "map", "activation", &result, 1)
                                              : result;
}

static struct shape without_axis(struct shape shape, int axis)
{
    for (shape.rank--; axis < shape.rank; axis++)
        shape.sizes[axis] = shape.sizes[axis + 1];
    shape.sizes[shape.rank] = 0;
    return shape;
}

/* A vector is a row on the left and a column on the right, and leaves no axis. */
const struct value *onnx_matmul(struct importer *importer)
{
    const struct shape *a = &importer->operands[0]->shape;
    const struct shape *b = &importer->operands[1]->shape;
    if (a->rank == 0 || b->rank == 0 || onnx_integer(importer, "transBatchA", 0) ||
        onnx_integer(importer, "transBatchB", 0))
        return onnx_refuse(importer, "scalars and transposed batch axes are not supported");
    struct product product = {.is_transposed = {a->rank > 1 && onnx_integer(importer, "transA", 0),
                                                b->rank > 1 && onnx_integer(importer, "transB", 0)},
                              .bias = onnx_operand(importer, 2)};
    product.factors[0] = onnx_reshaped(importer, importer->operands[0],
                                       a->rank > 1 ? *a : (struct shape){2, {1, a->sizes[0]}}, "row");
    product.factors[1] = onnx_reshaped(importer, importer->operands[1],
                                       b->rank > 1 ? *b : (struct shape){2, {b->sizes[0], 1}}, "column");
    const struct value *result = multiplied(importer, product);
    if (!result || importer->has_failed)
        return NULL;
    struct shape shape = a->rank > 1 ? result->shape : without_axis(result->shape, result->shape.rank - 2);
    return onnx_reshaped(importer, result, b->rank > 1 ? shape : without_axis(shape, shape.rank - 1),
                         "vector");
}

/* The node's weights are packed in blocks, and its attributes give the matrix that they stand for. */
const struct value *onnx_packed_matmul(struct importer *importer)
{
    const struct shape shape = {2, {onnx_integer(importer, "K", -1), onnx_integer(importer, "N", -1)}};
    const int64_t bits = onnx_integer(importer, "bits", 4);
    const int64_t block = onnx_integer(importer, "block_size", 0);
    if (bits != 2 && bits != 4 && bits != 8)
        return onnx_refuse(importer, "only 2, 4 or 8 bits are supported");
    struct value *weight = onnx_constant(importer, importer->label, shape,
                                         bits == 2   ? TYPE_INT2
                                         : bits == 4 ? TYPE_INT4
                                                     : TYPE_INT8);
    weight->origin->scale_bits = block > 0 ? onnx_type_bits(importer->operands[0]->type) / (double)block : 0;
    importer->operands[1] = weight;
    return onnx_matmul(importer);
}

/* An einsum's labels, with one letter for each axis. */
struct labels {
    char of[MAX_RANK + 1];
};

/* Returns the `labels` whose presence in `first` is `in_first`, and in `second` is `in_second`. */
static struct labels labels_where(const char *labels, const char *first, bool in_first, const char *second,
                                  bool in_second)
{
    struct labels chosen = {0};
    for (int count = 0; *labels; labels++)
        if ((strchr(first, *labels) != NULL) == in_first && (strchr(second, *labels) != NULL) == in_second)
            chosen.of[count++] = *labels;
    return chosen;
}

static const struct value *reordered(struct importer *importer, const struct value *value, const char *from,
                                     const char *to)
{
    int64_t order[MAX_RANK] = {0};
    unsigned seen = 0;
    const bool fits = strlen(from) == (size_t)value->shape.rank && strlen(to) == strlen(from) &&
                      strspn(to, from) == strlen(to);
    for (int axis = 0; fits && to[axis]; axis++) {
        order[axis] = strchr(from, to[axis]) - from;
        seen |= 1U << order[axis];
    }
    if (!fits || seen != (1U << value->shape.rank) - 1)
        return onnx_refuse(importer,
                           "only a product is supported, with each label once an operand and no \"...\"");
    return onnx_transposed(importer, value, order, "order");
}

/* Reshapes one operand to [shared..., kept, summed], and adds the sizes of its kept axes to `sizes`. */
static const struct value *einsum_factor(struct importer *importer, int side, const char *own,
                                         const char *shared, const char *kept, const char *summed,
                                         integer_list *sizes)
{
    const struct value *value = reordered(importer, importer->operands[side], own,
                                          arena_printf(importer->scratch, "%s%s%s", shared, kept, summed));
    const int begin = (int)strlen(shared);
    const int end = begin + (int)strlen(kept);
    if (!value || begin + 2 > MAX_RANK)
        return onnx_refuse(importer, "it has too many axes");
    struct shape shape = {begin + 2};
    memcpy(shape.sizes, value->shape.sizes, (size_t)begin * sizeof(int64_t));
    shape.sizes[begin] = onnx_elements(&value->shape, begin, end);
    shape.sizes[begin + 1] = onnx_elements(&value->shape, end, value->shape.rank);
    for (int axis = side == 0 ? 0 : begin; axis < end; axis++)
        PUSH(importer->scratch, sizes, value->shape.sizes[axis]);
    return onnx_reshaped(importer, value, shape, "matrices");
}

const struct value *onnx_einsum(struct importer *importer)
{
    char a[MAX_RANK + 1] = "";
    char b[MAX_RANK + 1] = "";
    char out[MAX_RANK + 1] = "";
    char rest = 0;
    const char *equation = onnx_text(importer, "equation", "");
    if (importer->operand_count != 2 ||
        sscanf(equation, " %10[a-zA-Z] , %10[a-zA-Z] -> %10[a-zA-Z] %c", a, b, out, &rest) != 3)
        return onnx_refuse(
            importer, "\"%s\" is not supported; only two operands with a stated output and no \"...\" are",
            equation);
    const struct labels shared = labels_where(out, a, true, b, true);
    const struct labels rows = labels_where(out, a, true, b, false);
    const struct labels columns = labels_where(out, a, false, b, true);
    const struct labels summed = labels_where(a, b, true, out, false);
    integer_list sizes = {0};
    struct product product = {.is_transposed = {false, true}};
    product.factors[0] = einsum_factor(importer, 0, a, shared.of, rows.of, summed.of, &sizes);
    product.factors[1] = einsum_factor(importer, 1, b, shared.of, columns.of, summed.of, &sizes);
    const struct value *result =
        product.factors[0] && product.factors[1] ? multiplied(importer, product) : NULL;
    if (!result)
        return NULL;
    result = onnx_reshaped(importer, result, onnx_shape(importer, sizes), "axes");
    return reordered(importer, result,
                     arena_printf(importer->scratch, "%s%s%s", shared.of, rows.of, columns.of), out);
}

/* The last state and the last cell are both read from the last step, which has their size and their time. */
static const struct value *recurrent_outputs(struct importer *importer, const struct value *states,
                                             int64_t directions, bool is_batch_first)
{
    const int64_t *sizes = states->shape.sizes;
    const int64_t hidden = sizes[2] / directions;
    if (onnx_wants(importer, 1) || onnx_wants(importer, 2)) {
        const struct value *last =
            onnx_sliced(importer, states, 1, (struct span){sizes[1] - 1, sizes[1]}, 1, "last");
        last = onnx_reshaped(importer, last, (struct shape){3, {sizes[0], directions, hidden}},
                             "last_directions");
        last = is_batch_first ? last : onnx_transposed(importer, last, (const int64_t[]){1, 0, 2}, "state");
        for (int i = 1; i < importer->node->outputs.count; i++)
            importer->results[i] = last;
    }
    if (!onnx_wants(importer, 0))
        return states;
    states = onnx_reshaped(importer, states, (struct shape){4, {sizes[0], sizes[1], directions, hidden}},
                           "directions");
    return is_batch_first ? states
                          : onnx_transposed(importer, states, (const int64_t[]){1, 2, 0, 3}, "steps");
}

const struct value *onnx_recurrent(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const struct shape *state_weights = &importer->operands[2]->shape;
    if (value->shape.rank != 3 || state_weights->rank != 3 || shape_elements(&value->shape) == 0 ||
        shape_elements(state_weights) == 0)
        return onnx_refuse(importer, "its input and its weights need three axes each");
    for (int i = 4; i < importer->operand_count; i++)
        if (importer->operands[i] && !importer->operands[i]->origin)
            notes_add(importer->notes, importer->arena,
                      "Recurrent layers run every step, and do not wait for an initial state.");
    const bool is_batch_first = onnx_integer(importer, "layout", 0) != 0;
    value = is_batch_first ? value : onnx_transposed(importer, value, (const int64_t[]){1, 0, 2}, "samples");
    onnx_mix_axes(importer, value, ~1U);
    const int64_t directions = state_weights->sizes[0];
    const int64_t hidden = state_weights->sizes[2];
    const struct new_layer layer =
        onnx_layer(importer, importer->row->op, NULL, value,
                   (struct shape){3, {value->shape.sizes[0], value->shape.sizes[1], directions * hidden}});
    setting_add_integer(layer.keys, "hidden", hidden, importer->arena);
    setting_add_integer(layer.keys, "directions", directions, importer->arena);
    setting_add_bool(layer.keys, "bias", onnx_operand(importer, 3) != NULL, importer->arena);
    onnx_own_weight(importer, layer, importer->operands[1], false);
    onnx_count_product(importer, value, importer->operands[1]);
    return recurrent_outputs(importer, layer.value, directions, is_batch_first);
}
