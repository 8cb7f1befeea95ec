/* Builds a fat tree of equal switches (Al-Fares et al. 2008). Members hang from leaves, and each leaf has a
 * link to every spine of its pod. With two levels there is one pod. With three, a pod has radix / 2 leaves,
 * and the n-th spines of all pods share radix / 2 cores. Only the leaves are oversubscribed. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "sim/platform/fabrics/fabric.h"

enum { MOST_RADIX = 1 << 16 };

struct tree_parameters {
    int64_t radix, levels, rails; /* `levels` is 0 where not given */
    double oversubscription, cost;
};

static const struct key tree_keys[] = {
    {"radix", KEY_COUNT, offsetof(struct tree_parameters, radix), .required = true},
    {"levels", KEY_COUNT, offsetof(struct tree_parameters, levels)},
    {"oversubscription", KEY_NUMBER, offsetof(struct tree_parameters, oversubscription), .fallback = "1"},
    {"rails", KEY_COUNT, offsetof(struct tree_parameters, rails), .fallback = "1"},
    {"switch_cost", KEY_NUMBER, offsetof(struct tree_parameters, cost)},
    {0},
};

struct tree {
    int up_ports, down_ports; /* the ports of one leaf */
    int rails;
    int leaf_count, pod_leaves, pod_count;
};

static bool divide_ports(struct platform_builder *builder, const struct fabric *fabric, struct tree *tree)
{
    const double slack = 1e-9; /* keeps a ratio that is whole on paper from rounding down */
    const struct tree_parameters *parameters = fabric->parameters;
    if (parameters->radix > MOST_RADIX)
        return FAIL_AT(builder->error, setting_place(fabric->entry, "radix"),
                       "radix is too large; write %s or less", count_text(MOST_RADIX).text);
    if (parameters->oversubscription < 1)
        return FAIL_AT(builder->error, setting_place(fabric->entry, "oversubscription"),
                       "oversubscription is below 1; write 3 for three ports down to each port up");
    tree->up_ports = (int)((double)parameters->radix / (1 + parameters->oversubscription) + slack);
    tree->down_ports = (int)(tree->up_ports * parameters->oversubscription + slack);
    return tree->up_ports > 0 ||
           FAIL_AT(builder->error,
                   setting_place(fabric->entry, parameters->radix > 1 ? "oversubscription" : "radix"),
                   "a leaf is left with no port up; raise the radix, or lower the oversubscription");
}

static bool size_tree(struct platform_builder *builder, const struct fabric *fabric, struct tree *tree)
{
    const struct tree_parameters *parameters = fabric->parameters;
    if (parameters->levels == 1 || parameters->levels > 3)
        return FAIL_AT(builder->error, setting_place(fabric->entry, "levels"),
                       "levels must be 2 or 3; for one switch, write kind = \"switch\"");
    if (!divide_ports(builder, fabric, tree))
        return false;
    int radix = (int)parameters->radix;
    tree->rails = (int)min_int64(parameters->rails, fabric->member_count);
    int64_t block = (int64_t)tree->rails * tree->down_ports;
    tree->leaf_count = (int)(fabric->member_count / block * tree->rails +
                             min_int64(fabric->member_count % block, tree->rails));
    bool has_cores = parameters->levels == 3 || (parameters->levels == 0 && tree->leaf_count > radix);
    tree->pod_leaves = has_cores ? radix / 2 : radix;
    tree->pod_count = (int)divide_up(tree->leaf_count, tree->pod_leaves);
    return tree->pod_count <= (has_cores ? radix : 1) ||
           FAIL_AT(builder->error, setting_place(fabric->entry, "radix"),
                   "%s members need %s leaves, and %d levels of radix %d join only %s; raise the radix%s",
                   count_text(fabric->member_count).text, count_text(tree->leaf_count).text,
                   has_cores ? 3 : 2, radix,
                   count_text((int64_t)tree->pod_leaves * (has_cores ? radix : 1)).text,
                   has_cores ? "" : ", or write levels = 3");
}

/* Adds `count` switches. Returns the node of the first, or NONE on failure. */
static int add_switches(struct platform_builder *builder, const struct fabric *fabric, const char *prefix,
                        int64_t count)
{
    const struct tree_parameters *parameters = fabric->parameters;
    struct node node = {
        .kind = NODE_SWITCH, .place = fabric->style.place, .forwards = true, .cost = parameters->cost};
    int first = builder->platform->nodes.count;
    for (int64_t i = 0; i < count; i++)
        if (!builder_add_numbered(builder, node, prefix))
            return NONE;
    return first;
}

static bool hang_members(struct platform_builder *builder, const struct fabric *fabric,
                         const struct tree *tree, int first_leaf)
{
    for (int i = 0; i < fabric->member_count; i++) {
        int server = i / tree->rails;
        int leaf = server / tree->down_ports * tree->rails + i % tree->rails;
        int64_t port = (int64_t)leaf * tree->down_ports + server % tree->down_ports;
        builder->platform->nodes.items[fabric->members[i]].tree_port = (int)(port % INT32_MAX) + 1;
        if (!builder_add_link(builder, &fabric->style, fabric->members[i], first_leaf + leaf))
            return false;
    }
    return true;
}

static bool fan_out(struct platform_builder *builder, const struct fabric *fabric, int from, int first,
                    int count)
{
    for (int i = 0; i < count; i++)
        if (!builder_add_link(builder, &fabric->style, from, first + i))
            return false;
    return true;
}

static bool add_cores(struct platform_builder *builder, const struct fabric *fabric, const struct tree *tree,
                      int first_spine)
{
    int width = tree->pod_leaves; /* a spine has as many ports up as down */
    int first_core = add_switches(builder, fabric, "core", (int64_t)tree->up_ports * width);
    if (first_core == NONE)
        return false;
    for (int spine = 0; spine < tree->pod_count * tree->up_ports; spine++)
        if (!fan_out(builder, fabric, first_spine + spine, first_core + spine % tree->up_ports * width,
                     width))
            return false;
    return true;
}

static bool build_tree(struct platform_builder *builder, const struct fabric *fabric)
{
    struct tree tree;
    if (!size_tree(builder, fabric, &tree))
        return false;
    int first_leaf = add_switches(builder, fabric, "leaf", tree.leaf_count);
    if (first_leaf == NONE || !hang_members(builder, fabric, &tree, first_leaf))
        return false;
    if (tree.leaf_count == 1)
        return true;
    int first_spine = add_switches(builder, fabric, "spine", (int64_t)tree.pod_count * tree.up_ports);
    if (first_spine == NONE)
        return false;
    for (int leaf = 0; leaf < tree.leaf_count; leaf++)
        if (!fan_out(builder, fabric, first_leaf + leaf, first_spine + leaf / tree.pod_leaves * tree.up_ports,
                     tree.up_ports))
            return false;
    return tree.pod_count == 1 || add_cores(builder, fabric, &tree, first_spine);
}

static void leave_out_tree(struct platform_builder *builder, const void *parameters)
{
    (void)parameters;
    static const char *const prefixes[] = {"leaf", "spine", "core"};
    for (int i = 0; i < LENGTH(prefixes); i++)
        builder_add_series(builder, prefixes[i], 0);
}

const struct fabric_kind fat_tree_fabric = {
    .name = "fat-tree",
    .keys = tree_keys,
    .parameters_size = sizeof(struct tree_parameters),
    .defaults = &(const struct tree_parameters){.cost = NAN},
    .build = build_tree,
    .leave_out = leave_out_tree,
};
