/* The keys inside `parallel`, and the checks that they agree with the rest of the file. */
#include "mapping/file/parallel.h"

#include "mapping/file/settings.h"

struct parallel_fields {
    struct parallel parallel;
    int64_t zero;
};

#define FIELD(name) offsetof(struct parallel_fields, parallel.name)

static const struct key parallel_keys[] = {
    {"data", KEY_COUNT, FIELD(data)},
    {"tensor", KEY_COUNT, FIELD(tensor)},
    {"pipeline", KEY_COUNT, FIELD(pipeline)},
    {"context", KEY_COUNT, FIELD(context)},
    {"expert", KEY_COUNT, FIELD(expert)},
    {"first_stage", KEY_WHOLE, FIELD(first_stage.blocks)},
    {"last_stage", KEY_WHOLE, FIELD(last_stage.blocks)},
    {"micro_batch", KEY_COUNT, FIELD(micro_batch)},
    {"interleave", KEY_COUNT, FIELD(interleave)},
    {"recompute", KEY_CHOICE, FIELD(recompute), .choices = recomputation_names},
    {"sequence", KEY_BOOL, FIELD(sequence)},
    {"zero", KEY_WHOLE, offsetof(struct parallel_fields, zero)},
    {"zero_group", KEY_COUNT, FIELD(zero_group)},
    {"design", KEY_TEXT, FIELD(design)},
    {0},
};

/* Top-level keys that `parallel` decides, and that therefore cannot stand beside it. */
static const struct {
    const char *name, *advice;
} decided[] = {
    {"sets", "write one of the two"},
    {"microbatches", "write micro_batch, the samples in each, inside parallel"},
    {"recompute", "write recompute = \"full\" or \"selective\" inside parallel"},
};

static bool check_keys(const struct setting *root, const struct setting *group,
                       const struct parallel_fields *fields, enum mode mode, struct error *error)
{
    for (int k = 0; k < LENGTH(decided); k++)
        if (setting_find(root, decided[k].name))
            return FAIL_AT(error, setting_place(root, decided[k].name), "%s does not go with parallel; %s",
                           decided[k].name, decided[k].advice);
    static const char *const either_place[] = {"zero", "zero_group"};
    for (int k = 0; k < LENGTH(either_place); k++)
        if (setting_find(root, either_place[k]) && setting_find(group, either_place[k]))
            return FAIL_AT(error, setting_place(root, either_place[k]),
                           "%s is also inside parallel; write it once", either_place[k]);
    if (fields->parallel.zero_group > 0 && fields->zero == 0)
        return refuse_zero_group(setting_find(root, "zero_group") ? root : group, error);
    if (mode != MODE_TRAINING && (fields->zero > 0 || fields->parallel.recompute != RECOMPUTE_NONE))
        return refuse_outside_training(group, fields->zero > 0 ? "zero" : "recompute", error);
    return check_zero_stage(group, fields->zero, error);
}

struct mapping *parallel_read(const struct setting *root, const struct mapping *bare, struct arena *arena,
                              struct error *error)
{
    const struct setting *group = setting_find(root, "parallel");
    struct parallel_fields fields = {.parallel.zero_group = bare->run_settings.zero_group,
                                     .zero = bare->run_settings.zero};
    if (!keys_read(group, parallel_keys, &fields, arena, error) ||
        !check_keys(root, group, &fields, bare->run_settings.mode, error))
        return NULL;
    fields.parallel.zero = (enum zero)fields.zero;
    fields.parallel.first_stage.is_stated = setting_find(group, "first_stage") != NULL;
    fields.parallel.last_stage.is_stated = setting_find(group, "last_stage") != NULL;
    struct mapping *mapping = parallel_expand(&fields.parallel, &bare->run_settings, bare->workload,
                                              bare->platform, group->place, arena, error);
    if (mapping)
        mapping->overlap = bare->overlap;
    if (mapping)
        mapping->builds_only_used = bare->builds_only_used;
    return mapping;
}

void parallel_write(struct setting *root, const struct parallel *parallel, struct arena *arena)
{
    struct setting *group = setting_add(root, "parallel", SETTING_GROUP, arena);
    setting_add_integer(group, "data", parallel->data, arena);
    setting_add_integer(group, "tensor", parallel->tensor, arena);
    setting_add_integer(group, "pipeline", parallel->pipeline, arena);
    if (parallel->context > 1)
        setting_add_integer(group, "context", parallel->context, arena);
    if (parallel->expert > 1)
        setting_add_integer(group, "expert", parallel->expert, arena);
    if (parallel->first_stage.is_stated)
        setting_add_integer(group, "first_stage", parallel->first_stage.blocks, arena);
    if (parallel->last_stage.is_stated)
        setting_add_integer(group, "last_stage", parallel->last_stage.blocks, arena);
    setting_add_integer(group, "micro_batch", parallel->micro_batch, arena);
    if (parallel->interleave > 1)
        setting_add_integer(group, "interleave", parallel->interleave, arena);
    if (parallel->recompute != RECOMPUTE_NONE)
        setting_add_text(group, "recompute", recomputation_names[parallel->recompute], arena);
    if (parallel->sequence)
        setting_add_bool(group, "sequence", true, arena);
    if (parallel->zero != ZERO_NONE)
        setting_add_integer(group, "zero", parallel->zero, arena);
    if (parallel->zero_group > 0)
        setting_add_integer(group, "zero_group", parallel->zero_group, arena);
    if (parallel->design)
        setting_add_text(group, "design", parallel->design, arena);
}
