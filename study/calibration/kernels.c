/* Reads tables of kernel timings. A format is its columns and a function that makes each time of a row the
 * work that a design model would be asked about. Sizes are multiplied as doubles, and checked once. */
#include "study/calibration/kernels.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "sim/base/text.h"
#include "sim/io/csv.h"
#include "sim/workload/gradient.h"

enum { MOST_KERNELS = 100000, MOST_TIMES = 9 };

static const double MOST_MACS = 0x1p56;
static const double SHORTEST_S = 1e-9, LONGEST_S = 1e4;

/* The cells of all formats. */
struct row {
    const char *gpu, *dtype, *gated, *phase;
    int64_t m, n, k, batch;
    int64_t width, height, channels, filters, filter_width, filter_height;
    int64_t pad_width, pad_height, stride_width, stride_height;
    int64_t heads, kv_heads, hidden, inner, tokens, ways, head_size;
    double times_s[MOST_TIMES]; /* NAN where there is none */
};

struct reader {
    struct row row;
    struct place place;
    const struct dtype *dtype;
    bool is_held_out;
    bool is_too_large;
    bool assumes_dtype;
    kernel_list *kernels;
    struct arena *arena;
    struct error *error;
};

static int64_t whole(struct reader *reader, double count)
{
    reader->is_too_large = reader->is_too_large || count > MOST_MACS;
    return count > MOST_MACS ? 1 : (int64_t)ceil(count);
}

static struct work stream(struct reader *reader, enum work_kind kind, double inputs, double weights,
                          double outputs)
{
    const double element_bytes = reader->dtype->bits / 8.0;
    struct work work = {.kind = kind,
                        .row_stride = 1,
                        .column_stride = 1,
                        .points = whole(reader, outputs),
                        .input_bytes = whole(reader, inputs * element_bytes),
                        .weight_bytes = whole(reader, weights * element_bytes),
                        .output_bytes = whole(reader, outputs * element_bytes),
                        .element_bits = reader->dtype->bits,
                        .element_format = reader->dtype->format};
    for (int role = 0; role < ROLE_COUNT; role++)
        work.extents[role] = 1;
    return work;
}

static struct work product(struct reader *reader, double groups, double m, double n, double k)
{
    struct work work = stream(reader, WORK_MACS, groups * m * k, groups * n * k, groups * m * n);
    work.extents[ROLE_GROUP] = whole(reader, groups);
    work.extents[ROLE_BATCH] = whole(reader, m);
    work.extents[ROLE_OUT_CHANNEL] = whole(reader, n);
    work.extents[ROLE_IN_CHANNEL] = whole(reader, k);
    work.macs = work.points = whole(reader, groups * m * n * k);
    return work;
}

/* `label` names the set, with the file. */
static void add(struct reader *reader, int time, const char *label, struct work work)
{
    if (isnan(reader->row.times_s[time]))
        return;
    const char *set =
        arena_printf(reader->arena, "%s: %s", file_stem(reader->place.file, reader->arena), label);
    PUSH(reader->arena, reader->kernels,
         (struct timed_kernel){work, {set, reader->place, reader->is_held_out, reader->row.times_s[time]}});
}

#define CELL(name) offsetof(struct row, name)
#define SIZE_COLUMN(names, field)                          \
    {                                                      \
        names, COLUMN_COUNT, CELL(field), .required = true \
    }
#define COMMON_COLUMNS                              \
    {"gpu|device", COLUMN_TEXT, CELL(gpu)},         \
    {                                               \
        "dtype|precision", COLUMN_TEXT, CELL(dtype) \
    }

static const struct csv_column gemm_columns[] = {
    SIZE_COLUMN("m", m),
    SIZE_COLUMN("n", n),
    SIZE_COLUMN("k", k),
    {"time|latency|duration", COLUMN_TIME, CELL(times_s[0]), .required = true},
    {"batch|batch_count", COLUMN_COUNT, CELL(batch)},
    COMMON_COLUMNS,
    {"framework|version|tflops|fwd_algo|model", COLUMN_IGNORED},
    {0},
};

/* A product in fp8 has weights of 8 bits, and takes and gives activations of 16. */
static bool add_gemm(struct reader *reader)
{
    const struct row *row = &reader->row;
    struct work work = product(reader, (double)row->batch, (double)row->m, (double)row->n, (double)row->k);
    if (strcmp(reader->dtype->name, "fp8") == 0) {
        work.cast_bytes = work.input_bytes *= 2;
        work.output_bytes *= 2;
    }
    add(reader, 0, "GEMMs", work);
    return true;
}

static const struct csv_column convolution_columns[] = {
    SIZE_COLUMN("w", width),
    SIZE_COLUMN("h", height),
    SIZE_COLUMN("c", channels),
    SIZE_COLUMN("batch|n", batch),
    SIZE_COLUMN("k", filters),
    SIZE_COLUMN("s", filter_width),
    SIZE_COLUMN("r", filter_height),
    {"fwd|forward", COLUMN_TIME, CELL(times_s[0]), .required = true},
    {"bwd_data", COLUMN_TIME, CELL(times_s[1])},
    {"bwd_weights", COLUMN_TIME, CELL(times_s[2])},
    {"pad_w", COLUMN_WHOLE, CELL(pad_width)},
    {"pad_h", COLUMN_WHOLE, CELL(pad_height)},
    {"stride_w", COLUMN_COUNT, CELL(stride_width)},
    {"stride_h", COLUMN_COUNT, CELL(stride_height)},
    COMMON_COLUMNS,
    {"framework|version|tflops|fwd_algo|model", COLUMN_IGNORED},
    {0},
};

struct slide {
    double outputs, inputs; /* the inputs are those under a window */
};

static struct slide slide_of(int64_t size, int64_t pad, int64_t filter, int64_t stride)
{
    const double outputs = floor(((double)size + 2 * (double)pad - (double)filter) / (double)stride) + 1;
    return (struct slide){
        outputs, fmin((double)size, (outputs - 1) * fmin((double)stride, (double)filter) + (double)filter)};
}

static bool add_convolution(struct reader *reader)
{
    const struct row *row = &reader->row;
    const struct slide down = slide_of(row->height, row->pad_height, row->filter_height, row->stride_height);
    const struct slide across = slide_of(row->width, row->pad_width, row->filter_width, row->stride_width);
    if (down.outputs < 1 || across.outputs < 1)
        return FAIL_AT(reader->error, reader->place,
                       "the filter is larger than the padded input; check r and s");
    const double batch = (double)row->batch;
    struct work work =
        product(reader, 1, batch * down.outputs * across.outputs, (double)row->filters,
                (double)row->channels * (double)row->filter_height * (double)row->filter_width);
    const double inputs = batch * down.inputs * across.inputs * (double)row->channels;
    work.input_bytes = whole(reader, inputs * reader->dtype->bits / 8);
    if (reader->is_too_large)
        return true;
    work.extents[ROLE_BATCH] = row->batch;
    work.extents[ROLE_IN_CHANNEL] = row->channels;
    work.extents[ROLE_ROW] = (int64_t)down.outputs;
    work.extents[ROLE_COLUMN] = (int64_t)across.outputs;
    work.extents[ROLE_KERNEL_ROW] = row->filter_height;
    work.extents[ROLE_KERNEL_COLUMN] = row->filter_width;
    work.row_stride = row->stride_height;
    work.column_stride = row->stride_width;
    const char *dtype = reader->dtype->name;
    add(reader, 0, arena_printf(reader->arena, "%s forward", dtype), work);
    add(reader, 1, arena_printf(reader->arena, "%s backward", dtype), first_factor_work(&work));
    add(reader, 2, arena_printf(reader->arena, "%s backward", dtype), second_factor_work(&work));
    return true;
}

enum { QKV, OUT, UP, DOWN, FIRST_NORM, SECOND_NORM, ROTARY, ACTIVATION, ADD };

static const struct csv_column operator_columns[] = {
    SIZE_COLUMN("n_head", heads),
    SIZE_COLUMN("n_embd", hidden),
    SIZE_COLUMN("n_expanded_embd", inner),
    SIZE_COLUMN("num_tokens", tokens),
    {"n_kv_head", COLUMN_COUNT, CELL(kv_heads)},
    {"num_tensor_parallel_workers", COLUMN_COUNT, CELL(ways)},
    {"use_gated_mlp", COLUMN_TEXT, CELL(gated)},
    {"attn_pre_proj", COLUMN_TIME, CELL(times_s[QKV])},
    {"attn_post_proj", COLUMN_TIME, CELL(times_s[OUT])},
    {"mlp_up_proj", COLUMN_TIME, CELL(times_s[UP])},
    {"mlp_down_proj", COLUMN_TIME, CELL(times_s[DOWN])},
    {"input_layernorm", COLUMN_TIME, CELL(times_s[FIRST_NORM])},
    {"post_attention_layernorm", COLUMN_TIME, CELL(times_s[SECOND_NORM])},
    {"attn_rope", COLUMN_TIME, CELL(times_s[ROTARY])},
    {"mlp_act", COLUMN_TIME, CELL(times_s[ACTIVATION])},
    {"add", COLUMN_TIME, CELL(times_s[ADD])},
    COMMON_COLUMNS,
    {"framework|version|tflops|fwd_algo|model", COLUMN_IGNORED},
    {0},
};

/* One GPU's share of a transformer's block, under tensor parallelism. */
static bool add_operators(struct reader *reader)
{
    const struct row *row = &reader->row;
    const double tokens = (double)row->tokens;
    const double hidden = (double)row->hidden;
    const double ways = (double)row->ways;
    const double queries = ceil(hidden / ways);
    const double kv_heads = (double)(row->kv_heads > 0 ? row->kv_heads : row->heads);
    const double keys = ceil(kv_heads / ways) * ceil(hidden / (double)row->heads);
    const double inner = ceil((double)row->inner / ways);
    const double widened = strchr("tTyY1", *row->gated) ? 2 * inner : inner;
    add(reader, QKV, "products", product(reader, 1, tokens, queries + 2 * keys, hidden));
    add(reader, OUT, "products", product(reader, 1, tokens, hidden, queries));
    add(reader, UP, "products", product(reader, 1, tokens, widened, hidden));
    add(reader, DOWN, "products", product(reader, 1, tokens, hidden, inner));
    const struct work norm = stream(reader, WORK_NORM, tokens * hidden, hidden, tokens * hidden);
    add(reader, FIRST_NORM, "norms", norm);
    add(reader, SECOND_NORM, "norms", norm);
    const double rotated = tokens * (queries + keys);
    add(reader, ROTARY, "activations", stream(reader, WORK_ACTIVATION, rotated, 0, rotated));
    add(reader, ACTIVATION, "activations",
        stream(reader, WORK_ACTIVATION, tokens * widened, 0, tokens * inner));
    add(reader, ADD, "additions", stream(reader, WORK_VECTOR, 2 * tokens * hidden, 0, tokens * hidden));
    return true;
}

static const struct csv_column attention_columns[] = {
    {"phase", COLUMN_TEXT, CELL(phase), .required = true},
    SIZE_COLUMN("keys", tokens),
    SIZE_COLUMN("heads", heads),
    SIZE_COLUMN("head_size|head_dim", head_size),
    {"time|latency|duration", COLUMN_TIME, CELL(times_s[0]), .required = true},
    {"batch|batch_size", COLUMN_COUNT, CELL(batch)},
    {"kv_heads", COLUMN_COUNT, CELL(kv_heads)},
    COMMON_COLUMNS,
    {"framework|version|tflops|fwd_algo|model", COLUMN_IGNORED},
    {0},
};

/* The work comes from a workload of one `attention` layer, so it is what a network's layer gives. */
static bool add_attention_layer(struct reader *reader, const char *phase, int64_t queries,
                                struct arena *scratch)
{
    const struct row *row = &reader->row;
    const char *keys = arena_printf(scratch, "[%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "]",
                                    row->batch, row->kv_heads, queries, row->head_size);
    const char *text =
        arena_printf(scratch,
                     "name = \"row\"; dtype = \"%s\"; inputs = ("
                     "{ name = \"q\"; shape = [%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "]; },"
                     "{ name = \"k\"; shape = %s; }, { name = \"v\"; shape = %s; });"
                     "layers = ({ name = \"a\"; op = \"attention\"; from = [\"q\", \"k\", \"v\"];"
                     "causal = true; cached = %" PRId64 "; });",
                     reader->dtype->name, row->batch, row->heads, queries, row->head_size, keys, keys,
                     row->tokens - queries);
    const struct setting *root = setting_read_text(text, reader->place.file, scratch, reader->error);
    const struct workload *workload =
        root ? workload_from_settings(root, NULL, scratch, reader->error) : NULL;
    if (!workload)
        return false;
    const struct layer *layer = workload->layers.items;
    const struct tile whole_layer = tile_whole(layer);
    struct work work = tile_work(workload, layer, &whole_layer, scratch);
    const struct layer kept = {.fusion = layer->fusion, .masked_share = layer->masked_share};
    work.layer = COPY_ARRAY(reader->arena, struct layer, &kept, 1);
    add(reader, 0, phase, work);
    return true;
}

/* A prefill has a query for each key, under a causal mask. A decoding step has one, for the last key. */
static bool add_attention(struct reader *reader)
{
    struct row *row = &reader->row;
    const bool decodes = strcasecmp(row->phase, "decode") == 0;
    if (!decodes && strcasecmp(row->phase, "prefill") != 0)
        return FAIL_AT(reader->error, reader->place, "\"%s\" is no phase; write prefill or decode",
                       row->phase);
    row->kv_heads = row->kv_heads > 0 ? row->kv_heads : row->heads;
    if (row->heads % row->kv_heads != 0)
        return FAIL_AT(reader->error, reader->place,
                       "%" PRId64 " heads cannot share %" PRId64 " kv_heads equally; write a divisor",
                       row->heads, row->kv_heads);
    const int64_t queries = decodes ? 1 : row->tokens;
    whole(reader, 2 * (double)row->batch * (double)row->heads * (double)queries * (double)row->tokens *
                      (double)row->head_size);
    if (reader->is_too_large)
        return true;
    struct arena scratch = {0};
    const bool is_added = add_attention_layer(reader, decodes ? "decode" : "prefill", queries, &scratch);
    arena_free(&scratch);
    return is_added;
}

static bool has_columns(struct file_text start, const struct csv_column *columns, struct arena *scratch)
{
    int required = 0;
    for (const struct csv_column *column = columns; column->names; column++)
        required += column->required;
    return csv_count_headings(start, columns, scratch) == required;
}

static bool holds_gemms(struct file_text start, struct arena *scratch)
{
    return has_columns(start, gemm_columns, scratch);
}

static bool holds_convolutions(struct file_text start, struct arena *scratch)
{
    return has_columns(start, convolution_columns, scratch);
}

static bool holds_operators(struct file_text start, struct arena *scratch)
{
    return has_columns(start, operator_columns, scratch);
}

static bool holds_attention(struct file_text start, struct arena *scratch)
{
    return has_columns(start, attention_columns, scratch);
}

const struct timing_kind gemm_timings = {"GEMMs (m, n, k, time_ms)", holds_gemms, calibrate_kernels};
const struct timing_kind convolution_timings = {"convolutions (w, h, c, batch, k, r, s, fwd_ms)",
                                                holds_convolutions, calibrate_kernels};
const struct timing_kind operator_timings = {"operators (n_head, n_embd, n_expanded_embd, num_tokens)",
                                             holds_operators, calibrate_kernels};
const struct timing_kind attention_timings = {"attention (phase, keys, heads, head_size, time_ms)",
                                              holds_attention, calibrate_kernels};

static const struct format {
    const struct timing_kind *kind;
    const struct csv_column *columns;
    bool (*add_row)(struct reader *reader);
} formats[] = {
    {&gemm_timings, gemm_columns, add_gemm},
    {&convolution_timings, convolution_columns, add_convolution},
    {&operator_timings, operator_columns, add_operators},
    {&attention_timings, attention_columns, add_attention},
};

/* Benchmarks write the names that their frameworks use. */
static bool read_dtype(struct reader *reader)
{
    static const char *const aliases[][2] = {
        {"float16", "fp16"}, {"half", "fp16"},    {"bfloat16", "bf16"}, {"float32", "fp32"},
        {"float", "fp32"},   {"float64", "fp64"}, {"double", "fp64"},   {"float8", "fp8"},
    };
    reader->assumes_dtype = reader->assumes_dtype || !*reader->row.dtype;
    char *lowered = arena_printf(reader->arena, "%s", *reader->row.dtype ? reader->row.dtype : "fp16");
    for (char *letter = lowered; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *name = lowered;
    text_skip(&name, "torch.");
    for (int i = 0; i < LENGTH(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            name = aliases[i][1];
    reader->dtype = dtype_find(name, reader->place, reader->error);
    return reader->dtype != NULL;
}

static bool add_row(struct reader *reader, const struct format *format)
{
    for (const double *time_s = reader->row.times_s; time_s < reader->row.times_s + MOST_TIMES; time_s++)
        if (*time_s < SHORTEST_S || *time_s > LONGEST_S)
            return FAIL_AT(reader->error, reader->place,
                           "no kernel takes %g s; check the unit, or leave it out", *time_s);
    if (!read_dtype(reader) || !format->add_row(reader))
        return false;
    if (reader->is_too_large)
        return FAIL_AT(reader->error, reader->place,
                       "this kernel is too large; keep it to 2^56 MACs and bytes");
    if (reader->kernels->count > MOST_KERNELS)
        return FAIL_AT(reader->error, reader->place, "too many timings; give at most %d", MOST_KERNELS);
    reader->is_held_out = !reader->is_held_out;
    return true;
}

static struct row blank_row(void)
{
    struct row row = {.gpu = "",
                      .dtype = "",
                      .gated = "false",
                      .batch = 1,
                      .stride_width = 1,
                      .stride_height = 1,
                      .ways = 1};
    for (int time = 0; time < MOST_TIMES; time++)
        row.times_s[time] = NAN;
    return row;
}

bool kernels_read(const char *path, const char *gpu, kernel_list *kernels, name_list *notes,
                  struct arena *arena, struct error *error)
{
    const struct timing_kind *kind = timing_kind_of(path, arena, error);
    const struct format *format = formats;
    while (format < formats + LENGTH(formats) - 1 && format->kind != kind)
        format++;
    const struct csv_table *table = kind ? csv_read_file(path, format->columns, arena, error) : NULL;
    if (!table)
        return false;
    notes_add_all(notes, table->notes, arena);
    struct reader reader = {.kernels = kernels, .arena = arena, .error = error};
    int others = 0;
    const char *other = NULL;
    EACH (row, table->rows) {
        reader.row = blank_row();
        reader.place = row->place;
        if (!csv_read_row(table, row, &reader.row, error))
            return false;
        if (!row_is_of(reader.row.gpu, gpu))
            other = others++ == 0 ? reader.row.gpu : other;
        else if (!add_row(&reader, format))
            return false;
    }
    if (reader.assumes_dtype)
        PUSH(arena, notes, arena_printf(arena, "%s: rows with no dtype were taken as fp16.", path));
    if (others > 0)
        PUSH(arena, notes,
             arena_printf(
                 arena,
                 "%s: left out %d of %d rows, as of other GPUs such as \"%s\"; " OPTION("rows") " chooses.",
                 path, others, table->rows.count, other));
    return true;
}
