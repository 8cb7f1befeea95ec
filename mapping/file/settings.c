/* The keys of the run settings. Those that matter only in training are refused in inference. */
#include "mapping/file/settings.h"

#include <inttypes.h>
#include <string.h>

#include "mapping/schedule/schedule.h"

struct settings_fields {
    struct run_settings run_settings;
    int64_t microbatches, zero;
    int schedule; /* an index into `schedules` */
    const char *algorithm, *gradient_dtype;
    const struct setting *recompute;
};

static const struct key common_keys[] = {
    {"mode", KEY_CHOICE, offsetof(struct settings_fields, run_settings.mode), .choices = mode_names},
    {"microbatches", KEY_COUNT, offsetof(struct settings_fields, microbatches), .fallback = "1"},
    {"collective", KEY_TEXT, offsetof(struct settings_fields, algorithm)},
    {0},
};

static const struct key training_keys[] = {
    {"recompute", KEY_ANY, offsetof(struct settings_fields, recompute)},
    {"optimizer", KEY_CHOICE, offsetof(struct settings_fields, run_settings.optimizer),
     .choices = optimizer_names},
    {"zero", KEY_WHOLE, offsetof(struct settings_fields, zero)},
    {"zero_group", KEY_COUNT, offsetof(struct settings_fields, run_settings.zero_group)},
    {"bucket", KEY_SIZE, offsetof(struct settings_fields, run_settings.bucket_bytes)},
    {"gradient_dtype", KEY_TEXT, offsetof(struct settings_fields, gradient_dtype)},
    {0},
};

bool refuse_outside_training(const struct setting *group, const char *key, struct error *error)
{
    return FAIL_AT(error, setting_place(group, key), "%s matters only in training; add mode = \"training\"",
                   key);
}

bool refuse_zero_group(const struct setting *group, struct error *error)
{
    return FAIL_AT(error, setting_place(group, "zero_group"),
                   "zero_group has no effect without ZeRO; add zero = 1, 2 or 3");
}

bool check_zero_stage(const struct setting *group, int64_t zero, struct error *error)
{
    return zero <= ZERO_WEIGHTS || FAIL_AT(error, setting_place(group, "zero"),
                                           "there is no ZeRO stage %" PRId64 "; write 0, 1, 2 or 3", zero);
}

static bool check_fields(const struct setting *root, const struct settings_fields *fields, int64_t batch,
                         struct error *error)
{
    for (const struct key *key = training_keys; key->name; key++)
        if (fields->run_settings.mode != MODE_TRAINING && setting_find(root, key->name))
            return refuse_outside_training(root, key->name, error);
    if (!check_zero_stage(root, fields->zero, error))
        return false;
    if (fields->run_settings.zero_group > 0 && fields->zero == 0 && !setting_find(root, "parallel"))
        return refuse_zero_group(root, error);
    if (fields->microbatches > batch)
        return FAIL_AT(error, setting_place(root, "microbatches"),
                       "a batch of %" PRId64 " cannot make %" PRId64
                       " micro-batches; write fewer, or raise " OPTION("batch"),
                       batch, fields->microbatches);
    if (fields->microbatches > MICROBATCH_LIMIT)
        return FAIL_AT(error, setting_place(root, "microbatches"), "too many micro-batches; write at most %d",
                       MICROBATCH_LIMIT);
    return true;
}

static bool find_named(const struct setting *root, struct settings_fields *fields, struct error *error)
{
    struct run_settings *run_settings = &fields->run_settings;
    if (fields->gradient_dtype) {
        run_settings->gradient_dtype =
            dtype_find(fields->gradient_dtype, setting_place(root, "gradient_dtype"), error);
        if (!run_settings->gradient_dtype)
            return false;
    }
    run_settings->algorithm = fields->algorithm ? collective_find_algorithm(fields->algorithm, error) : NULL;
    if (!fields->algorithm || run_settings->algorithm)
        return true;
    error_add_place(error, setting_place(root, "collective"));
    return false;
}

/* Takes true or false, and also Megatron-LM's words "full" and "none". */
static bool read_recompute(const struct setting *setting, bool *recompute, struct error *error)
{
    const bool is_text = setting->type == SETTING_TEXT;
    *recompute = is_text ? strcmp(setting->text, "full") == 0 : setting->truth;
    return setting->type == SETTING_BOOL || (is_text && (*recompute || strcmp(setting->text, "none") == 0)) ||
           FAIL_AT(error, setting->place,
                   "recompute is not valid; write true or false, or say it for single layers in their "
                   "entries, or inside parallel");
}

bool run_settings_read(const struct setting *root, struct key_target others, struct mapping *mapping,
                       bool *recompute, struct arena *arena, struct error *error)
{
    struct settings_fields fields = {run_settings_default(mapping->platform->stack)};
    name_list names = {0};
    for (const struct schedule *schedule = schedules; schedule->name; schedule++)
        PUSH(arena, &names, schedule->name);
    PUSH(arena, &names, NULL);
    const struct key schedule_keys[] = {
        {"schedule", KEY_CHOICE, offsetof(struct settings_fields, schedule), .choices = names.items}, {0}};
    const struct key_target targets[] = {
        others, {common_keys, &fields}, {schedule_keys, &fields}, {training_keys, &fields}};
    if (!keys_read_several(root, targets, LENGTH(targets), arena, error) ||
        !check_fields(root, &fields, mapping->workload->batch, error) || !find_named(root, &fields, error))
        return false;
    fields.run_settings.microbatches = (int)fields.microbatches;
    fields.run_settings.schedule = &schedules[fields.schedule];
    fields.run_settings.zero = (enum zero)fields.zero;
    return (!fields.recompute || read_recompute(fields.recompute, recompute, error)) &&
           mapping_set_run_settings(mapping, &fields.run_settings, arena, error);
}

void run_settings_write(struct setting *root, const struct run_settings *run_settings,
                        const struct stack *stack, bool recompute, struct arena *arena)
{
    const struct run_settings usual = run_settings_default(stack);
    if (run_settings->mode != usual.mode)
        setting_add_text(root, "mode", mode_names[run_settings->mode], arena);
    if (run_settings->microbatches != usual.microbatches)
        setting_add_integer(root, "microbatches", run_settings->microbatches, arena);
    if (run_settings->algorithm)
        setting_add_text(root, "collective", collective_algorithm_name(run_settings->algorithm), arena);
    if (run_settings->mode != MODE_TRAINING)
        return;
    if (run_settings->microbatches > 1 || run_settings->schedule != usual.schedule)
        setting_add_text(root, "schedule", run_settings->schedule->name, arena);
    if (recompute)
        setting_add_bool(root, "recompute", true, arena);
    if (run_settings->optimizer != usual.optimizer)
        setting_add_text(root, "optimizer", optimizer_names[run_settings->optimizer], arena);
    if (run_settings->zero != usual.zero)
        setting_add_integer(root, "zero", run_settings->zero, arena);
    if (run_settings->zero_group != usual.zero_group)
        setting_add_integer(root, "zero_group", run_settings->zero_group, arena);
    if (run_settings->bucket_bytes != usual.bucket_bytes)
        setting_add_integer(root, "bucket", run_settings->bucket_bytes, arena);
    if (run_settings->gradient_dtype && run_settings->gradient_dtype != usual.gradient_dtype)
        setting_add_text(root, "gradient_dtype", run_settings->gradient_dtype->name, arena);
}
