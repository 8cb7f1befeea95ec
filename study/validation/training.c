/* A training run becomes an ordinary platform, workload and parallel plan. The model is like GPT-2 or, if it
 * is gated, like Llama. It has a loss, and a vocabulary that is padded as in Megatron-LM. */
#include "study/validation/runs.h"

#include <inttypes.h>
#include <stdio.h>

#include "mapping/evaluate.h"
#include "sim/base/number.h"
#include "sim/platform/readers/readers.h"

enum { VOCABULARY_GRAIN = 128, MOST_PADDED = 1 << 30 };

/* Without any stack, a run has the habits of Megatron-LM and none of its costs. */
static void add_usual_stack(struct setting *root, struct arena *arena)
{
    struct setting *stack = setting_add(root, "stack", SETTING_GROUP, arena);
    setting_add_text(stack, "name", stack_none()->name, arena);
    setting_add_text(stack, "loss", "unfused", arena);
    setting_add_bool(stack, "regather", true, arena);
    setting_add_bool(stack, "overlap_gradients", false, arena);
}

static const struct platform *platform_of(const struct run_setup *setup, const struct request *request,
                                          struct arena *arena, struct error *error)
{
    struct platform_options options = request->platform_options;
    options.stack = options.stack ? options.stack : setup->training.stack;
    struct setting *root = platform_translate(setup->platform_path, &options, arena, error);
    if (!root)
        return NULL;
    if (!setting_find(root, "stack"))
        add_usual_stack(root, arena);
    name_list all = {0};
    PUSH(arena, &all, arena_printf(arena, "accelerators.count=%" PRId64, setup->training.gpus));
    EACH (override, request->overrides)
        PUSH(arena, &all, *override);
    const struct platform *platform = platform_from_settings(root, all, arena, error);
    return platform ? platform_with_stack(platform, true, arena) : NULL;
}

static struct transformer model_of(const struct training_setup *setup)
{
    const int64_t grain = VOCABULARY_GRAIN * setup->parallel.tensor;
    struct transformer model = setup->model;
    if (model.vocabulary < MOST_PADDED)
        model.vocabulary = divide_up(model.vocabulary, grain) * grain;
    model.positions = setup->sequence;
    model.has_dropout = true;
    model.head = HEAD_LOSS;
    if (model.is_gated) {
        model.is_rotary = true;
        model.norm = TRANSFORMER_RMS_NORM;
        model.activation = TRANSFORMER_SILU;
        model.has_qkv_bias = model.has_out_bias = model.has_ffn_bias = false;
    }
    return model;
}

static const struct workload *workload_of(const struct training_setup *setup, const struct stack *stack,
                                          struct place place, struct arena *arena, struct error *error)
{
    const struct transformer model = model_of(setup);
    struct translation translation = {
        .path = place.file,
        .options = {.batch = setup->batch,
                    .dtype = setup->dtype,
                    .is_trained = true,
                    .sequence = setup->sequence,
                    .attention = setup->attention,
                    .kernels = stack->kernels},
        .arena = arena,
        .error = error,
    };
    return workload_from_translation(transformer_settings(&model, place, &translation), &translation);
}

bool training_predict(const struct run_setup *setup, const struct request *request,
                      struct prediction *prediction, struct arena *arena, struct error *error)
{
    const struct platform *platform = platform_of(setup, request, arena, error);
    if (!platform)
        return false;
    const struct workload *workload =
        workload_of(&setup->training, platform->stack, setup->place, arena, error);
    struct run_settings settings = run_settings_default(platform->stack);
    settings.mode = MODE_TRAINING;
    const struct mapping *mapping = workload ? parallel_expand(&setup->training.parallel, &settings, workload,
                                                               platform, setup->place, arena, error)
                                             : NULL;
    const struct evaluation_options options = {EVALUATE_REPLAY | EVALUATE_CHECK, request->search.replay,
                                               OVERFLOW_IGNORED};
    struct evaluation evaluation;
    if (!mapping || !mapping_evaluate(mapping, &options, &evaluation, arena, error))
        return false;
    *prediction = (struct prediction){evaluation.metrics.latency_s, evaluation.excess_bytes,
                                      evaluation.metrics.peak_memory_bytes};
    snprintf(prediction->stack, sizeof prediction->stack, "%s", platform->stack->name);
    return true;
}
