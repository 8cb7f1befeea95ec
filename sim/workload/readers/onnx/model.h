/* Holds the parts of an ONNX file that shapes depend on. A text that the file leaves out is "". */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/regions/region.h"

/* Only a tensor this small has its elements read or worked out: it may be a shape, axes or scales. */
enum { MOST_KNOWN = 256, MOST_NESTING = 16 };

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
    TYPE_COUNT,
};

typedef LIST(double) number_list;

/* A stored tensor, or the declaration of one. */
struct onnx_tensor {
    const char *name;
    enum element_type type;
    bool has_shape;
    integer_list sizes;  /* -1 where a declaration gives none */
    name_list symbols;   /* in a declaration, one for each axis */
    number_list numbers; /* the elements; they were not read if their count is wrong */
};

typedef LIST(struct onnx_tensor) onnx_tensors;

struct onnx_attribute {
    const char *name, *text;
    const char *reference; /* in a function: the caller's attribute that it stands for */
    number_list numbers;
    bool is_list, is_real;
    const struct onnx_tensor *tensor;
    const struct onnx_graph *graph;
};

typedef LIST(struct onnx_attribute) onnx_attributes;

struct onnx_node {
    const char *name, *op, *domain;
    name_list inputs, outputs;
    onnx_attributes attributes;
};

struct onnx_graph {
    LIST(struct onnx_node) nodes;
    onnx_tensors initializers, inputs, outputs, annotations;
};

struct onnx_function {
    struct onnx_node signature; /* its attributes are the defaults */
    struct onnx_graph body;
};

struct onnx_model {
    int64_t opset;
    struct onnx_graph graph;
    LIST(struct onnx_function) functions;
};

bool onnx_model_read(const char *path, struct onnx_model *model, struct arena *arena, struct error *error);

/* Returns ONNX's type with that number, or TYPE_FLOAT for an unknown number. */
enum element_type onnx_type(int64_t number);
