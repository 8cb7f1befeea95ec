/* Builds a mesh, or a torus, which closes each line of the mesh into a ring. X changes fastest among the
 * members. Each link records its axis, so that routes can go along X, then Y, and so on.
 * A grid that follows its count may have empty places, which are its last. */
#include <math.h>
#include <stdlib.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/io/notes.h"
#include "sim/io/quantity.h"
#include "sim/platform/fabrics/fabric.h"

enum { MOST_AXES = 32, MOST_SIZE_DIGITS = 9 };

struct grid_parameters {
    const struct setting *shape;
    int64_t dimensions;
    bool follows_count;
    bool wraps;
};

static const struct key grid_keys[] = {
    {"shape", KEY_ANY, offsetof(struct grid_parameters, shape)},
    {"dimensions", KEY_COUNT, offsetof(struct grid_parameters, dimensions), .fallback = "2"},
    {"follows_count", KEY_BOOL, offsetof(struct grid_parameters, follows_count)},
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

/* Returns the even shape, unless a side of it is more than twice another. Then each axis takes the root,
 * rounded up, so that 7 members make 3x3 and not a line. */
static integer_list compact_shape(int count, int axis_count, struct arena *arena)
{
    integer_list sizes = even_shape(count, axis_count, arena);
    int64_t shortest = count;
    int64_t longest = 1;
    EACH (size, sizes) {
        shortest = min_int64(shortest, *size);
        longest = max_int64(longest, *size);
    }
    for (int axis = 0; longest > 2 * shortest && axis < axis_count; axis++) {
        const int size = (int)ceil(pow(count, 1.0 / (axis_count - axis)) - 1e-6);
        sizes.items[axis] = size;
        count = (count + size - 1) / size;
    }
    return sizes;
}

static void note_shape(struct platform_builder *builder, const struct fabric *fabric, integer_list sizes)
{
    name_list sides = {0};
    int64_t places = 1;
    EACH (size, sizes) {
        PUSH(builder->arena, &sides, arena_printf(builder->arena, "%d", (int)*size));
        places *= *size;
    }
    notes_add(&builder->platform->notes, builder->arena, "With a count of %d, the grid of class %s is %s%s.",
              fabric->member_count, fabric->style.link.class_name, names_join(sides, "x", builder->arena),
              places > fabric->member_count ? ", and its last places are empty" : "");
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
        *sizes = (parameters->follows_count ? compact_shape : even_shape)(
            fabric->member_count, (int)parameters->dimensions, builder->arena);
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
    if (places != fabric->member_count && parameters->follows_count) {
        *sizes = compact_shape(fabric->member_count, sizes->count, builder->arena);
        note_shape(builder, fabric, *sizes);
        return true;
    }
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
            const int position = i / stride % size;
            const bool is_last = position == size - 1 || i + stride >= fabric->member_count;
            const int next = is_last ? i - position * stride : i + stride;
            if ((!is_last || (parameters->wraps && position >= 2)) &&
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
