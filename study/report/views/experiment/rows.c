/* The rows of an experiment for programs: nested for JSON, and flat for rows.csv. In JSON a row repeats the
 * figures of its first method against its first reference at its top level, so that the plain question needs
 * no digging. */
#include "study/printable.h"
#include "study/report/views/experiment/parts.h"
#include "study/report/views/metrics.h"

static const char *mapping_file(const struct experiment_folder *folder, int row, int contender)
{
    return folder->mapping_files[row * folder->result->experiment->contenders.count + contender];
}

/* The command that times the saved mapping, or NULL where there is none. */
static const char *command_of(const struct experiment_folder *folder, int row, int contender)
{
    struct arena *arena = folder->arena;
    if (!mapping_file(folder, row, contender))
        return NULL;
    name_list words = request_words(&folder->result->experiment->rows.items[row].request,
                                    KEYS_PLATFORM | KEYS_WORKLOAD | KEYS_MODEL | KEYS_REPLAY, arena);
    PUSH(arena, &words, request_flag(request_key("mapping"), arena));
    PUSH(arena, &words, mapping_file(folder, row, contender));
    return arena_printf(arena, "marsim simulate %s", shell_line(words, arena));
}

/* With `with_latency`, the contender's own latency stands among the reference's figures, as rows.csv has
 * it. */
static void record_comparison(struct record *record, const struct experiment_result *result, int row,
                              int method, int reference, bool with_latency)
{
    const struct comparison comparison = compare_with_reference(result, row, method, reference);
    record_text(record, "reference", NULL, contender_name(result->experiment, reference));
    record_real(record, "reference_s", comparison.reference_s);
    if (with_latency)
        record_real(record, "latency_s", seeds_of(result, row, method).latency_s);
    record_real(record, "reduction", comparison.reduction);
    record_real(record, "speedup", comparison.speedup);
    if (result->experiment->figure == COMPARES_ENERGY)
        record_real(record, "reference_j", comparison.reference_figure);
}

/* The figures that have a remark in metric_fields, such as energy and cost, are those of the median seed. */
static void record_seeds(struct record *record, const struct experiment_folder *folder, int row,
                         int contender)
{
    const struct seed_range seeds = seeds_of(folder->result, row, contender);
    record_real(record, "fastest_s", seeds.fastest_s);
    record_real(record, "slowest_s", seeds.slowest_s);
    record_real(record, "lower_bound_s", row_bound_s(folder->result, row));
    record_integer(record, "seed", NULL, seeds.median->seed);
    record_text(record, "command", NULL, command_of(folder, row, contender));
    for (const struct metric_field *field = metric_fields; field->key; field++)
        if (field->remark)
            record_metric(record, field, &seeds.median->summary.metrics);
    const enum time_source timing = folder->result->experiment->contenders.items[contender].timing;
    record_text(record, "timing", NULL, timing_names[timing == TIMING_ALONE ? TIMING_REPLAY : timing]);
}

const struct record *comparison_table(const struct experiment_folder *folder)
{
    const struct experiment *experiment = folder->result->experiment;
    struct record *table = table_create(folder->arena);
    for (int row = 0; row < experiment->rows.count; row++) {
        for (int contender = 0; contender < experiment->contenders.count; contender++) {
            for (int reference = 0; reference < experiment->reference_count; reference++) {
                struct record *record = record_object(table, NULL);
                record_text(record, "name", NULL, experiment->rows.items[row].name);
                record_text(record, "method", NULL, contender_name(experiment, contender));
                record_comparison(record, folder->result, row, contender, reference, true);
                record_seeds(record, folder, row, contender);
            }
        }
    }
    return table;
}

static void record_median(struct record *record, const struct experiment_folder *folder, int row,
                          int contender)
{
    record_text(record, "method", NULL,
                folder->result->experiment->contenders.items[contender].request.search.method);
    record_real(record, "latency_s", seeds_of(folder->result, row, contender).latency_s);
    record_text(record, "mapping_file", NULL, mapping_file(folder, row, contender));
    record_seeds(record, folder, row, contender);
}

static void record_contender(struct record *record, const struct experiment_folder *folder, int row,
                             int contender)
{
    const struct experiment_result *result = folder->result;
    record_text(record, "name", NULL, contender_name(result->experiment, contender));
    record_median(record, folder, row, contender);
    struct record *trials = record_list(record, "seeds");
    EACH (trial, *trials_of(result, row, contender)) {
        struct record *entry = record_object(trials, NULL);
        record_integer(entry, "seed", NULL, trial->seed);
        record_metrics(entry, &trial->summary.metrics);
    }
    if (contender < result->experiment->reference_count)
        return;
    record_bool(record, "contention", result->experiment->contenders.items[contender].timing != TIMING_ALONE);
    record_real(record, "gain", gain_on_first_method(result, row, contender));
    struct record *against = record_list(record, "against");
    for (int reference = 0; reference < result->experiment->reference_count; reference++)
        record_comparison(record_object(against, NULL), result, row, contender, reference, false);
}

static void record_row(struct record *record, const struct experiment_folder *folder, int row)
{
    const struct experiment *experiment = folder->result->experiment;
    record_text(record, "name", NULL, experiment->rows.items[row].name);
    record_text(record, "experiment", NULL, experiment->name);
    record_text(record, "group", NULL, experiment->groups.items[experiment->rows.items[row].group]);
    record_comparison(record, folder->result, row, experiment->reference_count, 0, false);
    record_median(record, folder, row, experiment->reference_count);
    struct record *references = record_list(record, "references");
    struct record *methods = record_list(record, "methods");
    for (int i = 0; i < experiment->contenders.count; i++)
        record_contender(record_object(i < experiment->reference_count ? references : methods, NULL), folder,
                         row, i);
}

void record_experiment(struct record *experiments, struct record *rows,
                       const struct experiment_folder *folder)
{
    const struct experiment *experiment = folder->result->experiment;
    struct record *record = record_object(experiments, NULL);
    name_list notes = experiment_notes(folder);
    if (folder->chart_note)
        PUSH(folder->arena, &notes, folder->chart_note);
    record_text(record, "name", NULL, experiment->name);
    record_text(record, "title", NULL, experiment->title);
    record_names(record, "notes", notes);
    record_text(record, "measure", NULL, measure_names[experiment->measure]);
    record_text(record, "figure", NULL, figure_names[experiment->figure]);
    record_verdicts(record_list(record, "published"), folder->result);
    record_text(record, "folder", NULL, folder->path);
    record_means(record_list(record, "means"), folder->result);
    for (int row = 0; row < experiment->rows.count; row++)
        record_row(record_object(rows, NULL), folder, row);
}
