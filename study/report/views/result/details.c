/* The tables of a result that only a page has room for. */
#include <math.h>

#include "study/analysis/layer_times.h"
#include "study/analysis/stage_inputs.h"
#include "study/printable.h"
#include "study/report/views/describe/platform.h"
#include "study/report/views/result/parts.h"
#include "study/report/views/tally.h"
#include "study/scenario/scenario.h"

enum { SET_WIDTH = 40 };

static void add_placement(struct record *row, const struct evaluation *evaluation, int index)
{
    struct arena *arena = row->arena;
    const struct mapping *mapping = evaluation->mapping;
    const struct layer *layer = &mapping->workload->layers.items[index];
    const struct assignment *assignment = &mapping->layers[index];
    const int_list set = mapping->sets.items[assignment->set];
    record_figure(row, NULL, "MACs", UNIT_SHARE,
                  fraction((double)layer->macs, (double)mapping->workload->macs));
    record_text(row, NULL, "Accelerators", nodes_text(mapping->platform, set, SET_WIDTH, arena));
    record_text(row, NULL, "Design", designs_text(mapping, set, arena));
    record_text(row, NULL, "Cut",
                arena_printf(arena, "%s%s", sharding_text(layer, &assignment->sharding, arena),
                             evaluation->staging->layer_segments[index] != NONE ? ", recomputed" : ""));
}

/* The costliest come first. */
static void view_layers(struct report *report, const struct evaluation *evaluation,
                        const struct layer_time *times)
{
    const struct mapping *mapping = evaluation->mapping;
    const int count = mapping->workload->layers.count;
    double *path_s = NEW_ARRAY(report->arena, double, count + 1);
    for (int layer = 0; layer <= count; layer++)
        path_s[layer] = times[layer].compute_s + times[layer].traffic_s;
    struct record *table = table_create(report->arena);
    const int_list order = heaviest_first(path_s, count + 1, report->arena);
    EACH (layer, order) {
        const bool is_listed = *layer < count && mapping->layers[*layer].set != NONE;
        if (!is_listed && path_s[*layer] == 0)
            continue;
        struct record *row = record_object(table, NULL);
        record_integer(row, "layer", NULL, *layer);
        record_real(row, "start_s", times[*layer].start_s);
        record_real(row, "end_s", times[*layer].end_s);
        record_text(row, NULL, "Layer",
                    *layer < count ? mapping->workload->layers.items[*layer].name : "(no layer)");
        record_figure(row, NULL, "On the path", UNIT_SECONDS, path_s[*layer]);
        record_figure(row, NULL, "Share", UNIT_SHARE,
                      fraction(path_s[*layer], evaluation->metrics.latency_s));
        record_figure(row, "compute_s", "Path compute", UNIT_SECONDS, times[*layer].compute_s);
        record_figure(row, "traffic_s", "Path traffic", UNIT_SECONDS, times[*layer].traffic_s);
        if (is_listed)
            add_placement(row, evaluation, *layer);
        else /* the first row gives the headings, so this one must have them all */
            for (const char *const *label =
                     (const char *const[]){"MACs", "Accelerators", "Design", "Cut", NULL};
                 *label; label++)
                record_text(row, NULL, *label, "");
    }
    report_table(report, (struct table_view){table, report->table_lines, .topic = "layers"});
}

static void add_stage_use(struct record *row, const struct result *result, int_list accelerators)
{
    const struct platform *platform = result->problem->platform;
    double compute_s = 0;
    double fullest = 0;
    EACH (a, accelerators) {
        compute_s += result->timeline->accelerators[*a].compute_s;
        fullest = fmax(fullest, fraction((double)result->memory[*a].peak_bytes,
                                         (double)platform->nodes.items[*a].memory_bytes));
    }
    record_figure(row, NULL, "Compute", UNIT_SHARE,
                  fraction(compute_s / accelerators.count, result->timeline->latency_s));
    record_figure(row, NULL, "Of capacity", UNIT_SHARE, fullest);
}

static void view_stages(struct report *report, const struct result *result, const struct stage_input *inputs)
{
    struct arena *arena = report->arena;
    const struct mapping *mapping = result->evaluation->mapping;
    const struct staging *staging = result->evaluation->staging;
    const struct platform *platform = mapping->platform;
    struct record *table = table_create(arena);
    for (int i = 0; i < staging->stages.count; i++) {
        const struct stage *stage = &staging->stages.items[i];
        const int channel = inputs[i].channel;
        struct record *row = record_object(table, NULL);
        record_integer(row, NULL, "Stage", i);
        record_text(row, NULL, "Accelerators",
                    nodes_text(platform, mapping->sets.items[stage->set], SET_WIDTH, arena));
        record_text(row, NULL, "First .. last", layer_span_text(mapping->workload, stage->layers, arena));
        add_stage_use(row, result, mapping->sets.items[stage->set]);
        record_bytes(row, NULL, "Receives", inputs[i].bytes);
        record_text(row, NULL, "Over",
                    channel == NONE ? ""
                                    : arena_printf(arena, "%s -> %s (%s)", channel_end(platform, channel, 0),
                                                   channel_end(platform, channel, 1),
                                                   channel_link(platform, channel)->class_name));
    }
    report_table(report, (struct table_view){table, report->table_lines, .topic = "stages"});
}

static void view_job_mappings(struct report *report, const struct scenario *scenario)
{
    EACH (job, scenario->jobs) {
        if (!job->mapping || (job > scenario->jobs.items && job->mapping == job[-1].mapping))
            continue;
        const struct parallel *parallel = parallel_of(job->mapping);
        report_line(report, "The mapping of job %s: %s", job->name,
                    parallel ? parallel_text(parallel, report->arena) : "");
        if (!parallel)
            view_mapping(report, job->mapping);
    }
}

void view_details(struct report *report, const struct result *result, const struct timeline *timeline,
                  const struct critical_path *path)
{
    const struct evaluation *evaluation = result->evaluation;
    if (result->problem->scenario && (!result->search || result_maps_several(result)))
        view_job_mappings(report, result->problem->scenario);
    if (!evaluation)
        return;
    view_layers(report, evaluation, layer_times_of(evaluation, timeline, path, report->arena));
    const struct stage_input *inputs = stage_inputs_of(evaluation, report->arena);
    if (inputs)
        view_stages(report, result, inputs);
}
