/* What the tests of workloads share: reading one from text, and regions as plain arrays of marks. */
#pragma once

#include "sim/base/random.h"
#include "sim/workload/nest.h"
#include "tests/support/test.h"

/* A workload whose input "x" has `shape`, and whose layers start on line 2. */
static inline const char *network_text(const char *shape, const char *layers)
{
    return arena_printf(test_arena(), "inputs = ({ name = \"x\"; shape = %s; });\nlayers = (%s);\n", shape,
                        layers);
}

static inline const struct workload *workload_of(const char *text, const struct workload_options *options)
{
    struct error error = {0};
    const struct workload *workload =
        workload_from_settings(test_settings(text), options, test_arena(), &error);
    ck_assert_msg(workload, "%s, in:\n%s", message_of(&error), text);
    return workload;
}

static inline const struct workload *network_of(const char *shape, const char *layers)
{
    return workload_of(network_text(shape, layers), NULL);
}

static inline const char *refusal_of(const char *text)
{
    struct error error = {0};
    ck_assert_msg(!workload_from_settings(test_settings(text), NULL, test_arena(), &error), "accepted: %s",
                  text);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return arena_text(test_arena(), message_of(&error));
}

static inline const struct layer *layer_named(const struct workload *workload, const char *name)
{
    int index = workload_find_layer(workload, name);
    ck_assert_msg(index != NONE, "no layer %s", name);
    return &workload->layers.items[index];
}

static inline const struct tensor *output_of(const struct workload *workload, const char *name)
{
    return &workload->tensors.items[layer_named(workload, name)->output.tensor];
}

static inline const char *output_text(const struct workload *workload, const char *name)
{
    return shape_text(&output_of(workload, name)->shape, test_arena());
}

static inline void mark_box(bool *marks, struct box box, const struct shape *shape, int axis,
                            int64_t position)
{
    if (axis == shape->rank) {
        if (marks[position])
            ck_abort_msg("boxes overlap");
        marks[position] = true;
        return;
    }
    int64_t last_end = -1;
    EACH (span, box.axes[axis]) {
        if (span->begin <= last_end || span->end <= span->begin || span->end > shape->sizes[axis])
            ck_abort_msg("a span is empty, out of order or outside its axis");
        last_end = span->end;
        for (int64_t index = span->begin; index < span->end; index++)
            mark_box(marks, box, shape, axis + 1, position * shape->sizes[axis] + index);
    }
    if (last_end < 0)
        ck_abort_msg("an axis is empty");
}

/* One mark an element, in row-major order. Fails where the region breaks a rule of region.h. */
static inline bool *marks_of(struct region region, const struct shape *shape)
{
    bool *marks = NEW_ARRAY(test_arena(), bool, shape_elements(shape));
    EACH (box, region) {
        ck_assert_int_eq(box->rank, shape->rank);
        mark_box(marks, *box, shape, 0, 0);
    }
    return marks;
}

static inline void assert_marks(struct region region, const struct shape *shape, const bool *wanted)
{
    ck_assert_mem_eq(marks_of(region, shape), wanted, (size_t)shape_elements(shape));
}

static inline struct indices random_indices(struct random *random, int64_t size)
{
    struct span *spans = NEW_ARRAY(test_arena(), struct span, size);
    int count = 0;
    bool whole = random_chance(random, 0.3);
    for (int begin = whole ? 0 : random_below(random, (int)size); begin < size;) {
        int end = whole ? (int)size : random_between(random, begin + 1, (int)size);
        spans[count++] = (struct span){begin, end};
        begin = end + random_between(random, 1, 3);
    }
    return (struct indices){spans, count};
}

/* The union of up to three boxes. */
static inline struct region random_region(struct random *random, const struct shape *shape)
{
    struct region region = {0};
    for (int boxes = random_below(random, 4); boxes > 0; boxes--) {
        struct indices *axes = NEW_ARRAY(test_arena(), struct indices, shape->rank);
        for (int axis = 0; axis < shape->rank; axis++)
            axes[axis] = random_indices(random, shape->sizes[axis]);
        struct box *box = NEW(test_arena(), struct box);
        *box = (struct box){axes, shape->rank};
        region = region_union(region, (struct region){box, 1}, test_arena());
    }
    return region;
}
