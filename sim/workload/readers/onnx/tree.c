/* Makes values, and writes the layers and weights that they stand for into the tree. */
#include <ctype.h>
#include <string.h>

#include "sim/workload/operators/builder.h"
#include "sim/workload/readers/entries.h"
#include "sim/workload/readers/onnx/import.h"

enum { MOST_NAME_BYTES = 200, MOST_FOLDED_ELEMENTS = 2000000 };

/* Turns "/layer1/conv/Conv" into "layer1.conv.Conv", with nothing left that reads as a range or a
 * parameter. */
static char *plain_name(const char *wanted, struct arena *arena)
{
    wanted += strspn(wanted, "/.");
    char *name = arena_printf(arena, "%.*s", MOST_NAME_BYTES, *wanted ? wanted : "unnamed");
    for (char *letter = name; *letter; letter++) {
        if (*letter == '/')
            *letter = '.';
        else if (!isalnum((unsigned char)*letter) && !strchr(".-", *letter))
            *letter = '_';
    }
    return name;
}

const char *onnx_name(struct importer *importer, const char *wanted)
{
    return entry_claim_name(&importer->names, plain_name(wanted, importer->scratch), importer->scratch);
}

bool onnx_check_shape(struct importer *importer, struct shape *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements =
            shape->sizes[axis] < 0 ? INT64_MAX : onnx_product(elements, max_int64(1, shape->sizes[axis]));
    if (elements <= MOST_ELEMENTS)
        return true;
    onnx_refuse(importer, "the shape %s has a negative size or more than 2^56 elements",
                shape_text(shape, importer->scratch));
    for (int axis = 0; axis < shape->rank; axis++)
        shape->sizes[axis] = 1;
    return false;
}

struct value *onnx_copy(struct importer *importer, const struct value *value)
{
    return COPY_ARRAY(importer->scratch, struct value, value, 1);
}

struct value *onnx_constant(struct importer *importer, const char *name, struct shape shape,
                            enum element_type type)
{
    onnx_check_shape(importer, &shape);
    struct origin *origin = NEW(importer->scratch, struct origin);
    origin->name = name;
    return onnx_copy(importer,
                     &(struct value){shape, type, .batch_axis = NONE, .batch_outer = 1, .origin = origin});
}

double *onnx_make_known(struct importer *importer, struct value *value)
{
    const int64_t count = shape_elements(&value->shape);
    if (importer->has_failed || !value->origin || count > MOST_KNOWN)
        return NULL;
    importer->folded_elements += count;
    if (importer->folded_elements > MOST_FOLDED_ELEMENTS)
        onnx_refuse(
            importer,
            "the model works out over %d elements of small constants; export it with its constants folded",
            MOST_FOLDED_ELEMENTS);
    double *numbers = NEW_ARRAY(importer->scratch, double, count + 1);
    value->numbers = numbers;
    return numbers;
}

void onnx_put(struct importer *importer, struct setting *keys, const char *name, const int64_t *values,
              int count)
{
    entry_add_integers(keys, name, values, count, importer->arena);
}

void onnx_put_shape(struct importer *importer, struct setting *keys, const struct shape *shape)
{
    const struct shape written = shape->rank > 0 ? *shape : (struct shape){1, {1}};
    onnx_put(importer, keys, "shape", written.sizes, written.rank);
}

void onnx_declare(struct importer *importer, struct setting *list, const char *name,
                  const struct shape *shape)
{
    onnx_put_shape(importer, entry_add(list, name, list->place, importer->arena), shape);
}

static const char *source_name(struct importer *importer, const struct value *value)
{
    struct origin *origin = value->origin;
    if (!origin) {
        if (value->batch_axis == NONE && !importer->batch_fixed_by)
            importer->batch_fixed_by =
                arena_printf(importer->scratch, "\"%s\" has no batch axis", value->name);
        return value->name;
    }
    if (!origin->declared || !shape_equal(&origin->declared_shape, &value->shape)) {
        origin->declared = onnx_name(importer, origin->name);
        origin->declared_shape = value->shape;
        onnx_declare(importer, importer->weights, origin->declared, &value->shape);
    }
    return origin->declared;
}

static void put_sources(struct importer *importer, struct setting *keys, const struct value *const *sources,
                        int count)
{
    const struct setting *layers = importer->layers;
    if (count > 1) {
        struct setting *from = setting_add(keys, "from", SETTING_LIST, importer->arena);
        for (int i = 0; i < count; i++)
            setting_add_text(from, NULL, source_name(importer, sources[i]), importer->arena);
        return;
    }
    const char *name = source_name(importer, sources[0]);
    const int before = layers->children.count - 2;
    if (before < 0 || strcmp(setting_find(layers->children.items[before], "name")->text, name) != 0)
        setting_add_text(keys, "from", name, importer->arena);
}

struct new_layer onnx_layer_of(struct importer *importer, const char *op, const char *part,
                               const struct value *const *sources, int count, struct shape shape)
{
    const char *label =
        part ? arena_printf(importer->scratch, "%.*s.%s", MOST_NAME_BYTES, importer->label, part)
             : importer->label;
    const struct value *first = NULL;
    for (int i = count - 1; i >= 0; i--)
        first = sources[i]->origin ? first : sources[i];
    if (importer->layers->children.count >= MOST_LAYERS)
        onnx_refuse(importer, "the model is too large; keep it to %d layers", MOST_LAYERS);
    if (!first || !onnx_check_shape(importer, &shape) || shape_elements(&shape) == 0 || importer->has_failed)
        return (struct new_layer){
            setting_add(NULL, NULL, SETTING_GROUP, importer->scratch),
            onnx_constant(importer, label, shape, count > 0 ? sources[0]->type : TYPE_FLOAT)};
    const struct value value = {shape, first->type, onnx_name(importer, label),
                                .batch_axis = first->batch_axis, .batch_outer = first->batch_outer};
    struct setting *keys = entry_add(importer->layers, value.name, importer->layers->place, importer->arena);
    setting_add_text(keys, "op", op, importer->arena);
    put_sources(importer, keys, sources, count);
    return (struct new_layer){keys, onnx_copy(importer, &value)};
}

struct new_layer onnx_layer(struct importer *importer, const char *op, const char *part,
                            const struct value *source, struct shape shape)
{
    return onnx_layer_of(importer, op, part, &source, 1, shape);
}

void onnx_own_weight(struct importer *importer, struct new_layer layer, const struct value *weight,
                     bool is_transposed)
{
    struct origin *origin = weight->origin;
    if (!origin)
        onnx_refuse(importer, "its weights depend on the data; only constant ones are supported");
    if (!origin || layer.value->origin)
        return;
    const char *op = setting_find(layer.keys, "op")->text;
    if (!origin->owner) {
        origin->owner = layer.value->name;
        origin->owner_op = op;
        origin->is_owner_transposed = is_transposed;
    } else if (strcmp(origin->owner_op, op) == 0 && origin->is_owner_transposed == is_transposed) {
        setting_add_text(layer.keys, "share_weights", origin->owner, importer->arena);
    }
}

void onnx_fix_batch(struct importer *importer)
{
    if (!importer->batch_fixed_by)
        importer->batch_fixed_by =
            arena_printf(importer->scratch, "%s \"%s\" does not treat samples alike and apart",
                         importer->node->op, plain_name(importer->label, importer->scratch));
}

void onnx_mix_axes(struct importer *importer, const struct value *value, unsigned axes)
{
    if (!value->origin && value->batch_axis != NONE && (axes >> value->batch_axis & 1U))
        onnx_fix_batch(importer);
}

static int bits_of(enum element_type type)
{
    if (type == TYPE_INT8 || type == TYPE_UINT8 || type >= TYPE_FLOAT8_E4M3)
        return type >= TYPE_UINT4 ? 4 : 8;
    return type == TYPE_FLOAT16 || type == TYPE_BFLOAT16 ? 16 : 32;
}

void onnx_count_product(struct importer *importer, const struct value *data, const struct value *filters)
{
    const enum element_type wider = bits_of(data->type) > bits_of(filters->type) ? data->type : filters->type;
    if (data->origin && filters->origin)
        importer->folded_products++;
    else
        importer->type_votes[wider] += (double)shape_elements(&filters->shape);
}
