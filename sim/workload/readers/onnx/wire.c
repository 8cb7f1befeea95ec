/* Decodes tags and numbers with nanopb, from a stream over the file, and steps over the body of a delimited
 * field. The buffer is our own because fseek asks the kernel even for a step of a few bytes. */
#include "sim/workload/readers/onnx/wire.h"

#include <pb_decode.h>
#include <unistd.h>

enum { MOST_FIELDS = 8000000, MOST_TEXT_BYTES = 1 << 16 };

void wire_fail(struct wire *wire, const char *fault, const char *remedy)
{
    if (wire->fault)
        return;
    wire->fault = fault;
    wire->remedy = remedy;
}

static bool is_sound(struct wire *wire, bool was_read)
{
    if (!was_read)
        wire_fail(wire, "it is cut off or damaged", "export or copy it again");
    return !wire->fault;
}

static bool read_file(pb_istream_t *stream, pb_byte_t *bytes, size_t count)
{
    struct wire *wire = stream->state;
    struct extent *buffered = &wire->buffered;
    for (size_t i = 0; i < count; i++, wire->position++) {
        if (wire->position < buffered->begin || wire->position >= buffered->end) {
            const ssize_t size = pread(wire->file, wire->buffer, sizeof wire->buffer, wire->position);
            if (size <= 0)
                return false;
            *buffered = (struct extent){wire->position, wire->position + size};
        }
        bytes[i] = wire->buffer[wire->position - buffered->begin];
    }
    return true;
}

static pb_istream_t stream_over(struct wire *wire, struct extent extent)
{
    wire->position = extent.begin;
    if (++wire->field_count > MOST_FIELDS)
        wire_fail(wire, "it has more than 8,000,000 fields", "export a part of the model");
    return (pb_istream_t){
        .callback = read_file, .state = wire, .bytes_left = (size_t)(extent.end - extent.begin)};
}

static bool decode_number(pb_istream_t *stream, enum encoding encoding, uint64_t *bits)
{
    if (encoding == ENCODING_VARINT)
        return pb_decode_varint(stream, bits);
    if (encoding == ENCODING_FIXED64)
        return pb_decode_fixed64(stream, bits);
    uint32_t narrow = 0;
    const bool was_read = pb_decode_fixed32(stream, &narrow);
    *bits = narrow;
    return was_read;
}

static bool decode_field(struct wire *wire, pb_istream_t *stream, struct field *field)
{
    pb_wire_type_t type = PB_WT_VARINT;
    bool is_over = false;
    if (!pb_decode_tag(stream, &type, &field->number, &is_over) || field->number == 0)
        return false;
    field->extent.begin = wire->position;
    const bool is_delimited = type == PB_WT_STRING;
    const bool is_varint = type == PB_WT_VARINT || is_delimited;
    const enum encoding fixed = type == PB_WT_32BIT ? ENCODING_FIXED32 : ENCODING_FIXED64;
    if ((!is_varint && type != PB_WT_32BIT && type != PB_WT_64BIT) ||
        !decode_number(stream, is_varint ? ENCODING_VARINT : fixed, &field->bits))
        return false;
    field->extent.end = wire->position;
    if (!is_delimited)
        return true;
    if (field->bits > stream->bytes_left)
        return false;
    field->extent = (struct extent){wire->position, wire->position + (int64_t)field->bits};
    return true;
}

bool wire_next(struct wire *wire, struct extent *message, struct field *field)
{
    if (wire->fault || message->begin >= message->end)
        return false;
    pb_istream_t stream = stream_over(wire, *message);
    *field = (struct field){0};
    if (!is_sound(wire, decode_field(wire, &stream, field)))
        return false;
    message->begin = field->extent.end;
    return true;
}

bool wire_next_number(struct wire *wire, struct extent *numbers, enum encoding encoding, uint64_t *bits)
{
    if (wire->fault || numbers->begin >= numbers->end)
        return false;
    pb_istream_t stream = stream_over(wire, *numbers);
    const bool was_read = decode_number(&stream, encoding, bits);
    numbers->begin = wire->position;
    return is_sound(wire, was_read);
}

bool wire_read(struct wire *wire, struct extent extent, unsigned char *bytes)
{
    pb_istream_t stream = stream_over(wire, extent);
    return is_sound(wire, pb_read(&stream, bytes, stream.bytes_left));
}

const char *wire_text(struct wire *wire, const struct field *field)
{
    const int64_t size = field->extent.end - field->extent.begin;
    if (size > MOST_TEXT_BYTES) {
        wire_fail(wire, "it has a name of more than 65,536 bytes", "shorten it");
        return "";
    }
    unsigned char *bytes = NEW_ARRAY(wire->arena, unsigned char, size + 1);
    wire_read(wire, field->extent, bytes);
    /* Control characters are replaced, since names reach the terminal in messages. */
    for (int64_t i = 0; i < size; i++)
        bytes[i] = bytes[i] < ' ' ? '?' : bytes[i];
    return (const char *)bytes;
}
