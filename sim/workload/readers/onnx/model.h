/* Holds the parts of an ONNX file that shapes depend on. A text that the file leaves out is "". */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/readers/onnx/types.h"
#include "sim/workload/regions/region.h"

/* Only a tensor this small has its elements read or worked out: it may be a shape, axes or scales. */
enum { MOST_KNOWN = 256, MOST_NESTING = 16 };

typedef LIST(double) number_list;

/* A stored tensor, or the declaration of one. */
struct onnx_tensor {
    const char *name;
    enum element_type type;
    bool has_shape;
    bool repeats;        /* its stored values seem to be the same at each index of its first axis */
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
    const char *overload; /* tells functions of one name apart */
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
