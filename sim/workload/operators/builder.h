/* What an operator builds its nest with. It reads its keys, adds its dimensions, adds an operand for each of
 * its inputs in order, then its weights, and last its output. Private to this folder. */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/workload.h"

/* With this many, a tensor's size in bits still fits. */
#define MOST_ELEMENTS ((int64_t)1 << 56)

/* An axis read with gaps is a list of spans, which must stay small. */
enum { MOST_GAPS = 1 << 22 };

struct layer_builder {
    struct workload *workload;
    int64_t file_batch;        /* what measured figures refer to */
    struct table weight_names; /* of the tensors that operators made */
    int64_t total_bytes;
    struct arena *arena;
    struct error *error;

    /* The layer being built. */
    struct layer *layer;
    const struct setting *setting;
    const char *weight_owner;   /* the layer after which its weights are named */
    int_list sources;           /* the tensors that `from` names */
    const struct shape *shapes; /* and their shapes */
};

typedef bool nest_builder(struct layer_builder *builder);

struct operation {
    const char *name;
    nest_builder *build;
    int least_inputs, most_inputs;
};

/* NULL, with the error filled, where the layer's `op` is missing or unknown. */
const struct operation *operation_find(const struct setting *layer, struct arena *arena, struct error *error);

/* For `return REFUSE(...)`: an error that names the layer, at the line of `key`. */
void builder_refuse(const struct layer_builder *builder, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define REFUSE(...) (builder_refuse(__VA_ARGS__), false)

/* Reads the operator's own keys; `keys` may be NULL. */
bool builder_read_keys(const struct layer_builder *builder, const struct key *keys, void *fields);

/* Reads an optional key, declared as KEY_ANY, that names an axis of `rank`; -1 is the last. */
bool builder_read_axis(const struct layer_builder *builder, const struct setting *value, int fallback,
                       int rank, int *axis);

const char *builder_input_text(const struct layer_builder *builder, int input);

int builder_add_dimension(struct layer_builder *builder, const char *name, int64_t size,
                          enum dimension_kind kind, enum role role);

/* One parallel dimension an axis, named by rank, for a layer that has none yet. */
void builder_start_nest(struct layer_builder *builder, enum work_kind work, const struct shape *shape);

static inline struct axis axis_following(int dimension)
{
    return (struct axis){.terms = {{dimension, 1, 1}}, .term_count = 1, .width = 1};
}

static inline struct axis axis_whole(int64_t size)
{
    return (struct axis){.width = size};
}

/* Adds the next input, seen as `shape`. Its axes follow the nest's last dimensions, or stay at 0 where the
 * sizes are 1 and more than 1; the caller changes those that do otherwise. */
struct axis *builder_add_input(struct layer_builder *builder, const struct shape *shape);

/* Adds the next input, seen with the sizes of `dimensions`, which its axes follow directly. */
void builder_add_input_following(struct layer_builder *builder, const int *dimensions, int count);

/* These add a tensor with the sizes of `dimensions`, and an operand that follows them directly. */
bool builder_add_weight(struct layer_builder *builder, const char *part, const int *dimensions, int count);
bool builder_add_output(struct layer_builder *builder, const int *dimensions, int count);

/* A weight whose axes are the caller's. */
bool builder_add_weight_operand(struct layer_builder *builder, const char *part, const struct shape *shape,
                                const struct axis *axes);

/* Adds a state that holds the `length` indices of `axis` before those of an input. It is read as that is. */
bool builder_add_cache(struct layer_builder *builder, const char *part, int input, int axis, int64_t length);

/* Gives the output's tensor another shape, of as many elements, than the nest sees. */
bool builder_reshape_output(struct layer_builder *builder, const struct shape *shape);

/* For a nest that has not one MAC a point: multiplies the layer's MACs, which start at 1, by each factor. */
bool builder_count_macs(struct layer_builder *builder, const int64_t *factors, int count);

/* These two add an output that follows every dimension, in order; the second, one of a stated size. */
bool builder_add_whole_output(struct layer_builder *builder);
bool builder_add_opaque_output(struct layer_builder *builder, int64_t bytes);

/* A weight of one axis, which every tile reads whole. */
bool builder_add_opaque_weight(struct layer_builder *builder, int64_t bytes);

/* Sizes the tensor and adds it to the workload. `stated_bytes` is NONE where the data type decides. */
bool builder_add_tensor(struct layer_builder *builder, struct tensor tensor, int64_t stated_bytes,
                        struct place place);
