/* Checks a configuration against the batch, the blocks and the platform, and lays out its ranks. Tensor ranks
 * change fastest, so that they share a server; then come context, data and pipeline ranks. */
#include "mapping/parallel/parallel.h"

#include <inttypes.h>
#include <string.h>

#include "mapping/identity.h"
#include "mapping/parallel/cuts.h"
#include "mapping/parallel/experts.h"
#include "mapping/parallel/stages.h"
#include "mapping/schedule/schedule.h"
#include "sim/base/number.h"

const char *const recomputation_names[] = {"none", "selective", "full", NULL};

static struct parallel with_defaults(struct parallel parallel, const struct platform *platform)
{
    parallel.tensor = max_int64(parallel.tensor, 1);
    parallel.pipeline = max_int64(parallel.pipeline, 1);
    parallel.micro_batch = max_int64(parallel.micro_batch, 1);
    parallel.interleave = max_int64(parallel.interleave, 1);
    parallel.context = max_int64(parallel.context, 1);
    parallel.expert = max_int64(parallel.expert, 1);
    if (parallel.data == 0)
        parallel.data = max_int64(
            platform->accelerator_count / parallel.tensor / parallel.context / parallel.pipeline, 1);
    return parallel;
}

static const char *ranks_text(const struct parallel *parallel, struct arena *arena)
{
    return arena_printf(arena, "data %" PRId64 "%s x tensor %" PRId64 " x pipeline %" PRId64, parallel->data,
                        parallel->context > 1 ? arena_printf(arena, " x context %" PRId64, parallel->context)
                                              : "",
                        parallel->tensor, parallel->pipeline);
}

static bool check_ranks(const struct parallel *parallel, const struct platform *platform, struct place place,
                        struct error *error)
{
    const int64_t replica =
        saturating_multiply(saturating_multiply(parallel->tensor, parallel->context), parallel->pipeline);
    if (saturating_multiply(replica, parallel->data) <= platform->accelerator_count)
        return true;
    struct arena scratch = {0};
    error_set_at(error, place, "%s is more than the %d accelerators of %s", ranks_text(parallel, &scratch),
                 platform->accelerator_count, platform->name);
    arena_free(&scratch);
    if (replica <= platform->accelerator_count)
        error_append(error, "; write data = %" PRId64, platform->accelerator_count / replica);
    else
        error_append(error, "; keep %stensor x pipeline to %d", parallel->context > 1 ? "context x " : "",
                     platform->accelerator_count);
    error_append(error, ", or add accelerators");
    return false;
}

static bool check_batch(const struct parallel *parallel, int64_t batch, struct place place,
                        struct error *error)
{
    const int64_t round = saturating_multiply(parallel->data, parallel->micro_batch);
    if (batch % round == 0)
        return batch / round <= MICROBATCH_LIMIT ||
               FAIL_AT(error, place,
                       "%" PRId64 " micro-batches are too many; raise micro_batch to keep to %d",
                       batch / round, MICROBATCH_LIMIT);
    error_set_at(error, place,
                 "a batch of %" PRId64 " is no multiple of data %" PRId64 " x micro_batch %" PRId64, batch,
                 parallel->data, parallel->micro_batch);
    int64_t data = parallel->data;
    while (batch % data != 0)
        data--;
    if (data < parallel->data)
        error_append(error, "; write data = %" PRId64, data);
    else
        error_append(error, "; write a divisor of %" PRId64 " for micro_batch", batch / data);
    if (round < INT64_MAX / 2)
        error_append(error, ", or give " OPTION("batch") " %" PRId64, divide_up(batch, round) * round);
    return false;
}

/* With tokens as the input, the sequence is its second axis. */
static bool check_context(const struct parallel *parallel, const struct workload *workload,
                          struct place place, struct error *error)
{
    const int64_t length = workload_sequence_length(workload);
    if (parallel->context > 1 && length == 0)
        return FAIL_AT(
            error, place,
            "the input of %s is no sequence, of tokens [N, S] or vectors [N, S, C]; leave context out",
            workload->name);
    return parallel->context == 1 || parallel->context <= length ||
           FAIL_AT(error, place,
                   "a sample has %" PRId64 " token%s, too few for %" PRId64
                   " context ranks; write fewer, or raise " OPTION("seq"),
                   length, length == 1 ? "" : "s", parallel->context);
}

static bool check_zero_group(const struct parallel *parallel, struct place place, struct error *error)
{
    const int64_t holders = parallel->data * parallel->context;
    return parallel->zero_group == 0 || holders % parallel->zero_group == 0 ||
           FAIL_AT(error, place,
                   "each weight has %" PRId64
                   " holders (data x context); write a divisor of that for zero_group",
                   holders);
}

static bool choose_design(struct mapping *mapping, int accelerator, const char *name, struct place place,
                          struct error *error)
{
    const struct platform *platform = mapping->platform;
    const struct node *node = &platform->nodes.items[accelerator];
    const int design = name ? platform_find_design(platform, name) : mapping->designs[accelerator];
    mapping->designs[accelerator] = design;
    if (int_list_find(node->designs, design) != NONE)
        return true;
    error_set_at(error, place, "%s needs one of its own designs; in parallel write design =", node->name);
    EACH (offered, node->designs)
        error_append(error, "%s \"%s\"", offered == node->designs.items ? "" : " or",
                     platform->designs.items[*offered].name);
    return false;
}

static bool lay_out_ranks(struct mapping *mapping, const struct parallel *parallel, struct place place,
                          struct arena *arena, struct error *error)
{
    const int width = (int)(parallel->data * parallel->context * parallel->tensor);
    for (int rank = 0; rank < parallel->pipeline; rank++) {
        int_list set = {0};
        for (int accelerator = rank * width; accelerator < (rank + 1) * width; accelerator++) {
            if (!choose_design(mapping, accelerator, parallel->design, place, error))
                return false;
            PUSH(arena, &set, accelerator);
        }
        PUSH(arena, &mapping->sets, set);
    }
    return true;
}

static struct run_settings run_settings_of(const struct parallel *parallel, struct run_settings run_settings,
                                           int64_t batch)
{
    run_settings.microbatches = (int)(batch / parallel->data / parallel->micro_batch);
    run_settings.zero = parallel->zero;
    run_settings.zero_group = parallel->zero_group;
    if (parallel->interleave > 1)
        run_settings.schedule = schedule_interleaved(run_settings.schedule);
    return run_settings;
}

struct mapping *parallel_expand(const struct parallel *parallel, const struct run_settings *run_settings,
                                const struct workload *workload, const struct platform *platform,
                                struct place place, struct arena *arena, struct error *error)
{
    struct parallel *config = NEW(arena, struct parallel);
    *config = with_defaults(*parallel, platform);
    const struct blocks blocks = blocks_find(workload, arena);
    if (platform->stack->stages == STAGES_BALANCED && !config->first_stage.is_stated &&
        !config->last_stage.is_stated)
        parallel_balance_stages(config, workload, &blocks);
    if (!check_ranks(config, platform, place, error) || !check_batch(config, workload->batch, place, error) ||
        !parallel_check_stages(config, workload, blocks.count, place, error) ||
        !check_context(config, workload, place, error) ||
        !parallel_check_experts(config, workload, place, error) || !check_zero_group(config, place, error))
        return NULL;
    struct mapping *mapping = mapping_create(workload, platform, arena);
    const struct run_settings own = run_settings_of(config, *run_settings, workload->batch);
    if (!lay_out_ranks(mapping, config, place, arena, error) ||
        !mapping_set_run_settings(mapping, &own, arena, error))
        return NULL;
    if (config->design)
        config->design = mapping_design(mapping, 0)->name;
    mapping->parallel = config;
    mapping->place = place;
    mapping->layers =
        parallel_assign(config, mapping->microbatch_groups[0].workload, &blocks,
                        mapping_trains(mapping) && platform->stack->regathers, place, arena, error);
    return mapping->layers ? mapping : NULL;
}

const struct parallel *parallel_of(const struct mapping *mapping)
{
    if (!mapping->parallel)
        return NULL;
    struct arena scratch = {0};
    struct error error;
    struct mapping *again = parallel_expand(mapping->parallel, &mapping->run_settings, mapping->workload,
                                            mapping->platform, (struct place){0}, &scratch, &error);
    description before = {0};
    description now = {0};
    describe_mapping(&now, mapping, &scratch);
    if (again) {
        again->overlap = mapping->overlap;
        describe_mapping(&before, again, &scratch);
    }
    const bool is_same = again && before.count == now.count &&
                         memcmp(before.items, now.items, (size_t)now.count * sizeof *now.items) == 0;
    arena_free(&scratch);
    return is_same ? mapping->parallel : NULL;
}

const char *parallel_text(const struct parallel *parallel, struct arena *arena)
{
    name_list parts = {0};
    PUSH(arena, &parts, ranks_text(parallel, arena));
    if (parallel->expert > 1)
        PUSH(arena, &parts, arena_printf(arena, "expert %" PRId64, parallel->expert));
    PUSH(arena, &parts, arena_printf(arena, "micro-batch %" PRId64, parallel->micro_batch));
    if (parallel->first_stage.is_stated)
        PUSH(arena, &parts, arena_printf(arena, "first stage %" PRId64, parallel->first_stage.blocks));
    if (parallel->last_stage.is_stated)
        PUSH(arena, &parts, arena_printf(arena, "last stage %" PRId64, parallel->last_stage.blocks));
    if (parallel->interleave > 1)
        PUSH(arena, &parts, arena_printf(arena, "interleave %" PRId64, parallel->interleave));
    if (parallel->recompute != RECOMPUTE_NONE)
        PUSH(arena, &parts,
             arena_printf(arena, "%s recomputation", recomputation_names[parallel->recompute]));
    if (parallel->sequence)
        PUSH(arena, &parts, "sequence parallel");
    if (parallel->zero != ZERO_NONE)
        PUSH(arena, &parts,
             arena_printf(arena, "ZeRO %d%s", (int)parallel->zero,
                          parallel->zero_group > 0
                              ? arena_printf(arena, " in groups of %" PRId64, parallel->zero_group)
                              : ""));
    return names_join(parts, ", ", arena);
}
