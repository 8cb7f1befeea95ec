/* The page is a fixed template with one hole, for the replay as JSON; its scripts draw the rest. The JSON is
 * ASCII with every "<" escaped, so no name can end the element that holds it. */
#include "study/report/html/html.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/analysis/explanation.h"
#include "study/report/formats/formats.h"
#include "study/report/html/tracks.h"
#include "study/report/views/describe/platform.h"
#include "study/report/views/result/result.h"

/* html/page.html with the files that it embeds. The Makefile generates it. */
extern const char html_template[];

static const char hole[] = "@DATA@";

enum { MOST_LISTED_LAYERS = 2000, SET_WIDTH = 40, DIGITS = 10 };

/* Links are arrays, as there may be very many: the two ends, class, bandwidth, and the bytes carried in the
 * busier direction. */
static void record_topology(struct record *topology, const struct result *result)
{
    const struct platform *platform = result->problem->platform;
    struct record *nodes = record_list(topology, "nodes");
    EACH (node, platform->nodes)
        record_text(nodes, NULL, NULL, node->name);
    record_integer(topology, "host", NULL, platform->host);
    struct record *links = record_list(topology, "links");
    const struct channel_use *use = result->timeline->channels;
    EACH (link, platform->links) {
        struct record *entry = record_list(links, NULL);
        record_integer(entry, NULL, NULL, link->ends[0]);
        record_integer(entry, NULL, NULL, link->ends[1]);
        record_text(entry, NULL, NULL, link->class_name);
        record_real(entry, NULL, link->bytes_per_s);
        record_integer(entry, NULL, NULL, use[0].bytes > use[1].bytes ? use[0].bytes : use[1].bytes);
        use += 2;
    }
}

static void record_layer(struct record *entry, const struct mapping *mapping, int index)
{
    const struct layer *layer = &mapping->workload->layers.items[index];
    const struct assignment *assignment = &mapping->layers[index];
    int_list set = mapping->sets.items[assignment->set];
    record_text(entry, "name", NULL, layer->name);
    record_text(entry, "set", NULL, nodes_text(mapping->platform, set, SET_WIDTH, entry->arena));
    record_text(entry, "cut", NULL, sharding_text(layer, &assignment->sharding, entry->arena));
    record_bool(entry, "recompute", assignment->recompute);
    record_real(entry, "share", (double)layer->macs / fmax(1, (double)mapping->workload->macs));
}

static void record_mapping(struct record *entry, const struct evaluation *evaluation)
{
    const struct mapping *mapping = evaluation->mapping;
    record_real(entry, "lower_bound_s", evaluation->metrics.lower_bound_s);
    record_text(entry, "mode", NULL, mode_names[mapping->run_settings.mode]);
    record_integer(entry, "microbatches", NULL, mapping->run_settings.microbatches);
    struct record *layers = record_list(entry, "layers");
    int listed = 0;
    for (int layer = 0; layer < mapping->workload->layers.count; layer++)
        if (mapping->layers[layer].set != NONE && listed++ < MOST_LISTED_LAYERS)
            record_layer(record_object(layers, NULL), mapping, layer);
    record_integer(entry, "layer_count", NULL, listed);
}

static const struct record *record_page(const struct result *result, const struct excerpt *excerpt,
                                        struct arena *arena)
{
    const struct critical_path path = critical_path_of(result, &excerpt->timeline, arena);
    struct report *report = report_create(true, arena);
    struct record *root = report->data;
    record_text(root, "title", NULL, result_name(result, arena));
    record_replay(root, result);
    view_usage(report, result);
    record_critical_path(root, "path", &path);
    record_topology(record_object(root, "topology"), result);
    record_tracks(record_object(root, "timeline"), result, excerpt, path.runs);
    if (result->evaluation)
        record_mapping(record_object(root, "mapping"), result->evaluation);
    return root;
}

struct output {
    text_builder text;
    struct arena *arena;
};

static int add_escaped(const char *bytes, size_t size, void *context)
{
    struct output *output = context;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '<')
            text_add(&output->text, output->arena, "\\u003c");
        else
            PUSH(output->arena, &output->text, bytes[i]);
    return 0;
}

static text_builder page_text(const struct record *page, struct arena *arena)
{
    struct output output = {.arena = arena};
    const char *at = strstr(html_template, hole);
    assert(at);
    text_add_bytes(&output.text, arena, html_template, (size_t)(at - html_template));
    json_t *json = json_of(page);
    json_dump_callback(json, add_escaped, &output,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    json_decref(json);
    text_add(&output.text, arena, at + strlen(hole));
    return output.text;
}

bool html_write(const struct result *result, const char *path, struct error *error)
{
    const struct excerpt_limits limits = {MOST_EXPLAINED_RUNS, MOST_ACCELERATOR_TRACKS, MOST_LINK_TRACKS};
    struct arena arena = {0};
    struct excerpt excerpt;
    bool written = excerpt_create(result, limits, &excerpt, &arena, error);
    if (written) {
        const text_builder text = page_text(record_page(result, &excerpt, &arena), &arena);
        written = file_replace(path, text.items, text.count, error);
    }
    arena_free(&arena);
    return written;
}
