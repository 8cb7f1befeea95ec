/* A training run becomes an ordinary platform, workload and mapping, as Megatron-LM would have trained it:
 * fp16, plain attention with dropout, a padded vocabulary, an unfused loss, and one reduction of all
 * gradients after the backward pass. */
#include "study/validation/runs.h"

#include <inttypes.h>

#include "mapping/evaluate.h"
#include "mapping/file/file.h"
#include "sim/base/number.h"
#include "sim/platform/readers/readers.h"
#include "sim/workload/readers/transformer/transformer.h"

enum { VOCABULARY_GRAIN = 128, MOST_PADDED = 1 << 30 };

static const struct platform *platform_of(const struct run_setup *setup, const struct request *request,
                                          struct arena *arena, struct error *error)
{
    const struct setting *root =
        platform_translate(setup->platform_path, &request->platform_options, arena, error);
    name_list all = {0};
    PUSH(arena, &all, arena_printf(arena, "accelerators.count=%" PRId64, setup->training.gpus));
    EACH (override, request->overrides)
        PUSH(arena, &all, *override);
    const struct platform *platform = root ? platform_from_settings(root, all, arena, error) : NULL;
    return platform ? platform_with_stack(platform, true, arena) : NULL;
}

static const struct workload *workload_of(const struct training_setup *setup, struct place place,
                                          struct arena *arena, struct error *error)
{
    const int64_t grain = VOCABULARY_GRAIN * setup->tensor;
    struct transformer model = transformer_gpt();
    model.layers = setup->layers;
    model.hidden = setup->hidden;
    model.heads = setup->heads;
    model.ffn = setup->ffn;
    model.vocabulary =
        setup->vocabulary < MOST_PADDED ? divide_up(setup->vocabulary, grain) * grain : setup->vocabulary;
    model.positions = setup->sequence;
    model.has_dropout = true;
    model.head = HEAD_LOSS;
    struct translation translation = {
        .path = place.file,
        .options = {.batch = setup->batch,
                    .sequence = setup->sequence,
                    .attention = ATTENTION_PLAIN,
                    .kernels.loss = LOSS_UNFUSED},
        .arena = arena,
        .error = error,
    };
    const struct setting *root = transformer_settings(&model, place, &translation);
    return root ? workload_from_settings(root, &translation.options, arena, error) : NULL;
}

static const struct setting *mapping_settings(const struct training_setup *setup, struct place place,
                                              struct arena *arena)
{
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = place;
    setting_add_text(root, "mode", "training", arena);
    setting_add_text(root, "bucket", "1000TB", arena);
    struct setting *parallel = setting_add(root, "parallel", SETTING_GROUP, arena);
    setting_add_integer(parallel, "data", setup->data, arena);
    setting_add_integer(parallel, "tensor", setup->tensor, arena);
    setting_add_integer(parallel, "pipeline", setup->pipeline, arena);
    setting_add_integer(parallel, "micro_batch", setup->micro_batch, arena);
    setting_add_integer(parallel, "interleave", setup->interleave, arena);
    setting_add_text(parallel, "recompute", setup->recompute, arena);
    setting_add_bool(parallel, "sequence", setup->is_sequence_parallel, arena);
    return root;
}

bool training_predict(const struct run_setup *setup, const struct request *request,
                      struct prediction *prediction, struct arena *arena, struct error *error)
{
    const struct platform *platform = platform_of(setup, request, arena, error);
    if (!platform)
        return false;
    const struct workload *workload = workload_of(&setup->training, setup->place, arena, error);
    const struct mapping *mapping =
        workload ? mapping_from_settings(mapping_settings(&setup->training, setup->place, arena), workload,
                                         platform, arena, error)
                 : NULL;
    const struct evaluation_options options = {EVALUATE_REPLAY | EVALUATE_CHECK, request->search.replay,
                                               OVERFLOW_IGNORED};
    struct evaluation evaluation;
    if (!mapping || !mapping_evaluate(mapping, &options, &evaluation, arena, error))
        return false;
    *prediction = (struct prediction){evaluation.metrics.latency_s, evaluation.excess_bytes};
    return true;
}
