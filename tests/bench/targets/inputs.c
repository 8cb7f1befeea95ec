/* Small inputs stand here as text; large ones are written by loops. */
#include "tests/bench/targets/inputs.h"

#include <string.h>

#include "sim/base/random.h"
#include "sim/base/text.h"
#include "sim/io/file.h"
#include "tests/bench/targets/traces.h"

#define GPT(layers, hidden, heads)                                                                        \
    "transformer = { layers = " #layers "; hidden = " #hidden "; heads = " #heads "; vocabulary = 51200;" \
    " positions = 2048; head = \"loss\"; dropout = true; };\n"
#define RING(ranks) \
    "topology: [ Ring ]\nnpus_count: [ " #ranks " ]\nbandwidth: [ 50.0 ]\nlatency: [ 500.0 ]\n"
#define FAT_TREE(count, radix)                                                                         \
    "designs = ({ name = \"a100\"; });\n"                                                              \
    "accelerators = ({ name = \"gpu\"; count = " #count "; design = \"a100\"; forwards = false; });\n" \
    "fabrics = ({ kind = \"fat-tree\"; over = \"gpu\"; radix = " #radix "; bandwidth = \"400Gbps\";"   \
    " latency = \"1us\"; });\n"
#define PARALLEL(data, pipeline)                                                             \
    "mode = \"training\";\nparallel = { data = " #data "; tensor = 8; pipeline = " #pipeline \
    "; micro_batch = 1; recompute = \"full\"; };\n"
#define EXPERTS(keys) "mode = \"training\";\nparallel = { expert = 64; recompute = \"full\"; " keys " };\n"

static const struct {
    const char *name, *text;
} texts[] = {
    {"ring.yml", RING(256)},
    {"ring-64.yml", RING(64)},
    {"system.json",
     "{\"scheduling-policy\": \"LIFO\", \"endpoint-delay\": 10, \"active-chunks-per-dimension\": 1,\n"
     "\"preferred-dataset-splits\": 1, \"all-reduce-implementation\": [\"ring\"],\n"
     "\"all-gather-implementation\": [\"ring\"], \"reduce-scatter-implementation\": [\"ring\"],\n"
     "\"all-to-all-implementation\": [\"direct\"], \"collective-optimization\": \"localBWAware\",\n"
     "\"local-mem-bw\": 1600}\n"},
    {"memory.json", "{\"memory-type\": \"NO_MEMORY_EXPANSION\"}\n"},
    {"fat-tree.cfg", FAT_TREE(16384, 64)},
    {"fat-tree-64.cfg", FAT_TREE(64, 8)},
    {"gpt-1t.cfg", GPT(128, 25600, 160)},
    {"gpt-32.cfg", GPT(32, 4096, 32)},
    {"gpt-320.cfg", GPT(320, 4096, 32)},
    {"plan-3072.cfg", PARALLEL(6, 64)},
    {"plan-128.cfg", PARALLEL(4, 4)},
    {"plan-1280.cfg", PARALLEL(40, 4)},
    {"plan-512.cfg", PARALLEL(16, 4)},
    {"deepseek-v3.json",
     "{\"model_type\": \"deepseek_v3\", \"torch_dtype\": \"bfloat16\", \"num_hidden_layers\": 61, "
     "\"hidden_size\": 7168,\n"
     "\"vocab_size\": 129280, \"num_attention_heads\": 128, \"q_lora_rank\": 1536, \"kv_lora_rank\": 512,\n"
     "\"qk_nope_head_dim\": 128, \"qk_rope_head_dim\": 64, \"v_head_dim\": 128, \"first_k_dense_replace\": "
     "3,\n"
     "\"intermediate_size\": 18432, \"moe_intermediate_size\": 2048, \"n_routed_experts\": 256,\n"
     "\"n_shared_experts\": 1, \"num_experts_per_tok\": 8}\n"},
    {"mixtral.cfg",
     "dtype = \"bf16\";\ntransformer = { layers = 32; hidden = 4096; heads = 32; kv_heads = 8; ffn = 14336;\n"
     "vocabulary = 32000; positions = 4096; experts = 8; top = 2; rotary = true; gated = true; norm = "
     "\"rms\";\n"
     "bias = false; tied = false; };\n"},
    {"plan-experts.cfg", EXPERTS("pipeline = 16; zero = 1;")},
    {"plan-experts-flat.cfg", EXPERTS("zero = 3;")},
};

static const char *collective_graph(const char *kind, int members, struct arena *arena)
{
    text_builder text = {0};
    text_printf(&text, arena,
                "{\"tasks\": [{\"name\": \"all\", \"collective\": \"%s\", \"bytes\": \"1GiB\", \"over\": [",
                kind);
    for (int i = 0; i < members; i++)
        text_printf(&text, arena, "%s\"gpu%d\"", i > 0 ? ", " : "", i);
    text_add(&text, arena, "]}]}\n");
    return text_finish(&text, arena);
}

/* An all-to-all in which each pair has a size of its own. */
static const char *uneven_graph(int members, struct arena *arena)
{
    struct random random = random_seeded(1);
    text_builder text = {0};
    text_add(&text, arena, "{\"tasks\": [");
    for (int from = 0; from < members; from++)
        for (int step = 1; step < members; step++)
            text_printf(&text, arena,
                        "%s\n{\"name\": \"%d+%d\", \"from\": \"gpu%d\", \"to\": \"gpu%d\", \"bytes\": %d}",
                        from + step > 1 ? "," : "", from, step, from, (from + step) % members,
                        random_between(&random, LEAST_MESSAGE_BYTES, MOST_MESSAGE_BYTES));
    text_add(&text, arena, "]}\n");
    return text_finish(&text, arena);
}

/* The jobs are 100 us apart. Their mapping is saved by an earlier row. */
static const char *many_jobs(int count, struct arena *arena)
{
    text_builder text = {0};
    text_add(&text, arena, "jobs = (");
    for (int job = 0; job < count; job++)
        text_printf(
            &text, arena,
            "%s\n{ name = \"j%d\"; workload = \"resnet34\"; mapping = \"resnet34.cfg\"; offset = \"%dus\"; }",
            job > 0 ? "," : "", job, 100 * job);
    text_add(&text, arena, "\n);\n");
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

bool write_inputs(struct error *error)
{
    struct arena arena = {0};
    bool written = write_traces(&arena, error) &&
                   write_text("all-reduce.json", collective_graph("all-reduce", 16384, &arena), error) &&
                   write_text("all-to-all-512.json", collective_graph("all-to-all", 512, &arena), error) &&
                   write_text("all-to-all-1024.json", collective_graph("all-to-all", 1024, &arena), error) &&
                   write_text("uneven.json", uneven_graph(64, &arena), error) &&
                   write_text("jobs-20.cfg", many_jobs(20, &arena), error) &&
                   write_text("jobs-200.cfg", many_jobs(200, &arena), error) &&
                   write_text("dense.cfg", dense_network(120, &arena), error) &&
                   write_text("floor.xml", floor_platform(&arena), error);
    for (int i = 0; written && i < LENGTH(texts); i++)
        written = write_text(texts[i].name, texts[i].text, error);
    arena_free(&arena);
    return written;
}
