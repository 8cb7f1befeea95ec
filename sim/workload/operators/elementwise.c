/* Work on each element by itself: an activation of one input, or several inputs broadcast together. */
#include "sim/workload/operators/operators.h"

bool build_elementwise(struct builder *builder)
{
    if (!builder_read_keys(builder, NULL, NULL))
        return false;
    struct shape shape = builder->shapes[0];
    for (int i = 1; i < builder->sources.count; i++)
        if (!shape_broadcast(&shape, &builder->shapes[i]))
            return REFUSE(
                builder, "from",
                "%s does not broadcast with %s; from the last axis back, make each pair equal, or 1",
                builder_input_text(builder, i), shape_text(&shape, builder->arena));
    builder->layer->work = builder->sources.count == 1 ? WORK_ACTIVATION : WORK_VECTOR;
    builder_add_dimensions_of(builder, &shape);
    for (int i = 0; i < builder->sources.count; i++)
        builder_add_input(builder, &builder->shapes[i]);
    return builder_add_whole_output(builder);
}
