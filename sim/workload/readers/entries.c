/* Makes entries with unique names. A taken name is stored with its last suffix, so none is tried twice. */
#include "sim/workload/readers/entries.h"

#include "sim/base/number.h"

const char *entry_claim_name(struct table *taken, const char *wanted, struct arena *arena)
{
    const char *name = wanted;
    int number = (int)max_int64(1, table_get_text(taken, wanted));
    while (table_get_text(taken, name) != NONE)
        name = arena_printf(arena, "%s_%d", wanted, ++number);
    table_put_text(taken, arena, name, 1);
    table_put_text(taken, arena, wanted, number);
    return name;
}

struct setting *entry_add(struct setting *list, const char *name, struct place place, struct arena *arena)
{
    struct setting *entry = setting_add(list, NULL, SETTING_GROUP, arena);
    entry->place = place;
    setting_add_text(entry, "name", name, arena);
    return entry;
}

void entry_add_integers(struct setting *entry, const char *key, const int64_t *values, int count,
                        struct arena *arena)
{
    struct setting *list = setting_add(entry, key, SETTING_LIST, arena);
    for (int i = 0; i < count; i++)
        setting_add_integer(list, NULL, values[i], arena);
}
