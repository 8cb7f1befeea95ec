/* A protobuf encoder of varints and strings, with the field numbers of Chakra's et_def.proto. */
#include "tests/support/chakra_writer.h"

#include <string.h>
#include <zlib.h>

static void add_varint(text_builder *out, uint64_t value, struct arena *arena)
{
    for (; value >= 0x80; value >>= 7)
        PUSH(arena, out, (char)(value | 0x80));
    PUSH(arena, out, (char)value);
}

static void add_number(text_builder *out, int field, int64_t value, struct arena *arena)
{
    add_varint(out, (uint64_t)field << 3, arena);
    add_varint(out, (uint64_t)value, arena);
}

/* Field 0 stands for a record, which has no tag. */
static void add_message(text_builder *out, int field, text_builder message, struct arena *arena)
{
    if (field > 0)
        add_varint(out, (uint64_t)field << 3 | 2, arena);
    add_varint(out, (uint64_t)message.count, arena);
    EACH (byte, message)
        PUSH(arena, out, *byte);
}

static text_builder bytes_of(const char *text, struct arena *arena)
{
    return (text_builder){arena_text(arena, text), (int)strlen(text)};
}

static text_builder first_field(const char *text, struct arena *arena)
{
    text_builder out = {0};
    add_message(&out, 1, bytes_of(text, arena), arena);
    return out;
}

static text_builder encode_attribute(const struct written_attribute *attribute, struct arena *arena)
{
    text_builder out = first_field(attribute->name, arena);
    text_builder packed = {0};
    text_builder list = {0};
    for (const char *truth = attribute->truths; truth && *truth; truth++)
        add_varint(&packed, *truth == '1', arena);
    add_message(&list, 1, packed, arena);
    if (attribute->truths)
        add_message(&out, 28, list, arena);
    else if (attribute->text)
        add_message(&out, 29, bytes_of(attribute->text, arena), arena);
    else
        add_number(&out, attribute->field ? attribute->field : 9, attribute->number, arena);
    return out;
}

static text_builder encode_node(const struct written_node *node, struct arena *arena)
{
    text_builder out = {0};
    text_builder after = {0};
    add_number(&out, 1, node->id, arena);
    if (node->name)
        add_message(&out, 2, bytes_of(node->name, arena), arena);
    add_number(&out, 3, node->type, arena);
    if (node->controller)
        add_number(&out, 4, node->controller, arena);
    for (int i = 0; i < MOST_WRITTEN && node->after[i]; i++)
        add_varint(&after, (uint64_t)node->after[i], arena);
    if (after.count > 0)
        add_message(&out, 5, after, arena);
    if (node->duration_us)
        add_number(&out, 7, node->duration_us, arena);
    if (node->inputs)
        add_message(&out, 8, first_field(node->inputs, arena), arena);
    for (int i = 0; i < MOST_WRITTEN && node->attributes[i].name; i++)
        add_message(&out, 10, encode_attribute(&node->attributes[i], arena), arena);
    return out;
}

text_builder chakra_encode(const struct written_node *nodes, struct arena *arena)
{
    text_builder out = {0};
    add_message(&out, 0, first_field("0.0.4", arena), arena);
    for (; nodes->id != 0; nodes++)
        add_message(&out, 0, encode_node(nodes, arena), arena);
    return out;
}

bool chakra_write(const char *prefix, int rank, text_builder bytes, bool compress, struct arena *arena)
{
    gzFile file = gzopen(arena_printf(arena, "%s.%d.et", prefix, rank), compress ? "wb" : "wbT");
    if (!file)
        return false;
    const bool written = gzwrite(file, bytes.items, (unsigned)bytes.count) == bytes.count;
    return gzclose(file) == Z_OK && written;
}

bool chakra_write_training(const char *prefix, struct training_trace training, struct arena *arena)
{
    const struct written_attribute on_device = {"is_cpu_op", .field = 27};
    struct written_node *nodes = NEW_ARRAY(arena, struct written_node, 3 * training.layers + 1);
    int count = 0;
    for (; count < training.layers; count++)
        nodes[count] =
            (struct written_node){count + 1, TRACE_COMPUTE, training.forward_us,
                                  {count},   {on_device},   .name = arena_printf(arena, "forward%d", count)};
    for (int layer = training.layers - 1, last = count; layer >= 0; layer--, count += 2) {
        nodes[count] =
            (struct written_node){count + 1, TRACE_COMPUTE, training.backward_us,
                                  {last},    {on_device},   .name = arena_printf(arena, "backward%d", layer)};
        last = count + 1;
        nodes[count + 1] = (struct written_node){
            count + 2,
            TRACE_COLLECTIVE,
            0,
            {last},
            {on_device, {"comm_type", WRITTEN_ALL_REDUCE}, {"comm_size", training.gradient_bytes}},
            .name = "all_reduce"};
    }
    const text_builder bytes = chakra_encode(nodes, arena);
    for (int rank = 0; rank < training.ranks; rank++)
        if (!chakra_write(prefix, rank, bytes, false, arena))
            return false;
    return true;
}
