/* Builds the operators that work on each element by itself: an activation, or inputs broadcast together. */
#include <string.h>

#include "sim/workload/operators/operators.h"

static const struct key map_keys[] = {{"function", KEY_TEXT}, {0}};

static bool add_broadcast(struct layer_builder *builder)
{
    struct shape shape = builder->shapes[0];
    for (int i = 1; i < builder->sources.count; i++)
        if (!shape_broadcast(&shape, &builder->shapes[i]))
            return REFUSE(
                builder, "from",
                "%s does not broadcast with %s; from the last axis back, make each pair equal, or 1",
                builder_input_text(builder, i), shape_text(&shape, builder->arena));
    builder_start_nest(builder, builder->sources.count == 1 ? WORK_ACTIVATION : WORK_VECTOR, &shape);
    for (int i = 0; i < builder->sources.count; i++)
        builder_add_input(builder, &builder->shapes[i]);
    return builder_add_whole_output(builder);
}

bool build_elementwise(struct layer_builder *builder)
{
    return builder_read_keys(builder, NULL, NULL) && add_broadcast(builder);
}

bool build_map(struct layer_builder *builder)
{
    const char *function = NULL;
    if (!builder_read_keys(builder, map_keys, (void *)&function))
        return false;
    if (function && strcmp(function, "rotary") == 0) /* it is linear */
        builder->layer->backward_need = NEEDS_NOTHING;
    return add_broadcast(builder);
}

/* Gates and values alternate, so that a cut of the layer before keeps each pair together. */
bool build_glu(struct layer_builder *builder)
{
    struct shape output = builder->shapes[0];
    const int last = output.rank - 1;
    const char *function = NULL;
    if (!builder_read_keys(builder, map_keys, (void *)&function))
        return false;
    if (output.sizes[last] % 2 != 0)
        return REFUSE(builder, "from", "%s has no gate for each value; make its last axis even",
                      builder_input_text(builder, 0));
    output.sizes[last] /= 2;
    builder_start_nest(builder, WORK_VECTOR, &output);
    builder_add_input(builder, &builder->shapes[0])[last] =
        (struct axis){.terms = {{last, 2, 1}}, .term_count = 1, .width = 2};
    return builder_add_whole_output(builder);
}
