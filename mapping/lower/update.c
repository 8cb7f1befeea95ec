/* Emits the optimizer's step. With ZeRO, each accelerator updates only its share of the weights. */
#include "mapping/lower/lowering.h"
#include "mapping/memory/rules.h"

static const int *emit_steps(struct lowering *lowering)
{
    const struct mapping *mapping = lowering->mapping;
    const int64_t *bytes =
        plan_weight_bytes(lowering->plan, mapping->run_settings.zero >= ZERO_OPTIMIZER, lowering->arena);
    int *updates = no_tasks(lowering, mapping->platform->accelerator_count);
    for (int a = 0; a < mapping->platform->accelerator_count; a++) {
        if (bytes[a] == 0)
            continue;
        const struct design *design = mapping_design(mapping, a);
        const struct work work = training_update_work(&mapping->run_settings, lowering->workload, bytes[a]);
        updates[a] = add_compute(
            lowering, (struct compute_cost){design_time_s(design, &work), design_energy_j(design, &work)},
            &(struct origin){ORIGIN_UPDATE, NONE, a});
    }
    return updates;
}

void emit_update(struct lowering *lowering)
{
    const int *updates = emit_steps(lowering);
    for (int tensor = 0; tensor < lowering->workload->tensors.count; tensor++)
        EACH (contribution, lowering->contributions[tensor])
            if (contribution->region.count > 0)
                wait_for(lowering, updates[contribution->accelerator], contribution->task);
    EACH (bucket, lowering->buckets)
        EACH (reduction, bucket->reductions)
            EACH (member, bucket->members)
                wait_for(lowering, updates[*member], *reduction);
    const enum zero zero = lowering->mapping->run_settings.zero;
    if ((zero == ZERO_OPTIMIZER || zero == ZERO_GRADIENTS) &&
        !mapping_gathers_weights_first(lowering->mapping))
        emit_bucket_gathers(lowering, updates);
}
