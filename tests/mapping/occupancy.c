#include "tests/mapping/occupancy.h"

#include <math.h>

#include "mapping/memory/rules.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"
#include "tests/support/test.h"

/* Data that one run brings to the accelerator or makes there, or that it uses there. */
struct touch {
    const struct run *run;
    const struct origin *origin;
    struct access data;
    int64_t bytes;
    double end_s;
};

typedef LIST(struct touch) touch_list;

struct watch {
    const struct mapping *mapping;
    int accelerator;
    touch_list made, used;
};

static void watch_shard(struct watch *watch, const struct run *run, const struct origin *origin)
{
    const struct workload *workload = watch->mapping->microbatch_groups[origin->group].workload;
    const struct layer *layer = &workload->layers.items[origin->layer];
    EACH (input, layer->inputs) {
        const struct access read = {input->tensor,
                                    operand_region(workload, input, origin->tile, test_arena())};
        PUSH(
            test_arena(), &watch->used,
            (struct touch){run, origin, source_access(workload, watch->mapping->layers, read, test_arena())});
    }
    const struct access made = {layer->output.tensor,
                                operand_region(workload, &layer->output, origin->tile, test_arena())};
    PUSH(test_arena(), &watch->made,
         (struct touch){run, origin, made, access_bytes(workload, made), run->end_s});
}

static void watch_run(struct watch *watch, const struct lowered *lowered, const struct run *run)
{
    const struct task *task = &lowered->graph->tasks.items[run->task];
    const struct origin *origin = &lowered->origins.items[task->origin];
    const struct node_span receivers = task_receivers(task);
    if (origin->kind == ORIGIN_SHARD && origin->accelerator == watch->accelerator)
        watch_shard(watch, run, origin);
    if (origin->kind == ORIGIN_MOVE && task->transfer.from == watch->accelerator)
        PUSH(test_arena(), &watch->used, (struct touch){run, origin, origin->data});
    EACH (receiver, receivers) {
        if (*receiver == watch->accelerator && origin->kind == ORIGIN_MOVE)
            PUSH(test_arena(), &watch->made,
                 (struct touch){run, origin, origin->data, task->transfer.bytes, run->end_s});
        if (*receiver != watch->accelerator || origin->kind != ORIGIN_REDUCTION)
            continue;
        const struct access kept = {origin->data.tensor, origin->parts[receiver - receivers.items]};
        const struct workload *workload = watch->mapping->microbatch_groups[origin->group].workload;
        PUSH(test_arena(), &watch->used, (struct touch){run, origin, origin->data});
        PUSH(test_arena(), &watch->made,
             (struct touch){run, origin, kept, access_bytes(workload, kept), run->end_s});
    }
}

static bool is_same_microbatch(const struct touch *a, const struct touch *b)
{
    return a->run->instance == b->run->instance && a->origin->group == b->origin->group;
}

static bool meets(const struct touch *a, const struct touch *b)
{
    return is_same_microbatch(a, b) && a->data.tensor == b->data.tensor &&
           region_overlap(a->data.region, b->data.region) > 0;
}

/* A load serves its own layer, until a later load brings all that the user reads. */
static bool serves(const struct watch *watch, const struct touch *made, const struct touch *user)
{
    if (!meets(made, user) || made->run->task > user->run->task)
        return false;
    EACH (other, watch->made) /* a reduction replaces its partial sums */
        if (other->origin->kind == ORIGIN_REDUCTION && made->origin->kind == ORIGIN_SHARD &&
            is_same_microbatch(other, made) && other->data.tensor == made->data.tensor)
            return user->origin->kind == ORIGIN_REDUCTION;
    const bool is_loaded = made->origin->lifetime == LASTS_ITS_PASS;
    EACH (other, watch->made)
        if (other != made && other->origin->lifetime == LASTS_ITS_PASS &&
            other->origin->layer == user->origin->layer &&
            (user->origin->kind == ORIGIN_SHARD || user->origin->lifetime == LASTS_ITS_PASS) &&
            meets(other, user) && other->run->task < user->run->task &&
            (!is_loaded || other->run->task > made->run->task) &&
            region_equal(other->data.region, user->data.region))
            return false;
    return !is_loaded || (made->origin->layer == user->origin->layer &&
                          (user->origin->kind == ORIGIN_SHARD || user->origin->lifetime == LASTS_ITS_PASS) &&
                          region_equal(made->data.region, user->data.region));
}

/* Turns that add to the same sums share one buffer. */
static void merge_sums(struct watch *watch)
{
    EACH (later, watch->made) {
        for (struct touch *first = watch->made.items; first < later; first++) {
            if (first->origin->kind == ORIGIN_SHARD && later->origin->kind == ORIGIN_SHARD &&
                meets(first, later)) {
                later->bytes = 0;
                first->end_s = fmax(first->end_s, later->end_s);
            }
        }
    }
}

/* An activation or a norm may overwrite its input, so its output counts only once that is gone. */
static double start_of(const struct watch *watch, const struct touch *made)
{
    const bool may_overwrite =
        made->origin->kind == ORIGIN_SHARD &&
        inference_can_work_in_place(&watch->mapping->workload->layers.items[made->origin->layer]);
    return may_overwrite || made->origin->kind == ORIGIN_REDUCTION ? made->run->end_s : made->run->start_s;
}

int64_t replayed_peak_bytes(const struct evaluation *evaluation, int accelerator)
{
    const double instant_s = 1e-12;
    struct watch watch = {evaluation->mapping, accelerator};
    for (int r = 0; r < evaluation->timeline.run_count; r++)
        watch_run(&watch, evaluation->lowered, &evaluation->timeline.runs[r]);
    merge_sums(&watch);
    entry_heap changes = {0};
    EACH (made, watch.made) {
        EACH (user, watch.used)
            if (serves(&watch, made, user))
                made->end_s = fmax(made->end_s, user->run->end_s);
        heap_push(&changes, test_arena(), (struct heap_entry){start_of(&watch, made), made->bytes});
        heap_push(&changes, test_arena(), (struct heap_entry){made->end_s - instant_s, -made->bytes});
    }
    int64_t bytes = 0;
    EACH (holding, evaluation->lowered->holdings)
        if (holding->accelerator == accelerator && holding->group == 0 &&
            watch.mapping->workload->tensors.items[holding->data.tensor].kind == TENSOR_WEIGHT)
            bytes += access_bytes(watch.mapping->workload, holding->data);
    int64_t peak_bytes = bytes;
    while (changes.count > 0) {
        bytes += heap_pop(&changes).tie;
        peak_bytes = max_int64(peak_bytes, bytes);
    }
    return peak_bytes;
}
