/* Small inputs stand here as text; large ones are written by loops. */
#include "tests/bench/targets/inputs.h"

#include <string.h>

#include "sim/io/file.h"
#include "tests/support/chakra_writer.h"

#define GPT(layers, hidden, heads)                                                                        \
    "transformer = { layers = " #layers "; hidden = " #hidden "; heads = " #heads "; vocabulary = 51200;" \
    " positions = 2048; head = \"loss\"; dropout = true; };\n"
#define PARALLEL(data, pipeline)                                                             \
    "mode = \"training\";\nparallel = { data = " #data "; tensor = 8; pipeline = " #pipeline \
    "; micro_batch = 1; recompute = \"full\"; };\n"

static const struct {
    const char *name, *text;
} texts[] = {
    {"ring.yml", "topology: [ Ring ]\nnpus_count: [ 256 ]\nbandwidth: [ 50.0 ]\nlatency: [ 500.0 ]\n"},
    {"system.json",
     "{\"scheduling-policy\": \"LIFO\", \"endpoint-delay\": 10, \"active-chunks-per-dimension\": 1,\n"
     "\"preferred-dataset-splits\": 1, \"all-reduce-implementation\": [\"ring\"],\n"
     "\"all-gather-implementation\": [\"ring\"], \"reduce-scatter-implementation\": [\"ring\"],\n"
     "\"all-to-all-implementation\": [\"ring\"], \"collective-optimization\": \"localBWAware\",\n"
     "\"local-mem-bw\": 1600}\n"},
    {"memory.json", "{\"memory-type\": \"NO_MEMORY_EXPANSION\"}\n"},
    {"fat-tree.cfg",
     "designs = ({ name = \"a100\"; });\n"
     "accelerators = ({ name = \"gpu\"; count = 16384; design = \"a100\"; forwards = false; });\n"
     "fabrics = ({ kind = \"fat-tree\"; over = \"gpu\"; radix = 64; bandwidth = \"400Gbps\";"
     " latency = \"1us\"; });\n"},
    {"gpt-1t.cfg", GPT(128, 25600, 160)},
    {"gpt-32.cfg", GPT(32, 4096, 32)},
    {"gpt-320.cfg", GPT(320, 4096, 32)},
    {"plan-3072.cfg", PARALLEL(6, 64)},
    {"plan-128.cfg", PARALLEL(4, 4)},
    {"plan-1280.cfg", PARALLEL(40, 4)},
};

static const char *all_reduce_graph(int members, struct arena *arena)
{
    text_builder text = {0};
    text_add(
        &text, arena,
        "{\"tasks\": [{\"name\": \"sum\", \"collective\": \"all-reduce\", \"bytes\": \"1GiB\", \"over\": [");
    for (int i = 0; i < members; i++)
        text_printf(&text, arena, "%s\"gpu%d\"", i > 0 ? ", " : "", i);
    text_add(&text, arena, "]}]}\n");
    return text_finish(&text, arena);
}

/* One dense block, as in DenseNet: each convolution reads the outputs of all those before it. */
static const char *dense_network(int convolutions, struct arena *arena)
{
    text_builder text = {0};
    text_add(&text, arena,
             "inputs = ({ name = \"x\"; shape = [1, 64, 28, 28]; });\nlayers = (\n"
             "{ name = \"c0\"; op = \"conv\"; out = 32; kernel = 3; pad = 1; }");
    for (int i = 1; i < convolutions; i++) {
        text_printf(&text, arena, ",\n{ name = \"all%d\"; op = \"concat\"; from = [\"x\"", i);
        for (int earlier = 0; earlier < i; earlier++)
            text_printf(&text, arena, ", \"c%d\"", earlier);
        text_printf(&text, arena, "]; },\n{ name = \"c%d\"; op = \"conv\"; out = 32; kernel = 3; pad = 1; }",
                    i);
    }
    text_add(&text, arena, "\n);\n");
    return text_finish(&text, arena);
}

static const char *floor_platform(struct arena *arena)
{
    text_builder text = {0};
    text_add(&text, arena,
             "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
             "<platform version=\"4.1\"><zone id=\"ring\" routing=\"Full\">\n");
    for (int i = 0; i < RING_RANKS; i++)
        text_printf(
            &text, arena,
            "<host id=\"n%d\" speed=\"1f\"/><link id=\"c%d\" bandwidth=\"50GiBps\" latency=\"500ns\"/>\n", i,
            i);
    for (int i = 0; i < RING_RANKS; i++)
        text_printf(&text, arena, "<route src=\"n%d\" dst=\"n%d\"><link_ctn id=\"c%d\"/></route>\n", i,
                    (i + 1) % RING_RANKS, i);
    text_add(&text, arena, "</zone></platform>\n");
    return text_finish(&text, arena);
}

static bool write_text(const char *name, const char *text, struct error *error)
{
    return file_replace(name, text, (int64_t)strlen(text), error);
}

static bool write_trace(const char *prefix, int layers, struct arena *arena, struct error *error)
{
    const struct training_trace training = {RING_RANKS, layers, .forward_us = 100, .backward_us = 200,
                                            .gradient_bytes = 16 << 20};
    return chakra_write_training(prefix, training, arena) ||
           FAIL(error, ERROR_SYSTEM, "cannot write the trace %s", prefix);
}

bool write_inputs(struct error *error)
{
    struct arena arena = {0};
    bool written = write_trace("long", LONG_TRACE_LAYERS, &arena, error) &&
                   write_trace("short", SHORT_TRACE_LAYERS, &arena, error) &&
                   write_text("all-reduce.json", all_reduce_graph(16384, &arena), error) &&
                   write_text("dense.cfg", dense_network(120, &arena), error) &&
                   write_text("floor.xml", floor_platform(&arena), error);
    for (int i = 0; written && i < LENGTH(texts); i++)
        written = write_text(texts[i].name, texts[i].text, error);
    arena_free(&arena);
    return written;
}
