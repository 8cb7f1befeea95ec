/* A protobuf encoder of varints and strings, with the field numbers of onnx.proto. */
#include "tests/support/onnx_writer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/test.h"

void protobuf_put_varint(text_builder *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        PUSH(test_arena(), bytes, (char)(value | 0x80));
    PUSH(test_arena(), bytes, (char)value);
}

void protobuf_put_number(text_builder *bytes, unsigned field, int64_t value)
{
    protobuf_put_varint(bytes, field << 3);
    protobuf_put_varint(bytes, (uint64_t)value);
}

void protobuf_put_message(text_builder *bytes, unsigned field, text_builder message)
{
    protobuf_put_varint(bytes, field << 3 | 2);
    protobuf_put_varint(bytes, (uint64_t)message.count);
    EACH (byte, message)
        PUSH(test_arena(), bytes, *byte);
}

void protobuf_put_text(text_builder *bytes, unsigned field, const char *text)
{
    protobuf_put_message(bytes, field, (text_builder){arena_text(test_arena(), text), (int)strlen(text)});
}

name_list split_words(const char *text, const char *separators)
{
    name_list words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(arena_text(test_arena(), text), separators, &rest); word;
         word = strtok_r(NULL, separators, &rest))
        PUSH(test_arena(), &words, strcmp(word, "_") == 0 ? "" : word);
    return words;
}

static int64_t number_of(const char *word)
{
    return strtoll(word, NULL, 10);
}

text_builder onnx_encode_declaration(name_list words)
{
    ck_assert_ptr_nonnull(words.items);
    text_builder shape = {0}, tensor = {0}, type = {0}, value = {0};
    const name_list sizes = split_words(words.items[2], ",");
    EACH (size, sizes) {
        text_builder axis = {0};
        if (isdigit((unsigned char)**size))
            protobuf_put_number(&axis, 1, number_of(*size));
        else
            protobuf_put_text(&axis, 2, *size);
        protobuf_put_message(&shape, 1, axis);
    }
    protobuf_put_number(&tensor, 1, words.count > 3 ? number_of(words.items[3]) : 1);
    protobuf_put_message(&tensor, 2, shape);
    protobuf_put_message(&type, 1, tensor);
    protobuf_put_text(&value, 1, words.items[1]);
    protobuf_put_message(&value, 2, type);
    return value;
}

text_builder onnx_encode_initializer(name_list words)
{
    ck_assert_ptr_nonnull(words.items);
    text_builder tensor = {0}, raw = {0};
    const name_list numbers = split_words(words.items[2], ",");
    const char kind = words.items[0][0];
    protobuf_put_text(&tensor, 8, words.items[1]);
    protobuf_put_number(&tensor, 2, words.count > 3 ? number_of(words.items[3]) : (kind == 'i' ? 7 : 1));
    if (kind != 'w' && strcmp(words.items[0], "int") != 0)
        protobuf_put_number(&tensor, 1, numbers.count);
    EACH (number, numbers) {
        const union {
            float real;
            uint32_t bits;
        } single = {strtof(*number, NULL)};
        for (int i = 0; kind == 'f' && i < 4; i++)
            PUSH(test_arena(), &raw, (char)(single.bits >> (8 * i)));
        if (kind != 'f')
            protobuf_put_number(&tensor, kind == 'w' ? 1 : 7, number_of(*number));
    }
    protobuf_put_message(&tensor, 9, raw);
    return tensor;
}

/* A value is numbers, a text, "@name" for a caller's attribute, or a graph in braces with ";" and "~" for
 * line ends and spaces. */
static text_builder attribute(const char *word)
{
    text_builder bytes = {0};
    char *name = arena_text(test_arena(), word);
    char *value = strchr(name, '=');
    *value++ = 0;
    protobuf_put_text(&bytes, 1, name);
    const name_list numbers = split_words(value, ",");
    if (*value == '{')
        protobuf_put_message(&bytes, 6,
                             onnx_encode_graph(names_join(split_words(value, "{~}"), " ", test_arena()), 1));
    else if (*value == '@')
        protobuf_put_text(&bytes, 21, value + 1);
    else if (isalpha((unsigned char)*value))
        protobuf_put_text(&bytes, 4, value);
    else
        EACH (number, numbers)
            protobuf_put_number(&bytes, numbers.count > 1 ? 8 : 3, number_of(*number));
    return bytes;
}

static void put_names(text_builder *bytes, unsigned field, const char *list)
{
    const name_list names = split_words(list, ",");
    EACH (name, names)
        protobuf_put_text(bytes, field, *name);
}

text_builder onnx_encode_node(name_list words)
{
    ck_assert_ptr_nonnull(words.items);
    text_builder bytes = {0};
    const name_list op = split_words(words.items[0], ":");
    for (int i = 0; i < op.count; i++)
        protobuf_put_text(&bytes, i == 0 ? 4 : 8, op.items[i]);
    put_names(&bytes, 1, words.items[1]);
    put_names(&bytes, 2, words.items[2]);
    for (int i = 3; i < words.count; i++)
        protobuf_put_message(&bytes, 5, attribute(words.items[i]));
    return bytes;
}

text_builder onnx_encode_graph(const char *text, unsigned node_field)
{
    text_builder graph = {0};
    const name_list lines = split_words(text, strchr(text, '\n') ? "\n" : ";");
    EACH (line, lines) {
        const name_list words = split_words(*line, " ");
        ck_assert_int_ge(words.count, 3);
        if (isupper((unsigned char)words.items[0][0]))
            protobuf_put_message(&graph, node_field, onnx_encode_node(words));
        else if (strstr(words.items[0], "put"))
            protobuf_put_message(&graph, words.items[0][0] == 'i' ? 11 : 12, onnx_encode_declaration(words));
        else
            protobuf_put_message(&graph, 5, onnx_encode_initializer(words));
    }
    return graph;
}

text_builder onnx_encode_model(const char *text, int opset)
{
    text_builder model = {0}, version = {0};
    protobuf_put_number(&model, 1, 8);
    protobuf_put_number(&version, 2, opset);
    protobuf_put_message(&model, 8, version);
    protobuf_put_message(&model, 7, onnx_encode_graph(text, 1));
    return model;
}

const char *onnx_save(text_builder model)
{
    const char *path = test_path("model.onnx");
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_eq((int)fwrite(model.items, 1, (size_t)model.count, file), model.count);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}
