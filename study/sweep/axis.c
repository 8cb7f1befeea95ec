/* Reads the values of an axis. A range becomes a list of texts, in the unit of one of its ends, and from then
 * on the text is the value. So a value that a report shows, typed as an override, gives exactly that
 * point. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/quantity.h"
#include "study/sweep/sweep.h"

struct amount {
    enum axis_unit unit;
    double number;
};

struct range {
    const char *ends[2];
    struct amount amounts[2];
    bool is_whole, is_logarithmic;
    int count;
};

static struct amount amount_of(const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (end != text && !*end && isfinite(number))
        return (struct amount){AXIS_NUMBER, number};
    struct error ignored;
    for (enum quantity_kind kind = QUANTITY_SIZE; kind <= QUANTITY_AREA; kind++) {
        if (quantity_is_zero(text, kind))
            return (struct amount){(enum axis_unit)kind, 0};
        if (quantity_parse(text, kind, "", (struct place){0}, &number, &ignored))
            return (struct amount){(enum axis_unit)kind, number};
    }
    return (struct amount){AXIS_TEXT, NAN};
}

struct sweep_axis sweep_axis_of(const char *key, name_list values, struct arena *arena)
{
    assert(values.count > 0);
    double *numbers = NEW_ARRAY(arena, double, values.count);
    const bool holds_names = strcmp(key, PLATFORM_AXIS) == 0;
    enum axis_unit unit = holds_names ? AXIS_TEXT : amount_of(values.items[0]).unit;
    for (int i = 0; i < values.count; i++) {
        const struct amount amount = amount_of(values.items[i]);
        numbers[i] = amount.number;
        unit = amount.unit == unit ? unit : AXIS_TEXT;
    }
    for (int i = 0; i < values.count && unit == AXIS_TEXT; i++)
        numbers[i] = NAN;
    const char *last_part = strrchr(key, '.');
    const bool is_bandwidth = unit == AXIS_RATE && last_part && strstr(last_part, "bandwidth");
    return (struct sweep_axis){key, values, .is_bandwidth = is_bandwidth, .unit = unit, .numbers = numbers};
}

static struct typed_unit unit_of(const char *text, struct arena *arena)
{
    char *name = NULL;
    (void)strtod(text, &name);
    return (struct typed_unit){name, amount_of(arena_printf(arena, "1%s", name)).number};
}

struct typed_unit sweep_axis_unit(const struct sweep_axis *axis, struct arena *arena)
{
    if (axis->unit >= AXIS_NUMBER)
        return (struct typed_unit){"", 1};
    int first = 0;
    while (first < axis->values.count - 1 && axis->numbers[first] == 0)
        first++;
    struct typed_unit unit = unit_of(axis->values.items[first], arena);
    text_skip_spaces(&unit.name);
    return unit;
}

int sweep_axis_greatest(const struct sweep_axis *axis)
{
    int greatest = 0;
    for (int i = 1; i < axis->values.count; i++)
        if (axis->numbers[i] > axis->numbers[greatest])
            greatest = i;
    return greatest;
}

static char *without_spaces_around(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' '; end--)
        end[-1] = '\0';
    return text;
}

static bool is_digits(const char *text)
{
    return *text && !text[text_count_digits(text)];
}

/* `text` is what follows the colon; without one, whole numbers go in steps of one. */
static bool read_count(const char *text, struct range *range, struct place place, struct error *error)
{
    double count = range->is_whole ? fabs(range->amounts[1].number - range->amounts[0].number) + 1 : 0;
    if (text) {
        const char *rest = text + text_count_digits(text);
        range->is_logarithmic = text_skip(&rest, "log");
        count = *rest ? 0 : strtod(text, NULL);
    }
    if (count < 2 || count > MOST_SWEEP_POINTS)
        return FAIL_AT(error, place, "a range has 2 to %s values; write %s..%s:7, or %s..%s:7log",
                       count_text(MOST_SWEEP_POINTS).text, range->ends[0], range->ends[1], range->ends[0],
                       range->ends[1]);
    range->count = (int)count;
    return true;
}

static bool read_range(char *text, struct range *range, struct place place, struct error *error)
{
    char *last = strstr(text, "..");
    *last = '\0';
    char *count = last + 2;
    *range =
        (struct range){.ends = {without_spaces_around(text), without_spaces_around(strsep(&count, ":"))}};
    for (int i = 0; i < 2; i++)
        range->amounts[i] = amount_of(range->ends[i]);
    if (range->amounts[0].unit == AXIS_TEXT || range->amounts[0].unit != range->amounts[1].unit)
        return FAIL_AT(error, place,
                       "\"%s\" and \"%s\" cannot be the ends of a range; write two numbers, or two "
                       "quantities of one kind, as in 1Gbps..64Gbps:7",
                       range->ends[0], range->ends[1]);
    range->is_whole = is_digits(range->ends[0]) && is_digits(range->ends[1]);
    if (!read_count(count, range, place, error))
        return false;
    if (range->is_logarithmic && fmin(range->amounts[0].number, range->amounts[1].number) <= 0)
        return FAIL_AT(error, place, "a logarithmic range cannot reach zero; write ends above it");
    return true;
}

static const char *range_value(const struct range *range, int index, struct arena *arena)
{
    if (index == 0 || index == range->count - 1)
        return range->ends[index > 0];
    const double first = range->amounts[0].number;
    const double last = range->amounts[1].number;
    const double part = (double)index / (range->count - 1);
    const double number =
        range->is_logarithmic ? first * pow(last / first, part) : first + (last - first) * part;
    if (range->is_whole)
        return arena_printf(arena, "%.0f", round(number));
    const struct typed_unit unit = unit_of(range->ends[first == 0], arena);
    return arena_printf(arena, "%.6g%s", number / unit.size, unit.name);
}

/* Rounding may make neighbours equal; each then stands once. */
static void add_range(const struct range *range, name_list *values, struct arena *arena)
{
    for (int i = 0; i < range->count; i++) {
        const char *value = range_value(range, i, arena);
        if (i == 0 || strcmp(value, values->items[values->count - 1]) != 0)
            PUSH(arena, values, value);
    }
}

bool sweep_axis_read(const char *text, struct sweep_axis *axis, struct arena *arena, struct error *error)
{
    const struct place place = {.file = arena_printf(arena, OPTION("vary") " %s", text)};
    char *rest = arena_text(arena, text);
    const char *key = without_spaces_around(strsep(&rest, "="));
    if (!rest || (!strchr(key, '.') && strcmp(key, BATCH_AXIS) != 0))
        return FAIL_AT(
            error, place,
            "this varies nothing; write batch=VALUES, limit.KEY=VALUES or TARGET.KEY=VALUES, as in "
            "link.bandwidth=1Gbps,8Gbps");
    name_list values = {0};
    bool is_logarithmic = false;
    while (rest && values.count <= MOST_SWEEP_POINTS) { /* sweep_lay_out refuses more */
        char *item = without_spaces_around(strsep(&rest, ","));
        struct range range = {0};
        if (!*item)
            return FAIL_AT(error, place, "a value is missing; write values with one comma between them");
        if (!strstr(item, ".."))
            PUSH(arena, &values, item);
        else if (!read_range(item, &range, place, error))
            return false;
        add_range(&range, &values, arena);
        is_logarithmic |= range.is_logarithmic;
    }
    *axis = sweep_axis_of(key, values, arena);
    axis->is_logarithmic = is_logarithmic;
    return true;
}
