/* Gives the operands and attributes of the current node, and checks them as they are asked for. */
#include <inttypes.h>
#include <string.h>

#include "sim/workload/readers/onnx/import.h"

#define LARGEST ((int64_t)1 << 60)

const struct value *onnx_refuse(struct importer *importer, const char *format, ...)
{
    if (importer->has_failed)
        return NULL;
    importer->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    error_vset_at(importer->error, (struct place){importer->path}, format, arguments);
    va_end(arguments);
    if (importer->node)
        error_add_subject(importer->error, (struct place){0}, "%s \"%s\"", importer->node->op,
                          importer->label);
    return NULL;
}

const struct value *onnx_operand(const struct importer *importer, int index)
{
    return index >= 0 && index < importer->operand_count ? importer->operands[index] : NULL;
}

bool onnx_wants(const struct importer *importer, int output)
{
    return output < importer->node->outputs.count && *importer->node->outputs.items[output];
}

const struct onnx_attribute *onnx_attribute(const struct onnx_node *node, const char *name)
{
    EACH (attribute, node->attributes)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}

const struct onnx_attribute *onnx_given(struct importer *importer, const char *name)
{
    const struct onnx_attribute *attribute = onnx_attribute(importer->node, name);
    if (attribute)
        importer->read_attributes |= (uint64_t)1 << (attribute - importer->node->attributes.items);
    return attribute;
}

/* An attribute of 0 asks for nothing. */
void onnx_note_unused_attributes(struct importer *importer)
{
    /* These are constants of the arithmetic, or repeat what the shapes say. */
    static const char irrelevant[] =
        "alpha beta gamma bias lambd epsilon momentum p ratio seed scale softcap approximate fmod direction "
        "upper reverse exclusive largest sorted select_last_index count_include_pad storage_order saturate "
        "round_mode stash_type precision softmax_precision detect_* activation_* activations clip "
        "input_forget linear_before_reset hidden_size num_outputs mode value value_* reduction interleaved "
        "rotary_embedding_dim nearest_mode cubic_coeff_a exclude_outside extrapolation_value accuracy_level "
        "output_dtype spatial is_test consumed_inputs";
    const struct onnx_node *node = importer->node;
    for (int i = 0; i < node->attributes.count; i++) {
        const struct onnx_attribute *attribute = &node->attributes.items[i];
        const bool is_zero = attribute->numbers.count == 1 && attribute->numbers.items[0] == 0;
        if (!(importer->read_attributes >> i & 1U) && !is_zero && !importer->unused_attributes.has_more &&
            !words_include(irrelevant, attribute->name))
            unused_add(&importer->unused_attributes,
                       arena_printf(importer->scratch, "%.40s.%.40s", node->op, attribute->name),
                       importer->scratch);
    }
}

int64_t onnx_whole(double number)
{
    return (int64_t)fmax(-(double)LARGEST, fmin(number, (double)LARGEST));
}

int64_t onnx_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    return checked_multiply(a, b, &product) ? max_int64(-LARGEST, min_int64(product, LARGEST)) : LARGEST;
}

int64_t onnx_elements(const struct shape *shape, int begin, int end)
{
    int64_t elements = 1;
    for (int axis = begin; axis < end; axis++)
        elements = onnx_product(elements, shape->sizes[axis]);
    return elements;
}

int64_t onnx_integer(struct importer *importer, const char *name, int64_t fallback)
{
    const struct onnx_attribute *attribute = onnx_given(importer, name);
    return attribute && attribute->numbers.count > 0 ? onnx_whole(attribute->numbers.items[0]) : fallback;
}

const char *onnx_text(struct importer *importer, const char *name, const char *fallback)
{
    const struct onnx_attribute *attribute = onnx_given(importer, name);
    return attribute && *attribute->text ? attribute->text : fallback;
}

number_list onnx_numbers(struct importer *importer, const char *name, int operand)
{
    const struct onnx_attribute *attribute = onnx_given(importer, name);
    const struct value *value = onnx_operand(importer, operand);
    number_list numbers = {0};
    if (attribute && attribute->numbers.count > MOST_KNOWN)
        onnx_refuse(importer, "`%s` has too many values; keep it to %d", name, MOST_KNOWN);
    if (attribute)
        return attribute->numbers;
    if (!value)
        return numbers;
    const int64_t count = shape_elements(&value->shape);
    if (count > 0 && !value->numbers)
        onnx_refuse(importer,
                    "its input `%s` %s; export the model with a constant there, of at most %d elements", name,
                    value->origin ? "cannot be worked out from the file" : "depends on the data", MOST_KNOWN);
    for (int i = 0; value->numbers && i < count; i++)
        PUSH(importer->scratch, &numbers, value->numbers[i]);
    return numbers;
}

integer_list onnx_integers(struct importer *importer, const char *name, int operand)
{
    const number_list numbers = onnx_numbers(importer, name, operand);
    integer_list integers = {0};
    EACH (number, numbers)
        PUSH(importer->scratch, &integers, onnx_whole(*number));
    return integers;
}

struct shape onnx_shape(struct importer *importer, integer_list sizes)
{
    struct shape shape = {0};
    if (sizes.count > MAX_RANK)
        onnx_refuse(importer, "a tensor has %d axes; keep it to %d", sizes.count, MAX_RANK);
    for (; shape.rank < sizes.count && shape.rank < MAX_RANK; shape.rank++)
        shape.sizes[shape.rank] = sizes.items[shape.rank];
    return shape;
}

int onnx_axis(struct importer *importer, int64_t axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    onnx_refuse(importer, "there is no axis %" PRId64 " among %d", axis, rank);
    return 0;
}

unsigned onnx_axis_set(struct importer *importer, integer_list axes, int rank)
{
    unsigned set = 0;
    EACH (axis, axes)
        set |= 1U << onnx_axis(importer, *axis, rank);
    return set;
}
