/* Answers questions about a platform that has been built: its nodes and designs by name, and where an
 * accelerator keeps what does not fit in its memory. */
#include "sim/platform/platform.h"

#include <string.h>

#include "sim/platform/routing/route.h"

int platform_backing_store(const struct platform *platform, int accelerator)
{
    int store = platform->host;
    int fewest_hops = INT32_MAX;
    EACH (memory, platform->memories) {
        const int hops = platform_route(platform, *memory, accelerator)->hop_count;
        if (hops < fewest_hops) {
            store = *memory;
            fewest_hops = hops;
        }
    }
    return store;
}

int platform_find_node(const struct platform *platform, const char *name)
{
    return table_get_text(&platform->node_names, name);
}

int platform_find_design(const struct platform *platform, const char *name)
{
    for (int i = 0; i < platform->designs.count; i++)
        if (strcmp(platform->designs.items[i].name, name) == 0)
            return i;
    return NONE;
}

void platform_suggest_node(const struct platform *platform, const char *name, struct error *error)
{
    struct arena scratch = {0};
    name_list known = {0};
    for (int i = 0; i < platform->nodes.count; i++)
        PUSH(&scratch, &known, platform->nodes.items[i].name);
    names_suggest(error, name, known.items, known.count);
    arena_free(&scratch);
}
