/* Writes the tree that the workload was read from, with what the options changed. It first builds a workload
 * from that tree, to be sure that it is the same. */
#include "sim/workload/file/write.h"

static void set_batch(struct setting *input, int64_t batch)
{
    const struct setting *shape = setting_find(input, "shape");
    const struct setting *batched = setting_find(input, "batched");
    if (shape && shape->children.count > 0 && (!batched || batched->truth))
        shape->children.items[0]->integer = batch;
}

static bool are_alike(const struct workload *a, const struct workload *b)
{
    bool alike =
        a->layers.count == b->layers.count && a->tensors.count == b->tensors.count && a->macs == b->macs;
    for (int l = 0; alike && l < a->layers.count; l++)
        alike = a->layers.items[l].forward_s == b->layers.items[l].forward_s;
    for (int t = 0; alike && t < a->tensors.count; t++)
        alike = a->tensors.items[t].bytes == b->tensors.items[t].bytes;
    return alike;
}

static bool reads_back(const struct workload *workload, const struct setting *root)
{
    struct arena scratch = {0};
    struct error ignored;
    const struct workload *again = workload_from_settings(root, NULL, &scratch, &ignored);
    const bool alike = again && are_alike(workload, again);
    arena_free(&scratch);
    return alike;
}

const char *workload_text(const struct workload *workload, struct arena *arena, struct error *error)
{
    struct setting *root = setting_add_copy(NULL, NULL, workload->settings, arena);
    setting_add_text(root, "dtype", workload->dtype->name, arena);
    const setting_list inputs = setting_items(setting_find(root, "inputs"), arena);
    if (!reads_back(workload, root))
        EACH (input, inputs)
            set_batch(*input, workload->batch);
    if (reads_back(workload, root))
        return setting_format(root, arena);
    error_set(error, ERROR_INPUT,
              "%s cannot be saved as %s; save it without, and give the option with the saved file",
              workload->name, workload->until ? OPTION("until") " ends it" : OPTION("batch") " scales it");
    return NULL;
}
