/* Lowers the nodes that concern one rank alone. A measured duration is used, unless a system file asks for
 * its roofline. Without one, that roofline or else the rank's design gives the time of arithmetic, and the
 * route to the host gives that of a load or a store. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/tasks/chakra/lowering.h"

enum { ELEMENT_BITS = 16 };

/* A trace gives no shapes or types, so the operations count as a product of square matrices. */
static double modelled_s(const struct lowering *lowering, const struct trace_node *node)
{
    const struct platform *platform = lowering->platform;
    if (node->numbers[NUM_OPS] == 0 && node->numbers[TENSOR_SIZE] == 0)
        return 0;
    const struct astra_system *system = lowering->system;
    if (system && system->operations_per_s > 0)
        return fmax((double)node->numbers[NUM_OPS] / system->operations_per_s,
                    system->overheads.memory_bytes_per_s > 0
                        ? (double)node->numbers[TENSOR_SIZE] / system->overheads.memory_bytes_per_s
                        : 0);
    const int64_t macs = divide_up(node->numbers[NUM_OPS], 2);
    const int64_t side = max_int64(1, llround(cbrt((double)macs)));
    struct work work = {.kind = macs > 0 ? WORK_MACS : WORK_VECTOR,
                        .row_stride = 1,
                        .column_stride = 1,
                        .macs = macs,
                        .points = macs,
                        .input_bytes = node->numbers[TENSOR_SIZE],
                        .element_bits = ELEMENT_BITS};
    for (int role = 0; role < ROLE_COUNT; role++)
        work.extents[role] = role == ROLE_OUT_CHANNEL || role == ROLE_IN_CHANNEL ? side : 1;
    work.extents[ROLE_ROW] = max_int64(1, divide_up(macs, side * side));
    return design_time_s(&platform->designs.items[platform->nodes.items[lowering->rank].designs.items[0]],
                         &work);
}

static struct task host_transfer(const struct lowering *lowering, const struct trace_node *node)
{
    const int ends[] = {lowering->platform->host, lowering->rank};
    const bool stores = node->type == TRACE_STORE;
    return (struct task){TASK_TRANSFER,
                         .transfer = {ends[stores], ends[!stores], node->numbers[TENSOR_SIZE]}};
}

static struct task task_for(struct lowering *lowering, const struct trace_node *node)
{
    const double duration_s = (double)node->duration_us * 1e-6;
    const bool moves_memory = node->type == TRACE_LOAD || node->type == TRACE_STORE;
    if (node->type == TRACE_METADATA || node->type == TRACE_INVALID)
        return (struct task){TASK_JOIN};
    const bool replays = lowering->system && lowering->system->replays_durations;
    if (replays && node->type >= TRACE_SEND && !node->numbers[IS_CPU_OP])
        return (struct task){TASK_DELAY, .delay_s = duration_s,
                             .locks = node->type == TRACE_RECEIVE ? NULL : lowering->port};
    if (moves_memory && duration_s > 0)
        return (struct task){TASK_DELAY, .delay_s = duration_s};
    if (moves_memory && lowering->platform->host != NONE)
        return host_transfer(lowering, node);
    if (moves_memory)
        lowering_note(lowering,
                      "The platform has no host, so loads and stores run at the design's memory rate.");
    else if (node->numbers[IS_CPU_OP] && duration_s > 0)
        return (struct task){TASK_DELAY, .delay_s = duration_s, .locks = lowering->cpu};
    else if (node->numbers[IS_CPU_OP]) {
        if (node->numbers[NUM_OPS] > 0)
            lowering_note(lowering, "CPU operations with num_ops and no duration take no time.");
        return (struct task){TASK_JOIN};
    }
    const bool uses_roofline = lowering->system && lowering->system->uses_roofline && !replays &&
                               (node->has[NUM_OPS] || node->has[TENSOR_SIZE]);
    return (struct task){TASK_COMPUTE, .compute = {lowering->rank, duration_s > 0 && !uses_roofline
                                                                       ? duration_s
                                                                       : modelled_s(lowering, node)}};
}

int lower_work(struct lowering *lowering, const struct trace_node *node)
{
    if (node->type == TRACE_METADATA && !groups_read_metadata(lowering, node))
        return NONE;
    return lowering_add(lowering, node, task_for(lowering, node));
}
