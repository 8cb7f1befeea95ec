/* Translates constants, and folds the arithmetic on small ones from which exporters build shapes. Elements
 * are doubles, which hold any real size exactly. A result that is not folded still has its shape. */
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

const struct value *onnx_stored(struct importer *importer, const struct onnx_tensor *tensor, const char *name)
{
    struct value *value = onnx_constant(importer, name, onnx_shape(importer, tensor->sizes), tensor->type);
    if (tensor->numbers.count == shape_elements(&value->shape) && tensor->numbers.count <= MOST_KNOWN)
        value->numbers = tensor->numbers.items;
    if (!onnx_type_is_index(tensor->type))
        value->origin->kind = tensor->repeats ? ORIGIN_REPEATED : ORIGIN_LEARNED;
    return value;
}

const struct value *onnx_literal(struct importer *importer)
{
    EACH (attribute, importer->node->attributes) {
        if (attribute->tensor)
            return onnx_stored(importer, attribute->tensor, importer->label);
        const int count = attribute->numbers.count;
        if (count > MOST_KNOWN || (!attribute->is_list && count != 1))
            continue;
        struct value *value = onnx_constant(
            importer, importer->label, (struct shape){attribute->is_list, {attribute->is_list ? count : 0}},
            attribute->is_real ? TYPE_FLOAT : TYPE_INT64);
        value->numbers = attribute->numbers.items;
        return value;
    }
    return onnx_refuse(importer, "its value is no number or list of at most %d; store it as a dense tensor",
                       MOST_KNOWN);
}

const struct value *onnx_filled(struct importer *importer)
{
    const struct onnx_attribute *attribute = onnx_given(importer, "value");
    const struct onnx_tensor *fill = attribute ? attribute->tensor : NULL;
    struct value *value =
        onnx_constant(importer, importer->label, onnx_shape(importer, onnx_integers(importer, "shape", 0)),
                      fill ? fill->type : TYPE_FLOAT);
    double *numbers = !fill || fill->numbers.count == 1 ? onnx_make_known(importer, value) : NULL;
    for (int i = 0; numbers && fill && i < shape_elements(&value->shape); i++)
        numbers[i] = fill->numbers.items[0];
    return value;
}

static int clamp_axis(int64_t axis, int rank)
{
    return (int)max_int64(0, min_int64(axis < 0 ? axis + rank : axis, rank));
}

const struct value *onnx_shape_of(struct importer *importer)
{
    const struct shape *shape = &importer->operands[0]->shape;
    const int begin = clamp_axis(onnx_integer(importer, "start", 0), shape->rank);
    const int end = clamp_axis(onnx_integer(importer, "end", shape->rank), shape->rank);
    struct value *value =
        onnx_constant(importer, importer->label, (struct shape){1, {max_int64(0, end - begin)}}, TYPE_INT64);
    double *numbers = onnx_make_known(importer, value);
    for (int axis = begin; numbers && axis < end; axis++)
        numbers[axis - begin] = (double)shape->sizes[axis];
    return value;
}

const struct value *onnx_size_of(struct importer *importer)
{
    struct value *value = onnx_constant(importer, importer->label, (struct shape){0}, TYPE_INT64);
    const double elements = (double)shape_elements(&importer->operands[0]->shape);
    value->numbers = COPY_ARRAY(importer->scratch, double, &elements, 1);
    return value;
}

const struct value *onnx_range(struct importer *importer)
{
    const number_list start = onnx_numbers(importer, "start", 0);
    const number_list limit = onnx_numbers(importer, "limit", 1);
    const number_list step = onnx_numbers(importer, "delta", 2);
    if (start.count != 1 || limit.count != 1 || step.count != 1 || step.items[0] == 0)
        return onnx_refuse(importer, "it needs a start, a limit and a step that is not 0");
    const int64_t count = max_int64(0, onnx_whole(ceil((limit.items[0] - start.items[0]) / step.items[0])));
    struct value *value =
        onnx_constant(importer, importer->label, (struct shape){1, {count}}, importer->operands[0]->type);
    double *numbers = onnx_make_known(importer, value);
    for (int i = 0; numbers && i < count; i++)
        numbers[i] = start.items[0] + i * step.items[0];
    return value;
}

void onnx_fold_strided(struct importer *importer, struct value *result, const struct value *source,
                       int64_t offset, const int64_t *strides)
{
    double *numbers = source->numbers ? onnx_make_known(importer, result) : NULL;
    for (int i = 0; numbers && i < shape_elements(&result->shape); i++) {
        int64_t at = offset;
        int64_t rest = i;
        for (int axis = result->shape.rank - 1; axis >= 0; axis--) {
            at += rest % result->shape.sizes[axis] * strides[axis];
            rest /= result->shape.sizes[axis];
        }
        numbers[i] = source->numbers[at];
    }
}

struct outcome {
    const char *op;
    double number;
};

/* Applies the node's operator to one element of each operand. Returns false if it cannot be folded. */
static bool evaluate(struct importer *importer, const double *of, bool is_whole, double *number)
{
    const double a = of[0];
    const double b = importer->operand_count > 1 ? of[1] : a; /* Min and Max may have one operand */
    const struct outcome outcomes[] = {
        {"Add", a + b},
        {"Sub", a - b},
        {"Mul", a * b},
        {"Div", is_whole ? trunc(a / b) : a / b},
        {"Mod", onnx_integer(importer, "fmod", 0) ? fmod(a, b) : a - b * floor(a / b)},
        {"Pow", pow(a, b)},
        {"Min", fmin(a, b)},
        {"Max", fmax(a, b)},
        {"Neg", -a},
        {"Abs", fabs(a)},
        {"Sqrt", sqrt(a)},
        {"Floor", floor(a)},
        {"Ceil", ceil(a)},
        {"Round", nearbyint(a)},
        {"Reciprocal", 1 / a},
        {"Relu", fmax(a, 0)},
        {"Equal", a == b},
        {"Less", a < b},
        {"LessOrEqual", a <= b},
        {"Greater", a > b},
        {"GreaterOrEqual", a >= b},
        {"Not", a == 0},
        {"And", a != 0 && b != 0},
        {"Or", a != 0 || b != 0},
        {"Xor", (a != 0) != (b != 0)},
        {"Where", a != 0 ? b : of[2]},
    };
    for (int i = 0; i < LENGTH(outcomes); i++) {
        if (strcmp(outcomes[i].op, importer->node->op) != 0)
            continue;
        *number = outcomes[i].number;
        return true;
    }
    return false;
}

void onnx_fold_elementwise(struct importer *importer, struct value *result)
{
    const int count = importer->operand_count;
    const double *broadcast[3] = {NULL};
    if (!result->origin || count > LENGTH(broadcast) ||
        (count == 3 && strcmp(importer->node->op, "Where") != 0))
        return;
    for (int i = 0; i < count; i++) {
        broadcast[i] = importer->operands[i]
                           ? onnx_expanded(importer, importer->operands[i], result->shape)->numbers
                           : NULL;
        if (!broadcast[i])
            return;
    }
    const bool is_whole = onnx_type_is_whole(result->type);
    double *numbers = onnx_make_known(importer, result);
    for (int at = 0; numbers && at < shape_elements(&result->shape); at++) {
        double of[LENGTH(broadcast)] = {0};
        for (int i = 0; i < count; i++)
            of[i] = broadcast[i][at];
        if (!evaluate(importer, of, is_whole, &numbers[at]))
            result->numbers = NULL;
        else /* a size is often the floor of a product in single precision */
            numbers[at] = onnx_rounded(numbers[at], result->type);
    }
}
