/* Reads models that the tests of the ONNX reader encode themselves. */
#pragma once

#include "sim/workload/workload.h"
#include "tests/support/onnx_writer.h"
#include "tests/support/test.h"

static inline struct workload *read_model(text_builder model, struct workload_options options)
{
    struct error error = {0};
    struct workload *workload = workload_read(onnx_save(model), &options, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

static inline struct workload *read_text(const char *text)
{
    return read_model(onnx_encode_model(text, 17), (struct workload_options){0});
}

static inline const char *refusal(text_builder model, struct workload_options options)
{
    struct error error = {0};
    ck_assert_ptr_null(workload_read(onnx_save(model), &options, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return arena_text(test_arena(), message_of(&error));
}

static inline const char *last_shape(const struct workload *workload)
{
    const int tensor = workload->layers.items[workload->layers.count - 1].output.tensor;
    return shape_text(&workload->tensors.items[tensor].shape, test_arena());
}
