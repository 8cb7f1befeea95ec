/* Reads SCALE-Sim's tables of convolutions or GEMMs. A row states its input's size but not where it comes
 * from, and the layers between rows (pooling, sums, padding) are left out. So each row reads the latest row
 * whose output can be made into its input by views and padding, which add no work, or else a new input. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/csv.h"
#include "sim/workload/readers/entries.h"
#include "sim/workload/readers/readers.h"

/* With sizes up to MOST_SIZE, the product of two fits in 64 bits. */
enum { MOST_ROWS = 20000, ROWS_BACK = 64, MOST_SIZE = 1 << 30 };

/* The feature map of one sample. A GEMM's matrices have a width of 1. */
struct map {
    int64_t channels;
    int64_t sides[2]; /* height and width */
};

struct row {
    const char *name, *sparsity;
    struct place place;
    struct map input, output;
    int64_t kernel[2], stride[2];
    int64_t filters, groups;
};

#define NAME_HEADINGS "Layer name|Layer|Name|L"

/* Published tables head both sides "IFMAP Width", which SCALE-Sim ignores. The first is then the height. */
static const struct csv_column conv_columns[] = {
    {NAME_HEADINGS, COLUMN_TEXT, offsetof(struct row, name)},
    {"IFMAP Height|IFMAP H|IFMAP Width", COLUMN_COUNT, offsetof(struct row, input.sides[0]),
     .required = true},
    {"IFMAP Width|IFMAP W", COLUMN_COUNT, offsetof(struct row, input.sides[1]), .required = true},
    {"Filter Height|Filter H", COLUMN_COUNT, offsetof(struct row, kernel[0]), .required = true},
    {"Filter Width|Filter W", COLUMN_COUNT, offsetof(struct row, kernel[1]), .required = true},
    {"Channels|Channel|Num Channels", COLUMN_COUNT, offsetof(struct row, input.channels), .required = true},
    {"Num Filter|Num Filters|Filters", COLUMN_COUNT, offsetof(struct row, filters), .required = true},
    {"Strides|Stride|Stride Height", COLUMN_COUNT, offsetof(struct row, stride[0]), .required = true},
    {"Stride Width", COLUMN_COUNT, offsetof(struct row, stride[1])},
    {"Sparsity", COLUMN_TEXT, offsetof(struct row, sparsity)},
    {0},
};

static const struct csv_column gemm_columns[] = {
    {NAME_HEADINGS, COLUMN_TEXT, offsetof(struct row, name)},
    {"M", COLUMN_COUNT, offsetof(struct row, input.sides[0]), .required = true},
    {"N", COLUMN_COUNT, offsetof(struct row, filters), .required = true},
    {"K", COLUMN_COUNT, offsetof(struct row, input.channels), .required = true},
    {"Sparsity", COLUMN_TEXT, offsetof(struct row, sparsity)},
    {0},
};

struct network {
    bool is_gemm;
    LIST(struct row) rows;
    struct table names;
    struct setting *inputs, *layers;
    struct arena *arena;
};

/* What a row reads: a tensor, and its size before padding. */
struct source {
    const char *name;
    struct map map;
};

/* A few headings are enough, so that the error can name one that is missing. */
static bool has_conv_headings(struct file_text start, struct arena *scratch)
{
    return csv_count_headings(start, conv_columns, scratch) >= 3;
}

static bool recognise(struct file_text start, struct arena *scratch)
{
    return has_conv_headings(start, scratch) || csv_count_headings(start, gemm_columns, scratch) == 3;
}

/* Makes a unique name. Odd characters become "_", since brackets would be read as a range of names. */
static const char *claim_name(struct network *network, const char *wanted, const char *suffix)
{
    char *stem = arena_printf(network->arena, "%s%s", wanted, suffix);
    for (char *letter = stem; *letter; letter++)
        if (isascii((unsigned char)*letter) && !isalnum((unsigned char)*letter) && !strchr("-./", *letter))
            *letter = '_';
    return entry_claim_name(&network->names, stem, network->arena);
}

/* SCALE-Sim rounds the outputs up, and runs a row with "DP" in its name once for each channel. */
static bool complete_row(struct row *row, bool is_gemm, struct error *error)
{
    row->stride[1] = row->stride[1] > 0 ? row->stride[1] : row->stride[0];
    row->groups = !is_gemm && strstr(row->name, "DP") ? row->input.channels : 1;
    int64_t largest = max_int64(row->input.channels, row->filters);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t side = row->input.sides[axis];
        if (row->kernel[axis] > side)
            return FAIL_AT(error, row->place,
                           "the filter's %s of %" PRId64 " exceeds the IFMAP's of %" PRId64
                           "; count the padding in the IFMAP",
                           axis == 0 ? "height" : "width", row->kernel[axis], side);
        row->output.sides[axis] = divide_up(side - row->kernel[axis], row->stride[axis]) + 1;
        largest = max_int64(largest, max_int64(side, row->stride[axis]));
    }
    if (largest > MOST_SIZE)
        return FAIL_AT(error, row->place, "the size %" PRId64 " is too large; keep it to 2^30", largest);
    row->output.channels = row->groups * row->filters;
    return true;
}

static bool read_rows(struct network *network, const struct csv_table *table, struct error *error)
{
    if (table->rows.count > MOST_ROWS)
        return FAIL_AT(error, table->rows.items[MOST_ROWS].place,
                       "the table has too many layers; keep it to 20,000");
    EACH (written, table->rows) {
        struct row row = {
            .name = "layer", .place = written->place, .input.sides = {1, 1}, .kernel = {1, 1}, .stride = {1}};
        if (!csv_read_row(table, written, &row, error) || !complete_row(&row, network->is_gemm, error))
            return false;
        row.name = claim_name(network, row.name, "");
        PUSH(network->arena, &network->rows, row);
    }
    return true;
}

static void add_shape(const struct network *network, struct setting *entry, int64_t batch, struct map map)
{
    const int64_t matrix[] = {batch, map.sides[0], map.channels};
    const int64_t image[] = {batch, map.channels, map.sides[0], map.sides[1]};
    entry_add_integers(entry, "shape", network->is_gemm ? matrix : image, network->is_gemm ? 3 : 4,
                       network->arena);
}

/* Adds a layer that reads `source`, and makes that layer the source for the next step. */
static struct setting *add_step(struct network *network, const struct row *row, const char *name,
                                const char *op, struct source *source)
{
    struct setting *layer = entry_add(network->layers, name, row->place, network->arena);
    setting_add_text(layer, "op", op, network->arena);
    setting_add_text(layer, "from", source->name, network->arena);
    source->name = name;
    return layer;
}

/* A matrix product written as a convolution has the channels of the product before it as its width. */
static bool fits_transposed(struct map have, struct map want)
{
    return have.sides[1] == 1 && want.channels == 1 && have.sides[0] == want.sides[0] &&
           have.channels == want.sides[1];
}

static bool fits_flattened(struct map have, struct map want)
{
    int64_t elements = 0;
    return want.sides[0] == 1 && want.sides[1] == 1 &&
           checked_multiply(have.channels, have.sides[0] * have.sides[1], &elements) &&
           elements == want.channels;
}

static bool fits_resized(struct map have, struct map want)
{
    return have.channels == want.channels && 2 * have.sides[0] > want.sides[0] &&
           2 * have.sides[1] > want.sides[1];
}

static bool fits(const struct network *network, struct map have, struct map want)
{
    if (network->is_gemm)
        return have.channels == want.channels && have.sides[0] == want.sides[0];
    return fits_resized(have, want) || fits_transposed(have, want) || fits_flattened(have, want);
}

/* Takes every n-th index in place of a pooling by n. The same bytes move, between the same parts of the
 * maps. */
static void thin_out(struct network *network, const struct row *row, int axis, struct source *source)
{
    const int64_t have = source->map.sides[axis];
    const int64_t want = row->input.sides[axis];
    if (have <= want)
        return;
    const int64_t step = (have + want / 2) / want;
    const int64_t end = min_int64(have, step * want);
    const char *name = claim_name(network, row->name, axis == 0 ? "_rows" : "_columns");
    struct setting *slice = add_step(network, row, name, "slice", source);
    setting_add_integer(slice, "axis", 2 + axis, network->arena);
    setting_add_integer(slice, "end", end, network->arena);
    setting_add_integer(slice, "step", step, network->arena);
    source->map.sides[axis] = divide_up(end, step);
}

static struct source adapt(struct network *network, const struct row *row, struct source source)
{
    if (fits_resized(source.map, row->input)) {
        thin_out(network, row, 0, &source);
        thin_out(network, row, 1, &source);
        return source;
    }
    const char *name = claim_name(network, row->name, "_view");
    static const int64_t order[] = {0, 3, 2, 1};
    if (fits_transposed(source.map, row->input))
        entry_add_integers(add_step(network, row, name, "transpose", &source), "order", order, 4,
                           network->arena);
    else
        add_shape(network, add_step(network, row, name, "reshape", &source), 0, row->input);
    return (struct source){name, row->input};
}

static struct source find_source(struct network *network, int index)
{
    const struct row *row = &network->rows.items[index];
    for (int i = index - 1; i >= 0 && i >= index - ROWS_BACK; i--) {
        const struct row *earlier = &network->rows.items[i];
        if (fits(network, earlier->output, row->input))
            return adapt(network, row, (struct source){earlier->name, earlier->output});
    }
    const char *name = claim_name(network, row->name, "_input");
    add_shape(network, entry_add(network->inputs, name, row->place, network->arena), 1, row->input);
    return (struct source){name, row->input};
}

/* Padding brings the source up to the IFMAP, and beyond it to the end of the last window. */
static void add_window(struct setting *layer, const struct row *row, struct map source, struct arena *arena)
{
    int64_t pad[4];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t reach = (row->output.sides[axis] - 1) * row->stride[axis] + row->kernel[axis];
        pad[axis] = (row->input.sides[axis] - source.sides[axis]) / 2;
        pad[2 + axis] = reach - source.sides[axis] - pad[axis];
    }
    entry_add_integers(layer, "kernel", row->kernel, 2, arena);
    entry_add_integers(layer, "stride", row->stride, 2, arena);
    entry_add_integers(layer, "pad", pad, 4, arena);
    if (row->groups > 1)
        setting_add_integer(layer, "groups", row->groups, arena);
}

static void add_row(struct network *network, int index)
{
    const struct row *row = &network->rows.items[index];
    struct source source = find_source(network, index);
    struct setting *layer = add_step(network, row, row->name, network->is_gemm ? "linear" : "conv", &source);
    setting_add_integer(layer, "out", row->output.channels, network->arena);
    if (!network->is_gemm)
        add_window(layer, row, source.map, network->arena);
}

static void add_notes(const struct network *network, const struct csv_table *table, name_list *notes)
{
    notes_add(
        notes, network->arena,
        "A SCALE-Sim table states no connections. Rows that read an earlier row that fits: %d; an input of "
        "their own: %d.",
        network->rows.count - network->inputs->children.count, network->inputs->children.count);
    EACH (row, network->rows)
        if (row->sparsity && strcmp(row->sparsity, "1:1") != 0)
            notes_add(notes, network->arena, "Sparsity is ignored.");
    notes_add_all(notes, table->notes, network->arena);
}

static struct setting *translate(struct translation *translation)
{
    struct arena *arena = translation->arena;
    struct arena scratch = {0};
    struct network network = {.is_gemm = !has_conv_headings(translation->text, &scratch), .arena = arena};
    arena_free(&scratch);
    const struct csv_table *table =
        csv_read_text(translation->text.bytes, translation->path,
                      network.is_gemm ? gemm_columns : conv_columns, arena, translation->error);
    if (!table || !read_rows(&network, table, translation->error))
        return NULL;
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = table->place;
    network.inputs = setting_add(root, "inputs", SETTING_LIST, arena);
    network.layers = setting_add(root, "layers", SETTING_LIST, arena);
    for (int i = 0; i < network.rows.count; i++)
        add_row(&network, i);
    add_notes(&network, table, &translation->notes);
    return root;
}

const struct format scalesim_format = {recognise, translate, .is_text = true};
