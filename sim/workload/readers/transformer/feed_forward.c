/* Writes a block's feed-forward network, or its mixture of experts. */
#include "sim/workload/readers/transformer/writer.h"

static const char *write_dense(struct writer *writer, const char *input, bool is_shared)
{
    static const char *const activations[] = {"gelu", "relu", "silu"};
    const struct transformer *model = &writer->model;
    const int64_t inner = is_shared ? model->shared_ffn : model->ffn;
    write_linear(writer, "up", input, inner * (model->is_gated ? 2 : 1), model->has_ffn_bias,
                 part_keys(writer, is_shared ? PART_SHARED : PART_UP));
    if (model->is_gated)
        WRITE(writer, LAYER("act", "glu", "function = \"%s\";"), activations[model->activation]);
    else
        WRITE(writer, LAYER("act", "%s", ""), activations[model->activation]);
    if (model->is_gated && writer->kernels.glu == GLU_UNFUSED)
        WRITE(writer, LAYER("gated", "map", ""));
    write_linear(writer, "down", NULL, model->hidden, model->has_ffn_bias,
                 part_keys(writer, is_shared ? PART_SHARED : PART_DOWN));
    return "down";
}

static const char *write_shared(struct writer *writer, const char *input)
{
    const char *output = write_dense(writer, input, true);
    if (!writer->model.has_shared_gate)
        return output;
    write_linear(writer, "shared_gate", input, 1, false, "");
    WRITE(writer, LAYER("share", "sigmoid", "") LAYER("shared", "mul", FROM_TWO("%s", "share")), output);
    return "shared";
}

const char *write_feed_forward(struct writer *writer, const char *input)
{
    const struct transformer *model = &writer->model;
    if (model->experts == 0 || writer->block.is_dense)
        return write_dense(writer, input, false);
    write_linear(writer, "router", input, model->experts, model->has_expert_bias, "");
    WRITE(writer, LAYER("choice", "softmax", ""));
    WRITE(writer,
          LAYER("experts", "experts",
                FROM_TWO("%s", "choice") "inner = %" PRId64 "; top = %" PRId64 "; %s %s %s"),
          input, model->expert_ffn, model->top, model->is_gated ? "gated = true;" : "",
          model->has_expert_bias ? "bias = true;" : "", part_keys(writer, PART_EXPERTS));
    if (model->shared_ffn == 0)
        return "experts";
    const char *shared = write_shared(writer, input);
    WRITE(writer, LAYER("mixed", "add", FROM_TWO("%s", "experts")), shared);
    return "mixed";
}
