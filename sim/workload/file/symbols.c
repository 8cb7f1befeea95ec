/* Keeps symbols in one hash table of full names. Resolving an alias stores the node on every alias passed, so
 * no chain is walked twice. */
#include "sim/workload/file/symbols.h"

#include <string.h>

#include "sim/io/names.h"

enum { MOST_NAME_BYTES = 512 };

/* A name that reads as a range could be written neither in `from` nor in a mapping. */
static bool check_name(const struct symbols *symbols, const struct symbol *symbol)
{
    if (strlen(symbol->name) > MOST_NAME_BYTES)
        return FAIL_AT(symbols->error, symbol->place,
                       "the name \"%.40s...\" is too long; keep it to %d bytes", symbol->name,
                       MOST_NAME_BYTES);
    if (!strchr(symbol->name, '['))
        return true;
    name_list meant = {0};
    if (!names_expand(symbol->name, symbol->place, &meant, symbols->arena, symbols->error))
        return false;
    if (meant.count != 1 || strcmp(meant.items[0], symbol->name) != 0)
        return FAIL_AT(symbols->error, symbol->place,
                       "the name \"%s\" reads as a range; drop the brackets, or repeat a block",
                       symbol->name);
    return true;
}

bool symbols_define(struct symbols *symbols, struct symbol symbol)
{
    if (!check_name(symbols, &symbol))
        return false;
    int earlier = table_get_text(&symbols->by_name, symbol.name);
    if (earlier != NONE)
        return FAIL_AT(symbols->error, symbol.place,
                       "the name \"%s\" is already used on line %d of %s; choose another", symbol.name,
                       symbols->all.items[earlier].place.line, symbols->all.items[earlier].place.file);
    table_put_text(&symbols->by_name, symbols->arena, symbol.name, symbols->all.count);
    PUSH(symbols->arena, &symbols->all, symbol);
    return true;
}

/* Suggests the names that could be written at that place, the local ones first. */
static void report_unknown(const struct symbols *symbols, struct mention mention)
{
    size_t skipped = strlen(mention.prefix);
    name_list known = {0};
    EACH (symbol, symbols->all)
        if (skipped > 0 && strncmp(symbol->name, mention.prefix, skipped) == 0)
            PUSH(symbols->arena, &known, symbol->name + skipped);
    EACH (symbol, symbols->all)
        PUSH(symbols->arena, &known, symbol->name);
    error_set_at(symbols->error, mention.place, "no layer, input or weight is named \"%s\"", mention.text);
    names_suggest(symbols->error, mention.text, known.items, known.count);
}

static struct symbol *look_up(const struct symbols *symbols, struct mention mention)
{
    const char *local = arena_printf(symbols->arena, "%s%s", mention.prefix, mention.text);
    int index = table_get_text(&symbols->by_name, local);
    if (index == NONE)
        index = table_get_text(&symbols->by_name, mention.text);
    if (index != NONE)
        return &symbols->all.items[index];
    report_unknown(symbols, mention);
    return NULL;
}

bool symbols_resolve(struct symbols *symbols, struct mention mention, int *node)
{
    LIST(struct symbol *) passed = {0};
    struct symbol *symbol = look_up(symbols, mention);
    for (; symbol && symbol->node == NONE; symbol = look_up(symbols, symbol->target)) {
        if (passed.count > symbols->all.count)
            return FAIL_AT(symbols->error, symbol->place,
                           "\"%s\" is its own input, in a cycle; change a `from`", symbol->name);
        PUSH(symbols->arena, &passed, symbol);
    }
    if (!symbol)
        return false;
    EACH (alias, passed)
        (*alias)->node = symbol->node;
    *node = symbol->node;
    return true;
}
