/* Nodes and links are arrays, as there may be very many. Shares are whole numbers of ten-thousandths. */
#include "study/report/html/topology.h"

#include <math.h>
#include <string.h>

#include "study/analysis/link_load.h"
#include "study/printable.h"
#include "study/report/views/result/result.h"
#include "study/report/views/tally.h"

enum { MOST_DRAWN_LINKS = 60000, BYTES_A_NODE = 40, BYTES_A_LINK = 22, WHOLE = 10000 };

/* A node is its name and its kind. An accelerator also has its share of compute, its design, and whether it
 * is built. */
static void record_nodes(struct record *nodes, const struct result *result)
{
    const struct platform *platform = result->problem->platform;
    for (int i = 0; i < platform->nodes.count; i++) {
        struct record *entry = record_list(nodes, NULL);
        record_text(entry, NULL, NULL, platform->nodes.items[i].name);
        record_integer(entry, NULL, NULL, platform->nodes.items[i].kind);
        if (i >= platform->accelerator_count)
            continue;
        record_integer(entry, NULL, NULL,
                       llround(WHOLE * fraction(result->timeline->accelerators[i].compute_s,
                                                result->timeline->latency_s)));
        record_text(entry, NULL, NULL, result_design_name(result, i));
        record_integer(entry, NULL, NULL, !result->designs || result->designs[i] != UNBUILT);
    }
}

/* Links that differ only in their ends are of one kind, which is recorded once. Returns its number. */
static int link_kind(struct record *kinds, struct table *known, const struct link *link, double speed)
{
    const char *key =
        arena_printf(kinds->arena, "%a %a %d %s", link->bytes_per_s, speed, link->axis, link->class_name);
    const int found = table_get(known, key, strlen(key));
    if (found != NONE)
        return found;
    table_put(known, kinds->arena, key, strlen(key), kinds->entries.count);
    struct record *kind = record_object(kinds, NULL);
    record_text(kind, "className", NULL, link->class_name);
    record_real(kind, "bytes_per_s", link->bytes_per_s);
    record_real(kind, "speed", speed);
    record_integer(kind, "axis", NULL, link->axis);
    return kinds->entries.count - 1;
}

/* A link is its two ends in the busier direction, its kind and its load. The most loaded comes first. */
static int record_links(struct record *topology, const struct result *result)
{
    const struct platform *platform = result->problem->platform;
    const struct link_loads use = link_loads_of(result, topology->arena);
    double *loads = NEW_ARRAY(topology->arena, double, platform->links.count);
    for (int channel = 0; channel < platform_channel_count(platform); channel++)
        loads[channel / 2] = fmax(loads[channel / 2], use.loads[channel]);
    int_list order = heaviest_first(loads, platform->links.count, topology->arena);
    order.count = order.count < MOST_DRAWN_LINKS ? order.count : MOST_DRAWN_LINKS;
    record_integer(topology, "linksLeftOut", NULL, platform->links.count - order.count);
    struct record *kinds = record_list(topology, "linkKinds");
    struct record *links = record_list(topology, "links");
    struct table known = {0};
    EACH (i, order) {
        const struct link *link = &platform->links.items[*i];
        const int forward = 2 * *i;
        const bool is_back = use.loads[forward] < loads[*i];
        struct record *entry = record_list(links, NULL);
        record_integer(entry, NULL, NULL, link->ends[is_back]);
        record_integer(entry, NULL, NULL, link->ends[!is_back]);
        record_integer(entry, NULL, NULL, link_kind(kinds, &known, link, use.speeds[*i]));
        record_integer(entry, NULL, NULL, llround(fmax(WHOLE * loads[*i], loads[*i] > 0)));
    }
    return order.count;
}

/* The accelerators that a scenario slows, each with the last speed that it is given. */
static void record_slowed(struct record *speeds, const struct result *result)
{
    EACH (slowdown, result->replay.slowdowns)
        if (slowdown->accelerator != NONE && slowdown->factor != 1)
            record_real(speeds, arena_printf(speeds->arena, "%d", slowdown->accelerator), slowdown->factor);
}

int64_t record_topology(struct record *topology, const struct result *result)
{
    record_nodes(record_list(topology, "nodes"), result);
    record_slowed(record_object(topology, "slowedAccelerators"), result);
    return (int64_t)BYTES_A_LINK * record_links(topology, result) +
           (int64_t)BYTES_A_NODE * result->problem->platform->nodes.count;
}
