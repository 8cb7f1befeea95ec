/* A network as a graph of loop nests. Operators differ only in the nest that they describe: nothing past
 * the reader asks which operator a layer is. */
#pragma once

#include "sim/base/list.h"
#include "sim/base/table.h"
#include "sim/io/names.h"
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
    int64_t elements; /* 1 or more */
    int64_t bytes;    /* of the whole; 0 for the empty output of a measured layer */
    int producer;     /* a layer, or NONE */
    int_list readers; /* layers, rising, each once */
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

/* The part that a dimension plays for a design model, which sees every nest as a convolution. */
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
    /* 0, or how many of its indices the data picks at each point of the others, taken as uniform. A tile must
     * hold its whole span of a table, but is charged only for what it picks. A nest has one such at most. */
    int64_t picks;
};

/* stride x floor(dimension / divisor). The divisor gives groups: output channel c is in group c / divisor. */
struct term {
    int dimension;
    int64_t stride, divisor;
    int64_t multiplier; /* 0, or it scales the dimension before the division, and the values have no gaps */
};

/* At a point of the nest an operand's axis is read at offset + the sum of its terms, and the width - 1
 * indices after that. Indices outside the axis are padding, and are dropped. The term that a cut of the
 * axis should follow comes first: H before Kh. */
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

/* What a design model must know of an operator beyond its nest. */
enum work_kind {
    WORK_MACS,       /* multiply-accumulates, spread evenly over the nest: most often one a point */
    WORK_ACTIVATION, /* one input, element by element; can be fused and done in place */
    WORK_NORM,       /* likewise, with a scale and a shift */
    WORK_VECTOR,     /* any other work without MACs */
    WORK_VIEW,       /* none: the output is the one input, seen otherwise */
    WORK_MEASURED,   /* stated times */
};

/* Work with MACs that is several products in one kernel, whose inner results never reach memory. */
enum fusion { FUSION_NONE, FUSION_ATTENTION, FUSION_RECURRENCE, FUSION_EXPERTS };

struct layer {
    const char *name;
    const char *op;
    struct place place;
    enum work_kind work;
    struct dimension dimensions[MAX_DIMENSIONS];
    int dimension_count;
    LIST(struct operand) inputs; /* those named by `from`, in order, then the weights */
    struct operand output;       /* each axis is one dimension, directly; no parallel one is absent */
    int channel_dimension;       /* the output's channels, or NONE */
    int statistic_count;         /* values a row that a cut of a normalised dimension exchanges */
    int64_t macs;
    enum fusion fusion;
    double masked_share;          /* of attention's MACs: they are counted, but a kernel may skip them */
    double forward_s, backward_s; /* of a measured layer, for the whole batch */
};

/* Each layer's MACs fit in 64 bits, but those of a large model's batch do not. */
__extension__ typedef __int128 mac_total;

struct workload {
    const char *name;
    const char *file;
    const char *note;               /* what its reader had to assume, or NULL */
    const struct setting *settings; /* that it was read from */
    const char *until;              /* the layer at which it was made to end, or NULL */
    const struct dtype *dtype;
    int64_t batch; /* the first axis of the first input */
    LIST(struct tensor) tensors;
    LIST(struct layer) layers; /* each after those that it reads; at least one */
    struct table layer_names;
    mac_total macs;
    int64_t mac_weights; /* elements of the weights that MACs multiply by, shared ones once */
    int64_t parameters;  /* elements of all weights */
};

enum attention { ATTENTION_USUAL, ATTENTION_FUSED, ATTENTION_PLAIN };

/* What the command line may change as a workload is read. Zero leaves the file's own. */
struct workload_options {
    int64_t batch;
    const char *dtype;
    const char *until; /* a layer: it becomes the one output, and layers that it does not need are dropped */
    int64_t profile_batch; /* at which a profile was measured */
    name_list sizes;       /* each "NAME=SIZE", for a model's symbolic sizes */
    /* For a transformer that is built from its configuration. */
    int64_t sequence; /* tokens in a sample */
    bool decodes;     /* one new token, after `sequence` that are cached */
    enum attention attention;
};

/* The file may have any format of readers/readers.h. `options` may be NULL. `root` must outlive the workload.
 */
struct workload *workload_read(const char *path, const struct workload_options *options, struct arena *arena,
                               struct error *error);
struct workload *workload_from_settings(const struct setting *root, const struct workload_options *options,
                                        struct arena *arena, struct error *error);

/* The same network at another batch size. Layers and tensors keep their indices. */
struct workload *workload_at_batch(const struct workload *workload, int64_t batch, struct arena *arena,
                                   struct error *error);

bool workload_check_trainable(const struct workload *workload, struct error *error);

/* NULL, with an error at `place`, if there is none such. */
const struct dtype *dtype_find(const char *name, struct place place, struct error *error);

/* A layer's index, or NONE. */
int workload_find_layer(const struct workload *workload, const char *name);
int layer_find_dimension(const struct layer *layer, const char *name);

/* The bytes of `elements` of the tensor's elements, rounded up. */
int64_t tensor_bytes(const struct tensor *tensor, int64_t elements);
