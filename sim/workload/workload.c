/* Holds the table of data types, and answers questions about a workload that has been read. */
#include "sim/workload/workload.h"

#include <string.h>
#include <strings.h>

#include "sim/base/number.h"

static const struct dtype dtypes[] = {
    {"fp64", 64},
    {"fp32", 32},
    {"tf32", 32, NUMBER_TENSOR_FLOAT},
    {"fp16", 16},
    {"bf16", 16},
    {"fp8", 8},
    {"fp4", 4},
    {"int64", 64, NUMBER_INTEGER},
    {"int32", 32, NUMBER_INTEGER},
    {"int24", 24, NUMBER_INTEGER},
    {"int16", 16, NUMBER_INTEGER},
    {"int8", 8, NUMBER_INTEGER},
    {"uint8", 8, NUMBER_INTEGER},
    {"int4", 4, NUMBER_INTEGER},
    {"int3", 3, NUMBER_INTEGER},
    {"int2", 2, NUMBER_INTEGER},
};

const struct dtype *dtype_find(const char *name, struct place place, struct error *error)
{
    const char *known[LENGTH(dtypes)];
    for (int i = 0; i < LENGTH(dtypes); i++) {
        if (strcasecmp(dtypes[i].name, name) == 0)
            return &dtypes[i];
        known[i] = dtypes[i].name;
    }
    error_set_at(error, place, "unknown dtype \"%s\"", name);
    names_suggest(error, name, known, LENGTH(known));
    return NULL;
}

bool workload_check_trainable(const struct workload *workload, struct error *error)
{
    EACH (tensor, workload->tensors)
        if (tensor->is_state)
            return FAIL(error, ERROR_INPUT,
                        "%s reads a cache, \"%s\", and cannot be trained; leave out " OPTION("decode"),
                        workload->name, tensor->name);
    EACH (tensor, workload->tensors)
        if (tensor->dtype)
            return FAIL(
                error, ERROR_INPUT,
                "\"%s\" is stored as %s, and training keeps weights in the workload's type; add " OPTION(
                    "weight_dtype") " %s",
                tensor->name, tensor->dtype->name, workload->dtype->name);
    return true;
}

int workload_find_layer(const struct workload *workload, const char *name)
{
    return table_get_text(&workload->layer_names, name);
}

int layer_find_dimension(const struct layer *layer, const char *name)
{
    for (int i = 0; i < layer->dimension_count; i++)
        if (strcmp(layer->dimensions[i].name, name) == 0)
            return i;
    return NONE;
}

int64_t tensor_bytes(const struct tensor *tensor, int64_t elements)
{
    return share_of(tensor->bytes, elements, tensor->elements);
}

const char *const product_kind_names[] = {"convolution", "linear", "recurrent"};

enum product_kind layer_product_kind(const struct layer *layer)
{
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].role == ROLE_KERNEL_COLUMN)
            return PRODUCT_CONVOLUTION;
    return layer->fusion == FUSION_RECURRENCE ? PRODUCT_RECURRENT : PRODUCT_LINEAR;
}
