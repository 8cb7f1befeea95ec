/* Layers are known by the roles of their dimensions, as design models know them, never by their operator. */
#include "study/experiment/traits.h"

enum { THIRDS = 3 };

static struct work whole_work(const struct workload *workload, const struct layer *layer,
                              struct arena *scratch)
{
    const struct tile tile = tile_whole(layer);
    return tile_work(workload, layer, &tile, scratch);
}

static bool is_convolution(const struct work *work)
{
    return work->macs > 0 && (work->extents[ROLE_ROW] > 1 || work->extents[ROLE_COLUMN] > 1);
}

struct traits traits_create(const struct platform *platform, struct arena *arena)
{
    return (struct traits){.design_macs = NEW_ARRAY(arena, double, platform->designs.count)};
}

static void count_cuts(struct traits *traits, enum depth depth, const struct mapping *mapping, int layer)
{
    const struct sharding *sharding = &mapping->layers[layer].sharding;
    bool is_cut[ROLE_COUNT] = {0};
    for (const struct cut *cut = sharding->cuts; cut < sharding->cuts + sharding->cut_count; cut++)
        is_cut[mapping->workload->layers.items[layer].dimensions[cut->dimension].role] |= cut->parts > 1;
    traits->layers[depth]++;
    traits->cut_on_space[depth] += is_cut[ROLE_ROW] || is_cut[ROLE_COLUMN];
    traits->cut_on_channels[depth] +=
        is_cut[ROLE_OUT_CHANNEL] || is_cut[ROLE_IN_CHANNEL] || is_cut[ROLE_GROUP];
}

static void count_designs(struct traits *traits, const struct mapping *mapping, int layer)
{
    const struct assignment *assignment = &mapping->layers[layer];
    const double macs = (double)mapping->workload->layers.items[layer].macs;
    const int used = sharding_size(&assignment->sharding);
    traits->macs += macs;
    for (int i = 0; i < used; i++)
        traits->design_macs[mapping->designs[mapping->sets.items[assignment->set].items[i]]] += macs / used;
}

void traits_add(struct traits *traits, const struct mapping *mapping, struct arena *scratch)
{
    const struct workload *workload = mapping->workload;
    int_list convolutions = {0};
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const struct work work = whole_work(workload, &workload->layers.items[layer], scratch);
        if (work.macs > 0)
            count_designs(traits, mapping, layer);
        if (is_convolution(&work))
            PUSH(scratch, &convolutions, layer);
    }
    for (int i = 0; i * THIRDS < convolutions.count; i++) {
        count_cuts(traits, DEPTH_EARLY, mapping, convolutions.items[i]);
        count_cuts(traits, DEPTH_LATE, mapping, convolutions.items[convolutions.count - 1 - i]);
    }
}

double workload_time_s(const struct workload *workload, const struct design *design, struct arena *scratch)
{
    double time_s = 0;
    EACH (layer, workload->layers) {
        const struct work work = whole_work(workload, layer, scratch);
        time_s += work.macs > 0 ? design_time_s(design, &work) : 0;
    }
    return time_s;
}

double workload_pointwise_share(const struct workload *workload, struct arena *scratch)
{
    mac_total macs = 0;
    EACH (layer, workload->layers) {
        const struct work work = whole_work(workload, layer, scratch);
        if (is_convolution(&work) && work.extents[ROLE_KERNEL_ROW] == 1 &&
            work.extents[ROLE_KERNEL_COLUMN] == 1)
            macs += work.macs;
    }
    return macs > 0 ? (double)macs / (double)workload->macs : 0;
}
