/* Decodes Chakra's protobuf messages with nanopb. A file's first record is the global metadata, and each of
 * the others is a node. Strings are not copied, but point into the record. */
#include "sim/tasks/chakra/nodes.h"

#include <math.h>
#include <pb_decode.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"

enum node_field {
    NODE_ID = 1,
    NODE_NAME = 2,
    NODE_TYPE = 3,
    NODE_CTRL_DEPS = 4,
    NODE_DATA_DEPS = 5,
    NODE_DURATION = 7,
    NODE_INPUTS = 8,
    NODE_ATTRIBUTE = 10,
};

enum { INPUTS_VALUES = 1 };

/* The fields of an attribute. The even number after each value's is for a list. */
enum attribute_field {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_DOUBLE = 3,
    ATTRIBUTE_FLOAT = 5,
    ATTRIBUTE_SINT32 = 15,
    ATTRIBUTE_SINT64 = 17,
    ATTRIBUTE_SFIXED32 = 23,
    ATTRIBUTE_BOOLS = 28,
    ATTRIBUTE_STRING = 29,
};

const char *const attribute_names[] = {"is_cpu_op", "comm_type", "comm_size",   "comm_src", "comm_dst",
                                       "comm_tag",  "num_ops",   "tensor_size", "stream",   "involved_dim"};

struct field {
    uint32_t number;
    pb_wire_type_t wire_type;
    uint64_t bits;     /* the value of a number */
    struct slice text; /* the value of a string or a nested message */
};

struct source {
    struct node_visitor visitor;
    struct arena *scratch;
    struct trace_node node;
};

static pb_istream_t stream_of(struct slice slice)
{
    return pb_istream_from_buffer((const pb_byte_t *)slice.bytes, slice.size);
}

/* Decodes the next field from `stream`, which must be a stream over `message`. */
static bool take_field(pb_istream_t *stream, struct slice message, struct field *field)
{
    *field = (struct field){0};
    bool is_over = false;
    uint32_t word = 0;
    if (!pb_decode_tag(stream, &field->wire_type, &field->number, &is_over) || field->number == 0)
        return false;
    if (field->wire_type == PB_WT_VARINT)
        return pb_decode_varint(stream, &field->bits);
    if (field->wire_type == PB_WT_64BIT)
        return pb_decode_fixed64(stream, &field->bits);
    if (field->wire_type == PB_WT_32BIT && pb_decode_fixed32(stream, &word)) {
        field->bits = word;
        return true;
    }
    if (field->wire_type != PB_WT_STRING || !pb_decode_varint32(stream, &word))
        return false;
    field->text = (struct slice){message.bytes + (message.size - stream->bytes_left), word};
    return pb_read(stream, NULL, word);
}

/* A value that does not fit an int64_t becomes -1, which every attribute but a tag refuses. */
static int64_t whole_of(double real)
{
    return real >= 0 && real < 0x1p63 ? llround(real) : -1;
}

static int64_t number_of(const struct field *field)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {field->bits};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)field->bits};
    switch (field->number) {
    case ATTRIBUTE_DOUBLE:
        return whole_of(wide.real);
    case ATTRIBUTE_FLOAT:
        return whole_of(narrow.real);
    case ATTRIBUTE_SINT32:
    case ATTRIBUTE_SINT64:
        return (int64_t)(field->bits >> 1) ^ -(int64_t)(field->bits & 1);
    case ATTRIBUTE_SFIXED32:
        return (int32_t)narrow.bits;
    default:
        return (int64_t)field->bits;
    }
}

static bool slice_is(struct slice slice, const char *text)
{
    return slice.size > 0 && slice.size == strlen(text) && memcmp(slice.bytes, text, slice.size) == 0;
}

/* The list is a message whose values are packed, or are fields of their own. */
static bool decode_involved(struct slice list, struct trace_node *node)
{
    enum { MOST_TRUTHS = 62 };
    int count = 0;
    int64_t *bits = &node->numbers[INVOLVED_DIM];
    *bits = 0;
    for (pb_istream_t stream = stream_of(list); stream.bytes_left > 0 && count < MOST_TRUTHS;) {
        struct field field;
        if (!take_field(&stream, list, &field))
            return false;
        if (field.wire_type != PB_WT_STRING)
            *bits |= (int64_t)(field.bits != 0) << count++;
        for (size_t i = 0; i < field.text.size && count < MOST_TRUTHS; i++)
            *bits |= (int64_t)(field.text.bytes[i] != 0) << count++;
    }
    node->has[INVOLVED_DIM] = true;
    node->involves_all = *bits == ((int64_t)1 << count) - 1;
    return true;
}

/* An attribute of 0 asks for nothing. The others that do not matter say where PyTorch recorded the node. */
static void note_unused(const struct source *source, struct slice name, const struct field *value)
{
    char text[80];
    (void)snprintf(text, sizeof text, "%.*s", (int)min_int64((int64_t)name.size, sizeof text),
                   name.size > 0 ? name.bytes : "");
    if ((value->bits != 0 || value->text.size > 0) &&
        !words_include("rf_id fw_parent seq_id scope tid fw_tid op_schema", text))
        unused_add(source->visitor.unused, text, source->visitor.arena);
}

/* Older traces have comm_group in place of pg_name. */
static bool keep_attribute(struct source *source, struct slice name, const struct field *value)
{
    struct trace_node *node = &source->node;
    const bool is_number = value->number != 0 && value->wire_type != PB_WT_STRING;
    for (int i = 0; is_number && i < INVOLVED_DIM; i++) {
        if (slice_is(name, attribute_names[i])) {
            node->numbers[i] = number_of(value);
            node->has[i] = true;
            return true;
        }
    }
    if (value->number == ATTRIBUTE_BOOLS && slice_is(name, attribute_names[INVOLVED_DIM]))
        return decode_involved(value->text, node);
    const bool names_group =
        slice_is(name, "pg_name") || (slice_is(name, "comm_group") && node->group.size == 0);
    if (names_group && is_number) {
        const char *text = arena_printf(source->scratch, "%lld", (long long)number_of(value));
        node->group = (struct slice){text, strlen(text)};
    } else if (names_group && value->number == ATTRIBUTE_STRING) {
        node->group = value->text;
    } else {
        note_unused(source, name, value);
    }
    return true;
}

static bool decode_attribute(struct source *source, struct slice message)
{
    struct slice name = {0};
    struct field value = {0};
    for (pb_istream_t stream = stream_of(message); stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, message, &field))
            return false;
        if (field.number == ATTRIBUTE_NAME)
            name = field.text;
        else if (field.number >= ATTRIBUTE_DOUBLE)
            value = field;
    }
    return keep_attribute(source, name, &value);
}

static bool decode_inputs(struct source *source, struct slice message)
{
    for (pb_istream_t stream = stream_of(message); stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, message, &field))
            return false;
        if (field.number == INPUTS_VALUES)
            source->node.input_values = field.text;
    }
    return true;
}

/* The field holds one id, or a packed list of them. */
static bool decode_waits(struct source *source, const struct field *field)
{
    struct node_wait wait = {field->bits, field->number == NODE_CTRL_DEPS};
    if (field->wire_type != PB_WT_STRING)
        PUSH(source->scratch, &source->node.waits, wait);
    for (pb_istream_t stream = stream_of(field->text); stream.bytes_left > 0;) {
        if (!pb_decode_varint(&stream, &wait.id))
            return false;
        PUSH(source->scratch, &source->node.waits, wait);
    }
    return true;
}

static bool decode_field(struct source *source, const struct field *field)
{
    switch (field->number) {
    case NODE_ID:
        source->node.id = field->bits;
        return field->wire_type == PB_WT_VARINT;
    case NODE_NAME:
        source->node.name = field->text;
        return field->wire_type == PB_WT_STRING;
    case NODE_TYPE:
        source->node.type = field->bits;
        return field->wire_type == PB_WT_VARINT;
    case NODE_DURATION:
        source->node.duration_us = field->bits;
        return field->wire_type == PB_WT_VARINT;
    case NODE_CTRL_DEPS:
    case NODE_DATA_DEPS:
        return decode_waits(source, field);
    case NODE_INPUTS:
        return decode_inputs(source, field->text);
    case NODE_ATTRIBUTE:
        return decode_attribute(source, field->text);
    default:
        return true;
    }
}

static bool decode_node(struct source *source, struct slice record, int64_t number, struct error *error)
{
    source->node = (struct trace_node){.waits = source->node.waits};
    source->node.waits.count = 0;
    for (pb_istream_t stream = stream_of(record); stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, record, &field) || !decode_field(source, &field))
            return record_fail_as_damaged(number, error);
    }
    return true;
}

/* The first record has only strings and attributes, which tells it apart from a node. */
static bool check_metadata(struct slice record, struct error *error)
{
    for (pb_istream_t stream = stream_of(record); stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, record, &field) || field.wire_type != PB_WT_STRING)
            return record_fail_as_damaged(1, error);
    }
    return true;
}

static bool read_node(void *context, struct slice record, int64_t number, struct error *error)
{
    struct source *source = context;
    if (number == 1)
        return check_metadata(record, error);
    return decode_node(source, record, number, error) &&
           source->visitor.visit(source->visitor.context, &source->node, error);
}

bool nodes_read(const char *path, struct node_visitor visitor, struct arena *scratch, struct error *error)
{
    return records_read(path, (struct record_visitor){read_node, &(struct source){visitor, scratch}}, scratch,
                        error);
}

/* Each id of a packed list ends with its one byte below 0x80. */
static int64_t count_ids(const struct field *field)
{
    int64_t count = field->wire_type != PB_WT_STRING;
    for (size_t i = 0; i < field->text.size; i++)
        count += (unsigned char)field->text.bytes[i] < 0x80;
    return count;
}

static bool check_count(int64_t count, int most, const char *what, struct error *error)
{
    return count <= most || FAIL(error, ERROR_INPUT, "the trace has over %s %s; record fewer steps",
                                 count_text(most).text, what);
}

bool trace_count_node(void *context, struct slice record, int64_t number, struct error *error)
{
    struct trace_size *size = context;
    if (number == 1)
        return check_metadata(record, error);
    size->bytes += (int64_t)record.size;
    return check_count(++size->nodes, MOST_TRACE_NODES, "nodes", error);
}

bool trace_count_waits(void *context, struct slice record, int64_t number, struct error *error)
{
    struct trace_size *size = context;
    for (pb_istream_t stream = stream_of(record); number > 1 && stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, record, &field))
            return record_fail_as_damaged(number, error);
        if (field.number == NODE_CTRL_DEPS || field.number == NODE_DATA_DEPS)
            size->waits += count_ids(&field);
    }
    return check_count(size->waits, MOST_TRACE_WAITS, "dependencies", error);
}
