/* The layers are grouped into super layers, as an overlay's compiler does. A super layer is a product with
 * the layers after it that work channel by channel, such as pools, additions and depthwise convolutions; or
 * only such layers. Those run on engines beside the product's. A super layer loads its operands from the
 * store, and stores what later ones read. Nothing stays on the accelerator between two of them, and nothing
 * is loaded ahead.
 *
 * Each pays the design's `dispatch`, and then runs as equal tiles with two buffers: one tile is loaded, and
 * another stored, while the tile between them is computed. */
#include "study/validation/layerwise.h"

#include "sim/base/number.h"

/* A tile moves at most a quarter of the accelerator's memory. The rest holds the next tile, and the operand
 * that all tiles share. */
enum { TILES_IN_MEMORY = 4, MOST_TILES = 64 };

struct super_layer {
    double input_bytes, weight_bytes, output_bytes;
    double product_s, other_s;
};

struct emitter {
    const struct platform *platform;
    const struct design *design;
    int accelerator, store;
    struct task_graph *graph;
    int once; /* a block that does not repeat */
    int last; /* the task that the next one waits for */
};

struct grouping {
    const struct workload *workload;
    int *owners; /* by layer: its super layer; NONE for one that only names data in the store */
    struct super_layer *supers; /* with room for one a layer */
    int count;
};

static int maker_of(const struct grouping *grouping, int tensor)
{
    const int producer = grouping->workload->tensors.items[tensor].producer;
    return producer == NONE ? NONE : grouping->owners[producer];
}

static bool mixes_channels(const struct work *work)
{
    return work->kind == WORK_MEASURED || (work->kind == WORK_MACS && !work_is_depthwise(work));
}

static bool joins_last(const struct grouping *grouping, const struct work *work)
{
    if (mixes_channels(work) || grouping->count == 0)
        return false;
    EACH (input, work->layer->inputs)
        if (maker_of(grouping, input->tensor) == grouping->count - 1)
            return true;
    return false;
}

static void add_layer(struct grouping *grouping, int index, const struct design *design, struct arena *arena)
{
    const struct workload *workload = grouping->workload;
    const struct layer *layer = &workload->layers.items[index];
    const struct tile tile = tile_whole(layer);
    const struct work work = tile_work(workload, layer, &tile, arena);
    grouping->owners[index] = NONE;
    if (work.kind == WORK_VIEW || work_concatenates(&work))
        return;
    if (!joins_last(grouping, &work))
        grouping->count++;
    grouping->owners[index] = grouping->count - 1;
    struct super_layer *super = &grouping->supers[grouping->owners[index]];
    int64_t loaded_bytes = work.input_bytes;
    EACH (input, layer->inputs)
        if (maker_of(grouping, input->tensor) == grouping->owners[index])
            loaded_bytes -= workload->tensors.items[input->tensor].bytes;
    super->input_bytes += (double)max_int64(0, loaded_bytes);
    super->weight_bytes += (double)work.weight_bytes;
    *(mixes_channels(&work) ? &super->product_s : &super->other_s) += design_time_s(design, &work);
}

static void add_output(const struct grouping *grouping, int index)
{
    const struct tensor *tensor = &grouping->workload->tensors.items[index];
    const int owner = maker_of(grouping, index);
    bool leaves = tensor->is_output;
    EACH (reader, tensor->readers)
        leaves = leaves || grouping->owners[*reader] != owner;
    if (owner != NONE && leaves)
        grouping->supers[owner].output_bytes += (double)tensor->bytes;
}

static int add_transfer(const struct emitter *emitter, int block, int from, int to, double bytes)
{
    const int64_t whole_bytes = (int64_t)fmin(ceil(bytes), (double)MOST_TASK_BYTES);
    return task_graph_add_task(emitter->graph,
                               &(struct task){TASK_TRANSFER, block, .transfer = {from, to, whole_bytes}});
}

static void append(struct emitter *emitter, int first, int last)
{
    task_graph_depend(emitter->graph, emitter->last, first, LAG_ALL);
    emitter->last = last;
}

/* If neither the inputs nor the weights fit, one is kept a part at a time, and the other loaded for each. */
static double load_bytes(const struct super_layer *super, double memory_bytes)
{
    return fmin(super->weight_bytes + super->input_bytes * fmax(1, ceil(super->weight_bytes / memory_bytes)),
                super->input_bytes + super->weight_bytes * fmax(1, ceil(super->input_bytes / memory_bytes)));
}

static void emit_super_layer(struct emitter *emitter, const struct super_layer *super)
{
    struct task_graph *graph = emitter->graph;
    const int accelerator = emitter->accelerator;
    const double memory_bytes = (double)emitter->platform->nodes.items[accelerator].memory_bytes;
    const double loaded_bytes = load_bytes(super, memory_bytes);
    const double tiles = fmin(
        MOST_TILES, fmax(1, ceil((loaded_bytes + super->output_bytes) * TILES_IN_MEMORY / memory_bytes)));
    const int block = task_graph_add_block(graph, "tile", (int)tiles);
    const int launch = task_graph_add_task(
        graph, &(struct task){TASK_DELAY, emitter->once, .delay_s = emitter->design->software.dispatch_s});
    const int load = add_transfer(emitter, block, emitter->store, accelerator, loaded_bytes / tiles);
    const int compute = task_graph_add_task(
        graph, &(struct task){TASK_COMPUTE, block,
                              .compute = {accelerator, fmax(super->product_s, super->other_s) / tiles}});
    const int save = add_transfer(emitter, block, accelerator, emitter->store, super->output_bytes / tiles);
    const struct dependency waits[] = {
        {launch, load, LAG_ALL}, {load, compute, 0}, {compute, save, 0}, /* the steps of a tile */
        {load, load, 1},         {save, save, 1},                        /* one transfer at a time each way */
        {compute, load, 2},      {save, compute, 2},                     /* two buffers */
    };
    for (int w = 0; w < LENGTH(waits); w++)
        task_graph_depend(graph, waits[w].before, waits[w].after, waits[w].lag);
    append(emitter, launch, save);
}

/* The host hands over all inputs before the first layer, and takes all outputs after the last. */
static void emit_hand_over(struct emitter *emitter, const struct workload *workload, bool of_outputs)
{
    const int host = emitter->platform->host;
    if (host == NONE)
        return;
    double bytes = 0;
    EACH (tensor, workload->tensors)
        if (of_outputs ? tensor->is_output : tensor->kind == TENSOR_INPUT)
            bytes += (double)tensor->bytes;
    const int task = add_transfer(emitter, emitter->once, of_outputs ? emitter->accelerator : host,
                                  of_outputs ? host : emitter->accelerator, bytes);
    append(emitter, task, task);
}

const struct task_graph *layerwise_graph(const struct workload *workload, const struct platform *platform,
                                         int accelerator, struct arena *arena, struct error *error)
{
    const struct design *design =
        &platform->designs.items[platform->nodes.items[accelerator].designs.items[0]];
    struct grouping grouping = {workload, NEW_ARRAY(arena, int, workload->layers.count),
                                NEW_ARRAY(arena, struct super_layer, workload->layers.count)};
    for (int layer = 0; layer < workload->layers.count; layer++) {
        if (!design_runs(design, &workload->layers.items[layer])) {
            error_set(error, ERROR_INPUT, "design \"%s\" does not run layer \"%s\"; choose another platform",
                      design->name, workload->layers.items[layer].name);
            return NULL;
        }
        add_layer(&grouping, layer, design, arena);
    }
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        add_output(&grouping, tensor);

    const int store = platform_backing_store(platform, accelerator);
    struct emitter emitter = {platform, design, accelerator, store == NONE ? accelerator : store,
                              task_graph_create(arena)};
    emitter.once = task_graph_add_block(emitter.graph, "image", 1);
    emitter.last = task_graph_add_task(emitter.graph, &(struct task){TASK_JOIN, emitter.once});
    emit_hand_over(&emitter, workload, false);
    for (int s = 0; s < grouping.count; s++)
        emit_super_layer(&emitter, &grouping.supers[s]);
    emit_hand_over(&emitter, workload, true);
    return emitter.graph;
}
