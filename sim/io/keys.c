/* Reads settings into fields. Each type of key has one reader, which checks a setting and stores it. A key's
 * fallback goes through the same reader as a written value. */
#include "sim/io/keys.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/io/quantity.h"

#define MOST_BYTES (INT64_C(1) << 62)

struct reading {
    const struct key *key;
    void *field;
    struct arena *arena;
    struct error *error;
};

static const char *shown(const struct setting *value, struct arena *arena)
{
    switch (value->type) {
    case SETTING_GROUP:
        return "a group";
    case SETTING_LIST:
        return "a list";
    case SETTING_TEXT:
        return arena_printf(arena, "\"%.80s\"", value->text);
    case SETTING_INTEGER:
        return arena_printf(arena, "%" PRId64, value->integer);
    case SETTING_REAL:
        return arena_printf(arena, "%.15g", value->real);
    default:
        return value->truth ? "true" : "false";
    }
}

static const char *wanted_for(enum key_type type);

static bool refuse(const struct reading *reading, const struct setting *value)
{
    return FAIL_AT(reading->error, value->place, "%s cannot be %s; write %s", reading->key->name,
                   shown(value, reading->arena), wanted_for(reading->key->type));
}

/* A real counts as an integer if it is whole, as 1e9 is. */
static bool as_integer(const struct setting *value, int64_t *integer)
{
    if (value->type == SETTING_REAL && value->real == floor(value->real) && fabs(value->real) < 0x1p63) {
        *integer = (int64_t)value->real;
        return true;
    }
    *integer = value->integer;
    return value->type == SETTING_INTEGER;
}

/* One value alone stands for a list of one. */
static int item_count(const struct setting *value)
{
    return value->type == SETTING_LIST ? value->children.count : 1;
}

static const struct setting *item_at(const struct setting *value, int index)
{
    return value->type == SETTING_LIST ? value->children.items[index] : value;
}

static bool is_text(const struct setting *value)
{
    return value->type == SETTING_TEXT && value->text[0];
}

static bool read_text(const struct reading *reading, const struct setting *value)
{
    if (!is_text(value))
        return refuse(reading, value);
    *(const char **)reading->field = arena_text(reading->arena, value->text);
    return true;
}

static bool read_bool(const struct reading *reading, const struct setting *value)
{
    if (value->type != SETTING_BOOL)
        return refuse(reading, value);
    *(bool *)reading->field = value->truth;
    return true;
}

static bool read_whole(const struct reading *reading, const struct setting *value)
{
    int64_t integer = 0;
    if (!as_integer(value, &integer) || integer < (reading->key->type == KEY_COUNT ? 1 : 0))
        return refuse(reading, value);
    *(int64_t *)reading->field = integer;
    return true;
}

static bool read_number(const struct reading *reading, const struct setting *value)
{
    double number = value->type == SETTING_INTEGER ? (double)value->integer : value->real;
    if ((value->type != SETTING_INTEGER && value->type != SETTING_REAL) || !isfinite(number) || number < 0)
        return refuse(reading, value);
    *(double *)reading->field = number;
    return true;
}

static bool parse_quantity(const struct reading *reading, const struct setting *value,
                           enum quantity_kind kind, double *quantity)
{
    if (value->type != SETTING_TEXT && value->type != SETTING_INTEGER && value->type != SETTING_REAL)
        return refuse(reading, value);
    const char *text = value->type == SETTING_TEXT ? value->text : shown(value, reading->arena);
    return quantity_parse(text, kind, reading->key->name, value->place, quantity, reading->error);
}

/* A size with a unit, such as "1.1GiB", is rounded up to whole bytes. */
static bool read_size(const struct reading *reading, const struct setting *value)
{
    double parsed = 0;
    if (!parse_quantity(reading, value, QUANTITY_SIZE, &parsed))
        return false;
    int64_t bytes = (int64_t)fmin(ceil(parsed), 1.5 * (double)MOST_BYTES);
    if (bytes <= MOST_BYTES && value->type != SETTING_TEXT && !as_integer(value, &bytes))
        return refuse(reading, value);
    if (bytes > MOST_BYTES)
        return FAIL_AT(reading->error, value->place, "%s %s is too large; write at most 2^62 bytes",
                       reading->key->name, shown(value, reading->arena));
    *(int64_t *)reading->field = bytes;
    return true;
}

static bool read_quantity(const struct reading *reading, const struct setting *value)
{
    static const enum quantity_kind kinds[] = {
        [KEY_RATE] = QUANTITY_RATE,           [KEY_TIME] = QUANTITY_TIME,
        [KEY_FREQUENCY] = QUANTITY_FREQUENCY, [KEY_FLOPS] = QUANTITY_FLOPS,
        [KEY_POWER] = QUANTITY_POWER,         [KEY_ENERGY] = QUANTITY_ENERGY,
        [KEY_AREA] = QUANTITY_AREA,           [KEY_BIT_ENERGY] = QUANTITY_BIT_ENERGY,
    };
    return parse_quantity(reading, value, kinds[reading->key->type], reading->field);
}

static bool read_choice(const struct reading *reading, const struct setting *value)
{
    const char *const *choices = reading->key->choices;
    const char *text = value->type == SETTING_TEXT ? value->text : "";
    int index = 0;
    for (; choices[index]; index++) {
        if (strcmp(choices[index], text) == 0) {
            memcpy(reading->field, &index, sizeof index);
            return true;
        }
    }
    error_set_at(reading->error, value->place, "%s cannot be %s", reading->key->name,
                 shown(value, reading->arena));
    names_suggest(reading->error, text, choices, index);
    return false;
}

static bool read_names(const struct reading *reading, const struct setting *value)
{
    name_list names = {0};
    for (int i = 0; i < item_count(value); i++) {
        const struct setting *item = item_at(value, i);
        if (!is_text(item))
            return refuse(reading, item);
        if (!names_expand(item->text, item->place, &names, reading->arena, reading->error))
            return false;
    }
    *(name_list *)reading->field = names;
    return true;
}

static bool read_integers(const struct reading *reading, const struct setting *value)
{
    integer_list integers = {0};
    for (int i = 0; i < item_count(value); i++) {
        int64_t integer = 0;
        if (!as_integer(item_at(value, i), &integer))
            return refuse(reading, item_at(value, i));
        PUSH(reading->arena, &integers, integer);
    }
    *(integer_list *)reading->field = integers;
    return true;
}

static bool read_any(const struct reading *reading, const struct setting *value)
{
    *(const struct setting **)reading->field = value;
    return true;
}

static bool read_group(const struct reading *reading, const struct setting *value)
{
    return value->type == SETTING_GROUP ? read_any(reading, value) : refuse(reading, value);
}

static bool read_groups(const struct reading *reading, const struct setting *value)
{
    for (int i = 0; i < item_count(value); i++)
        if (item_at(value, i)->type != SETTING_GROUP)
            return refuse(reading, item_at(value, i));
    if (value->type == SETTING_LIST)
        return read_any(reading, value);
    struct setting *list = setting_add(NULL, value->name, SETTING_LIST, reading->arena);
    list->place = value->place;
    setting_add_copy(list, NULL, value, reading->arena);
    return read_any(reading, list);
}

static const struct {
    bool (*read)(const struct reading *reading, const struct setting *value);
    const char *wanted;
} types[] = {
    [KEY_TEXT] = {read_text, "some text in quotes"},
    [KEY_BOOL] = {read_bool, "true or false, without quotes"},
    [KEY_COUNT] = {read_whole, "a whole number, 1 or more"},
    [KEY_WHOLE] = {read_whole, "a whole number, 0 or more"},
    [KEY_NUMBER] = {read_number, "a number, 0 or more"},
    [KEY_SIZE] = {read_size, "a whole number of bytes, or a size such as \"16GiB\""},
    [KEY_RATE] = {read_quantity, "a rate such as \"25Gbps\" or \"25GB/s\""},
    [KEY_TIME] = {read_quantity, "a time such as \"10us\""},
    [KEY_FREQUENCY] = {read_quantity, "a frequency such as \"200MHz\""},
    [KEY_FLOPS] = {read_quantity, "a compute rate such as \"2TFLOP/s\""},
    [KEY_POWER] = {read_quantity, "a power such as \"75W\""},
    [KEY_AREA] = {read_quantity, "an area such as \"12mm2\""},
    [KEY_ENERGY] = {read_quantity, "an energy such as \"1pJ\""},
    [KEY_BIT_ENERGY] = {read_quantity, "an energy such as \"5pJ/b\""},
    [KEY_CHOICE] = {read_choice, "a name in quotes"},
    [KEY_NAMES] = {read_names, "a name in quotes, or a list such as [\"a\", \"b[0-3]\"]"},
    [KEY_INTEGERS] = {read_integers, "a whole number, or a list such as [3, 3]"},
    [KEY_GROUP] = {read_group, "a group, as { key = value; }"},
    [KEY_GROUPS] = {read_groups, "a list of groups, as ( { ... }, { ... } )"},
    [KEY_ANY] = {read_any, "a value"},
};

static const char *wanted_for(enum key_type type)
{
    return types[type].wanted;
}

static bool check_is_group(const struct setting *group, struct arena *arena, struct error *error)
{
    return group->type == SETTING_GROUP ||
           FAIL_AT(error, group->place, "%s cannot be %s; write %s", group->name ? group->name : "this item",
                   shown(group, arena), wanted_for(KEY_GROUP));
}

static bool fail_missing(const struct setting *group, const struct key *key, struct error *error)
{
    error_set_at(error, group->place, "the key \"%s\" is missing; add it, with ", key->name);
    if (key->type != KEY_CHOICE)
        error_append(error, "%s", wanted_for(key->type));
    for (int i = 0; key->type == KEY_CHOICE && key->choices[i]; i++)
        error_append(error, "%s%s", i == 0 ? "one of " : ", ", key->choices[i]);
    return false;
}

static const struct setting *fallback_of(const struct key *key, struct place place, struct arena *arena)
{
    if (key->type != KEY_TEXT && key->type != KEY_CHOICE && key->type != KEY_NAMES)
        return setting_add_typed(NULL, key->name, key->fallback, place, arena);
    struct setting *text = setting_add_text(NULL, key->name, key->fallback, arena);
    text->place = place;
    return text;
}

bool keys_read_one(const struct setting *group, const struct key *key, void *fields, struct arena *arena,
                   struct error *error)
{
    if (!check_is_group(group, arena, error))
        return false;
    const struct setting *value = setting_find(group, key->name);
    if (!value && key->required)
        return fail_missing(group, key, error);
    if (!value && !key->fallback)
        return true;
    struct reading reading = {key, (char *)fields + key->offset, arena, error};
    return types[key->type].read(&reading, value ? value : fallback_of(key, group->place, arena));
}

static bool check_is_known(const struct setting *child, const struct key_target *targets, int target_count,
                           struct arena *arena, struct error *error)
{
    for (int i = 0; i < target_count; i++)
        for (const struct key *key = targets[i].keys; key && key->name; key++)
            if (strcmp(key->name, child->name) == 0)
                return true;
    name_list known = {0};
    for (int i = 0; i < target_count; i++)
        for (const struct key *key = targets[i].keys; key && key->name; key++)
            PUSH(arena, &known, key->name);
    error_set_at(error, child->place, "unknown key \"%s\"", child->name);
    names_suggest(error, child->name, known.items, known.count);
    return false;
}

bool keys_read_several(const struct setting *group, const struct key_target *targets, int target_count,
                       struct arena *arena, struct error *error)
{
    if (!check_is_group(group, arena, error))
        return false;
    EACH (child, group->children)
        if (!check_is_known(*child, targets, target_count, arena, error))
            return false;
    for (int i = 0; i < target_count; i++)
        for (const struct key *key = targets[i].keys; key && key->name; key++)
            if (!keys_read_one(group, key, targets[i].fields, arena, error))
                return false;
    return true;
}

bool keys_read(const struct setting *group, const struct key *keys, void *fields, struct arena *arena,
               struct error *error)
{
    return keys_read_several(group, &(struct key_target){keys, fields}, 1, arena, error);
}
