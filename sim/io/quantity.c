/* Parses a quantity as a decimal number, a prefix and a unit. The prefix's power of ten joins the number's
 * exponent before the one conversion to binary, so "10us" is exactly the double 1e-5. */
#include "sim/io/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/number.h"
#include "sim/base/text.h"

enum { MOST_DIGITS = 64, LARGEST_EXPONENT = 9999 };

struct prefix {
    const char *name;
    int power_of_ten;
    int power_of_two;
};

struct unit {
    const char *name;
    double factor;
};

static const struct prefix large_prefixes[] = {
    {"", 0, 0},   {"k", 3, 0},   {"K", 3, 0},   {"M", 6, 0},   {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},
    {"E", 18, 0}, {"Ki", 0, 10}, {"Mi", 0, 20}, {"Gi", 0, 30}, {"Ti", 0, 40}, {"Pi", 0, 50}, {0},
};
/* The micro sign and the Greek mu look alike, so both are accepted. */
static const struct prefix small_prefixes[] = {
    {"", 0, 0},        {"m", -3, 0}, {"u", -6, 0},  {"\u00B5", -6, 0},
    {"\u03BC", -6, 0}, {"n", -9, 0}, {"p", -12, 0}, {0},
};

static const struct prefix wide_prefixes[] = {
    {"", 0, 0},        {"M", 6, 0},  {"k", 3, 0},   {"m", -3, 0},  {"u", -6, 0}, {"\u00B5", -6, 0},
    {"\u03BC", -6, 0}, {"n", -9, 0}, {"p", -12, 0}, {"f", -15, 0}, {0},
};

static const struct unit size_units[] = {
    {"B", 1}, {"byte", 1}, {"bytes", 1}, {"b", 0.125}, {"bit", 0.125}, {"bits", 0.125}, {0},
};
static const struct unit rate_units[] = {
    {"B/s", 1},       {"Bps", 1},        {"byte/s", 1}, {"bytes/s", 1}, {"b/s", 0.125}, {"bps", 0.125},
    {"bit/s", 0.125}, {"bits/s", 0.125}, {0},
};
static const struct unit time_units[] = {{"s", 1}, {"sec", 1}, {"min", 60}, {"h", 3600}, {0}};
static const struct unit frequency_units[] = {{"Hz", 1}, {"hz", 1}, {0}};
static const struct unit flops_units[] = {
    {"FLOP/s", 1}, {"FLOPS", 1}, {"FLOPs", 1}, {"FLOPS/s", 1}, {"Flop/s", 1}, {"flop/s", 1}, {"Flops", 1},
    {"flops", 1},  {"OP/s", 1},  {"OPS", 1},   {"OPs", 1},     {"op/s", 1},   {0},
};
static const struct unit power_units[] = {{"W", 1}, {0}};
static const struct unit energy_units[] = {{"J", 1}, {0}};
static const struct unit bit_energy_units[] = {
    {"J/b", 1}, {"J/bit", 1}, {"J/B", 0.125}, {"J/byte", 0.125}, {"J", 1}, {0},
};

static const struct prefix no_prefixes[] = {{"", 0, 0}, {0}};
static const struct unit area_units[] = {
    {"mm2", 1},
    {"mm^2", 1},
    {"mm\u00B2", 1},
    {"cm2", 100},
    {"cm^2", 100},
    {"cm\u00B2", 100},
    {"um2", 1e-6},
    {"um^2", 1e-6},
    {"um\u00B2", 1e-6},
    {"\u00B5m\u00B2", 1e-6},
    {0},
};

static const struct kind {
    const char *noun;
    const struct prefix *prefixes;
    const struct unit *units; /* the first is the one printed */
    const char *examples[2];
    bool may_be_zero;
} kinds[] = {
    [QUANTITY_SIZE] = {"size", large_prefixes, size_units, {"MB", "GiB"}, true},
    [QUANTITY_RATE] = {"rate", large_prefixes, rate_units, {"Gbps", "GB/s"}, false},
    [QUANTITY_TIME] = {"time", small_prefixes, time_units, {"us", "ms"}, true},
    [QUANTITY_FREQUENCY] = {"frequency", large_prefixes, frequency_units, {"MHz", "GHz"}, false},
    [QUANTITY_FLOPS] = {"compute rate", large_prefixes, flops_units, {"GFLOP/s", "TFLOP/s"}, false},
    [QUANTITY_POWER] = {"power", wide_prefixes, power_units, {"W", "mW"}, true},
    [QUANTITY_ENERGY] = {"quantity of energy", wide_prefixes, energy_units, {"J", "mJ"}, true},
    [QUANTITY_BIT_ENERGY] = {"quantity of energy", wide_prefixes, bit_energy_units, {"pJ/b", "pJ/B"}, true},
    [QUANTITY_AREA] = {"surface area", no_prefixes, area_units, {"mm2", "cm2"}, true},
};

struct written {
    char digits[MOST_DIGITS + 1]; /* with any point, without the exponent */
    int exponent;
    char unit[32];
};

static void read_exponent(const char **cursor, int *exponent)
{
    const char *at = *cursor;
    if ((*at != 'e' && *at != 'E') || text_count_digits(at + 1 + (at[1] == '-' || at[1] == '+')) == 0)
        return;
    char *end = NULL;
    *exponent = (int)max_int64(-LARGEST_EXPONENT, min_int64(strtoll(at + 1, &end, 10), LARGEST_EXPONENT));
    *cursor = end;
}

/* take_apart and convert return what is wrong with the text, or NULL. */
static const char *take_apart(const char *text, struct written *written)
{
    text_skip_spaces(&text);
    if (*text == '-')
        return "is negative";
    text_skip(&text, "+");
    size_t whole = text_count_digits(text);
    size_t fraction = text[whole] == '.' ? text_count_digits(text + whole + 1) : 0;
    size_t size = whole + (text[whole] == '.') + fraction;
    if (whole + fraction == 0)
        return "does not start with a number";
    if (size > MOST_DIGITS)
        return "has too many digits";
    if (text[size] == ',')
        return "has a comma, which could mark decimals or thousands";
    memcpy(written->digits, text, size);
    text += size;
    read_exponent(&text, &written->exponent);
    text_skip_spaces(&text);
    for (size_t used = 0; *text && used + 1 < sizeof written->unit; used++) {
        written->unit[used] = *text++;
        text_skip_spaces(&text);
    }
    return NULL;
}

static bool find_unit(const struct kind *kind, const char *text, bool any_case, struct prefix *found,
                      double *factor)
{
    for (const struct prefix *prefix = kind->prefixes; prefix->name; prefix++) {
        const size_t length = strlen(prefix->name);
        if ((any_case ? strncasecmp : strncmp)(prefix->name, text, length) != 0)
            continue;
        for (const struct unit *unit = kind->units; unit->name; unit++) {
            if ((any_case ? strcasecmp : strcmp)(unit->name, text + length) != 0)
                continue;
            *found = *prefix;
            *factor = unit->factor;
            return true;
        }
    }
    return false;
}

static const char *convert(const struct written *written, enum quantity_kind kind, double *value)
{
    struct prefix prefix = {0};
    double factor = 1;
    if (!written->unit[0] && kind != QUANTITY_SIZE && kind != QUANTITY_AREA)
        return "has no unit";
    if (written->unit[0] && !find_unit(&kinds[kind], written->unit, false, &prefix, &factor)) {
        if (!find_unit(&kinds[kind], written->unit, true, &prefix, &factor))
            return "has an unknown unit";
        return kind == QUANTITY_SIZE || kind == QUANTITY_RATE
                   ? "has an ambiguous unit: case matters, as b is a bit, B a byte and M mega"
                   : "has an ambiguous unit: case matters, as m is milli and M mega";
    }
    char decimal[MOST_DIGITS + 16];
    snprintf(decimal, sizeof decimal, "%se%d", written->digits, written->exponent + prefix.power_of_ten);
    *value = ldexp(strtod(decimal, NULL), prefix.power_of_two) * factor;
    if (!isfinite(*value))
        return "is too large";
    return isnormal(*value) || kinds[kind].may_be_zero ? NULL : "is not above zero";
}

bool quantity_parse(const char *text, enum quantity_kind kind, const char *name, struct place place,
                    double *value, struct error *error)
{
    struct written written = {0};
    double converted = 0;
    const char *fault = take_apart(text, &written);
    if (!fault)
        fault = convert(&written, kind, &converted);
    if (!fault) {
        *value = converted;
        return true;
    }
    const char *const *units = kinds[kind].examples;
    bool has_number = strpbrk(written.digits, "123456789") && written.exponent == 0;
    const char *number = has_number ? written.digits : "2.5";
    if (written.digits[0] && !written.unit[0] && kind != QUANTITY_SIZE)
        return FAIL_AT(error, place, "%s %s %s; write \"%s%s\" or \"%s%s\"", name, text, fault,
                       written.exponent ? number : written.digits, units[0], number, units[1]);
    return FAIL_AT(error, place, "%s \"%.80s\" %s; write a %s, as \"%s%s\" or \"%s%s\"", name, text, fault,
                   kinds[kind].noun, number, units[0], number, units[1]);
}

bool quantity_is_zero(const char *text, enum quantity_kind kind)
{
    struct written written = {0};
    struct prefix prefix = {0};
    double factor = 1;
    return !take_apart(text, &written) && !strpbrk(written.digits, "123456789") &&
           find_unit(&kinds[kind], written.unit, false, &prefix, &factor);
}

struct short_text quantity_text(enum quantity_kind kind, double value)
{
    static const char *const prefixes[] = {"p", "n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    enum { NO_PREFIX = 4 };
    struct short_text result = {{0}};
    const char *unit = kinds[kind].units[0].name;
    bool few_bytes = kind == QUANTITY_SIZE && fabs(value) < 1000 && value == floor(value);
    if (value == 0 || few_bytes || kind == QUANTITY_AREA || !isfinite(value)) {
        snprintf(result.text, sizeof result.text, "%g %s", value, unit);
        return result;
    }
    /* Rounding comes first, so that 999.96 us is 1.000 ms. */
    char rounded[24];
    snprintf(rounded, sizeof rounded, "%.3e", value);
    int exponent = (int)strtol(strchr(rounded, 'e') + 1, NULL, 10);
    int lowest = kinds[kind].prefixes == large_prefixes ? 0 : -NO_PREFIX;
    int highest = kind == QUANTITY_TIME ? 0 : LENGTH(prefixes) - 1 - NO_PREFIX;
    int step = (int)max_int64(lowest, min_int64((int64_t)floor(exponent / 3.0), highest));
    int whole_digits = exponent - 3 * step + 1;
    if (whole_digits < -2 || whole_digits > 9)
        snprintf(result.text, sizeof result.text, "%s %s", rounded, unit);
    else
        snprintf(result.text, sizeof result.text, "%.*f %s%s", (int)max_int64(0, 4 - whole_digits),
                 strtod(rounded, NULL) / pow(1000, step), prefixes[NO_PREFIX + step], unit);
    return result;
}

struct short_text size_text(int64_t bytes)
{
    return quantity_text(QUANTITY_SIZE, (double)bytes);
}

struct short_text time_text(double seconds)
{
    return quantity_text(QUANTITY_TIME, seconds);
}

struct short_text count_text(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct short_text result = {{0}};
    char *end = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}
