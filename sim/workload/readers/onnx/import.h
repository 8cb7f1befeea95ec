/* The state and helpers for translating ONNX nodes. Each operator works out its output's shape and writes
 * layers that read its inputs. A layer of constants alone is never written. Its result is one more constant,
 * so the same code folds shape arithmetic, masks and tables.
 *
 * Every activation knows which of its axes grows with the batch, and layers are written so that they follow
 * it. A node that mixes samples fixes the batch at its present size instead.
 *
 * Only the first error is kept, and it ends the translation after the current node. Until then, helpers
 * return harmless values. */
#pragma once

#include "sim/base/number.h"
#include "sim/workload/readers/onnx/model.h"
#include "sim/workload/workload.h"

/* A constant shares its origin with its copies, casts and transposes, so that a weight counts once. */
struct origin {
    const char *name;
    const char *declared; /* its name under `weights`, once it has one */
    struct shape declared_shape;
    const char *owner; /* the first layer that has it as its own weight, if any */
    const char *owner_op;
    bool is_owner_transposed;
};

struct value {
    struct shape shape; /* as in ONNX: a scalar has rank 0, and is [1] in the tree */
    enum element_type type;
    /* These fields describe an activation. */
    const char *name;
    bool is_input;
    int batch_axis;      /* or NONE */
    int64_t batch_outer; /* that axis is [batch_outer, batch, the rest], merged */
    /* These fields describe a constant. `origin` is NULL for an activation. */
    struct origin *origin;
    bool is_transposed;    /* it is the transpose of its origin, a matrix */
    const double *numbers; /* NULL where unknown */
};

struct importer {
    const char *path;
    const struct onnx_model *model;
    struct arena *arena;   /* holds the tree of settings */
    struct arena *scratch; /* holds all else */
    struct error *error;
    bool has_failed;

    struct setting *inputs, *weights, *layers;
    struct table names; /* the names already used in the tree */
    int64_t batch;
    const char *batch_fixed_by; /* why the batch cannot change, or NULL */
    name_list notes;
    int folded_products;
    int64_t folded_elements;
    double type_votes[TYPE_COUNT];

    /* The remaining fields describe the node being translated. */
    const struct onnx_node *node;
    const struct onnx_operator *row;
    const char *label;
    const struct value **operands; /* NULL where one is left out */
    int operand_count;
    const struct value **results; /* one for each output; an operator sets those after the first */
};

struct onnx_operator {
    const char *name;
    const struct value *(*translate)(struct importer *importer); /* returns NULL after an error */
    int required;                                                /* how many operands cannot be left out */
    const char *op;       /* our operator, or its kind, where `translate` serves several */
    const char *operands; /* the indices of the inputs that count, as digits; NULL for all */
    bool owns_weights;    /* operands after the first are weights, even if the graph lists them as inputs */
};

const struct onnx_operator *onnx_operator_find(const struct onnx_node *node);

/* node.c gives access to the current node. */
const struct value *onnx_refuse(struct importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
void onnx_note(struct importer *importer, const char *note);
const struct value *onnx_operand(const struct importer *importer, int index);
bool onnx_wants(const struct importer *importer, int output);
const struct onnx_attribute *onnx_attribute(const struct onnx_node *node, const char *name);
int64_t onnx_integer(const struct importer *importer, const char *name, int64_t fallback);
const char *onnx_text(const struct importer *importer, const char *name, const char *fallback);
/* Read the attribute `name` or, as in later opsets, the constant `operand`. Without either the list is
 * empty. */
number_list onnx_numbers(struct importer *importer, const char *name, int operand);
integer_list onnx_integers(struct importer *importer, const char *name, int operand);
struct shape onnx_shape(struct importer *importer, integer_list sizes);
/* Checks an axis, which may count from the end, and counts it from 0. onnx_axis_set gives a bit for each. */
int onnx_axis(struct importer *importer, int64_t axis, int rank);
unsigned onnx_axis_set(struct importer *importer, integer_list axes, int rank);
/* Converts to an integer, clamped to +-2^60 so that a few can be added. */
int64_t onnx_whole(double number);
/* These products are clamped to +-2^60 too, which is more than any tensor may have. */
int64_t onnx_product(int64_t a, int64_t b);
int64_t onnx_elements(const struct shape *shape, int begin, int end);

/* tree.c makes values and layers. */
struct new_layer {
    struct setting *keys; /* the caller adds the operator's own */
    struct value *value;  /* has the type and the batch axis of the first activation read */
};

const char *onnx_name(struct importer *importer, const char *wanted);
bool onnx_check_shape(struct importer *importer, struct shape *shape);
struct value *onnx_constant(struct importer *importer, const char *name, struct shape shape,
                            enum element_type type);
struct value *onnx_copy(struct importer *importer, const struct value *value);
/* Returns room for a constant's elements, or NULL if it is an activation or they are too many. */
double *onnx_make_known(struct importer *importer, struct value *value);
void onnx_declare(struct importer *importer, struct setting *list, const char *name,
                  const struct shape *shape);
/* Write a layer. `part` ends the name of a helper layer, and is NULL for the node's main one. */
struct new_layer onnx_layer_of(struct importer *importer, const char *op, const char *part,
                               const struct value *const *sources, int count, struct shape shape);
struct new_layer onnx_layer(struct importer *importer, const char *op, const char *part,
                            const struct value *source, struct shape shape);
void onnx_put(struct importer *importer, struct setting *keys, const char *name, const int64_t *values,
              int count);
void onnx_put_shape(struct importer *importer, struct setting *keys, const struct shape *shape);
void onnx_own_weight(struct importer *importer, struct new_layer layer, const struct value *weight,
                     bool is_transposed);
void onnx_fix_batch(struct importer *importer);
/* Notes that the node mixes the elements along `axes`, a bit each. If the batch lies there, it is fixed. */
void onnx_mix_axes(struct importer *importer, const struct value *value, unsigned axes);
void onnx_count_product(struct importer *importer, const struct value *data, const struct value *filters);

/* views.c makes views. Each function returns `value` itself where nothing changes. */
const struct value *onnx_reshaped(struct importer *importer, const struct value *value, struct shape shape,
                                  const char *part);
const struct value *onnx_transposed(struct importer *importer, const struct value *value,
                                    const int64_t *order, const char *part);
const struct value *onnx_sliced(struct importer *importer, const struct value *value, int axis,
                                struct span span, int64_t step, const char *part);
const struct value *onnx_expanded(struct importer *importer, const struct value *value, struct shape shape);

/* elementwise.c broadcasts and combines values. */
bool onnx_broadcast(struct importer *importer, struct shape *shape, const struct shape *other);
/* Finds the batch axis of `result` among the first `rank` axes, along which `sources` broadcast, and drops
 * the repeats of constants along it. */
void onnx_align_batch(struct importer *importer, const struct value **sources, int count,
                      struct value *result, int rank);
struct value *onnx_combined(struct importer *importer, const char *op, const char *part,
                            const struct value *const *sources, int count);

/* fold.c works out the elements of constants. */
/* Gives `result` the elements of `source`, if known, from `offset` and with a stride for each axis. */
void onnx_fold_strided(struct importer *importer, struct value *result, const struct value *source,
                       int64_t offset, const int64_t *strides);
void onnx_fold_elementwise(struct importer *importer, struct value *result);
const struct value *onnx_stored(struct importer *importer, const struct onnx_tensor *tensor,
                                const char *name);

/* inputs.c and graph.c bind names to values. A scope holds those of one graph or function. */
struct scope {
    struct table indices;
    LIST(const struct value *) values; /* NULL for an output that we do not make */
    const struct scope *outer;
};

void onnx_bind(struct importer *importer, struct scope *scope, const char *name, const struct value *value);
bool onnx_add_inputs(struct importer *importer, struct scope *scope, const struct workload_options *options);
/* Translates all nodes. Returns the values of the model's outputs, or NULL after an error. */
const struct value **onnx_translate_graph(struct importer *importer, const struct workload_options *options);
