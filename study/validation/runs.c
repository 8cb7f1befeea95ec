/* Reads a table of runs. Its headings tell which kind of run it holds. */
#include "study/validation/runs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "sim/base/number.h"
#include "sim/io/csv.h"

enum { MOST_RUNS = 100000 };

static const double shortest_step_s = 1e-9, longest_step_s = 1e6;

/* The columns that take one of a few words. */
enum word_column {
    WORD_RECOMPUTE,
    WORD_SEQUENCE,
    WORD_GATED,
    WORD_TIED,
    WORD_ATTENTION,
    WORD_STATUS,
    WORD_COUNT
};

struct run_fields {
    struct measured_run run;
    const char *words[WORD_COUNT];
    int64_t zero;
};

#define RUN(field) offsetof(struct run_fields, run.field)
#define AT(field) RUN(setup.training.field)
#define WORD(column) offsetof(struct run_fields, words[column])

static const struct csv_column training_columns[] = {
    {"platform", COLUMN_TEXT, RUN(setup.platform), .required = true},
    {"stack", COLUMN_TEXT, AT(stack)},
    {"gpus", COLUMN_COUNT, AT(gpus), .required = true},
    {"hidden", COLUMN_COUNT, AT(model.hidden), .required = true},
    {"ffn", COLUMN_COUNT, AT(model.ffn)},
    {"layers", COLUMN_COUNT, AT(model.layers), .required = true},
    {"heads", COLUMN_COUNT, AT(model.heads), .required = true},
    {"kv_heads", COLUMN_COUNT, AT(model.kv_heads)},
    {"head_size", COLUMN_COUNT, AT(model.head_size)},
    {"seq|sequence", COLUMN_COUNT, AT(sequence), .required = true},
    {"vocab|vocabulary", COLUMN_COUNT, AT(model.vocabulary), .required = true},
    {"gated", COLUMN_TEXT, WORD(WORD_GATED)},
    {"tied", COLUMN_TEXT, WORD(WORD_TIED)},
    {"experts", COLUMN_WHOLE, AT(model.experts)},
    {"top_k|top", COLUMN_WHOLE, AT(model.top)},
    {"tp|tensor", COLUMN_COUNT, AT(parallel.tensor), .required = true},
    {"pp|pipeline", COLUMN_COUNT, AT(parallel.pipeline), .required = true},
    {"dp|data", COLUMN_COUNT, AT(parallel.data), .required = true},
    {"cp|context", COLUMN_COUNT, AT(parallel.context)},
    {"ep|expert", COLUMN_COUNT, AT(parallel.expert)},
    {"micro_batch", COLUMN_COUNT, AT(parallel.micro_batch), .required = true},
    {"global_batch|batch", COLUMN_COUNT, AT(batch), .required = true},
    {"interleave", COLUMN_COUNT, AT(parallel.interleave)},
    {"zero", COLUMN_WHOLE, offsetof(struct run_fields, zero)},
    {"zero_group", COLUMN_COUNT, AT(parallel.zero_group)},
    {"recompute", COLUMN_TEXT, WORD(WORD_RECOMPUTE), .required = true},
    {"sequence_parallel", COLUMN_TEXT, WORD(WORD_SEQUENCE)},
    {"dtype", COLUMN_TEXT, AT(dtype)},
    {"attention", COLUMN_TEXT, WORD(WORD_ATTENTION)},
    {"status", COLUMN_TEXT, WORD(WORD_STATUS)},
    {"measured", COLUMN_TIME, RUN(measured_s)},
    {"peak_memory_gib", COLUMN_NUMBER, RUN(peak_memory_gib)},
    {"model|name", COLUMN_IGNORED},
    {0},
};

static const struct csv_column inference_columns[] = {
    {"platform", COLUMN_TEXT, RUN(setup.platform), .required = true},
    {"workload|network", COLUMN_TEXT, RUN(setup.inference.workload), .required = true},
    {"dtype", COLUMN_TEXT, RUN(setup.inference.dtype)},
    {"copies", COLUMN_COUNT, RUN(setup.inference.copies), .required = true},
    {"measured", COLUMN_TIME, RUN(measured_s)},
    {"name", COLUMN_IGNORED},
    {0},
};

static int find_word(const char *const *words, const char *word)
{
    for (int w = 0; words[w]; w++)
        if (strcasecmp(words[w], word) == 0)
            return w;
    return NONE;
}

static const char *const truths[] = {"0", "1", "false", "true", "no", "yes", "0.0", "1.0", NULL};
static const char *const attentions[] = {"fused", "plain", NULL};
static const char *const statuses[] = {"ok", "oom", NULL};

static const struct {
    const char *name;
    const char *const *words;
    const char *advice;
    int fallback;
} word_columns[WORD_COUNT] = {
    [WORD_RECOMPUTE] = {"recompute", recomputation_names, "none, selective or full"},
    [WORD_SEQUENCE] = {"sequence_parallel", truths, "0 or 1"},
    [WORD_GATED] = {"gated", truths, "0 or 1"},
    [WORD_TIED] = {"tied", truths, "0 or 1", 1},
    [WORD_ATTENTION] = {"attention", attentions, "fused or plain", 1},
    [WORD_STATUS] = {"status", statuses, "ok or oom", STATUS_UNKNOWN},
};

static bool read_words(struct run_fields *fields, struct error *error)
{
    struct training_setup *setup = &fields->run.setup.training;
    int found[WORD_COUNT];
    for (int c = 0; c < WORD_COUNT; c++) {
        found[c] =
            fields->words[c] ? find_word(word_columns[c].words, fields->words[c]) : word_columns[c].fallback;
        if (found[c] == NONE)
            return FAIL_AT(error, fields->run.setup.place, "%s cannot be \"%s\"; write %s",
                           word_columns[c].name, fields->words[c], word_columns[c].advice);
    }
    setup->parallel.recompute = (enum recomputation)found[WORD_RECOMPUTE];
    setup->parallel.sequence = found[WORD_SEQUENCE] % 2 == 1;
    setup->model.is_gated = found[WORD_GATED] % 2 == 1;
    setup->model.is_tied = found[WORD_TIED] % 2 == 1;
    setup->attention = (enum attention)(ATTENTION_FUSED + found[WORD_ATTENTION]);
    fields->run.status = (enum run_status)found[WORD_STATUS];
    return true;
}

static bool check_ranks(const struct training_setup *setup, struct place place, struct error *error)
{
    const struct parallel *ranks = &setup->parallel;
    const int64_t gpus = saturating_multiply(saturating_multiply(ranks->tensor, ranks->pipeline),
                                             saturating_multiply(ranks->data, ranks->context));
    if (gpus == setup->gpus)
        return true;
    error_set_at(error, place, "tp x pp x dp%s is %" PRId64 " x %" PRId64 " x %" PRId64,
                 ranks->context > 1 ? " x cp" : "", ranks->tensor, ranks->pipeline, ranks->data);
    if (ranks->context > 1)
        error_append(error, " x %" PRId64, ranks->context);
    error_append(error, ", and gpus is %" PRId64 "; make them agree", setup->gpus);
    return false;
}

static bool finish_training(struct run_fields *fields, struct arena *arena, struct error *error)
{
    struct training_setup *setup = &fields->run.setup.training;
    const struct place place = fields->run.setup.place;
    if (fields->zero > ZERO_WEIGHTS)
        return FAIL_AT(error, place, "there is no ZeRO stage %" PRId64 "; write 0, 1, 2 or 3", fields->zero);
    if (fields->zero == 0 && setup->parallel.zero_group > 0)
        return FAIL_AT(error, place, "zero_group has no effect without ZeRO; leave the cell empty");
    if (fields->run.peak_memory_gib == 0)
        return FAIL_AT(error, place, "no step takes 0 GiB; leave the cell empty");
    setup->parallel.zero = (enum zero)fields->zero;
    if (setup->stack && !(setup->stack = locate_file(SHIPPED_STACKS, setup->stack, place, arena, error)))
        return false;
    return read_words(fields, error) && check_ranks(setup, place, error) &&
           dtype_find(setup->dtype, place, error);
}

static bool find_workload(struct inference_setup *setup, struct place place, struct arena *arena,
                          struct error *error)
{
    setup->workload_path = locate_file(SHIPPED_WORKLOADS, setup->workload, place, arena, error);
    setup->workload = name_from_here(setup->workload, place, arena);
    return setup->workload_path && (!setup->dtype || dtype_find(setup->dtype, place, error));
}

static bool read_run(const struct csv_table *table, const struct csv_row *row, struct measured_run *run,
                     struct arena *arena, struct error *error)
{
    const bool trains = table->columns == training_columns;
    struct run_fields fields = {
        {{trains ? RUN_TRAINING : RUN_INFERENCE, row->place}, NAN, NAN, STATUS_UNKNOWN}};
    struct run_setup *setup = &fields.run.setup;
    if (trains)
        setup->training = (struct training_setup){.model = transformer_gpt(),
                                                  .parallel = {.interleave = 1, .context = 1, .expert = 1},
                                                  .dtype = "fp16"};
    else
        setup->inference = (struct inference_setup){0};
    if (!csv_read_row(table, row, &fields, error) ||
        !(trains ? finish_training(&fields, arena, error)
                 : find_workload(&setup->inference, row->place, arena, error)))
        return false;
    if (fields.run.measured_s < shortest_step_s || fields.run.measured_s > longest_step_s)
        return FAIL_AT(error, row->place, "no %s takes %g s; check the unit, or leave the cell empty",
                       trains ? "step" : "image", fields.run.measured_s);
    setup->platform_path = locate_file(SHIPPED_PLATFORMS, setup->platform, row->place, arena, error);
    setup->platform = name_from_here(setup->platform, row->place, arena);
    *run = fields.run;
    return setup->platform_path != NULL;
}

static const struct csv_table *read_table(const char *path, struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct file_text text;
    const struct csv_table *table = NULL;
    if (file_read_text(path, &text, &scratch, error)) {
        const bool infers = csv_count_headings(text, inference_columns, &scratch) >
                            csv_count_headings(text, training_columns, &scratch);
        table = csv_read_text(text.bytes, path, infers ? inference_columns : training_columns, arena, error);
    }
    arena_free(&scratch);
    return table;
}

bool runs_read(const char *path, run_list *runs, name_list *notes, struct arena *arena, struct error *error)
{
    const struct csv_table *table = read_table(path, arena, error);
    if (!table)
        return false;
    notes_add_all(notes, table->notes, arena);
    if (table->rows.count > MOST_RUNS - runs->count)
        return FAIL_AT(error, table->rows.items[MOST_RUNS - runs->count].place,
                       "there are more than %d runs; split the table", MOST_RUNS);
    EACH (row, table->rows) {
        struct measured_run run;
        if (!read_run(table, row, &run, arena, error))
            return false;
        if (runs->count > 0 && runs->items[0].setup.kind != run.setup.kind)
            return FAIL_AT(error, table->place,
                           "training and inference cannot be validated together; leave out this table or %s",
                           runs->items[0].setup.place.file);
        PUSH(arena, runs, run);
    }
    return true;
}

bool runs_keep_platform(run_list *runs, const char *text, struct error *error)
{
    const run_list all = *runs;
    runs->count = 0;
    EACH (run, all)
        if (strstr(run->setup.platform, text))
            runs->items[runs->count++] = *run;
    return runs->count > 0 ||
           FAIL(error, ERROR_INPUT,
                OPTION("rows") " %s matches no run; write part of a platform's name, as %s", text,
                all.items[0].setup.platform);
}

bool runs_share_model(const struct run_setup *a, const struct run_setup *b)
{
    if (a->kind == RUN_INFERENCE)
        return strcmp(a->inference.workload_path, b->inference.workload_path) == 0;
    const struct transformer *first = &a->training.model;
    const struct transformer *second = &b->training.model;
    return first->hidden == second->hidden && first->ffn == second->ffn && first->layers == second->layers &&
           first->heads == second->heads && first->vocabulary == second->vocabulary &&
           first->kv_heads == second->kv_heads && first->experts == second->experts;
}

const char *run_model_name(const struct run_setup *setup, struct arena *arena)
{
    if (setup->kind == RUN_INFERENCE)
        return file_stem(setup->inference.workload_path, arena);
    return arena_printf(arena, "%" PRId64 " x %" PRId64, setup->training.model.layers,
                        setup->training.model.hidden);
}
