/* A key is read as words by splitting it at its dots and underscores. The tables hold what that would get
 * wrong. Names that the user chose, of platforms, methods and designs, stay as they are where they are
 * values. */
#include "study/report/views/sweep/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"

struct spelling {
    const char *typed, *shown;
};

static const struct spelling whole_keys[] = {
    {BATCH_AXIS, "batch size"},
    {"accelerators.count", "number of accelerators"},
    {0},
};

static const struct spelling last_parts[] = {
    {"kind", "topology"},          {"peak", "peak compute rate"}, {"launch", "launch time"},
    {"dispatch", "dispatch time"}, {"repeat", "repeats"},         {0},
};

static const struct spelling single_words[] = {
    {"accelerators", "accelerator"},
    {"collectives", "collective"},
    {"memories", "memory"},
    {"switches", "switch"},
    {"cpu", "CPU"},
    {"dram", "DRAM"},
    {"fpga", "FPGA"},
    {"gbps", "Gbps"},
    {"gpu", "GPU"},
    {"hbm", "HBM"},
    {"ici", "ICI"},
    {"infiniband", "InfiniBand"},
    {"mac", "MAC"},
    {"nic", "NIC"},
    {"noc", "NoC"},
    {"nop", "NoP"},
    {"npu", "NPU"},
    {"nvlink", "NVLink"},
    {"nvswitch", "NVSwitch"},
    {"pcie", "PCIe"},
    {"sram", "SRAM"},
    {"tpu", "TPU"},
    {0},
};

/* Units that a keyboard cannot spell as print does. */
static const struct spelling units[] = {
    {"us", "\u00B5s"},
    {"uJ", "\u00B5J"},
    {"uW", "\u00B5W"},
    {"mm2", "mm\u00B2"},
    {"cm2", "cm\u00B2"},
    {"um2", "\u00B5m\u00B2"},
    {0},
};

static const char *respelt(const struct spelling *spellings, const char *typed)
{
    while (spellings->typed && strcmp(spellings->typed, typed) != 0)
        spellings++;
    return spellings->typed ? spellings->shown : typed;
}

static const char *split_words(const char *text, struct arena *arena)
{
    name_list words = {0};
    for (char *rest = arena_text(arena, text); rest;)
        PUSH(arena, &words, respelt(single_words, strsep(&rest, "._")));
    return names_join(words, " ", arena);
}

const char *key_words(const char *key, struct arena *arena)
{
    const char *whole = respelt(whole_keys, key);
    const char *dot = strrchr(key, '.');
    if (whole != key || !dot)
        return whole;
    if (text_skip(&key, LIMIT_AXES))
        return arena_printf(arena, "%s limit", key);
    const char *target = split_words(arena_printf(arena, "%.*s", (int)(dot - key), key), arena);
    if (strcmp(dot + 1, "count") == 0)
        return arena_printf(arena, "number of %s accelerators", target);
    if (strcmp(dot + 1, "offset") == 0 || strcmp(dot + 1, "repeat") == 0)
        return arena_printf(arena, "%s of job %.*s", respelt(last_parts, dot + 1), (int)(dot - key), key);
    return arena_printf(arena, "%s %s", target, split_words(respelt(last_parts, dot + 1), arena));
}

const char *capitalised(const char *words, struct arena *arena)
{
    char *copy = arena_text(arena, words);
    if (*copy >= 'a' && *copy <= 'z')
        *copy = (char)(*copy - 'a' + 'A');
    return copy;
}

const char *axis_label(const struct sweep_axis *axis, struct arena *arena)
{
    const char *words = capitalised(key_words(axis->key, arena), arena);
    const char *unit = respelt(units, sweep_axis_unit(axis, arena).name);
    return *unit ? arena_printf(arena, "%s (%s)", words, unit) : words;
}

static double rounded(double number, int digits, struct arena *arena)
{
    return strtod(arena_printf(arena, "%.*g", digits, number), NULL);
}

/* A range gives values of six digits. Three are shown, or as many more as tell a value from its neighbours.
 */
const char *axis_tic(const struct sweep_axis *axis, int position, struct arena *arena)
{
    if (axis->unit == AXIS_TEXT)
        return axis->values.items[position];
    const double unit = sweep_axis_unit(axis, arena).size;
    const double number = axis->numbers[position] / unit;
    if (number == round(number))
        return arena_printf(arena, "%.15g", number);
    int digits = fabs(number) >= 1000 || rounded(number, 4, arena) == rounded(number, 9, arena) ? 4 : 3;
    for (int other = position - 1; other <= position + 1; other += 2)
        while (other >= 0 && other < axis->values.count && digits < 9 &&
               rounded(axis->numbers[other] / unit, digits, arena) == rounded(number, digits, arena))
            digits++;
    return arena_printf(arena, "%.15g", rounded(number, digits, arena));
}

const char *axis_value_words(const struct sweep_axis *axis, int position, struct arena *arena)
{
    const char *unit = respelt(units, sweep_axis_unit(axis, arena).name);
    return arena_printf(arena, "%s%s%s", axis_tic(axis, position, arena), *unit ? " " : "", unit);
}

/* A name says what it is, as "f1" and "ring" do. A number needs its key, and so does a truth value. */
static bool needs_key(const struct sweep_axis *axis)
{
    return axis->unit != AXIS_TEXT || names_contain(axis->values, "true");
}

const char *point_words(const struct sweep *sweep, int point, int except, struct arena *arena)
{
    name_list parts = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const struct sweep_axis *along = &sweep->axes.items[axis];
        if (axis == except || along->values.count == 1)
            continue;
        const char *value = axis_value_words(along, sweep_position(sweep, point, axis), arena);
        const char *key = key_words(along->key, arena);
        key = parts.count == 0 ? capitalised(key, arena) : key;
        PUSH(arena, &parts, needs_key(along) ? arena_printf(arena, "%s %s", key, value) : value);
    }
    return names_join(parts, ", ", arena);
}
