/* Makes values, and writes the layers that they stand for into the tree. */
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

struct setting *onnx_declare(struct importer *importer, struct setting *list, const char *name,
                             const struct shape *shape)
{
    struct setting *entry = entry_add(list, name, list->place, importer->arena);
    onnx_put_shape(importer, entry, shape);
    return entry;
}

static const char *source_name(struct importer *importer, const struct value *value)
{
    if (value->origin)
        return onnx_declared_weight(importer, value);
    if (value->batch_axis == NONE && !importer->batch_fixed_by)
        importer->batch_fixed_by = arena_printf(importer->scratch, "\"%s\" has no batch axis", value->name);
    return value->name;
}

/* A layer that reads only the one before it needs no `from`. */
static void put_sources(struct importer *importer, struct setting *keys, name_list names)
{
    const struct setting *layers = importer->layers;
    const int before = layers->children.count - 2;
    if (names.count > 1) {
        struct setting *from = setting_add(keys, "from", SETTING_LIST, importer->arena);
        EACH (name, names)
            setting_add_text(from, NULL, *name, importer->arena);
    } else if (before < 0 ||
               strcmp(setting_find(layers->children.items[before], "name")->text, names.items[0]) != 0) {
        setting_add_text(keys, "from", names.items[0], importer->arena);
    }
}

static struct value *folded(struct importer *importer, const char *label, const struct value *const *sources,
                            int count, struct shape shape)
{
    struct value *value = onnx_constant(importer, label, shape, count > 0 ? sources[0]->type : TYPE_FLOAT);
    const int64_t elements = shape_elements(&value->shape);
    for (int i = 0; i < count; i++)
        if (sources[i]->origin && shape_elements(&sources[i]->shape) >= elements &&
            value->origin->kind != ORIGIN_LEARNED)
            value->origin->kind = sources[i]->origin->kind;
    return value;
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
        return (struct new_layer){setting_add(NULL, NULL, SETTING_GROUP, importer->scratch),
                                  folded(importer, label, sources, count, shape)};
    const struct value value = {shape, first->type, onnx_name(importer, label),
                                .batch_axis = first->batch_axis, .batch_outer = first->batch_outer};
    name_list names = {0};
    for (int i = 0; i < count; i++) {
        const char *name = source_name(importer, sources[i]);
        PUSH(importer->scratch, &names, name);
    }
    struct setting *keys = entry_add(importer->layers, value.name, importer->layers->place, importer->arena);
    setting_add_text(keys, "op", op, importer->arena);
    put_sources(importer, keys, names);
    return (struct new_layer){keys, onnx_copy(importer, &value)};
}

struct new_layer onnx_layer(struct importer *importer, const char *op, const char *part,
                            const struct value *source, struct shape shape)
{
    return onnx_layer_of(importer, op, part, &source, 1, shape);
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
