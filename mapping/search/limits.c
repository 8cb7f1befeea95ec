/* The table of the figures that can be limited. */
#include "mapping/search/limits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/io/quantity.h"

enum { PLAIN_NUMBER = -1 };

static const struct limit_field {
    const char *name, *metric;
    int quantity; /* an enum quantity_kind, or PLAIN_NUMBER */
    const char *needs;
} fields[LIMIT_COUNT] = {
    [LIMIT_COST] = {"cost", "cost", PLAIN_NUMBER, "a cost"},
    [LIMIT_AREA] = {"area", "area_mm2", QUANTITY_AREA, "an area"},
    [LIMIT_POWER] = {"power", "power_w", QUANTITY_POWER, "a power"},
    [LIMIT_ENERGY] = {"energy", "energy_j", QUANTITY_ENERGY, "a power or an energy_per_mac"},
    [LIMIT_LATENCY] = {"latency", "latency_s", QUANTITY_TIME},
};

bool limits_have_any(const struct limits *limits)
{
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++)
        if (limits_have(limits, kind))
            return true;
    return false;
}

static bool read_most(const struct limit_field *field, const char *text, struct limit *limit,
                      struct error *error)
{
    char *end = NULL;
    if (field->quantity == PLAIN_NUMBER)
        limit->most = strtod(text, &end);
    else if (!quantity_parse(text, (enum quantity_kind)field->quantity, field->name, limit->place,
                             &limit->most, error))
        return false;
    return (limit->most > 0 && isfinite(limit->most) && (!end || !*end)) ||
           FAIL_AT(error, limit->place, "the limit on %s cannot be \"%s\"; write a number above 0",
                   field->name, text);
}

bool limits_add(struct limits *limits, const char *text, struct place place, struct arena *arena,
                struct error *error)
{
    struct limit limit = {
        .place = place.file ? place : (struct place){arena_printf(arena, OPTION("limit") " %s", text)}};
    const char *equals = strchr(text, '=');
    if (!equals)
        return FAIL_AT(error, limit.place,
                       "this limit has no value; write KEY=VALUE, as cost=400 or latency=5ms");
    const char *known[LIMIT_COUNT];
    for (int kind = 0; kind < LIMIT_COUNT; kind++)
        known[kind] = fields[kind].name;
    const int kind =
        names_find((name_list){known, LIMIT_COUNT}, arena_printf(arena, "%.*s", (int)(equals - text), text),
                   "limit", limit.place, error);
    if (kind == NONE || !read_most(&fields[kind], equals + 1, &limit, error))
        return false;
    limits->of[kind] = limit;
    return true;
}

bool limits_check_platform(const struct limits *limits, const struct platform *platform, struct error *error)
{
    if (!limits_have_any(limits))
        return true;
    const bool has_energy = platform_states_energy(platform);
    const bool is_stated[LIMIT_COUNT] = {!isnan(platform_cost(platform, NULL)),
                                         !isnan(platform_area_mm2(platform, NULL)), has_energy, has_energy,
                                         true};
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++)
        if (limits_have(limits, kind) && !is_stated[kind])
            return FAIL_AT(error, limits->of[kind].place,
                           "%s states no %s; give its designs %s, or remove the limit", platform->name,
                           fields[kind].name, fields[kind].needs);
    return true;
}

/* A figure that differs from its limit only by rounding meets it. */
static double overshoot(const struct limits *limits, enum limit_kind kind, const struct metrics *metrics)
{
    if (!limits_have(limits, kind))
        return 0;
    const double share = metric_get(metrics, metric_field(fields[kind].metric)) / limits->of[kind].most - 1;
    return share > 1e-9 ? share : 0;
}

double limits_overshoot(const struct limits *limits, const struct metrics *metrics)
{
    double sum = 0;
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++)
        sum += overshoot(limits, kind, metrics);
    return sum;
}

static struct short_text figure_of(enum limit_kind kind, double value)
{
    if (fields[kind].quantity != PLAIN_NUMBER)
        return quantity_text((enum quantity_kind)fields[kind].quantity, value);
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%.8g", value);
    return text;
}

bool limits_check_met(const struct limits *limits, const struct metrics *metrics, struct error *error)
{
    if (limits_overshoot(limits, metrics) == 0)
        return true;
    error_set(error, ERROR_NO_ANSWER, "nothing that was found meets the limits: the nearest has");
    const char *joint = "";
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        if (!limits_have(limits, kind))
            continue;
        error_append(error, "%s %s %s against %s", joint, fields[kind].name,
                     figure_of(kind, metric_get(metrics, metric_field(fields[kind].metric))).text,
                     figure_of(kind, limits->of[kind].most).text);
        joint = ", and";
    }
    error_append(error, "; raise a limit, or offer other designs");
    return false;
}
