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
    {"micro_batch", KEY_COUNT, FIELD(micro_batch)},
    {"interleave", KEY_COUNT, FIELD(interleave)},
    {"recompute", KEY_CHOICE, FIELD(recompute), .choices = recomputation_names},
    {"sequence", KEY_BOOL, FIELD(sequence)},
    {"zero", KEY_WHOLE, offsetof(struct parallel_fields, zero)},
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
    if (setting_find(root, "zero") && setting_find(group, "zero"))
        return FAIL_AT(error, setting_place(root, "zero"), "zero is also inside parallel; write it once");
    if (mode != MODE_TRAINING && (fields->zero > 0 || fields->parallel.recompute != RECOMPUTE_NONE))
        return refuse_outside_training(group, fields->zero > 0 ? "zero" : "recompute", error);
    return check_zero_stage(group, fields->zero, error);
}

struct mapping *parallel_read(const struct setting *root, const struct mapping *bare, struct arena *arena,
                              struct error *error)
{
    const struct setting *group = setting_find(root, "parallel");
    struct parallel_fields fields = {.zero = bare->run_settings.zero};
    if (!keys_read(group, parallel_keys, &fields, arena, error) ||
        !check_keys(root, group, &fields, bare->run_settings.mode, error))
        return NULL;
    fields.parallel.zero = (enum zero)fields.zero;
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
    setting_add_integer(group, "micro_batch", parallel->micro_batch, arena);
    if (parallel->interleave > 1)
        setting_add_integer(group, "interleave", parallel->interleave, arena);
    if (parallel->recompute != RECOMPUTE_NONE)
        setting_add_text(group, "recompute", recomputation_names[parallel->recompute], arena);
    if (parallel->sequence)
        setting_add_bool(group, "sequence", true, arena);
    if (parallel->zero != ZERO_NONE)
        setting_add_integer(group, "zero", parallel->zero, arena);
    if (parallel->design)
        setting_add_text(group, "design", parallel->design, arena);
}
