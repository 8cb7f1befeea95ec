/* A constant becomes a layer's own weight where one operator reads it in one way, since only such layers have
 * the usual names of dimensions. Any other is declared once, and each reader sees it through a view. */
#include <string.h>

#include "sim/workload/readers/entries.h"
#include "sim/workload/readers/onnx/import.h"

static const char *name_of(const struct setting *entry)
{
    return setting_find(entry, "name")->text;
}

static void mark_shared(struct importer *importer, const struct origin *origin)
{
    if (onnx_must_declare(importer, origin))
        notes_add(importer->notes, importer->arena,
                  "The weight \"%.80s\" is read by layers that cannot share it, and counts for each.",
                  origin->name);
    table_put_text(importer->shared_names, importer->scratch, origin->name, 0);
}

bool onnx_must_declare(const struct importer *importer, const struct origin *origin)
{
    return table_get_text(importer->shared_names, origin->name) != NONE;
}

static const char *view_of(struct importer *importer, const struct value *weight)
{
    const struct origin *origin = weight->origin;
    const struct shape turned = {2, {origin->declared_shape.sizes[1], origin->declared_shape.sizes[0]}};
    const bool transposes = weight->is_transposed != origin->is_declared_transposed &&
                            origin->declared_shape.rank == 2 && shape_equal(&turned, &weight->shape);
    if (!transposes && shape_equal(&origin->declared_shape, &weight->shape))
        return name_of(origin->declaration);
    struct setting *view = entry_add(importer->layers, onnx_name(importer, origin->name),
                                     importer->layers->place, importer->arena);
    setting_add_text(view, "op", transposes ? "transpose" : "reshape", importer->arena);
    setting_add_text(view, "from", name_of(origin->declaration), importer->arena);
    if (transposes)
        onnx_put(importer, view, "order", (const int64_t[]){1, 0}, 2);
    else
        onnx_put_shape(importer, view, &weight->shape);
    return name_of(view);
}

/* A constant that has lost its repeats along the batch is smaller than its origin, and is declared anew. */
const char *onnx_declared_weight(struct importer *importer, const struct value *weight)
{
    struct origin *origin = weight->origin;
    if (origin->declaration && shape_elements(&origin->declared_shape) == shape_elements(&weight->shape))
        return view_of(importer, weight);
    if (origin->owner)
        mark_shared(importer, origin);
    origin->declaration =
        onnx_declare(importer, importer->weights, onnx_name(importer, origin->name), &weight->shape);
    origin->declared_shape = weight->shape;
    origin->is_declared_transposed = weight->is_transposed;
    return name_of(origin->declaration);
}

void onnx_own_weight(struct importer *importer, struct new_layer layer, const struct value *weight,
                     bool is_transposed)
{
    struct origin *origin = weight->origin;
    if (!origin)
        onnx_refuse(importer, "its weights depend on the data; only constant ones are supported");
    if (!origin || layer.value->origin)
        return;
    if (origin->declaration)
        mark_shared(importer, origin);
    if (!origin->owner) {
        origin->owner = layer.keys;
        origin->owned_shape = weight->shape;
        origin->is_owner_transposed = is_transposed;
    } else if (strcmp(setting_find(origin->owner, "op")->text, setting_find(layer.keys, "op")->text) == 0 &&
               origin->is_owner_transposed == is_transposed &&
               shape_equal(&origin->owned_shape, &weight->shape)) {
        setting_add_text(layer.keys, "share_weights", name_of(origin->owner), importer->arena);
    } else {
        mark_shared(importer, origin);
    }
}

/* A product counts for the type of its wider operand, with as many votes as it has filters. */
void onnx_count_product(struct importer *importer, const struct value *data, const struct value *filters)
{
    if (data->origin && filters->origin) {
        importer->folded_products++;
        return;
    }
    const enum element_type wider =
        onnx_type_bits(data->type) > onnx_type_bits(filters->type) ? data->type : filters->type;
    importer->product_votes[wider] += (double)shape_elements(&filters->shape);
    const struct value *weight = data->origin ? data : filters;
    if (weight->origin && !weight->origin->product_type) {
        weight->origin->product_type = weight->type;
        PUSH(importer->scratch, &importer->multiplied, weight->origin);
    }
}

/* Returns 0 if nothing has a vote. */
static enum element_type winner(const double *votes)
{
    enum element_type best = 0;
    for (enum element_type type = TYPE_FLOAT; type < TYPE_COUNT; type++)
        best = votes[type] > votes[best] ? type : best;
    return best;
}

const char *onnx_choose_types(struct importer *importer)
{
    const enum element_type of_products = winner(importer->product_votes);
    const enum element_type chosen = of_products ? of_products : winner(importer->activation_votes);
    EACH (multiplied, importer->multiplied) {
        const struct origin *origin = *multiplied;
        struct setting *entry = origin->owner ? origin->owner : origin->declaration;
        if (!entry || onnx_type_bits(origin->product_type) == onnx_type_bits(chosen))
            continue;
        setting_add_text(entry, origin->owner ? "weight_dtype" : "dtype",
                         onnx_type_name(origin->product_type), importer->arena);
        if (origin->scale_bits > 0)
            setting_add(entry, "scale_bits", SETTING_REAL, importer->arena)->real = origin->scale_bits;
    }
    return onnx_type_name(chosen);
}
