/* The tables that people read: the first method in full, the others in brief, the means, and on request what
 * the mappings have in common. */
#include <math.h>

#include "mapping/file/file.h"
#include "study/experiment/traits.h"
#include "study/report/formats/formats.h"
#include "study/report/views/experiment/parts.h"
#include "study/report/views/metrics.h"

static const char *measure_title(const struct experiment *experiment)
{
    return experiment->measure == MEASURE_SPEEDUP ? "Speed-up" : "Reduction";
}

static struct record *start_row(struct record *table, const struct experiment_row *row)
{
    struct record *record = record_object(table, NULL);
    record_text(record, NULL, "Row", row->name);
    return record;
}

static void add_main_row(struct record *table, const struct experiment_result *result, int index)
{
    const struct experiment *experiment = result->experiment;
    const int method = experiment->reference_count;
    const bool is_latency = experiment->figure == COMPARES_LATENCY;
    const enum figure_unit unit = is_latency ? UNIT_SECONDS : UNIT_JOULES;
    const struct seed_range seeds = seeds_of(result, index, method);
    struct record *row = start_row(table, &experiment->rows.items[index]);
    for (int reference = 0; reference < method; reference++)
        record_figure(row, NULL, contender_name(experiment, reference), unit,
                      compare_with_reference(result, index, method, reference).reference_figure);
    record_figure(row, NULL, contender_name(experiment, method), unit, seeds.figure);
    if (is_latency && trials_of(result, index, method)->count > 1) {
        record_figure(row, NULL, "Fastest seed", UNIT_SECONDS, seeds.fastest_s);
        record_figure(row, NULL, "Slowest seed", UNIT_SECONDS, seeds.slowest_s);
    }
    for (int reference = 0; reference < method; reference++) {
        const char *heading = method == 1
                                  ? measure_title(experiment)
                                  : arena_printf(table->arena, "%s against %s", measure_title(experiment),
                                                 contender_name(experiment, reference));
        record_figure(row, NULL, heading, measure_unit(experiment),
                      measure_against(result, index, method, reference));
    }
    if (experiment->contenders.items[method].timing == TIMING_OWN)
        return;
    record_figure(row, NULL, "Lower bound", UNIT_SECONDS, row_bound_s(result, index));
    record_metrics(row, &seeds.median->summary.metrics);
}

static void add_others_row(struct record *table, const struct experiment_result *result, int index)
{
    const struct experiment *experiment = result->experiment;
    const int first = experiment->reference_count;
    struct record *row = start_row(table, &experiment->rows.items[index]);
    for (int method = first; method < experiment->contenders.count; method++) {
        record_figure(row, NULL, contender_name(experiment, method), measure_unit(experiment),
                      measure_against(result, index, method, 0));
        if (!experiment->contenders.items[method].gain)
            continue;
        record_figure(row, NULL, "Its latency", UNIT_SECONDS, seeds_of(result, index, method).latency_s);
        record_figure(row, NULL,
                      arena_printf(table->arena, "Gain on fastest %s", contender_name(experiment, first)),
                      UNIT_SHARE, gain_on_first_method(result, index, method));
    }
}

const char *group_name(const struct experiment *experiment, const struct mean *mean)
{
    const bool is_named = mean->group != NONE && *experiment->groups.items[mean->group];
    return is_named ? experiment->groups.items[mean->group] : "all";
}

void record_means(struct record *table, const struct experiment_result *result)
{
    const struct experiment *experiment = result->experiment;
    const enum figure_unit unit = measure_unit(experiment);
    const mean_list means = experiment_means(result, table->arena);
    EACH (mean, means) {
        struct record *row = record_object(table, NULL);
        record_text(row, "group", "Group", group_name(experiment, mean));
        record_text(row, "method", "Method", contender_name(experiment, mean->method));
        record_text(row, "reference", "Against", contender_name(experiment, mean->reference));
        record_text(row, "measure", NULL, measure_names[experiment->measure]);
        const double *statistics = mean->spread.statistics;
        record_integer(row, "row_count", "Rows", mean->spread.values.count);
        record_figure(row, NULL, "Smallest", unit, statistics[STATISTIC_SMALLEST]);
        record_figure(row, NULL, "Largest", unit, statistics[STATISTIC_LARGEST]);
        record_figure(row, "mean", "Mean", unit, statistics[STATISTIC_MEAN]);
        record_real(row, "largest", statistics[STATISTIC_LARGEST]);
        record_figure(row, "published",
                      experiment->published.count > 0 && !has_verdicts(experiment) ? "Published" : NULL, unit,
                      mean->published ? mean->published->value : NAN);
        record_real(row, "smallest", statistics[STATISTIC_SMALLEST]);
        record_text(row, "published_statistic", NULL,
                    mean->published ? statistic_names[mean->published->statistic] : NULL);
    }
}

static void add_cuts(struct record *row, const struct traits *traits)
{
    static const char *const depths[DEPTH_COUNT] = {"Early", "Late"};
    for (int depth = 0; depth < DEPTH_COUNT; depth++) {
        const double layers = traits->layers[depth] > 0 ? (double)traits->layers[depth] : NAN;
        record_figure(row, NULL, arena_printf(row->arena, "%s: H or W", depths[depth]), UNIT_SHARE,
                      traits->cut_on_space[depth] / layers);
        record_figure(row, NULL, arena_printf(row->arena, "%s: channels", depths[depth]), UNIT_SHARE,
                      traits->cut_on_channels[depth] / layers);
    }
}

/* The columns are the designs of the first row's platform. */
static void add_designs(struct record *row, const struct experiment *experiment,
                        const struct problem *problem, const struct traits *traits)
{
    record_figure(row, NULL, "MACs in 1x1", UNIT_SHARE,
                  workload_pointwise_share(problem->workload, row->arena));
    EACH (column, experiment->rows.items[0].problem.platform->designs) {
        const int design = platform_find_design(problem->platform, column->name);
        const bool is_known = design != NONE && traits->macs > 0;
        record_figure(row, NULL, column->name, UNIT_SECONDS,
                      is_known ? workload_time_s(problem->workload, &problem->platform->designs.items[design],
                                                 row->arena)
                               : NAN);
        record_figure(row, NULL, "Given", UNIT_SHARE,
                      is_known ? traits->design_macs[design] / traits->macs : NAN);
    }
}

static bool add_traits(struct traits *traits, const struct problem *problem, const trial_list *trials,
                       struct arena *arena, struct error *error)
{
    EACH (trial, *trials) {
        if (!trial->summary.mapping_text)
            continue;
        const struct setting *root =
            setting_read_text(trial->summary.mapping_text, "the mapping found", arena, error);
        const struct mapping *mapping =
            root ? mapping_from_settings(root, problem->workload, problem->platform, arena, error) : NULL;
        if (!mapping)
            return false;
        traits_add(traits, mapping, arena);
    }
    return true;
}

static void show_table(struct report *report, const struct record *table, const char *title)
{
    report_spaced_table(report, (struct table_view){table, .title = title});
}

static bool view_findings(struct report *report, const struct experiment_result *result, struct error *error)
{
    const struct experiment *experiment = result->experiment;
    struct arena *arena = report->arena;
    struct record *cuts = table_create(arena);
    struct record *designs = table_create(arena);
    for (int index = 0; index < experiment->rows.count; index++) {
        const struct experiment_row *row = &experiment->rows.items[index];
        struct traits traits = traits_create(row->problem.platform, arena);
        if (!add_traits(&traits, &row->problem, trials_of(result, index, experiment->reference_count), arena,
                        error))
            return false;
        add_cuts(start_row(cuts, row), &traits);
        add_designs(start_row(designs, row), experiment, &row->problem, &traits);
    }
    const char *method = contender_name(experiment, experiment->reference_count);
    show_table(report, cuts,
               arena_printf(arena,
                            "How %s cuts the first and the last third of the convolutions, over all seeds",
                            method));
    show_table(
        report, designs,
        arena_printf(arena,
                     "Each design's time for all MACs on one accelerator, and the share that %s gives it",
                     method));
    return true;
}

name_list experiment_notes(const struct experiment_folder *folder)
{
    const struct experiment *experiment = folder->result->experiment;
    struct arena *arena = folder->arena;
    name_list notes = {0};
    if (experiment->note)
        PUSH(arena, &notes, experiment->note);
    EACH (published, experiment->published)
        PUSH(arena, &notes,
             arena_printf(arena, "Published: %s, the %s against %s. %s",
                          figure_text(measure_unit(experiment), published->value, arena),
                          statistic_names[published->statistic],
                          contender_name(experiment, published->references.items[0]), published->source));
    EACH (row, experiment->rows) {
        const name_list own = problem_notes(&row->problem, arena);
        EACH (note, own)
            notes_add(&notes, arena, "%s", request_spell(*note, arena));
    }
    if (folder->result->is_quick)
        PUSH(arena, &notes, "A quick run, with one seed and short searches: do not quote its figures.");
    for (int i = 0; i < experiment->rows.count * experiment->contenders.count; i++)
        if (!folder->mapping_files[i])
            PUSH(arena, &notes,
                 arena_printf(arena, "On %s, %s found no mapping that fits; its means leave that row out.",
                              experiment->rows.items[i / experiment->contenders.count].name,
                              contender_name(experiment, i % experiment->contenders.count)));
    return notes;
}

static void view_heading(struct report *report, const struct experiment_folder *folder)
{
    const struct experiment *experiment = folder->result->experiment;
    struct arena *arena = report->arena;
    const name_list notes = experiment_notes(folder);
    PUSH(arena, &report->paragraphs,
         (struct paragraph){arena_printf(arena, "%s: %s", experiment->name, experiment->title),
                            arena_printf(arena, "# %s", markdown_escape(experiment->title, arena))});
    EACH (note, notes)
        report_line(report, "%s", *note);
    PUSH(arena, &report->paragraphs,
         (struct paragraph){.markdown = "Written by `marsim reproduce`. [rows.csv](rows.csv) has, for each "
                                        "mapping, the command that simulates it."});
}

bool view_experiment(struct report *report, const struct experiment_folder *folder, struct error *error)
{
    const struct experiment_result *result = folder->result;
    const struct experiment *experiment = result->experiment;
    struct arena *arena = report->arena;
    struct record *first = table_create(arena);
    struct record *others = table_create(arena);
    struct record *means = table_create(arena);
    for (int row = 0; row < experiment->rows.count; row++) {
        add_main_row(first, result, row);
        if (experiment->contenders.count > experiment->reference_count + 1)
            add_others_row(others, result, row);
    }
    record_means(means, result);
    const int seeds = trials_of(result, 0, experiment->reference_count)->count;
    view_heading(report, folder);
    view_verdicts(report, folder);
    if (!folder->chart_note)
        PUSH(arena, &report->paragraphs,
             (struct paragraph){.markdown = "![A chart of the tables below](chart.svg)"});
    const char *figure = experiment->figure == COMPARES_ENERGY ? "Energy" : "Latency";
    show_table(report, first,
               seeds > 1 ? arena_printf(arena, "%s, the median of %d seeds", figure, seeds) : figure);
    show_table(report, others,
               arena_printf(arena, "%s against %s, by method", measure_title(experiment),
                            contender_name(experiment, 0)));
    show_table(report, means, arena_printf(arena, "%s over the rows", measure_title(experiment)));
    return !experiment->findings || view_findings(report, result, error);
}
