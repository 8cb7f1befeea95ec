/* Works out what a tile, which is a part of a layer's loop nest, reads, writes and computes. */
#pragma once

#include "sim/workload/workload.h"

/* A tile has one span of each dimension. Spans past the layer's last dimension are zero. */
struct tile {
    struct span spans[MAX_DIMENSIONS];
};

struct tile tile_whole(const struct layer *layer);

/* Returns the number of points in the tile, which is 0 if a span is empty. */
int64_t tile_volume(const struct layer *layer, const struct tile *tile);

bool operand_follows(const struct operand *operand, int dimension);

/* Returns the term's value at an index of its dimension, before it is multiplied by its stride. */
int64_t term_value(const struct term *term, int64_t index);

/* Returns exactly the elements of the operand's tensor that `tile` touches, in that tensor's own shape. */
struct region operand_region(const struct workload *workload, const struct operand *operand,
                             const struct tile *tile, struct arena *arena);

/* Returns the dimension whose indices the data picks, or NONE. */
int layer_picked_dimension(const struct layer *layer);

/* Says whether the input is a table, whose rows the data picks. */
bool operand_is_picked(const struct layer *layer, const struct operand *input);

/* Returns how many of the `elements` that the tile spans of an input it reads. That is fewer only for a
 * table. */
int64_t picked_elements(const struct layer *layer, const struct operand *input, const struct tile *tile,
                        int64_t elements);

/* Returns the elements of a view's input that `region` of its output stands for. */
struct region view_source(const struct workload *workload, const struct layer *view, struct region region,
                          struct arena *arena);

/* Work is a tile as a design model sees it. */
struct work {
    const struct layer *layer; /* NULL for an optimizer's update */
    enum work_kind kind;
    int64_t extents[ROLE_COUNT]; /* 1 where no dimension has the role; channels are those of one group */
    int64_t row_stride, column_stride;
    int64_t macs;
    int64_t points; /* the tile's volume; without MACs, the elements processed */
    int64_t input_bytes, weight_bytes, output_bytes; /* each touched element counts once */
    int element_bits;
    int weight_bits; /* 0 if they are element_bits */
    double stated_s; /* the tile's share of a measured layer's time */
    enum number_format element_format;
    bool is_backward;
    bool is_dense_weight_gradient; /* the weights' gradient of a convolution with a window and no stride */
    int64_t gradient_bytes;        /* the size of the weights whose gradient this product makes */
    int64_t cast_bytes;            /* of the data that must be narrowed to the product's own type */
    int64_t routed_bytes; /* of the tokens that the tile's experts take, and their hidden activations */
    /* Of fused attention: the tile's samples, and their key heads in all. Query heads may share one. */
    int64_t samples, key_sets;
};

/* Returns work without MACs that belongs to no layer, and only reads and writes so many bytes. */
struct work work_streaming(int64_t points, int64_t input_bytes, int64_t output_bytes, int element_bits);

/* Returns the MACs that a kernel does. Fused attention skips those that are masked, and its backward pass
 * makes the scores again. */
double work_executed_macs(const struct work *work);

/* Returns the size of a weight, in elements. */
static inline double weight_width(const struct work *work)
{
    return work->weight_bits > 0 ? (double)work->weight_bits / work->element_bits : 1;
}

/* Says whether each output channel of a product depends on one input channel of its own. */
static inline bool work_is_depthwise(const struct work *work)
{
    return work->extents[ROLE_OUT_CHANNEL] == 1 && work->extents[ROLE_IN_CHANNEL] == 1;
}

/* Says whether the work only puts several inputs side by side. */
static inline bool work_concatenates(const struct work *work)
{
    return work->kind == WORK_VECTOR && work->layer && work->layer->inputs.count > 1 &&
           work->layer->inputs.items[0].tensor != work->layer->inputs.items[1].tensor &&
           work->input_bytes + work->weight_bytes == work->output_bytes;
}

/* Measures a tile's work. A tile that straddles groups counts as that many equal groups, rounded up. */
struct work tile_work(const struct workload *workload, const struct layer *layer, const struct tile *tile,
                      struct arena *scratch);
