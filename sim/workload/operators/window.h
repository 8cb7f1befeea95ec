/* The sliding window that convolution and pooling share, over an input of [N, C] and 1 to 3 more axes. */
#pragma once

#include "sim/workload/operators/builder.h"

enum { MAX_WINDOW_RANK = 3 };

/* The keys as they are written. An empty list stands for an absent key. */
struct window_keys {
    integer_list kernel, stride, dilation, pad, output_pad;
    bool ceil, is_transposed;
};

struct window_axis {
    int64_t kernel, stride, dilation, pad_begin, outputs;
};

struct window {
    int rank;
    bool is_transposed;
    struct window_axis axes[MAX_WINDOW_RANK];
};

/* Checks the input's rank and sets the window's. */
bool window_start(const struct layer_builder *builder, struct window *window);
bool window_read(const struct layer_builder *builder, const struct window_keys *keys, struct window *window);

/* Adds the output's dimensions (H, W), then the kernel's (Kh, Kw), and the input, whose first axis follows
 * dimension 0. Returns the input's axes, for the caller to set the channels. */
struct axis *window_add(struct layer_builder *builder, const struct window *window);
