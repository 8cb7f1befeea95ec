/* Models a design by a table of measured products and convolutions. Each row gives a time and perhaps an
 * energy per MAC, and work takes those of the row whose sizes are nearest by ratio. The lower bound uses the
 * quickest row's rate. */
#include <math.h>

#include "sim/io/csv.h"
#include "sim/io/quantity.h"
#include "sim/platform/designs/model.h"
#include "sim/platform/designs/product.h"
#include "sim/platform/figures.h"

enum { SHAPE_SIZES = 5, MOST_TIMES = 100000 };

/* Distances that differ by less than this are equal but for rounding. */
#define SAME_DISTANCE 1e-9

struct shape_logarithms {
    double sizes[SHAPE_SIZES];
};

struct rate {
    struct shape_logarithms shape;
    double s_per_mac;
    double joules_per_mac; /* NAN in all rows, or in none */
};

struct timing_table {
    const struct setting *times;
    const char *file;
    double overhead_s;
    double memory_bytes_per_s;
    LIST(struct rate) rates;
    double least_s_per_mac;
};

static const struct key table_keys[] = {
    {"times", KEY_GROUPS, offsetof(struct timing_table, times)},
    {"file", KEY_TEXT, offsetof(struct timing_table, file)},
    {"overhead", KEY_TIME, offsetof(struct timing_table, overhead_s)},
    {"memory_bandwidth", KEY_RATE, offsetof(struct timing_table, memory_bytes_per_s)},
    {0},
};

struct measurement {
    const char *name; /* only a label for whoever reads the file */
    struct work work; /* only its extents are set */
    double time_s;
    double energy_j; /* NAN if it is not stated */
};

#define EXTENT(role) offsetof(struct measurement, work.extents[role])

static const struct key measurement_keys[] = {
    {"name", KEY_TEXT, offsetof(struct measurement, name)},
    {"batch", KEY_COUNT, EXTENT(ROLE_BATCH)},
    {"groups", KEY_COUNT, EXTENT(ROLE_GROUP)},
    {"out_channels", KEY_COUNT, EXTENT(ROLE_OUT_CHANNEL), .required = true},
    {"in_channels", KEY_COUNT, EXTENT(ROLE_IN_CHANNEL), .required = true},
    {"rows", KEY_COUNT, EXTENT(ROLE_ROW)},
    {"columns", KEY_COUNT, EXTENT(ROLE_COLUMN)},
    {"kernel_rows", KEY_COUNT, EXTENT(ROLE_KERNEL_ROW)},
    {"kernel_columns", KEY_COUNT, EXTENT(ROLE_KERNEL_COLUMN)},
    {"time", KEY_TIME, offsetof(struct measurement, time_s), .required = true},
    {"energy", KEY_ENERGY, offsetof(struct measurement, energy_j)},
    {0},
};

/* In both lists the energy comes first, so that the rest can be read without it. */
static const struct csv_column layer_columns[] = {
    {"energy", COLUMN_ENERGY, offsetof(struct measurement, energy_j)},
    {"out_channels|Cout", COLUMN_COUNT, EXTENT(ROLE_OUT_CHANNEL), .required = true},
    {"in_channels|Cin", COLUMN_COUNT, EXTENT(ROLE_IN_CHANNEL), .required = true},
    {"batch|batch size|N", COLUMN_COUNT, EXTENT(ROLE_BATCH)},
    {"groups|G", COLUMN_COUNT, EXTENT(ROLE_GROUP)},
    {"rows|H", COLUMN_COUNT, EXTENT(ROLE_ROW)},
    {"columns|W|S", COLUMN_COUNT, EXTENT(ROLE_COLUMN)},
    {"kernel_rows|Kh", COLUMN_COUNT, EXTENT(ROLE_KERNEL_ROW)},
    {"kernel_columns|Kw", COLUMN_COUNT, EXTENT(ROLE_KERNEL_COLUMN)},
    {"time|latency", COLUMN_TIME, offsetof(struct measurement, time_s), .required = true},
    {"name|layer|design|shards", COLUMN_IGNORED},
    {0},
};

/* N and K mean other things in tables of convolutions, so they are read this way only beside an M. */
static const struct csv_column gemm_columns[] = {
    {"energy", COLUMN_ENERGY, offsetof(struct measurement, energy_j)},
    {"M", COLUMN_COUNT, EXTENT(ROLE_COLUMN), .required = true},
    {"N", COLUMN_COUNT, EXTENT(ROLE_OUT_CHANNEL), .required = true},
    {"K", COLUMN_COUNT, EXTENT(ROLE_IN_CHANNEL), .required = true},
    {"batch|batch size", COLUMN_COUNT, EXTENT(ROLE_BATCH)},
    {"groups|G", COLUMN_COUNT, EXTENT(ROLE_GROUP)},
    {"time|latency", COLUMN_TIME, offsetof(struct measurement, time_s), .required = true},
    {"name|layer|design|shards", COLUMN_IGNORED},
    {0},
};

static const struct measurement unstated = {.work.extents = {1, 1, 1, 1, 1, 1, 1, 1}, .energy_j = NAN};

static struct shape_logarithms shape_of(const struct work *work)
{
    const struct product product = product_of(work);
    const double channels = (double)work->extents[ROLE_IN_CHANNEL];
    return (struct shape_logarithms){{log((double)work->extents[ROLE_GROUP]), log(product.m), log(product.n),
                                      log(channels), log(product.k / channels)}};
}

static bool add_measurement(struct timing_table *design, const struct measurement *measurement,
                            struct place place, struct arena *arena, struct error *error)
{
    if (measurement->time_s <= design->overhead_s)
        return FAIL_AT(error, place, "the time is not above %s; %s",
                       design->overhead_s > 0 ? "the design's overhead" : "zero",
                       design->overhead_s > 0 ? "lower that" : "write a longer one");
    if (measurement->time_s > LONGEST_FIGURE_S)
        return FAIL_AT(error, place, "the time is too large; write at most %gs", LONGEST_FIGURE_S);
    if (measurement->energy_j > LARGEST_FIGURE)
        return FAIL_AT(error, place, "the energy is too large; write at most %gJ", LARGEST_FIGURE);
    if (design->rates.count > 0 &&
        isnan(measurement->energy_j) != isnan(design->rates.items[0].joules_per_mac))
        return FAIL_AT(error, place, "only some rows have an energy; give one in all of them, or in none");
    if (design->rates.count == MOST_TIMES)
        return FAIL_AT(error, place, "the design has too many times; keep them to %s",
                       count_text(MOST_TIMES).text);
    double macs = 1;
    for (int role = 0; role < ROLE_COUNT; role++)
        macs *= (double)measurement->work.extents[role];
    const struct rate rate = {shape_of(&measurement->work), (measurement->time_s - design->overhead_s) / macs,
                              measurement->energy_j / macs};
    PUSH(arena, &design->rates, rate);
    design->least_s_per_mac = fmin(design->least_s_per_mac, rate.s_per_mac);
    return true;
}

static bool read_inline(struct timing_table *design, struct arena *arena, struct error *error)
{
    EACH (entry, design->times->children) {
        struct measurement measurement = unstated;
        if (!keys_read(*entry, measurement_keys, &measurement, arena, error) ||
            !add_measurement(design, &measurement, setting_place(*entry, "time"), arena, error))
            return false;
    }
    return true;
}

/* The design and the notes change only if all rows can be read. */
static bool read_rows(struct timing_table *design, struct file_text text, const char *path,
                      const struct csv_column *columns, name_list *notes, struct arena *arena,
                      struct error *error)
{
    struct timing_table longer = *design;
    const struct csv_table *table = csv_read_text(text.bytes, path, columns, arena, error);
    if (!table)
        return false;
    EACH (row, table->rows) {
        struct measurement measurement = unstated;
        if (!csv_read_row(table, row, &measurement, error) ||
            !add_measurement(&longer, &measurement, row->place, arena, error))
            return false;
    }
    notes_add_all(notes, table->notes, arena);
    *design = longer;
    return true;
}

/* A file whose times are sound opens even if its energies are not, and a note then says why they are left
 * out. */
static bool read_file(struct timing_table *design, struct place mention, name_list *notes,
                      struct arena *arena, struct error *error)
{
    const char *path = file_named_at(mention, design->file, arena);
    if (!file_check_named(path, mention, error))
        return false;
    struct file_text text;
    if (!file_read_text(path, &text, arena, error)) {
        error_add_place(error, mention);
        return false;
    }
    const bool is_gemm =
        csv_count_headings(text, gemm_columns, arena) > csv_count_headings(text, layer_columns, arena);
    const struct csv_column *columns = is_gemm ? gemm_columns : layer_columns;
    struct error flaw = {0};
    if (read_rows(design, text, path, columns, notes, arena, &flaw))
        return true;
    if (!read_rows(design, text, path, columns + 1, notes, arena, error))
        return false;
    notes_add(notes, arena, "The table's energies are left out: %s.", error_message(&flaw).text);
    return true;
}

static bool table_load(void *parameters, const struct setting *entry, name_list *notes, struct arena *arena,
                       struct error *error)
{
    struct timing_table *design = parameters;
    design->least_s_per_mac = INFINITY;
    if ((design->times && !read_inline(design, arena, error)) ||
        (design->file && !read_file(design, setting_place(entry, "file"), notes, arena, error)))
        return false;
    return design->rates.count > 0 ||
           FAIL_AT(error, entry->place,
                   "the table has no times; write file = \"times.csv\", or times = ( { out_channels = 64; "
                   "in_channels = 64; time = \"5us\"; } )");
}

static double distance_between(const struct shape_logarithms *a, const struct shape_logarithms *b)
{
    double distance = 0;
    for (int i = 0; i < SHAPE_SIZES; i++)
        distance += fabs(a->sizes[i] - b->sizes[i]);
    return distance;
}

/* Takes the mean over equally near rows, so that repeated measurements all count and their order does not. */
static struct rate nearest_rate(const struct timing_table *design, const struct work *work)
{
    const struct shape_logarithms shape = shape_of(work);
    double nearest = INFINITY;
    struct rate sum = {0};
    double count = 0;
    EACH (rate, design->rates) {
        const double distance = distance_between(&shape, &rate->shape);
        if (distance > nearest + SAME_DISTANCE)
            continue;
        if (distance < nearest - SAME_DISTANCE) {
            nearest = distance;
            sum = (struct rate){0};
            count = 0;
        }
        sum.s_per_mac += rate->s_per_mac;
        sum.joules_per_mac += rate->joules_per_mac;
        count++;
    }
    return (struct rate){shape, sum.s_per_mac / count, sum.joules_per_mac / count};
}

static double table_least_time_s(const void *parameters, const struct work *work)
{
    const struct timing_table *design = parameters;
    if (work->kind != WORK_MACS)
        return memory_time_s(touched_bytes(work), design->memory_bytes_per_s);
    return work->macs > 0 ? design->overhead_s + (double)work->macs * design->least_s_per_mac : 0;
}

static double table_time_s(const void *parameters, const struct work *work)
{
    const struct timing_table *design = parameters;
    if (work->macs == 0)
        return table_least_time_s(design, work);
    return design->overhead_s + (double)work->macs * nearest_rate(design, work).s_per_mac;
}

static bool table_has_energies(const void *parameters)
{
    const struct timing_table *design = parameters;
    return !isnan(design->rates.items[0].joules_per_mac);
}

static double table_energy_j(const void *parameters, const struct work *work)
{
    return work->macs > 0 && table_has_energies(parameters)
               ? (double)work->macs * nearest_rate(parameters, work).joules_per_mac
               : 0;
}

static bool table_extrapolates(const void *parameters, const struct work *work)
{
    const struct timing_table *design = parameters;
    const struct shape_logarithms shape = shape_of(work);
    EACH (rate, design->rates)
        if (distance_between(&shape, &rate->shape) <= SAME_DISTANCE)
            return false;
    return true;
}

const struct design_model table_model = {
    .name = "table",
    .parameters_size = sizeof(struct timing_table),
    .keys = table_keys,
    .load = table_load,
    .time_s = table_time_s,
    .least_time_s = table_least_time_s,
    .extrapolates = table_extrapolates,
    .has_energies = table_has_energies,
    .energy_j = table_energy_j,
};
