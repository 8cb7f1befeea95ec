/* Reads a stack, and puts it in force on a platform. */
#include "sim/platform/stack.h"

#include <math.h>

#include "sim/platform/figures.h"
#include "sim/platform/platform.h"

static const struct stack none = {
    .name = "none",
    .costs = {.run_ahead_s = INFINITY, .product_factor = 1, .vector_factor = 1},
    .overlaps = {[OVERLAP_GRADIENTS] = true, [OVERLAP_PREFETCH] = true},
    .bucket_bytes = 25000000,
};

/* No model's gradients fill it, so all are reduced at once when the backward pass has ended. */
static const int64_t endless_bucket_bytes = 1000000000000000;

struct stack_fields {
    struct stack stack;
    const char *gradient_dtype;
    const struct setting *checks;
};

static const char *const loss_names[] = {"none", "fused", "unfused", NULL};
static const char *const glu_names[] = {"fused", "unfused", NULL};
static const char *const unit_names[] = {"layer", "block", NULL};
static const char *const division_names[] = {"even", "balanced", NULL};

#define FIELD(name) offsetof(struct stack_fields, stack.name)

static const struct key stack_keys[] = {
    {"name", KEY_TEXT, FIELD(name), .fallback = "unnamed"},
    {"inference", KEY_BOOL, FIELD(covers_inference)},
    {"loss", KEY_CHOICE, FIELD(kernels.loss), .choices = loss_names},
    {"glu", KEY_CHOICE, FIELD(kernels.glu), .choices = glu_names},
    {"overlap_gradients", KEY_BOOL, FIELD(overlaps[OVERLAP_GRADIENTS])},
    {"overlap_weights", KEY_BOOL, FIELD(overlaps[OVERLAP_WEIGHTS])},
    {"zero_prefetch", KEY_BOOL, FIELD(overlaps[OVERLAP_PREFETCH])},
    {"overlap_activations", KEY_BOOL, FIELD(overlaps[OVERLAP_ACTIVATIONS])},
    {"bucket", KEY_SIZE, FIELD(bucket_bytes)},
    {"bucket_per_rank", KEY_SIZE, FIELD(member_bucket_bytes)},
    {"zero_unit", KEY_CHOICE, FIELD(weight_unit), .choices = unit_names},
    {"gradient_dtype", KEY_TEXT, offsetof(struct stack_fields, gradient_dtype)},
    {"stages", KEY_CHOICE, FIELD(stages), .choices = division_names},
    {"regather", KEY_BOOL, FIELD(regathers)},
    {"early_stop", KEY_BOOL, FIELD(stops_recomputing_early)},
    {"logit_copies", KEY_WHOLE, FIELD(logit_copies)},
    {"workspace", KEY_SIZE, FIELD(workspace_bytes)},
    {"reserve", KEY_NUMBER, FIELD(reserve)},
    {"headroom", KEY_NUMBER, FIELD(headroom)},
    {"checked", KEY_GROUPS, offsetof(struct stack_fields, checks)},
    {0},
};

static const struct key check_keys[] = {
    {"table", KEY_TEXT, offsetof(struct stack_check, table), .required = true},
    {"design", KEY_TEXT, offsetof(struct stack_check, design), .required = true},
    {"runs", KEY_COUNT, offsetof(struct stack_check, run_count), .required = true},
    {"mean_error", KEY_NUMBER, offsetof(struct stack_check, mean_error), .required = true},
    {"median_error", KEY_NUMBER, offsetof(struct stack_check, median_error)},
    {0},
};

const struct stack *stack_none(void)
{
    return &none;
}

bool stack_key_shapes_workload(const char *key)
{
    return words_include("loss glu", key);
}

static bool check_share(const struct setting *group, const char *key, double share, struct error *error)
{
    return share < 1 || FAIL_AT(error, setting_place(group, key),
                                "%s is %g; write a share below 1, as 0.05 for 5%%", key, share);
}

static bool read_checks(const struct setting *checks, struct stack *stack, struct arena *arena,
                        struct error *error)
{
    for (int c = 0; checks && c < checks->children.count; c++) {
        struct stack_check check = {.median_error = NAN};
        if (!keys_read(checks->children.items[c], check_keys, &check, arena, error))
            return false;
        PUSH(arena, &stack->checks, check);
    }
    return true;
}

static bool choose_bucket(const struct setting *group, struct stack *stack, struct error *error)
{
    if (stack->overlaps[OVERLAP_GRADIENTS] && stack->weight_unit == WEIGHT_UNIT_LAYER)
        return true;
    stack->bucket_bytes = endless_bucket_bytes;
    const char *key = setting_find(group, "bucket") ? "bucket" : "bucket_per_rank";
    return !setting_find(group, key) ||
           FAIL_AT(error, setting_place(group, key), "%s has no effect with %s; leave one out", key,
                   stack->overlaps[OVERLAP_GRADIENTS] ? "zero_unit = \"block\""
                                                      : "overlap_gradients = false");
}

const struct stack *stack_read(const struct setting *platform_root, struct arena *arena, struct error *error)
{
    const struct setting *group = NULL;
    if (!keys_read_one(platform_root, &(struct key){"stack", KEY_GROUP}, (void *)&group, arena, error))
        return NULL;
    if (!group)
        return &none;
    struct stack_fields fields = {none};
    struct stack *stack = &fields.stack;
    const struct key_target targets[] = {{stack_keys, &fields}, {software_keys, &stack->costs}};
    if (!figures_read(group, targets, LENGTH(targets), arena, error) ||
        !software_finish_reading(&stack->costs, group, error) ||
        !check_share(group, "reserve", stack->reserve, error) ||
        !check_share(group, "headroom", stack->headroom, error) || !choose_bucket(group, stack, error) ||
        !read_checks(fields.checks, stack, arena, error))
        return NULL;
    if (fields.gradient_dtype && !(stack->gradient_dtype = dtype_find(
                                       fields.gradient_dtype, setting_place(group, "gradient_dtype"), error)))
        return NULL;
    return COPY_ARRAY(arena, struct stack, stack, 1);
}

const struct platform *platform_with_stack(const struct platform *platform, bool trains, struct arena *arena)
{
    const struct stack *stack = platform->named_stack;
    if (platform->is_training || !(trains || (stack->covers_inference && stack != platform->stack)))
        return platform;
    struct platform *copy = COPY_ARRAY(arena, struct platform, platform, 1);
    copy->stack = stack;
    copy->designs.items = COPY_ARRAY(arena, struct design, platform->designs.items, platform->designs.count);
    copy->is_training = trains;
    EACH (design, copy->designs) {
        software_fill(&design->software, &stack->costs);
        design->software.product_factor *= trains ? design->throttle : 1;
    }
    return copy;
}
