/* Encodes ONNX models for tests from a short text, which has a line for each part:
 *
 *     input x batch,3,8,8        an input ("," for a scalar); a fourth word is its type's number
 *     weight w 4,3,3,3           an initializer without data, likewise
 *     ints s 0,-1                a list of whole numbers; `int` for a scalar, `floats` for reals
 *     Conv x,w y pads=1,1,1,1    a node: inputs ("_" for none), outputs, attributes
 *     Block:wide x y             a call of one overload of a function
 */
#pragma once

#include "sim/base/text.h"
#include "sim/io/names.h"

text_builder onnx_encode_model(const char *text, int opset);

/* Writes "model.onnx" in the test's folder, and returns its path. */
const char *onnx_save(text_builder model);

/* Encode one part, for a model that the text cannot describe. `node_field` is 1 in a graph, 7 in a
 * function. */
text_builder onnx_encode_graph(const char *text, unsigned node_field);
text_builder onnx_encode_node(name_list words);
text_builder onnx_encode_declaration(name_list words);
text_builder onnx_encode_initializer(name_list words);

/* Cuts text at any of the separators. The word "_" becomes an empty one. */
name_list split_words(const char *text, const char *separators);

void protobuf_put_varint(text_builder *bytes, uint64_t value);
void protobuf_put_number(text_builder *bytes, unsigned field, int64_t value);
void protobuf_put_text(text_builder *bytes, unsigned field, const char *text);
void protobuf_put_message(text_builder *bytes, unsigned field, text_builder message);
