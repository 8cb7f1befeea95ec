/* Writes the layers that every part of a transformer has: products and norms. */
#include "sim/workload/readers/transformer/writer.h"

const char *quantised_keys(const struct writer *writer)
{
    const struct quantisation *quantisation = &writer->model.quantisation;
    if (!quantisation->weight_dtype)
        return "";
    const char *storage = arena_printf(writer->arena, "weight_dtype = \"%s\"; scale_bits = %.17g;",
                                       quantisation->weight_dtype, quantisation->scale_bits);
    return quantisation->product_dtype ? arena_printf(writer->arena, "%s product_dtype = \"%s\";", storage,
                                                      quantisation->product_dtype)
                                       : storage;
}

const char *part_keys(const struct writer *writer, enum block_part part)
{
    return writer->block.wide_parts >> part & 1U ? "" : quantised_keys(writer);
}

static const char *from_key(const struct writer *writer, const char *from)
{
    return from ? arena_printf(writer->arena, FROM("%s"), from) : "";
}

void write_linear(struct writer *writer, const char *name, const char *from, int64_t out, bool has_bias,
                  const char *keys)
{
    WRITE(writer, LAYER("%s", "linear", "%s out = %" PRId64 "; %s %s"), name, from_key(writer, from), out,
          has_bias ? "bias = true;" : "", keys);
}

const char *write_norm_if(struct writer *writer, bool is_wanted, const char *name, const char *from)
{
    static const char *const keys[] = {
        [TRANSFORMER_LAYER_NORM] = "kind = \"layer\";",
        [TRANSFORMER_RMS_NORM] = "kind = \"rms\";",
        [TRANSFORMER_BARE_NORM] = "kind = \"layer\"; scale = false; shift = false;",
    };
    if (is_wanted)
        WRITE(writer, LAYER("%s", "norm", "%s%s"), name, from_key(writer, from), keys[writer->model.norm]);
    return is_wanted ? name : from;
}
