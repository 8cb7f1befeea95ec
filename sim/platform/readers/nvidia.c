/* Builds a server from the output of `nvidia-smi topo -m`. NV# is a bond of that many links. If a GPU's bonds
 * add up to more links than the chip has, they must be the same links, through an NVSwitch. The PCIe tree
 * grows from its leaves: at each distance, the subtrees that are so near get a switch above them. */
#include <assert.h>

#include "sim/base/sets.h"
#include "sim/platform/readers/nvidia_matrix.h"

/* The matrix gives no times, so this latency is assumed. */
static const char link_latency[] = "0.5us";

struct server {
    const struct platform_source *source;
    struct matrix matrix;
    struct setting *root;
};

static const char *device_name(const struct server *server, int device)
{
    int nic = device - server->matrix.gpu_count;
    return arena_printf(server->source->arena, "%s%d", nic < 0 ? "gpu" : "nic", nic < 0 ? device : nic);
}

static void add_switch(struct server *server, const char *name)
{
    setting_add_text(setting_find(server->root, "switches"), NULL, name, server->source->arena);
}

static void add_link(struct server *server, const char *from, const char *to, const char *class_name,
                     double bytes_per_s)
{
    struct arena *arena = server->source->arena;
    struct setting *link = machine_add_entry(server->root, "links", arena);
    struct setting *ends = setting_add(link, "ends", SETTING_LIST, arena);
    setting_add_text(ends, NULL, from, arena);
    setting_add_text(ends, NULL, to, arena);
    setting_add_text(link, "class", class_name, arena);
    setting_add_text(link, "bandwidth", arena_printf(arena, "%.12gGB/s", bytes_per_s / 1e9), arena);
    setting_add_text(link, "latency", link_latency, arena);
}

/* An NVLink island is a set of GPUs that NVLinks connect. */
struct island {
    int_list gpus;
    int most_links;        /* the largest sum of one GPU's bonds */
    int widest, narrowest; /* the extreme bonds over all pairs; a pair with none counts as 0 */
};

static struct island survey(const struct server *server, int *sets, int first)
{
    struct island island = {.narrowest = INT32_MAX};
    for (int gpu = first; gpu < server->matrix.gpu_count; gpu++)
        if (sets_leader(sets, gpu) == first)
            PUSH(server->source->arena, &island.gpus, gpu);
    EACH (gpu, island.gpus) {
        int sum = 0;
        EACH (peer, island.gpus) {
            int bond = matrix_at(&server->matrix, *gpu, *peer)->nvlinks;
            sum += bond;
            island.widest = bond > island.widest ? bond : island.widest;
            island.narrowest = peer != gpu && bond < island.narrowest ? bond : island.narrowest;
        }
        island.most_links = sum > island.most_links ? sum : island.most_links;
    }
    return island;
}

static void add_bonds(struct server *server, const struct island *island)
{
    EACH (gpu, island->gpus)
        EACH (peer, island->gpus) {
            int bond = matrix_at(&server->matrix, *gpu, *peer)->nvlinks;
            if (*gpu < *peer && bond > 0)
                add_link(server, device_name(server, *gpu), device_name(server, *peer), "nvlink",
                         bond * server->source->chip->nvlink_bytes_per_s);
        }
}

static bool add_nvswitch(struct server *server, const struct island *island, int number)
{
    assert(island->gpus.count > 0);
    const struct chip *chip = server->source->chip;
    bool is_even = island->widest == island->narrowest;
    if (!is_even || island->widest > chip->nvlink_count)
        return FAIL_AT(
            server->source->error, server->matrix.gpu_places[island->gpus.items[0]],
            "this needs %d NVLinks on a GPU, and %s has %d; name the right GPU with " OPTION("gpu"),
            is_even ? island->widest : island->most_links, chip->name, (int)chip->nvlink_count);
    const char *name = arena_printf(server->source->arena, "nvswitch%d", number);
    add_switch(server, name);
    EACH (gpu, island->gpus)
        add_link(server, device_name(server, *gpu), name, "nvlink",
                 island->widest * chip->nvlink_bytes_per_s);
    return true;
}

/* GPUs forward only where some pair needs a third between them to stay on NVLink. */
static bool add_nvlinks(struct server *server)
{
    const struct chip *chip = server->source->chip;
    int count = server->matrix.gpu_count;
    int *sets = sets_create(count, server->source->arena);
    for (int gpu = 0; gpu < count; gpu++)
        for (int peer = 0; peer < gpu; peer++)
            if (matrix_at(&server->matrix, gpu, peer)->nvlinks > 0)
                sets_join(sets, gpu, peer);
    bool forwards = false;
    for (int first = 0, switch_count = 0; first < count; first++) {
        struct island island = survey(server, sets, first);
        forwards |= island.narrowest == 0;
        if (island.most_links <= chip->nvlink_count)
            add_bonds(server, &island);
        else if (!add_nvswitch(server, &island, switch_count++))
            return false;
    }
    setting_add_bool(setting_find(server->root, "accelerators")->children.items[0], "forwards", forwards,
                     server->source->arena);
    return true;
}

/* The top of a PCIe subtree so far. It is stored at the subtree's first device; the others have no name. */
struct subtree {
    const char *name;
    enum pcie_distance level;
};

static void add_parent(struct server *server, struct subtree *tops, int_list children, struct subtree parent)
{
    add_switch(server, parent.name);
    EACH (child, children) {
        add_link(server, tops[*child].name, parent.name, tops[*child].level >= PCIE_PHB ? "cpu" : "pcie",
                 server->source->chip->pcie_bytes_per_s);
        tops[*child].name = NULL;
    }
    tops[children.items[0]] = parent;
}

static void add_level(struct server *server, int *sets, struct subtree *tops, enum pcie_distance level)
{
    static const char *const prefixes[] = {
        [PCIE_PIX] = "pix", [PCIE_PXB] = "pxb", [PCIE_PHB] = "phb", [PCIE_NODE] = "numa", [PCIE_SYS] = "sys"};
    struct arena *arena = server->source->arena;
    for (int first = 0, number = 0; first < server->matrix.device_count; first++) {
        int_list children = {0};
        for (int device = first; device < server->matrix.device_count; device++)
            if (sets_leader(sets, device) == first && tops[device].name)
                PUSH(arena, &children, device);
        if (children.count > 1)
            add_parent(server, tops, children,
                       (struct subtree){arena_printf(arena, "%s%d", prefixes[level], number++), level});
    }
}

/* NVLinks hide how near two GPUs are, but a NIC near both shows it. Devices still apart join at the top. */
static void add_pcie_tree(struct server *server)
{
    int count = server->matrix.device_count;
    int *sets = sets_create(count, server->source->arena);
    struct subtree *tops = NEW_ARRAY(server->source->arena, struct subtree, count);
    for (int device = 0; device < count; device++) {
        tops[device].name = device_name(server, device);
        if (device >= server->matrix.gpu_count)
            add_switch(server, tops[device].name);
    }
    for (enum pcie_distance level = PCIE_PIX; level <= PCIE_SYS; level++) {
        for (int device = 0; device < count; device++)
            for (int other = 0; other < device; other++)
                if (level == PCIE_SYS || matrix_at(&server->matrix, device, other)->distance == level)
                    sets_join(sets, device, other);
        add_level(server, sets, tops, level);
    }
}

static bool check_chip(const struct platform_source *source)
{
    struct place place = {source->path};
    if (!source->chip)
        return FAIL_AT(source->error, place,
                       "the output of nvidia-smi topo does not name its GPUs; add " OPTION(
                           "gpu") ", as in " OPTION("gpu") " a100");
    return source->chip->pcie_bytes_per_s > 0 ||
           FAIL_AT(source->error, place,
                   "%s states no pcie_bandwidth; name a GPU with " OPTION("gpu") ", or add that key",
                   source->chip->name);
}

static struct setting *translate_nvidia(const struct platform_source *source)
{
    struct server server = {.source = source};
    if (!matrix_read(source, &server.matrix) || !check_chip(source))
        return NULL;
    server.root = machine_start(source, source->chip, "gpu", server.matrix.gpu_count);
    setting_add(server.root, "switches", SETTING_LIST, source->arena);
    if (!add_nvlinks(&server))
        return NULL;
    add_pcie_tree(&server);
    return server.root;
}

const struct platform_format nvidia_format = {
    .recognise = matrix_recognise, .translate = translate_nvidia, .takes_gpu = true};
