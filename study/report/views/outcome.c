/* The tables that people read: the first method in full, the others in brief, the means, and on request what
 * the mappings have in common. */
#include "study/report/views/outcome.h"

#include <math.h>

#include "study/experiment/traits.h"
#include "study/report/formats/folder.h"

static void add_main_row(struct sheet *sheet, const struct outcome *outcome, int row)
{
    const struct experiment *experiment = outcome->experiment;
    const int method = experiment->reference_count;
    const struct score score = outcome_score(outcome, row, method);
    sheet_start_row(sheet);
    sheet_text(sheet, "Row", experiment->rows.items[row].name);
    for (int reference = 0; reference < method; reference++)
        sheet_figure(sheet, contender_name(experiment, reference), FIGURE_TIME,
                     outcome_compare(outcome, row, method, reference).reference_s);
    sheet_figure(sheet, contender_name(experiment, method), FIGURE_TIME, score.latency_s);
    if (outcome_standing(outcome, row, method)->trials.count > 1) {
        sheet_figure(sheet, "Fastest seed", FIGURE_TIME, score.fastest_s);
        sheet_figure(sheet, "Slowest seed", FIGURE_TIME, score.slowest_s);
    }
    for (int reference = 0; reference < method; reference++) {
        const char *heading = method == 1
                                  ? measure_title(experiment)
                                  : arena_printf(sheet->arena, "%s against %s", measure_title(experiment),
                                                 contender_name(experiment, reference));
        sheet_figure(sheet, heading, measure_figure(experiment),
                     outcome_measure(outcome, row, method, reference));
    }
    sheet_figure(sheet, "Lower bound", FIGURE_TIME, outcome_bound_s(outcome, row));
}

static void add_others_row(struct sheet *sheet, const struct outcome *outcome, int row)
{
    const struct experiment *experiment = outcome->experiment;
    const int first = experiment->reference_count;
    sheet_start_row(sheet);
    sheet_text(sheet, "Row", experiment->rows.items[row].name);
    for (int method = first; method < experiment->contenders.count; method++) {
        const char *name = contender_name(experiment, method);
        sheet_figure(sheet, name, measure_figure(experiment), outcome_measure(outcome, row, method, 0));
        if (!experiment->contenders.items[method].gain)
            continue;
        sheet_figure(sheet, "Its latency", FIGURE_TIME, outcome_score(outcome, row, method).latency_s);
        sheet_figure(sheet,
                     arena_printf(sheet->arena, "Gain on fastest %s", contender_name(experiment, first)),
                     FIGURE_SHARE, outcome_gain(outcome, row, method));
    }
}

const char *summary_group(const struct experiment *experiment, const struct summary *summary)
{
    const bool is_named = summary->group != NONE && *experiment->groups.items[summary->group];
    return is_named ? experiment->groups.items[summary->group] : "all";
}

static struct sheet means_sheet(const struct outcome *outcome, struct arena *arena)
{
    const struct experiment *experiment = outcome->experiment;
    const enum figure_kind kind = measure_figure(experiment);
    struct sheet sheet = {arena_printf(arena, "%s over the rows", measure_title(experiment)), arena};
    const summary_list summaries = outcome_summaries(outcome, arena);
    EACH (summary, summaries) {
        sheet_start_row(&sheet);
        sheet_text(&sheet, "Group", summary_group(experiment, summary));
        sheet_text(&sheet, "Method", contender_name(experiment, summary->method));
        sheet_text(&sheet, "Against", contender_name(experiment, summary->reference));
        sheet_figure(&sheet, "Rows", FIGURE_COUNT, summary->row_count);
        sheet_figure(&sheet, "Largest", kind, summary->largest);
        sheet_figure(&sheet, "Mean", kind, summary->mean);
        if (experiment->published.count > 0)
            sheet_figure(&sheet, "Published", kind, summary->published ? summary->published->value : NAN);
    }
    return sheet;
}

static void add_cuts_row(struct sheet *sheet, const struct experiment_row *row, const struct traits *traits)
{
    static const char *const depths[DEPTH_COUNT] = {"Early", "Late"};
    sheet_start_row(sheet);
    sheet_text(sheet, "Row", row->name);
    for (int depth = 0; depth < DEPTH_COUNT; depth++) {
        const double layers = traits->layers[depth] > 0 ? (double)traits->layers[depth] : NAN;
        sheet_figure(sheet, arena_printf(sheet->arena, "%s: H or W", depths[depth]), FIGURE_SHARE,
                     traits->cut_on_space[depth] / layers);
        sheet_figure(sheet, arena_printf(sheet->arena, "%s: channels", depths[depth]), FIGURE_SHARE,
                     traits->cut_on_channels[depth] / layers);
    }
}

/* The columns are the designs of the first row's platform. */
static void add_designs_row(struct sheet *sheet, const struct experiment *experiment,
                            const struct experiment_row *row, const struct traits *traits)
{
    struct arena *arena = sheet->arena;
    sheet_start_row(sheet);
    sheet_text(sheet, "Row", row->name);
    sheet_figure(sheet, "MACs in 1x1", FIGURE_SHARE, workload_pointwise_share(row->workload, arena));
    EACH (column, experiment->rows.items[0].platform->designs) {
        const int design = platform_find_design(row->platform, column->name);
        const bool known = design != NONE && traits->macs > 0;
        sheet_figure(sheet, column->name, FIGURE_TIME,
                     known ? workload_time_s(row->workload, &row->platform->designs.items[design], arena)
                           : NAN);
        sheet_figure(sheet, "Given", FIGURE_SHARE, known ? traits->design_macs[design] / traits->macs : NAN);
    }
}

static bool add_findings(struct outcome_report *report, struct error *error)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct arena *arena = report->arena;
    const char *method = contender_name(experiment, experiment->reference_count);
    struct sheet cuts = {
        arena_printf(arena, "How %s cuts the first and the last third of the convolutions, over all seeds",
                     method),
        arena};
    struct sheet designs = {
        arena_printf(arena,
                     "Each design's time for all MACs on one accelerator, and the share that %s gives it",
                     method),
        arena};
    for (int index = 0; index < experiment->rows.count; index++) {
        const struct experiment_row *row = &experiment->rows.items[index];
        struct traits traits = traits_create(row->platform, arena);
        EACH (trial, outcome_standing(report->outcome, index, experiment->reference_count)->trials) {
            if (!trial->mapping_text)
                continue;
            const struct mapping *mapping = row_mapping(row, trial->mapping_text, arena, error);
            if (!mapping)
                return false;
            traits_add(&traits, mapping, arena);
        }
        add_cuts_row(&cuts, row, &traits);
        add_designs_row(&designs, experiment, row, &traits);
    }
    PUSH(arena, &report->sheets, cuts);
    PUSH(arena, &report->sheets, designs);
    return true;
}

static void add_comparisons(struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct arena *arena = report->arena;
    const int seeds = outcome_standing(report->outcome, 0, experiment->reference_count)->trials.count;
    struct sheet first = {
        seeds > 1 ? arena_printf(arena, "Latency, the median of %d seeds", seeds) : "Latency", arena};
    struct sheet others = {arena_printf(arena, "%s against %s, by method", measure_title(experiment),
                                        contender_name(experiment, 0)),
                           arena};
    for (int row = 0; row < experiment->rows.count; row++) {
        add_main_row(&first, report->outcome, row);
        add_others_row(&others, report->outcome, row);
    }
    PUSH(arena, &report->sheets, first);
    if (experiment->contenders.count > experiment->reference_count + 1)
        PUSH(arena, &report->sheets, others);
    PUSH(arena, &report->sheets, means_sheet(report->outcome, arena));
}

static void add_notes(struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct arena *arena = report->arena;
    if (experiment->note)
        PUSH(arena, &report->notes, experiment->note);
    EACH (published, experiment->published)
        PUSH(arena, &report->notes,
             arena_printf(arena, "Published: %s, the %s against %s. %s",
                          figure_text(measure_figure(experiment), published->value, arena),
                          statistic_names[published->statistic],
                          contender_name(experiment, published->reference), published->source));
    if (report->outcome->quick)
        PUSH(arena, &report->notes,
             "A quick run, with one seed and short searches: do not quote its figures.");
    for (int i = 0; i < experiment->rows.count * experiment->contenders.count; i++)
        if (!report->mapping_files[i])
            PUSH(arena, &report->notes,
                 arena_printf(arena, "On %s, %s found no mapping that fits; its means leave that row out.",
                              experiment->rows.items[i / experiment->contenders.count].name,
                              contender_name(experiment, i % experiment->contenders.count)));
}

/* Names that differ only in what a file name drops are told apart by a number, which follows a dot. */
static void name_mapping_files(struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct arena *arena = report->arena;
    const int width = experiment->contenders.count;
    struct table taken = {0};
    report->mapping_files = NEW_ARRAY(arena, const char *, (int64_t)experiment->rows.count *width);
    for (int i = 0; i < experiment->rows.count * width; i++) {
        const char *stem =
            arena_printf(arena, "%s.%s", folder_safe_name(experiment->rows.items[i / width].name, arena),
                         folder_safe_name(contender_name(experiment, i % width), arena));
        if (table_get_text(&taken, stem) != NONE)
            stem = arena_printf(arena, "%s.%d", stem, i);
        table_put_text(&taken, arena, stem, i);
        if (outcome_score(report->outcome, i / width, i % width).median->mapping_text)
            report->mapping_files[i] = arena_printf(arena, "%s/mappings/%s.cfg", report->folder, stem);
    }
}

bool outcome_report_create(const struct outcome *outcome, const char *folder, struct outcome_report *report,
                           struct arena *arena, struct error *error)
{
    *report = (struct outcome_report){.outcome = outcome, .folder = folder, .arena = arena};
    name_mapping_files(report);
    add_notes(report);
    add_comparisons(report);
    return !outcome->experiment->findings || add_findings(report, error);
}

const char *outcome_mapping_file(const struct outcome_report *report, int row, int contender)
{
    return report->mapping_files[row * report->outcome->experiment->contenders.count + contender];
}

const char *outcome_command(const struct outcome_report *report, int row, int contender)
{
    const char *file = outcome_mapping_file(report, row, contender);
    if (!file)
        return NULL;
    name_list words = row_arguments(&report->outcome->experiment->rows.items[row], report->arena);
    PUSH(report->arena, &words, "-m");
    PUSH(report->arena, &words, file);
    return arena_printf(report->arena, "marsim simulate %s", shell_line(words, report->arena));
}

void report_outcome(const struct page *page, const struct outcome_report *report)
{
    page_line(page, "%s: %s", report->outcome->experiment->name, report->outcome->experiment->title);
    EACH (note, report->notes)
        page_line(page, "%s", *note);
    EACH (sheet, report->sheets) {
        page_blank_line(page);
        sheet_print(sheet, page);
    }
    page_blank_line(page);
}
