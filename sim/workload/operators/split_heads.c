/* Builds a view of the queries, keys or values in one packed projection. Its columns are grouped by key head,
 * as in Megatron-LM: that head's queries, its key, its value. So a cut of the columns cuts the heads. */
#include <inttypes.h>

#include "sim/workload/operators/operators.h"

enum part { PART_QUERY, PART_KEY, PART_VALUE };

struct split {
    enum part part;
    int64_t heads, kv_heads;
};

static const char *const parts[] = {"query", "key", "value", NULL};

static const struct key split_keys[] = {
    {"part", KEY_CHOICE, offsetof(struct split, part), .required = true, .choices = parts},
    {"heads", KEY_COUNT, offsetof(struct split, heads), .required = true},
    {"kv_heads", KEY_COUNT, offsetof(struct split, kv_heads)},
    {0},
};

bool build_split_heads(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct split split = {0};
    if (!builder_read_keys(builder, split_keys, &split))
        return false;
    const int64_t groups = split.kv_heads > 0 ? split.kv_heads : split.heads;
    if (split.heads > MOST_GAPS / 3)
        return REFUSE(builder, "heads", "it has too many heads; keep them to %d", MOST_GAPS / 3);
    if (split.heads % groups != 0)
        return REFUSE(builder, "kv_heads",
                      "%" PRId64 " key heads do not divide %" PRId64 " heads; write a divisor", groups,
                      split.heads);
    const int64_t all_heads = split.heads + 2 * groups;
    if (input->rank != 3 || input->sizes[2] % all_heads != 0)
        return REFUSE(builder, "from",
                      "%s does not hold these heads; give it [N, S, a multiple of %" PRId64 "]",
                      builder_input_text(builder, 0), all_heads);
    const int64_t queries = split.heads / groups;
    const int64_t width = input->sizes[2] / all_heads;
    const struct shape seen = {5, {input->sizes[0], input->sizes[1], groups, queries + 2, width}};
    const struct shape output = {
        5, {input->sizes[0], groups, split.part == PART_QUERY ? queries : 1, input->sizes[1], width}};
    builder_start_nest(builder, WORK_VIEW, &output);
    struct axis *axes = builder_add_input(builder, &seen);
    static const int followed[] = {0, 3, 1, 2, 4};
    for (int axis = 0; axis < seen.rank; axis++)
        axes[axis] = axis_following(followed[axis]);
    axes[3].offset = split.part == PART_QUERY ? 0 : queries + (split.part == PART_VALUE);
    return builder_add_whole_output(builder);
}
