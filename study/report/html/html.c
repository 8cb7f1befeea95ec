/* The page is a fixed template with one hole, for the replay as JSON; its scripts draw the rest. The JSON is
 * ASCII with every "<" escaped, so no name can end the element that holds it. */
#include "study/report/html/html.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/report/html/tracks.h"
#include "study/report/views/explanation.h"
#include "study/report/views/platform.h"
#include "study/report/views/timeline.h"

/* html/page.html with the files that it embeds. The Makefile generates it. */
extern const char html_template[];

static const char hole[] = "@DATA@";

enum { MOST_LISTED_LAYERS = 2000, SET_WIDTH = 40, DIGITS = 10 };

/* Links are arrays, as there may be very many: the two ends, class, bandwidth, and the bytes carried in the
 * busier direction. */
static void record_topology(struct record topology, const struct replayed *replayed)
{
    const struct platform *platform = replayed->platform;
    struct record nodes = record_array(topology, "nodes");
    EACH (node, platform->nodes)
        record_text(nodes, NULL, node->name);
    record_integer(topology, "host", platform->host);
    struct record links = record_array(topology, "links");
    const struct channel_use *use = replayed->timeline->channels;
    EACH (link, platform->links) {
        struct record entry = record_array(links, NULL);
        record_integer(entry, NULL, link->ends[0]);
        record_integer(entry, NULL, link->ends[1]);
        record_text(entry, NULL, link->class_name);
        record_real(entry, NULL, link->bytes_per_s);
        record_integer(entry, NULL, use[0].bytes > use[1].bytes ? use[0].bytes : use[1].bytes);
        use += 2;
    }
}

static void record_layer(struct record entry, const struct mapping *mapping, int index)
{
    const struct layer *layer = &mapping->workload->layers.items[index];
    const struct assignment *assignment = &mapping->layers[index];
    int_list set = mapping->sets.items[assignment->set];
    record_text(entry, "name", layer->name);
    record_text(entry, "set", nodes_text(mapping->platform, set, SET_WIDTH, entry.arena));
    record_text(entry, "cut", sharding_text(layer, &assignment->sharding, entry.arena));
    record_bool(entry, "recompute", assignment->recompute);
    record_real(entry, "share", (double)layer->macs / fmax(1, (double)mapping->workload->macs));
}

static void record_mapping(struct record entry, const struct evaluation *evaluation)
{
    const struct mapping *mapping = evaluation->mapping;
    record_real(entry, "lower_bound_s", evaluation->metrics.lower_bound_s);
    record_text(entry, "mode", mode_names[mapping->run_settings.mode]);
    record_integer(entry, "microbatches", mapping->run_settings.microbatches);
    struct record layers = record_array(entry, "layers");
    int listed = 0;
    for (int layer = 0; layer < mapping->workload->layers.count; layer++)
        if (mapping->layers[layer].set != NONE && listed++ < MOST_LISTED_LAYERS)
            record_layer(record_object(layers, NULL), mapping, layer);
    record_integer(entry, "layer_count", listed);
}

static struct record record_page(const struct replayed *replayed, struct arena *arena)
{
    const struct critical_path path = critical_path_of(replayed, arena);
    struct record root = record_create(arena);
    record_text(root, "title", replayed->title);
    record_latency(root, replayed);
    record_usage(root, replayed);
    record_critical_path(record_object(root, "path"), &path);
    record_topology(record_object(root, "topology"), replayed);
    record_tracks(record_object(root, "timeline"), replayed, path.runs);
    if (replayed->evaluation)
        record_mapping(record_object(root, "mapping"), replayed->evaluation);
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

bool html_write(const struct replayed *replayed, const char *path, struct error *error)
{
    struct arena arena = {0};
    struct output output = {.arena = &arena};
    const char *at = strstr(html_template, hole);
    assert(at);
    text_add_bytes(&output.text, &arena, html_template, (size_t)(at - html_template));
    struct record root = record_page(replayed, &arena);
    json_dump_callback(root.json, add_escaped, &output,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    json_decref(root.json);
    text_add(&output.text, &arena, at + strlen(hole));
    bool written = file_replace(path, output.text.items, output.text.count, error);
    arena_free(&arena);
    return written;
}
