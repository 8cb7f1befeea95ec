/* Reads a table of runs. Its headings tell which kind of run it holds. */
#include "study/validation/runs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "mapping/parallel/parallel.h"
#include "sim/base/number.h"
#include "sim/io/csv.h"

enum { MOST_RUNS = 100000 };

static const double shortest_step_s = 1e-9, longest_step_s = 1e6;

struct run_fields {
    struct measured_run run;
    const char *sequence_parallel;
};

#define RUN(field) offsetof(struct run_fields, run.field)
#define AT(field) RUN(setup.training.field)

static const struct csv_column training_columns[] = {
    {"platform", COLUMN_TEXT, RUN(setup.platform), .required = true},
    {"gpus", COLUMN_COUNT, AT(gpus), .required = true},
    {"hidden", COLUMN_COUNT, AT(hidden), .required = true},
    {"ffn", COLUMN_COUNT, AT(ffn)},
    {"layers", COLUMN_COUNT, AT(layers), .required = true},
    {"heads", COLUMN_COUNT, AT(heads), .required = true},
    {"seq|sequence", COLUMN_COUNT, AT(sequence), .required = true},
    {"vocab|vocabulary", COLUMN_COUNT, AT(vocabulary), .required = true},
    {"tp|tensor", COLUMN_COUNT, AT(tensor), .required = true},
    {"pp|pipeline", COLUMN_COUNT, AT(pipeline), .required = true},
    {"dp|data", COLUMN_COUNT, AT(data), .required = true},
    {"micro_batch", COLUMN_COUNT, AT(micro_batch), .required = true},
    {"global_batch|batch", COLUMN_COUNT, AT(batch), .required = true},
    {"interleave", COLUMN_COUNT, AT(interleave)},
    {"recompute", COLUMN_TEXT, AT(recompute), .required = true},
    {"sequence_parallel", COLUMN_TEXT, offsetof(struct run_fields, sequence_parallel)},
    {"measured", COLUMN_TIME, RUN(measured_s)},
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

static bool read_words(struct run_fields *fields, struct error *error)
{
    static const char *const truths[] = {"0", "1", "false", "true", "no", "yes", "0.0", "1.0", NULL};
    struct training_setup *setup = &fields->run.setup.training;
    const struct place place = fields->run.setup.place;
    const int recomputation = find_word(recomputation_names, setup->recompute);
    if (recomputation == NONE)
        return FAIL_AT(error, place, "recompute cannot be \"%s\"; write none, selective or full",
                       setup->recompute);
    const int truth = find_word(truths, fields->sequence_parallel);
    if (truth == NONE)
        return FAIL_AT(error, place, "sequence_parallel cannot be \"%s\"; write 0 or 1",
                       fields->sequence_parallel);
    setup->recompute = recomputation_names[recomputation];
    setup->is_sequence_parallel = truth % 2 == 1;
    return true;
}

static bool check_ranks(const struct training_setup *setup, struct place place, struct error *error)
{
    int64_t gpus = 0;
    return (checked_multiply(setup->tensor, setup->pipeline, &gpus) &&
            checked_multiply(gpus, setup->data, &gpus) && gpus == setup->gpus) ||
           FAIL_AT(error, place,
                   "tp x pp x dp is %" PRId64 " x %" PRId64 " x %" PRId64 ", and gpus is %" PRId64
                   "; make them agree",
                   setup->tensor, setup->pipeline, setup->data, setup->gpus);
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
    struct run_fields fields = {{{trains ? RUN_TRAINING : RUN_INFERENCE, row->place}, NAN}, "0"};
    struct run_setup *setup = &fields.run.setup;
    if (trains)
        setup->training = (struct training_setup){.interleave = 1};
    else
        setup->inference = (struct inference_setup){0};
    if (!csv_read_row(table, row, &fields, error) ||
        !(trains ? read_words(&fields, error) && check_ranks(&setup->training, row->place, error)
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
    const struct training_setup *first = &a->training;
    const struct training_setup *second = &b->training;
    return first->hidden == second->hidden && first->ffn == second->ffn && first->layers == second->layers &&
           first->heads == second->heads && first->vocabulary == second->vocabulary;
}

const char *run_model_name(const struct run_setup *setup, struct arena *arena)
{
    if (setup->kind == RUN_INFERENCE)
        return file_stem(setup->inference.workload_path, arena);
    return arena_printf(arena, "%" PRId64 " x %" PRId64, setup->training.layers, setup->training.hidden);
}
