/* Reads a table of training runs. */
#include "study/validation/runs.h"

#include <inttypes.h>
#include <math.h>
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

#define AT(field) offsetof(struct run_fields, run.setup.field)

static const struct csv_column columns[] = {
    {"platform", COLUMN_TEXT, AT(platform), .required = true},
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
    {"measured", COLUMN_TIME, offsetof(struct run_fields, run.measured_s)},
    {"model|name", COLUMN_IGNORED},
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
    struct run_setup *setup = &fields->run.setup;
    const int recomputation = find_word(recomputation_names, setup->recompute);
    if (recomputation == NONE)
        return FAIL_AT(error, setup->place, "recompute cannot be \"%s\"; write none, selective or full",
                       setup->recompute);
    const int truth = find_word(truths, fields->sequence_parallel);
    if (truth == NONE)
        return FAIL_AT(error, setup->place, "sequence_parallel cannot be \"%s\"; write 0 or 1",
                       fields->sequence_parallel);
    setup->recompute = recomputation_names[recomputation];
    setup->is_sequence_parallel = truth % 2 == 1;
    return true;
}

static bool check_figures(const struct measured_run *run, struct error *error)
{
    const struct run_setup *setup = &run->setup;
    int64_t gpus = 0;
    if (!checked_multiply(setup->tensor, setup->pipeline, &gpus) ||
        !checked_multiply(gpus, setup->data, &gpus) || gpus != setup->gpus)
        return FAIL_AT(error, setup->place,
                       "tp x pp x dp is %" PRId64 " x %" PRId64 " x %" PRId64 ", and gpus is %" PRId64
                       "; make them agree",
                       setup->tensor, setup->pipeline, setup->data, setup->gpus);
    return !(run->measured_s < shortest_step_s || run->measured_s > longest_step_s) ||
           FAIL_AT(error, setup->place, "no step takes %g s; check the unit, or leave the cell empty",
                   run->measured_s);
}

bool runs_read(const char *path, run_list *runs, name_list *notes, struct arena *arena, struct error *error)
{
    const struct csv_table *table = csv_read_file(path, columns, arena, error);
    if (!table)
        return false;
    notes_add_all(notes, table->notes, arena);
    if (table->rows.count > MOST_RUNS - runs->count)
        return FAIL_AT(error, table->rows.items[MOST_RUNS - runs->count].place,
                       "there are more than %d runs; split the table", MOST_RUNS);
    EACH (row, table->rows) {
        struct run_fields fields = {{{row->place, .interleave = 1}, NAN}, "0"};
        struct run_setup *setup = &fields.run.setup;
        if (!csv_read_row(table, row, &fields, error) || !read_words(&fields, error) ||
            !check_figures(&fields.run, error))
            return false;
        setup->platform_path = locate_file(SHIPPED_PLATFORMS, setup->platform, row->place, arena, error);
        setup->platform = name_from_here(setup->platform, row->place, arena);
        if (!setup->platform_path)
            return false;
        PUSH(arena, runs, fields.run);
    }
    return true;
}

bool runs_share_model(const struct run_setup *a, const struct run_setup *b)
{
    return a->hidden == b->hidden && a->ffn == b->ffn && a->layers == b->layers && a->heads == b->heads &&
           a->vocabulary == b->vocabulary;
}

const char *run_model_name(const struct run_setup *setup, struct arena *arena)
{
    return arena_printf(arena, "%" PRId64 " x %" PRId64, setup->layers, setup->hidden);
}
