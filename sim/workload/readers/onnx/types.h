/* ONNX's types of elements. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The values are those of onnx.proto. */
enum element_type {
    TYPE_FLOAT = 1,
    TYPE_UINT8,
    TYPE_INT8,
    TYPE_UINT16,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_STRING,
    TYPE_BOOL,
    TYPE_FLOAT16,
    TYPE_DOUBLE,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_BFLOAT16 = 16,
    TYPE_FLOAT8_E4M3,
    TYPE_FLOAT8_E4M3_UZ,
    TYPE_FLOAT8_E5M2,
    TYPE_FLOAT8_E5M2_UZ,
    TYPE_UINT4,
    TYPE_INT4,
    TYPE_FLOAT4,
    TYPE_FLOAT8_E8M0,
    TYPE_UINT2,
    TYPE_INT2,
    TYPE_COUNT,
};

/* Returns ONNX's type with that number, or TYPE_FLOAT for an unknown number. */
enum element_type onnx_type(int64_t number);

/* Returns the name of our type that is stored in as many bits. */
const char *onnx_type_name(enum element_type type);
int onnx_type_bits(enum element_type type);
bool onnx_type_is_whole(enum element_type type);

/* Says whether the type is one of those that shapes, indices and masks have. */
bool onnx_type_is_index(enum element_type type);

/* Returns the value that a cast to the type gives. */
double onnx_rounded(double number, enum element_type type);
