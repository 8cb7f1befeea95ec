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

enum origin_kind {
    ORIGIN_COMPUTED, /* such as a mask or a table of positions */
    ORIGIN_LEARNED,  /* stored in the file, or made of such values one by one */
    ORIGIN_REPEATED, /* made by broadcasting something smaller */
};

/* A constant shares its origin with its copies, casts and views, so that a weight counts once. */
struct origin {
    const char *name;
    enum origin_kind kind;
    struct setting *declaration; /* its entry under `weights`, once it has one */
    struct shape declared_shape;
    bool is_declared_transposed;
    struct setting *owner; /* the first layer that has it as its own weight, if any */
    struct shape owned_shape;
    bool is_owner_transposed;
    /* How a product reads it; the type is 0 until one does. */
    enum element_type product_type;
    double scale_bits;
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
    name_list *notes;           /* in `arena` */
    int folded_products;
    int64_t folded_elements;
    double product_votes[TYPE_COUNT], activation_votes[TYPE_COUNT];
    LIST(struct origin *) multiplied;
    struct unused unused_attributes;
    /* The names of constants that are read in ways which a layer's own weight cannot serve. A translation
     * that finds any is done again, and then declares them from the start. */
    struct table *shared_names;

    /* The remaining fields describe the node being translated. */
    const struct onnx_node *node;
    const struct onnx_operator *row;
    const char *label;
    uint64_t read_attributes;      /* a bit for each */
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
    bool is_standard;     /* other domains have the name for another operator */
};

const struct onnx_operator *onnx_operator_find(const struct onnx_node *node);

/* node.c gives access to the current node. */
const struct value *onnx_refuse(struct importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
const struct value *onnx_operand(const struct importer *importer, int index);
bool onnx_wants(const struct importer *importer, int output);
const struct onnx_attribute *onnx_attribute(const struct onnx_node *node, const char *name);
/* Returns the current node's attribute, or NULL. This and the functions below mark it as used. */
const struct onnx_attribute *onnx_given(struct importer *importer, const char *name);
void onnx_note_unused_attributes(struct importer *importer);
int64_t onnx_integer(struct importer *importer, const char *name, int64_t fallback);
const char *onnx_text(struct importer *importer, const char *name, const char *fallback);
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
struct setting *onnx_declare(struct importer *importer, struct setting *list, const char *name,
                             const struct shape *shape);
/* Write a layer. `part` ends the name of a helper layer, and is NULL for the node's main one. */
struct new_layer onnx_layer_of(struct importer *importer, const char *op, const char *part,
                               const struct value *const *sources, int count, struct shape shape);
struct new_layer onnx_layer(struct importer *importer, const char *op, const char *part,
                            const struct value *source, struct shape shape);
void onnx_put(struct importer *importer, struct setting *keys, const char *name, const int64_t *values,
              int count);
void onnx_put_shape(struct importer *importer, struct setting *keys, const struct shape *shape);
void onnx_fix_batch(struct importer *importer);
/* Notes that the node mixes the elements along `axes`, a bit each. If the batch lies there, it is fixed. */
void onnx_mix_axes(struct importer *importer, const struct value *value, unsigned axes);

/* weights.c makes constants the weights of the tree, each once and in its own type. */
/* Returns the name under which a layer reads the constant. */
const char *onnx_declared_weight(struct importer *importer, const struct value *weight);
bool onnx_must_declare(const struct importer *importer, const struct origin *origin);
void onnx_own_weight(struct importer *importer, struct new_layer layer, const struct value *weight,
                     bool is_transposed);
void onnx_count_product(struct importer *importer, const struct value *data, const struct value *filters);
/* Chooses the workload's type, and gives the weights that have another their own. */
const char *onnx_choose_types(struct importer *importer);

/* views.c makes views. Each function returns `value` itself where nothing changes. */
const struct value *onnx_reshaped(struct importer *importer, const struct value *value, struct shape shape,
                                  const char *part);
const struct value *onnx_transposed(struct importer *importer, const struct value *value,
                                    const int64_t *order, const char *part);
const struct value *onnx_sliced(struct importer *importer, const struct value *value, int axis,
                                struct span span, int64_t step, const char *part);
const struct value *onnx_expanded(struct importer *importer, const struct value *value, struct shape shape);

/* movement.c copies values. Sources that are NULL or empty are left out of a join. */
const struct value *onnx_joined(struct importer *importer, const struct value *const *sources, int count,
                                int64_t written_axis, const char *name);
/* Returns the value, stretched or shrunk to a shape of the same rank. */
const struct value *onnx_stretched(struct importer *importer, const struct value *value, struct shape shape);

/* elementwise.c broadcasts and combines values. */
bool onnx_broadcast(struct importer *importer, struct shape *shape, const struct shape *other);
const struct value *onnx_without_repeats(struct importer *importer, const struct value *constant, int axis,
                                         bool is_factor);
/* Finds the batch axis of `result` among the first `rank` axes, along which `sources` broadcast, and drops
 * the repeats of constants along it. A computed constant counts as such a repeat, unless `are_factors`. */
void onnx_align_batch(struct importer *importer, const struct value **sources, int count,
                      struct value *result, int rank, bool are_factors);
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
/* Translates all nodes. Returns the values of the model's outputs, which are NULL if the option `until` ends
 * it before; or NULL after an error. */
const struct value **onnx_translate_graph(struct importer *importer, const struct workload_options *options);
