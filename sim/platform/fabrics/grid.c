/* Builds a mesh, or a torus, which closes each line of the mesh into a ring. X changes fastest among the
 * members. Each link records its axis, so that routes can go along X, then Y, and so on. */
#include <math.h>
#include <stdlib.h>

#include "sim/base/text.h"
#include "sim/io/quantity.h"
#include "sim/platform/fabrics/fabric.h"

enum { MOST_AXES = 32, MOST_SIZE_DIGITS = 9 };

struct grid_parameters {
    const struct setting *shape;
    int64_t dimensions;
    bool wraps;
};

static const struct key grid_keys[] = {
    {"shape", KEY_ANY, offsetof(struct grid_parameters, shape)},
    {"dimensions", KEY_COUNT, offsetof(struct grid_parameters, dimensions), .fallback = "2"},
    {0},
};

/* Returns a shape as near a cube as possible. Each axis takes the largest divisor that is not above the
 * root. */
static integer_list even_shape(int count, int axis_count, struct arena *arena)
{
    integer_list sizes = {0};
    for (int left = axis_count; left > 0; left--) {
        int size = (int)(pow(count, 1.0 / left) + 1e-6);
        while (count % size != 0)
            size--;
        PUSH(arena, &sizes, size);
        count /= size;
    }
    return sizes;
}

/* Parses a shape written as text, such as "4x4x8". That is the form that an override can give. */
static bool parse_shape(const char *text, integer_list *sizes, struct arena *arena)
{
    do {
        text_skip_spaces(&text);
        size_t digits = text_count_digits(text);
        if (digits == 0 || digits > MOST_SIZE_DIGITS)
            return false;
        PUSH(arena, sizes, strtol(text, NULL, 10));
        text += digits;
        text_skip_spaces(&text);
    } while (text_skip(&text, "x") || text_skip(&text, "X") || text_skip(&text, "\u00D7"));
    return *text == '\0';
}

static bool list_sizes(const struct setting *shape, integer_list *sizes, struct arena *arena)
{
    if (shape->type == SETTING_TEXT)
        return parse_shape(shape->text, sizes, arena);
    if (shape->type == SETTING_INTEGER)
        PUSH(arena, sizes, shape->integer);
    EACH (size, shape->children)
        PUSH(arena, sizes, (*size)->type == SETTING_INTEGER ? (*size)->integer : 0);
    return shape->type != SETTING_GROUP && sizes->count > 0;
}

static bool read_shape(struct platform_builder *builder, const struct fabric *fabric, integer_list *sizes)
{
    const struct grid_parameters *parameters = fabric->parameters;
    const struct setting *shape = parameters->shape;
    if (parameters->dimensions > MOST_AXES)
        return FAIL_AT(builder->error, setting_place(fabric->entry, "dimensions"),
                       "dimensions is too large; write %d or less", MOST_AXES);
    if (!shape) {
        *sizes = even_shape(fabric->member_count, (int)parameters->dimensions, builder->arena);
        return true;
    }
    bool sound = list_sizes(shape, sizes, builder->arena) && sizes->count <= MOST_AXES;
    double places = 1;
    EACH (size, *sizes) {
        sound &= *size > 0;
        places *= (double)*size;
    }
    if (!sound)
        return FAIL_AT(builder->error, shape->place,
                       "shape must be 1 to %d sizes of 1 or more; write [4, 8] or \"4x8\"", MOST_AXES);
    return places == fabric->member_count ||
           FAIL_AT(builder->error, shape->place,
                   "the shape has %.15g places for %s members; make them equal, or leave shape out", places,
                   count_text(fabric->member_count).text);
}

static bool build_grid(struct platform_builder *builder, const struct fabric *fabric)
{
    const struct grid_parameters *parameters = fabric->parameters;
    integer_list sizes = {0};
    if (!read_shape(builder, fabric, &sizes))
        return false;
    struct link_style style = fabric->style;
    int stride = 1;
    EACH (axis_size, sizes) {
        int size = (int)*axis_size;
        style.link.axis++;
        for (int i = 0; i < fabric->member_count; i++) {
            bool is_last = i / stride % size == size - 1;
            int next = is_last ? i - (size - 1) * stride : i + stride;
            if ((!is_last || (parameters->wraps && size > 2)) &&
                !builder_add_link(builder, &style, fabric->members[i], fabric->members[next]))
                return false;
        }
        stride *= size;
    }
    return true;
}

const struct fabric_kind mesh_fabric = {"mesh", grid_keys, sizeof(struct grid_parameters), NULL, build_grid};
const struct fabric_kind torus_fabric = {"torus", grid_keys, sizeof(struct grid_parameters),
                                         &(const struct grid_parameters){.wraps = true}, build_grid};
