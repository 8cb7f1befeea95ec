/* A file is records, each a varint length and a protobuf message: the global metadata, and then the nodes.
 * Only one record is in memory at a time, and strings stay where they lie in it. */
#include "sim/tasks/chakra/nodes.h"

#include <errno.h>
#include <pb_decode.h>
#include <string.h>
#include <zlib.h>

#include "sim/base/number.h"

enum { MOST_RECORD_BYTES = 16 << 20, MOST_LENGTH_BITS = 28 };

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

/* The even number after each value's is that of a list, which nothing here needs. */
enum attribute_field {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_DOUBLE = 3,
    ATTRIBUTE_FLOAT = 5,
    ATTRIBUTE_SINT32 = 15,
    ATTRIBUTE_SINT64 = 17,
    ATTRIBUTE_SFIXED32 = 23,
    ATTRIBUTE_STRING = 29,
};

const char *const attribute_names[] = {"is_cpu_op", "comm_type", "comm_size", "comm_src",
                                       "comm_dst",  "comm_tag",  "num_ops",   "tensor_size"};

struct field {
    uint32_t number;
    pb_wire_type_t wire_type;
    uint64_t bits;     /* unless it is a string */
    struct slice text; /* if it is */
};

struct source {
    gzFile file;
    struct arena *scratch;
    char *buffer;
    int64_t room;
    int64_t record_count;
    struct trace_node node;
};

static pb_istream_t stream_of(struct slice slice)
{
    return pb_istream_from_buffer((const pb_byte_t *)slice.bytes, slice.size);
}

/* The stream reads `message`. */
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

/* What no int64_t holds becomes -1, which every attribute but a tag refuses. */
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

static void keep_attribute(struct source *source, struct slice name, const struct field *value)
{
    struct trace_node *node = &source->node;
    if (value->number == ATTRIBUTE_STRING && slice_is(name, "pg_name"))
        node->group = value->text;
    if (value->number == 0 || value->wire_type == PB_WT_STRING)
        return;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (slice_is(name, attribute_names[i])) {
            node->numbers[i] = number_of(value);
            node->has[i] = true;
            return;
        }
    }
    if (slice_is(name, "pg_name")) {
        const char *text = arena_printf(source->scratch, "%lld", (long long)number_of(value));
        node->group = (struct slice){text, strlen(text)};
    }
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
    keep_attribute(source, name, &value);
    return true;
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

/* One id, or a packed list of them. */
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

/* The first record has only strings and attributes, which tells it from a node. */
static bool decode_record(struct source *source, struct slice message)
{
    source->node = (struct trace_node){.waits = source->node.waits};
    source->node.waits.count = 0;
    for (pb_istream_t stream = stream_of(message); stream.bytes_left > 0;) {
        struct field field;
        if (!take_field(&stream, message, &field) ||
            !(source->record_count == 0 ? field.wire_type == PB_WT_STRING : decode_field(source, &field)))
            return false;
    }
    return true;
}

static bool fail_as_damaged(const struct source *source, struct error *error)
{
    if (source->record_count == 0)
        return FAIL(
            error, ERROR_INPUT,
            "it does not open as a Chakra trace does; convert it with chakra_converter, or copy it again");
    return FAIL(error, ERROR_INPUT, "record %lld is damaged, or is no Chakra node; copy the file again",
                (long long)source->record_count + 1);
}

static bool fail_to_read(const struct source *source, struct error *error)
{
    int cause = Z_OK;
    gzerror(source->file, &cause);
    if (cause != Z_OK && cause != Z_BUF_ERROR)
        return FAIL(error, ERROR_INPUT, "cannot read record %lld: %s; copy the file again",
                    (long long)source->record_count + 1,
                    cause == Z_ERRNO ? strerror(errno) : "the gzip data are damaged");
    return FAIL(error, ERROR_INPUT, "the trace is cut off in record %lld; copy the whole file again",
                (long long)source->record_count + 1);
}

/* `byte` is the first of the record's length. */
static bool read_record(struct source *source, int byte, struct slice *record, struct error *error)
{
    int size = 0;
    for (int shift = 0;; shift += 7, byte = gzgetc(source->file)) {
        if (byte < 0)
            return fail_to_read(source, error);
        if (shift == MOST_LENGTH_BITS)
            return fail_as_damaged(source, error);
        size |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    if (size > MOST_RECORD_BYTES)
        return FAIL(error, ERROR_INPUT, "record %lld has over %d MiB; check that this is a Chakra trace",
                    (long long)source->record_count + 1, MOST_RECORD_BYTES >> 20);
    if (size > source->room) {
        source->room = max_int64(size, 2 * source->room);
        source->buffer = NEW_ARRAY(source->scratch, char, source->room);
    }
    *record = (struct slice){source->buffer, (size_t)size};
    return gzread(source->file, source->buffer, (unsigned)size) == size || fail_to_read(source, error);
}

static bool read_records(struct source *source, struct node_visitor visitor, struct error *error)
{
    for (int byte = 0; (byte = gzgetc(source->file)) >= 0; source->record_count++) {
        struct slice record = {0};
        if (!read_record(source, byte, &record, error))
            return false;
        if (!decode_record(source, record))
            return fail_as_damaged(source, error);
        if (source->record_count > 0 && !visitor.visit(visitor.context, &source->node, error))
            return false;
    }
    int cause = Z_OK;
    gzerror(source->file, &cause);
    return (cause == Z_OK && source->record_count > 0) || fail_to_read(source, error);
}

bool nodes_read(const char *path, struct node_visitor visitor, struct arena *scratch, struct error *error)
{
    struct source source = {gzopen(path, "rbe"), scratch};
    if (!source.file)
        return FAIL(error, ERROR_INPUT, "cannot read it: %s; check the path", strerror(errno));
    const bool done = read_records(&source, visitor, error);
    gzclose(source.file);
    return done;
}
