#include "mapping/file/settings.h"

#include <inttypes.h>
#include <string.h>

struct regime_fields {
    struct regime regime;
    int64_t microbatches, zero;
    const char *algorithm, *gradient_dtype;
    const struct setting *recompute;
};

static const struct key common_keys[] = {
    {"mode", KEY_CHOICE, offsetof(struct regime_fields, regime.mode), .choices = mode_names},
    {"microbatches", KEY_COUNT, offsetof(struct regime_fields, microbatches), .fallback = "1"},
    {"collective", KEY_TEXT, offsetof(struct regime_fields, algorithm)},
    {"schedule", KEY_CHOICE, offsetof(struct regime_fields, regime.schedule), .choices = schedule_names},
    {0},
};

static const struct key training_keys[] = {
    {"recompute", KEY_ANY, offsetof(struct regime_fields, recompute)},
    {"optimizer", KEY_CHOICE, offsetof(struct regime_fields, regime.optimizer), .choices = optimizer_names},
    {"zero", KEY_WHOLE, offsetof(struct regime_fields, zero)},
    {"bucket", KEY_SIZE, offsetof(struct regime_fields, regime.bucket_bytes)},
    {"gradient_dtype", KEY_TEXT, offsetof(struct regime_fields, gradient_dtype)},
    {0},
};

bool regime_refuse_outside_training(const struct setting *group, const char *key, struct error *error)
{
    return FAIL_AT(error, setting_place(group, key), "%s matters only in training; add mode = \"training\"",
                   key);
}

bool regime_check_zero(const struct setting *group, int64_t zero, struct error *error)
{
    return zero <= ZERO_WEIGHTS || FAIL_AT(error, setting_place(group, "zero"),
                                           "there is no ZeRO stage %" PRId64 "; write 0, 1, 2 or 3", zero);
}

static bool check_fields(const struct setting *root, const struct regime_fields *fields, int64_t batch,
                         struct error *error)
{
    for (const struct key *key = training_keys; key->name; key++)
        if (fields->regime.mode != MODE_TRAINING && setting_find(root, key->name))
            return regime_refuse_outside_training(root, key->name, error);
    if (!regime_check_zero(root, fields->zero, error))
        return false;
    if (fields->microbatches > batch)
        return FAIL_AT(error, setting_place(root, "microbatches"),
                       "a batch of %" PRId64 " cannot make %" PRId64
                       " micro-batches; write fewer, or raise --batch",
                       batch, fields->microbatches);
    if (fields->microbatches > MICROBATCH_LIMIT)
        return FAIL_AT(error, setting_place(root, "microbatches"), "too many micro-batches; write at most %d",
                       MICROBATCH_LIMIT);
    return true;
}

static bool find_named(const struct setting *root, struct regime_fields *fields, struct error *error)
{
    struct regime *regime = &fields->regime;
    if (fields->gradient_dtype) {
        regime->gradient_dtype =
            dtype_find(fields->gradient_dtype, setting_place(root, "gradient_dtype"), error);
        if (!regime->gradient_dtype)
            return false;
    }
    struct error cause;
    regime->algorithm = fields->algorithm ? collective_find_algorithm(fields->algorithm, &cause) : NULL;
    return !fields->algorithm || regime->algorithm ||
           FAIL_AT(error, setting_place(root, "collective"), "%s", cause.message);
}

/* The words are those of Megatron-LM's users. */
static bool read_recompute(const struct setting *setting, bool *recompute, struct error *error)
{
    const bool is_text = setting->type == SETTING_TEXT;
    *recompute = is_text ? strcmp(setting->text, "full") == 0 : setting->truth;
    return setting->type == SETTING_BOOL || (is_text && (*recompute || strcmp(setting->text, "none") == 0)) ||
           FAIL_AT(error, setting->place,
                   "recompute is not valid; write true or false, or say it for single layers in their "
                   "entries, or inside parallel");
}

bool regime_read(const struct setting *root, struct key_target others, struct mapping *mapping,
                 bool *recompute, struct arena *arena, struct error *error)
{
    struct regime_fields fields = {regime_inference()};
    const struct key_target targets[] = {others, {common_keys, &fields}, {training_keys, &fields}};
    if (!keys_read_several(root, targets, LENGTH(targets), arena, error) ||
        !check_fields(root, &fields, mapping->workload->batch, error) || !find_named(root, &fields, error))
        return false;
    fields.regime.microbatches = (int)fields.microbatches;
    fields.regime.zero = (enum zero)fields.zero;
    return (!fields.recompute || read_recompute(fields.recompute, recompute, error)) &&
           mapping_set_regime(mapping, &fields.regime, arena, error);
}

void regime_write(struct setting *root, const struct regime *regime, bool recompute, struct arena *arena)
{
    const struct regime usual = regime_inference();
    if (regime->mode != usual.mode)
        setting_add_text(root, "mode", mode_names[regime->mode], arena);
    if (regime->microbatches != usual.microbatches)
        setting_add_integer(root, "microbatches", regime->microbatches, arena);
    if (regime->algorithm)
        setting_add_text(root, "collective", collective_algorithm_name(regime->algorithm), arena);
    if (regime->mode != MODE_TRAINING)
        return;
    if (regime->microbatches > 1 || regime->schedule != usual.schedule)
        setting_add_text(root, "schedule", schedule_names[regime->schedule], arena);
    if (recompute)
        setting_add_bool(root, "recompute", true, arena);
    if (regime->optimizer != usual.optimizer)
        setting_add_text(root, "optimizer", optimizer_names[regime->optimizer], arena);
    if (regime->zero != usual.zero)
        setting_add_integer(root, "zero", regime->zero, arena);
    if (regime->bucket_bytes != usual.bucket_bytes)
        setting_add_integer(root, "bucket", regime->bucket_bytes, arena);
    if (regime->gradient_dtype)
        setting_add_text(root, "gradient_dtype", regime->gradient_dtype->name, arena);
}
