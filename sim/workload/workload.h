/* A workload is a network, held as a graph of layers that are each a loop nest. Operators differ only in the
 * nest that they describe, so nothing after the reader asks which operator a layer is. */
#pragma once

#include "sim/base/list.h"
#include "sim/base/table.h"
#include "sim/io/notes.h"
#include "sim/io/setting.h"
#include "sim/workload/regions/region.h"

enum { MAX_DIMENSIONS = MAX_RANK, MAX_TERMS = 3, MOST_LAYERS = 100000 };

/* TensorFloat is stored as fp32 is, and multiplied with fewer digits. */
enum number_format { NUMBER_FLOAT, NUMBER_TENSOR_FLOAT, NUMBER_INTEGER };

struct dtype {
    const char *name;
    int bits;
    enum number_format format;
};

enum tensor_kind { TENSOR_INPUT, TENSOR_WEIGHT, TENSOR_ACTIVATION };

struct tensor {
    const char *name; /* an activation has its layer's name */
    enum tensor_kind kind;
    struct shape shape;
    int64_t elements;          /* 1 or more */
    int64_t bytes;             /* the whole tensor's size; 0 for a measured layer's empty output */
    const struct dtype *dtype; /* of a weight or a cache, if it is not the workload's; or else NULL */
    int producer;              /* a layer, or NONE */
    int_list readers;          /* the layers that read it, in rising order and each once */
    bool states_dtype;         /* so the workload's `weight_dtype` does not apply */
    bool is_output;
    bool has_gradient; /* in training: it is a weight, or depends on one */
    bool is_state;     /* resident like a weight, but each sample has its own, and it is no parameter */
};

enum dimension_kind {
    DIMENSION_PARALLEL,
    DIMENSION_REDUCED,    /* by sum or max: a cut leaves partial results */
    DIMENSION_NORMALISED, /* a cut exchanges statistics */
    DIMENSION_SEQUENTIAL, /* cannot be cut */
};

/* A role is the part that a dimension plays for a design model, which sees every nest as a convolution. */
enum role {
    ROLE_BATCH,
    ROLE_GROUP, /* products that share neither operand: groups, heads */
    ROLE_OUT_CHANNEL,
    ROLE_IN_CHANNEL,
    ROLE_ROW,
    ROLE_COLUMN,
    ROLE_KERNEL_ROW,
    ROLE_KERNEL_COLUMN,
    ROLE_COUNT,
};

struct dimension {
    const char *name; /* a valid libconfig key */
    int64_t size;
    enum dimension_kind kind;
    enum role role;
    /* For a dimension indexed by data, as an embedding's rows are: how many of its indices are picked,
     * uniformly, at each point of the other dimensions. It is 0 for any other. A tile must hold its whole
     * span of the table, but is charged only for what it picks. A nest has at most one such dimension. */
    int64_t picks;
};

/* A term is stride x floor(dimension / divisor). The divisor gives groups: channel c is in group c /
 * divisor. */
struct term {
    int dimension;
    int64_t stride, divisor;
    int64_t multiplier; /* if not 0, it scales the dimension before the division; values have no gaps */
};

/* At a point of the nest, an operand's axis is read at offset + the sum of its terms, and at the width - 1
 * indices after that. Indices outside the axis are padding, and are dropped. The term that a cut of the axis
 * should follow comes first: H before Kh. */
struct axis {
    struct term terms[MAX_TERMS];
    int term_count;
    int64_t offset;
    int64_t width; /* 1, or the size of an axis that is read whole */
};

/* A dimension is in at most one term of an operand, so what a tile touches is one box of `shape`. */
struct operand {
    int tensor;
    struct shape shape;      /* as the nest sees it: the tensor's own, or a reshape of it */
    const struct axis *axes; /* one for each axis of `shape` */
};

/* The kind of work is what a design model must know of an operator beyond its nest. */
enum work_kind {
    WORK_MACS,       /* multiply-accumulates, spread evenly over the nest: most often one a point */
    WORK_ACTIVATION, /* one input, element by element; can be fused and done in place */
    WORK_NORM,       /* like an activation, with a scale and a shift */
    WORK_VECTOR,     /* any other work without MACs */
    WORK_VIEW,       /* no work: the output is the one input, seen in another way */
    WORK_MEASURED,   /* takes the times that the file states */
};

/* A fused layer does several products in one kernel, whose inner results never reach memory. */
enum fusion { FUSION_NONE, FUSION_ATTENTION, FUSION_RECURRENCE, FUSION_EXPERTS };

/* What a layer's backward pass needs of its forward one. */
enum backward_need { NEEDS_INPUTS, NEEDS_OUTPUT, NEEDS_NOTHING };

/* Some accelerators are built for one kind of product. Any that is neither of the others is linear. */
enum product_kind { PRODUCT_CONVOLUTION, PRODUCT_LINEAR, PRODUCT_RECURRENT, PRODUCT_KIND_COUNT };

extern const char *const product_kind_names[PRODUCT_KIND_COUNT];

struct layer {
    const char *name;
    const char *op;
    struct place place;
    enum work_kind work;
    struct dimension dimensions[MAX_DIMENSIONS];
    int dimension_count;
    LIST(struct operand) inputs; /* those named by `from`, in order, then the weights */
    struct operand output;       /* each axis follows one dimension; every parallel one has an axis */
    int channel_dimension;       /* the output's channels, or NONE */
    int statistic_count;         /* the values for each row that a cut of a normalised dimension exchanges */
    int64_t macs;
    const struct dtype *product_dtype; /* NULL if it multiplies in the workload's type */
    enum fusion fusion;
    enum backward_need backward_need;
    double masked_share;          /* the share of attention's MACs that are counted, but a kernel may skip */
    double forward_s, backward_s; /* a measured layer's times for the whole batch */
};

/* Each layer's MACs fit in 64 bits, but those of a large model's batch do not. */
__extension__ typedef __int128 mac_total;

struct workload {
    const char *name;
    const char *file;
    name_list notes;
    const struct setting *settings; /* the tree that it was read from */
    const char *until;              /* the layer at which it was made to end, or NULL */
    const struct dtype *dtype;      /* of activations, and of all else that states no type of its own */
    int64_t batch;                  /* the first axis of the first input */
    LIST(struct tensor) tensors;
    LIST(struct layer) layers; /* at least one; each comes after those that it reads */
    struct table layer_names;
    mac_total macs;
    int64_t mac_weights; /* elements of the weights that MACs multiply by, shared ones once */
    int64_t parameters;  /* elements of all weights */
};

enum attention { ATTENTION_USUAL, ATTENTION_FUSED, ATTENTION_PLAIN };

/* How the software computes two parts of a transformer. With LOSS_AS_WRITTEN, no loss is added. */
struct transformer_kernels {
    enum { LOSS_AS_WRITTEN, LOSS_FUSED, LOSS_UNFUSED } loss;
    enum { GLU_FUSED, GLU_UNFUSED } glu;
};

/* Options that change a workload as it is read. A zero field keeps what the file says. */
struct workload_options {
    int64_t batch;
    const char *dtype;
    const char *until; /* a layer: it becomes the one output, and layers that it does not need are dropped */
    int64_t profile_batch;    /* the batch at which a profile was measured */
    name_list sizes;          /* each "NAME=SIZE", for a model's symbolic sizes */
    const char *weight_dtype; /* of the weights that MACs multiply by */
    const char *cache_dtype;
    bool is_trained; /* the file's types for weights and products do not apply, and fp8 only to products */
    /* The remaining options are for a transformer that is built from its configuration. */
    int64_t sequence; /* tokens in a sample */
    bool decodes;     /* makes one new token, after `sequence` cached ones */
    enum attention attention;
    struct transformer_kernels kernels;
};

/* Read a workload from a file of any format in readers/, or from settings, which must outlive the workload.
 * `options` may be NULL. */
struct workload *workload_read(const char *path, const struct workload_options *options, struct arena *arena,
                               struct error *error);
struct workload *workload_from_settings(const struct setting *root, const struct workload_options *options,
                                        struct arena *arena, struct error *error);

/* Returns the same network at another batch size. Layers and tensors keep their indices. */
struct workload *workload_at_batch(const struct workload *workload, int64_t batch, struct arena *arena,
                                   struct error *error);

bool workload_check_trainable(const struct workload *workload, struct error *error);

/* Returns NULL, with an error at `place`, if no data type has this name. */
const struct dtype *dtype_find(const char *name, struct place place, struct error *error);

/* Return the index of the layer or dimension with this name, or NONE. */
int workload_find_layer(const struct workload *workload, const char *name);
int layer_find_dimension(const struct layer *layer, const char *name);

enum product_kind layer_product_kind(const struct layer *layer);

/* Returns the size of so many of the tensor's elements, rounded up to bytes. */
int64_t tensor_bytes(const struct tensor *tensor, int64_t elements);
