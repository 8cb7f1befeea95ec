/* Decodes ONNX's messages. The field numbers are those of onnx.proto; other fields are stepped over. */
#include "sim/workload/readers/onnx/model.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/number.h"
#include "sim/workload/readers/onnx/wire.h"

enum { MODEL_GRAPH = 7, MODEL_OPSET = 8, MODEL_FUNCTION = 25 };
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, GRAPH_ANNOTATION = 13 };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_NAME, NODE_OP, NODE_ATTRIBUTE, NODE_DOMAIN = 7, NODE_OVERLOAD };
enum {
    FUNCTION_NAME = 1,
    FUNCTION_INPUT = 4,
    FUNCTION_OUTPUT,
    FUNCTION_NODE = 7,
    FUNCTION_DOMAIN = 10,
    FUNCTION_DEFAULT,
    FUNCTION_OVERLOAD = 13
};
enum {
    TENSOR_SIZES = 1,
    TENSOR_TYPE,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S,
    TENSOR_INT64S = 7,
    TENSOR_NAME,
    TENSOR_RAW,
    TENSOR_DOUBLES
};
enum {
    VALUE_NAME = 1,
    VALUE_TYPE = 2,
    KIND_TENSOR = 1,
    KIND_ELEMENT = 1,
    KIND_SHAPE = 2,
    AXIS_SIZE = 1,
    AXIS_SYMBOL = 2
};
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_INTEGER,
    ATTRIBUTE_TEXT,
    ATTRIBUTE_TENSOR,
    ATTRIBUTE_GRAPH,
    ATTRIBUTE_FLOATS,
    ATTRIBUTE_INTEGERS,
    ATTRIBUTE_KIND = 20,
    ATTRIBUTE_REFERENCE,
};
enum { KIND_ONE_INTEGER = 2, KIND_INTEGERS = 7 };
enum { MOST_MESSAGES = 1000000 };

struct decoder {
    struct wire wire;
    int depth, message_count;
};

#define EACH_FIELD(item, decoder, message) \
    for (struct field item; wire_next(&(decoder)->wire, &(message), &(item));)

static void count_message(struct decoder *decoder)
{
    if (++decoder->message_count > MOST_MESSAGES)
        wire_fail(&decoder->wire, "it has more than 1,000,000 nodes, attributes and tensors",
                  "export a part of the model");
}

static double real_of(uint64_t bits, enum encoding encoding)
{
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double real;
    } wide = {bits};
    return encoding == ENCODING_FIXED32 ? narrow.real : wide.real;
}

/* Reads numbers, packed or not. One more than MOST_KNOWN is kept, to show that there were too many. */
static void read_numbers(struct decoder *decoder, struct field field, enum encoding encoding,
                         number_list *numbers)
{
    uint64_t bits = 0;
    while (numbers->count <= MOST_KNOWN && wire_next_number(&decoder->wire, &field.extent, encoding, &bits))
        PUSH(decoder->wire.arena, numbers,
             encoding == ENCODING_VARINT ? (double)(int64_t)bits : real_of(bits, encoding));
}

static double raw_number(const unsigned char *bytes, int width, enum element_type type)
{
    uint64_t bits = 0;
    for (int i = 0; i < width; i++)
        bits |= (uint64_t)bytes[i] << (8 * i);
    if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
        return real_of(bits, type == TYPE_FLOAT ? ENCODING_FIXED32 : ENCODING_FIXED64);
    return width < 8 ? onnx_rounded((double)bits, type) : (double)(int64_t)bits;
}

/* Returns the bytes of an element, or 0 for the narrow reals and packed numbers, which no shape comes in. */
static int raw_width(enum element_type type)
{
    return onnx_type_is_whole(type) || onnx_type_bits(type) >= 32 ? onnx_type_bits(type) / 8 : 0;
}

/* Compares the starts of the first, second and last slices. Values that are all the same prove nothing, since
 * that is how a weight may be initialised. */
static bool repeats_along_first_axis(struct decoder *decoder, struct extent raw,
                                     const struct onnx_tensor *tensor)
{
    enum { COMPARED_BYTES = 256, WIDEST_ELEMENT = 8 };
    const int64_t count = tensor->sizes.count > 1 ? tensor->sizes.items[0] : 0;
    const int64_t slice_bytes = count > 1 ? (raw.end - raw.begin) / count : 0;
    const int64_t size = min_int64(slice_bytes, COMPARED_BYTES);
    const int64_t slices[] = {0, 1, count > 1 ? count - 1 : 0};
    unsigned char bytes[LENGTH(slices)][COMPARED_BYTES];
    for (int i = 0; i < LENGTH(slices); i++) {
        const int64_t begin = raw.begin + slices[i] * slice_bytes;
        if (size <= WIDEST_ELEMENT ||
            !wire_read(&decoder->wire, (struct extent){begin, begin + size}, bytes[i]) ||
            memcmp(bytes[0], bytes[i], (size_t)size) != 0)
            return false;
    }
    return memcmp(bytes[0], bytes[0] + WIDEST_ELEMENT, (size_t)size - WIDEST_ELEMENT) != 0;
}

static void read_raw(struct decoder *decoder, struct extent raw, struct onnx_tensor *tensor)
{
    unsigned char bytes[8 * MOST_KNOWN];
    const int width = raw_width(tensor->type);
    const int64_t size = raw.end - raw.begin;
    if (width == 0)
        tensor->numbers.count = 0;
    if (size == 0 || size > (int64_t)width * MOST_KNOWN || !wire_read(&decoder->wire, raw, bytes))
        return;
    for (int at = 0; at + width <= size; at += width)
        PUSH(decoder->wire.arena, &tensor->numbers, raw_number(bytes + at, width, tensor->type));
}

static struct onnx_tensor read_tensor(struct decoder *decoder, struct extent message)
{
    struct onnx_tensor tensor = {.name = "", .type = TYPE_FLOAT, .has_shape = true};
    struct extent raw = {0};
    uint64_t size = 0;
    count_message(decoder);
    EACH_FIELD (field, decoder, message) {
        const uint32_t number = field.number;
        while (number == TENSOR_SIZES &&
               wire_next_number(&decoder->wire, &field.extent, ENCODING_VARINT, &size))
            PUSH(decoder->wire.arena, &tensor.sizes, (int64_t)size);
        if (number == TENSOR_TYPE)
            tensor.type = onnx_type((int64_t)field.bits);
        else if (number == TENSOR_NAME)
            tensor.name = wire_text(&decoder->wire, &field);
        else if (number == TENSOR_RAW)
            raw = field.extent;
        else if (number == TENSOR_INT32S || number == TENSOR_INT64S)
            read_numbers(decoder, field, ENCODING_VARINT, &tensor.numbers);
        else if (number == TENSOR_FLOATS || number == TENSOR_DOUBLES)
            read_numbers(decoder, field, number == TENSOR_FLOATS ? ENCODING_FIXED32 : ENCODING_FIXED64,
                         &tensor.numbers);
    }
    read_raw(decoder, raw, &tensor);
    tensor.repeats = repeats_along_first_axis(decoder, raw, &tensor);
    return tensor;
}

static void read_axis(struct decoder *decoder, struct extent message, struct onnx_tensor *tensor)
{
    int64_t size = -1;
    const char *symbol = "";
    EACH_FIELD (field, decoder, message) {
        if (field.number == AXIS_SIZE)
            size = (int64_t)field.bits;
        else if (field.number == AXIS_SYMBOL)
            symbol = wire_text(&decoder->wire, &field);
    }
    PUSH(decoder->wire.arena, &tensor->sizes, size);
    PUSH(decoder->wire.arena, &tensor->symbols, symbol);
}

static void read_tensor_kind(struct decoder *decoder, struct extent message, struct onnx_tensor *tensor)
{
    EACH_FIELD (field, decoder, message) {
        if (field.number == KIND_ELEMENT)
            tensor->type = onnx_type((int64_t)field.bits);
        if (field.number != KIND_SHAPE)
            continue;
        tensor->has_shape = true;
        EACH_FIELD (axis, decoder, field.extent)
            read_axis(decoder, axis.extent, tensor);
    }
}

static struct onnx_tensor read_declaration(struct decoder *decoder, struct extent message)
{
    struct onnx_tensor tensor = {.name = "", .type = TYPE_FLOAT};
    count_message(decoder);
    EACH_FIELD (field, decoder, message) {
        if (field.number == VALUE_NAME)
            tensor.name = wire_text(&decoder->wire, &field);
        if (field.number != VALUE_TYPE)
            continue;
        EACH_FIELD (kind, decoder, field.extent)
            if (kind.number == KIND_TENSOR)
                read_tensor_kind(decoder, kind.extent, &tensor);
    }
    return tensor;
}

static struct onnx_graph read_graph(struct decoder *decoder, struct extent message);

static void read_attribute_field(struct decoder *decoder, struct field field,
                                 struct onnx_attribute *attribute)
{
    const uint32_t number = field.number;
    if (number == ATTRIBUTE_NAME) {
        attribute->name = wire_text(&decoder->wire, &field);
    } else if (number == ATTRIBUTE_REFERENCE) {
        attribute->reference = wire_text(&decoder->wire, &field);
    } else if (number == ATTRIBUTE_TEXT && field.bits <= MOST_KNOWN) {
        attribute->text = wire_text(&decoder->wire, &field);
    } else if (number == ATTRIBUTE_FLOAT || number == ATTRIBUTE_FLOATS) {
        attribute->is_real = true;
        read_numbers(decoder, field, ENCODING_FIXED32, &attribute->numbers);
    } else if (number == ATTRIBUTE_INTEGER || number == ATTRIBUTE_INTEGERS) {
        read_numbers(decoder, field, ENCODING_VARINT, &attribute->numbers);
    } else if (number == ATTRIBUTE_TENSOR) {
        const struct onnx_tensor tensor = read_tensor(decoder, field.extent);
        attribute->tensor = COPY_ARRAY(decoder->wire.arena, struct onnx_tensor, &tensor, 1);
    } else if (number == ATTRIBUTE_GRAPH) {
        const struct onnx_graph graph = read_graph(decoder, field.extent);
        attribute->graph = COPY_ARRAY(decoder->wire.arena, struct onnx_graph, &graph, 1);
    }
}

static struct onnx_attribute read_attribute(struct decoder *decoder, struct extent message)
{
    struct onnx_attribute attribute = {.name = "", .text = "", .reference = ""};
    uint64_t kind = 0;
    count_message(decoder);
    EACH_FIELD (field, decoder, message) {
        read_attribute_field(decoder, field, &attribute);
        attribute.is_list |= field.number == ATTRIBUTE_FLOATS || field.number == ATTRIBUTE_INTEGERS;
        kind = field.number == ATTRIBUTE_KIND ? field.bits : kind;
    }
    /* A proto3 writer leaves out a value of zero. */
    if (kind == KIND_ONE_INTEGER && attribute.numbers.count == 0)
        PUSH(decoder->wire.arena, &attribute.numbers, 0);
    attribute.is_list |= kind == KIND_INTEGERS;
    return attribute;
}

static struct onnx_node read_node(struct decoder *decoder, struct extent message)
{
    struct onnx_node node = {.name = "", .op = "", .domain = "", .overload = ""};
    struct wire *wire = &decoder->wire;
    count_message(decoder);
    EACH_FIELD (field, decoder, message) {
        if (field.number == NODE_INPUT)
            PUSH(wire->arena, &node.inputs, wire_text(wire, &field));
        else if (field.number == NODE_OUTPUT)
            PUSH(wire->arena, &node.outputs, wire_text(wire, &field));
        else if (field.number == NODE_NAME)
            node.name = wire_text(wire, &field);
        else if (field.number == NODE_OP)
            node.op = wire_text(wire, &field);
        else if (field.number == NODE_DOMAIN)
            node.domain = wire_text(wire, &field);
        else if (field.number == NODE_OVERLOAD)
            node.overload = wire_text(wire, &field);
        else if (field.number == NODE_ATTRIBUTE)
            PUSH(wire->arena, &node.attributes, read_attribute(decoder, field.extent));
    }
    return node;
}

static struct onnx_graph read_graph(struct decoder *decoder, struct extent message)
{
    struct onnx_graph graph = {0};
    struct arena *arena = decoder->wire.arena;
    count_message(decoder);
    if (decoder->depth++ > MOST_NESTING)
        wire_fail(&decoder->wire, "its branches nest more than 16 deep", "export it with fewer");
    EACH_FIELD (field, decoder, message) {
        if (field.number == GRAPH_NODE)
            PUSH(arena, &graph.nodes, read_node(decoder, field.extent));
        else if (field.number == GRAPH_INITIALIZER)
            PUSH(arena, &graph.initializers, read_tensor(decoder, field.extent));
        else if (field.number == GRAPH_INPUT)
            PUSH(arena, &graph.inputs, read_declaration(decoder, field.extent));
        else if (field.number == GRAPH_OUTPUT)
            PUSH(arena, &graph.outputs, read_declaration(decoder, field.extent));
        else if (field.number == GRAPH_ANNOTATION)
            PUSH(arena, &graph.annotations, read_declaration(decoder, field.extent));
    }
    decoder->depth--;
    return graph;
}

static struct onnx_function read_function(struct decoder *decoder, struct extent message)
{
    struct onnx_function function = {.signature = {.name = "", .op = "", .domain = "", .overload = ""}};
    struct onnx_node *signature = &function.signature;
    struct wire *wire = &decoder->wire;
    count_message(decoder);
    EACH_FIELD (field, decoder, message) {
        if (field.number == FUNCTION_NAME)
            signature->op = wire_text(wire, &field);
        else if (field.number == FUNCTION_DOMAIN)
            signature->domain = wire_text(wire, &field);
        else if (field.number == FUNCTION_OVERLOAD)
            signature->overload = wire_text(wire, &field);
        else if (field.number == FUNCTION_INPUT)
            PUSH(wire->arena, &signature->inputs, wire_text(wire, &field));
        else if (field.number == FUNCTION_OUTPUT)
            PUSH(wire->arena, &signature->outputs, wire_text(wire, &field));
        else if (field.number == FUNCTION_DEFAULT)
            PUSH(wire->arena, &signature->attributes, read_attribute(decoder, field.extent));
        else if (field.number == FUNCTION_NODE)
            PUSH(wire->arena, &function.body.nodes, read_node(decoder, field.extent));
    }
    return function;
}

static void read_opset(struct decoder *decoder, struct extent message, struct onnx_model *model)
{
    const char *domain = "";
    int64_t version = 0;
    EACH_FIELD (field, decoder, message) {
        if (field.number == OPSET_DOMAIN)
            domain = wire_text(&decoder->wire, &field);
        else if (field.number == OPSET_VERSION)
            version = (int64_t)field.bits;
    }
    if (!*domain || strcmp(domain, "ai.onnx") == 0)
        model->opset = version;
}

bool onnx_model_read(const char *path, struct onnx_model *model, struct arena *arena, struct error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL_AT(error, (struct place){path}, "cannot read it: %s; check the path", strerror(errno));
    struct extent message = {0, lseek(file, 0, SEEK_END)};
    struct decoder decoder = {.wire = {.file = file, .arena = arena}};
    *model = (struct onnx_model){0};
    EACH_FIELD (field, &decoder, message) {
        if (field.number == MODEL_GRAPH)
            model->graph = read_graph(&decoder, field.extent);
        else if (field.number == MODEL_OPSET)
            read_opset(&decoder, field.extent, model);
        else if (field.number == MODEL_FUNCTION)
            PUSH(arena, &model->functions, read_function(&decoder, field.extent));
    }
    close(file);
    if (model->graph.nodes.count == 0)
        wire_fail(&decoder.wire, "it has no nodes", "export or copy it again");
    if (decoder.wire.fault)
        return FAIL_AT(error, (struct place){path}, "cannot be read as ONNX: %s; %s", decoder.wire.fault,
                       decoder.wire.remedy);
    return true;
}
