/* The helpers with which an operator builds its nest. An operator reads its keys, adds its dimensions, adds
 * an operand for each of its inputs in order, then its weights, and last its output. */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/workload.h"

/* With this many elements, a tensor's size in bits still fits in 64 bits. */
#define MOST_ELEMENTS ((int64_t)1 << 56)

/* An axis read with gaps is a list of spans, which must stay small. */
enum { MOST_GAPS = 1 << 22 };

struct layer_builder {
    struct workload *workload;
    int64_t file_batch;        /* the batch for which measured times and sizes are stated */
    struct table weight_names; /* finds the weights that operators have made */
    int64_t total_bytes;
    struct arena *arena;
    struct error *error;

    /* The remaining fields describe the layer being built. */
    struct layer *layer;
    const struct setting *setting;
    const char *weight_owner;   /* the layer after which its weights are named */
    int_list sources;           /* the tensors that `from` names */
    const struct shape *shapes; /* the shapes of those tensors */
};

typedef bool nest_builder(struct layer_builder *builder);

struct operation {
    const char *name;
    nest_builder *build;
    int least_inputs, most_inputs;
    enum backward_need backward_need;
};

/* Returns the layer's operator; or NULL, with an error, if its `op` is missing or unknown. */
const struct operation *operation_find(const struct setting *layer, struct arena *arena, struct error *error);

/* Use as `return REFUSE(...)`. It sets an error that names the layer, at the line of `key`. */
void builder_refuse(const struct layer_builder *builder, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define REFUSE(...) (builder_refuse(__VA_ARGS__), false)

/* Reads the operator's own keys; `keys` may be NULL. */
bool builder_read_keys(const struct layer_builder *builder, const struct key *keys, void *fields);

/* Reads an optional key, declared as KEY_ANY, that names one of `rank` axes. -1 is the last. */
bool builder_read_axis(const struct layer_builder *builder, const struct setting *value, int fallback,
                       int rank, int *axis);

const char *builder_input_text(const struct layer_builder *builder, int input);

int builder_add_dimension(struct layer_builder *builder, const char *name, int64_t size,
                          enum dimension_kind kind, enum role role);

/* Sets the kind of work, and adds a parallel dimension for each axis. Their names (N, C, ...) go by the
 * rank. */
void builder_start_nest(struct layer_builder *builder, enum work_kind work, const struct shape *shape);

static inline struct axis axis_following(int dimension)
{
    return (struct axis){.terms = {{dimension, 1, 1}}, .term_count = 1, .width = 1};
}

static inline struct axis axis_whole(int64_t size)
{
    return (struct axis){.width = size};
}

/* Adds the next input, seen as `shape`, and returns its axes for the caller to change. At first they follow
 * the nest's last dimensions, and an axis whose size differs from its dimension's is read whole. */
struct axis *builder_add_input(struct layer_builder *builder, const struct shape *shape);

/* Adds the next input, seen with the sizes of `dimensions`, which its axes follow directly. */
void builder_add_input_following(struct layer_builder *builder, const int *dimensions, int count);

/* Add a weight or the output with the sizes of `dimensions`, and an operand that follows them directly. */
bool builder_add_weight(struct layer_builder *builder, const char *part, const int *dimensions, int count);
bool builder_add_output(struct layer_builder *builder, const int *dimensions, int count);

/* Adds a weight whose axes the caller gives. */
bool builder_add_weight_operand(struct layer_builder *builder, const char *part, const struct shape *shape,
                                const struct axis *axes);

/* Adds attention's sinks, a weight for each head. The heads are the axes of queries or scores between the
 * first and the last two. */
bool builder_add_sinks(struct layer_builder *builder, int rank);

/* Adds a cache, which holds the `length` indices of `axis` that precede an input and is read as the input
 * is. */
bool builder_add_cache(struct layer_builder *builder, const char *part, int input, int axis, int64_t length);

/* Gives the output's tensor another shape than the nest sees, with as many elements. */
bool builder_reshape_output(struct layer_builder *builder, const struct shape *shape);

/* Multiplies the layer's MACs, which start at 1, by each factor. Use it if a point is not exactly one MAC. */
bool builder_count_macs(struct layer_builder *builder, const int64_t *factors, int count);

/* Add an output that follows every dimension, in order. An opaque output has a stated size. */
bool builder_add_whole_output(struct layer_builder *builder);
bool builder_add_opaque_output(struct layer_builder *builder, int64_t bytes);

/* Adds a weight of a stated size, which every tile reads whole. */
bool builder_add_opaque_weight(struct layer_builder *builder, int64_t bytes);

/* Sets the tensor's bytes, and counts them against the limit for all tensors. */
bool builder_size_tensor(struct layer_builder *builder, struct tensor *tensor, int64_t bytes,
                         struct place place);

/* Sizes the tensor and adds it to the workload. `stated_bytes` is NONE where the data type decides. */
bool builder_add_tensor(struct layer_builder *builder, struct tensor tensor, int64_t stated_bytes,
                        struct place place);
