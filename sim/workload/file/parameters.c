/* Evaluates formulas. "$width" alone stands for a value of any type. Anything longer multiplies and divides
 * whole numbers and parameters, from left to right: "4 * $width", "$width / $heads". */
#include "sim/workload/file/parameters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/names.h"

struct formula {
    const struct setting *parameters;
    const struct setting *written;
    const char *rest;
    struct arena *arena;
    struct error *error;
};

static struct setting **find_parameter(const struct setting *parameters, const char *name, struct place place,
                                       struct arena *arena, struct error *error)
{
    EACH (parameter, parameters->children)
        if (strcmp((*parameter)->name, name) == 0)
            return parameter;
    name_list known = {0};
    EACH (parameter, parameters->children)
        PUSH(arena, &known, (*parameter)->name);
    error_set_at(error, place, "the block has no parameter \"%s\"", name);
    if (known.count == 0)
        error_append(error, "; declare it in the block, as parameters = { %s = 1; }", name);
    else
        names_suggest(error, name, known.items, known.count);
    return NULL;
}

static struct setting *renamed(const struct setting *value, const char *name, struct arena *arena)
{
    struct setting *copy = COPY_ARRAY(arena, struct setting, value, 1);
    copy->name = name;
    return copy;
}

static bool refuse(const struct formula *formula, const char *why)
{
    return FAIL_AT(formula->error, formula->written->place,
                   "\"%s\" %s; write a parameter, or whole numbers and parameters joined by * and /",
                   formula->written->text, why);
}

static const struct setting *read_factor(struct formula *formula)
{
    const char *start = formula->rest + strspn(formula->rest, " ");
    size_t length = strcspn(start, " */");
    formula->rest = start + length + strspn(start + length, " ");
    const char *word = arena_printf(formula->arena, "%.*s", (int)length, start);
    if (word[0] == '$') {
        struct setting *const *found = find_parameter(formula->parameters, word + 1, formula->written->place,
                                                      formula->arena, formula->error);
        return found ? *found : NULL;
    }
    char *end = NULL;
    errno = 0;
    struct setting number = {.type = SETTING_INTEGER, .integer = strtoll(word, &end, 10)};
    if (length == 0 || *end != '\0' || errno != 0) {
        refuse(formula, "cannot be read");
        return NULL;
    }
    return renamed(&number, NULL, formula->arena);
}

static bool apply_next_factor(struct formula *formula, struct setting *value)
{
    char sign = *formula->rest++;
    if (sign != '*' && sign != '/')
        return refuse(formula, "cannot be read");
    const struct setting *factor = read_factor(formula);
    if (!factor)
        return false;
    if (value->type != SETTING_INTEGER || factor->type != SETTING_INTEGER)
        return refuse(formula, "has a value that is not a whole number");
    value->place = formula->written->place;
    if (sign == '*')
        return checked_multiply(value->integer, factor->integer, &value->integer) ||
               refuse(formula, "is too large");
    if (factor->integer <= 0 || value->integer % factor->integer != 0)
        return refuse(formula, "does not divide evenly");
    value->integer /= factor->integer;
    return true;
}

static struct setting *evaluate(struct formula formula)
{
    const struct setting *first = read_factor(&formula);
    if (!first)
        return NULL;
    struct setting *value = renamed(first, formula.written->name, formula.arena);
    while (*formula.rest != '\0')
        if (!apply_next_factor(&formula, value))
            return NULL;
    return value;
}

struct setting *parameters_copy(const struct setting *defaults, struct arena *arena)
{
    if (!defaults)
        return NEW(arena, struct setting);
    struct setting *copy = renamed(defaults, defaults->name, arena);
    copy->children.items = COPY_ARRAY(arena, struct setting *, copy->children.items, copy->children.count);
    copy->children.capacity = copy->children.count;
    return copy;
}

struct setting *parameters_fill(const struct setting *parameters, struct setting *original,
                                struct arena *arena, struct error *error)
{
    if (original->type == SETTING_TEXT && strchr(original->text, '$'))
        return evaluate((struct formula){parameters, original, original->text, arena, error});
    struct setting *filled = original;
    for (int i = 0; i < original->children.count; i++) {
        struct setting *child = parameters_fill(parameters, original->children.items[i], arena, error);
        if (!child)
            return NULL;
        if (child == original->children.items[i])
            continue;
        if (filled == original)
            filled = parameters_copy(original, arena);
        filled->children.items[i] = child;
    }
    return filled;
}

bool parameters_set(struct setting *parameters, const struct setting *key, const struct setting *value,
                    struct arena *arena, struct error *error)
{
    struct setting **found = find_parameter(parameters, key->name, key->place, arena, error);
    if (found)
        *found = renamed(value, key->name, arena);
    return found != NULL;
}
