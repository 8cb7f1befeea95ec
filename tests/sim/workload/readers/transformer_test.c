/* Transformers from their figures: what they count, and the traffic of Megatron-LM's mapping. */
#include "mapping/file/file.h"
#include "tests/mapping/problem.h"
#include "tests/sim/workload/support.h"

static const struct workload *read_shipped(const char *name, struct workload_options options,
                                           struct error *error)
{
    return workload_read(arena_printf(test_arena(), "workloads/%s.cfg", name), &options, test_arena(), error);
}

static const struct workload *shipped_with(const char *name, struct workload_options options)
{
    struct error error = {0};
    const struct workload *workload = read_shipped(name, options, &error);
    ASSERT_OK(workload, error);
    return workload;
}

TEST(shipped_transformers_have_their_published_parameters)
{
    /* As the transformers library counts them. */
    ck_assert_int_eq(shipped_workload("gpt2")->parameters, 124439808);
    ck_assert_int_eq(shipped_workload("bert-base")->parameters, 109482240);
    ck_assert_int_eq(shipped_workload("llama-3-8b")->parameters, 8030261248);
    ck_assert_int_eq(shipped_workload("llama-3-70b")->parameters, 70553706496);
}

TEST(fused_and_plain_attention_have_the_same_macs)
{
    /* A token: 12 blocks of 12 x 768^2 and 2 x 100 x 768, and a head of 768 x 50,257. */
    const int64_t token_macs = 12 * (12 * 768 * 768 + 2 * 100 * 768) + 768 * 50257;
    for (enum attention kind = ATTENTION_FUSED; kind <= ATTENTION_PLAIN; kind++) {
        struct workload_options options = {.batch = 3, .sequence = 100, .attention = kind};
        ck_assert_int_eq((int64_t)shipped_with("gpt2", options)->macs, token_macs * 300);
        options.sequence = 99;
        options.decodes = true;
        ck_assert_int_eq((int64_t)shipped_with("gpt2", options)->macs, token_macs * 3);
        ck_assert_int_eq(shipped_with("gpt2", options)->parameters, 124439808);
    }
}

TEST(a_decode_step_reads_its_cache_once_for_all_heads_of_a_group)
{
    const struct workload *workload =
        shipped_with("llama-3-8b", (struct workload_options){.batch = 2, .sequence = 1000, .decodes = true});
    const struct layer *layer = layer_named(workload, "block.0.attention");
    const struct tile tile = tile_whole(layer);
    /* 2 samples x keys and values x 8 heads x 1,000 x 128 x 2 B. */
    ck_assert_int_eq(tile_work(workload, layer, &tile, test_arena()).weight_bytes, 8192000);
    ck_assert(layer->masked_share == 0);
}

TEST(options_that_a_model_cannot_meet_are_refused)
{
    struct error error = {0};
    ck_assert(!read_shipped("gpt2", (struct workload_options){.sequence = 1025}, &error));
    ASSERT_CONTAINS(message_of(&error), "--seq 1024 or less");
    ck_assert(!read_shipped("bert-base", (struct workload_options){.decodes = true}, &error));
    ASSERT_CONTAINS(message_of(&error), "encoder");
    ck_assert(!read_shipped("alexnet", (struct workload_options){.sequence = 8}, &error));
    ASSERT_CONTAINS(message_of(&error), "is none");
}

/* Two replicas of two tensor-parallel shards. A replica's activations are 1 x 14 x 16 x 2 B, and no weight
 * nor any sum of weights that is reduced has that size. */
enum { BLOCKS = 2, ACTIVATION_BYTES = 448, TOKEN_BYTES = 14 * 2 };

static const struct {
    const char *keys, *attention_layers;
    enum attention attention;
} models[] = {
    {"dropout = true;", "['block.*.scores', 'block.*.context']", ATTENTION_PLAIN},
    {"kv_heads = 2; rotary = true; gated = true; norm = \"rms\"; bias = false; tied = false;",
     "'block.*.attention'", ATTENTION_FUSED},
};

static const struct workload *small_model(const char *keys, struct workload_options options)
{
    const char *text = arena_printf(test_arena(),
                                    "transformer = { layers = %d; hidden = 16; heads = 4; vocabulary = 50; "
                                    "positions = 20; head = \"loss\"; %s };",
                                    BLOCKS, keys);
    struct error error = {0};
    const struct workload *workload =
        workload_read(test_file("model.cfg", text), &options, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

struct traffic {
    int activations[COLLECTIVE_BROADCAST + 1]; /* collectives of a replica's activations, by kind */
    int of_loss;                               /* of one or two values a token */
    int others, transfers;
};

static struct traffic traffic_of(const struct workload *workload, const char *text)
{
    struct error error = {0};
    const struct mapping *mapping = mapping_from_settings(problem_settings(text), workload,
                                                          problem_platform(FULL(4)), test_arena(), &error);
    ASSERT_OK(mapping, error);
    struct traffic traffic = {0};
    const struct task_graph *graph = evaluation_of(mapping).lowered->graph;
    EACH (task, graph->tasks) {
        traffic.transfers += task->kind == TASK_TRANSFER;
        if (task->kind != TASK_COLLECTIVE)
            continue;
        const struct collective *collective = &task->collective;
        const bool is_in_replica =
            collective->member_count == 2 && collective->members[0] / 2 == collective->members[1] / 2;
        if (!is_in_replica)
            traffic.others++;
        else if (collective->bytes == ACTIVATION_BYTES)
            traffic.activations[collective->kind]++;
        else if (collective->bytes <= INT64_C(2) * TOKEN_BYTES)
            traffic.of_loss++;
        else
            ck_abort_msg("%s moves %lld bytes", task->name, (long long)collective->bytes);
    }
    return traffic;
}

static struct traffic megatron_traffic(int model, bool cuts_sequence, const char *mode)
{
    const char *scatter = cuts_sequence ? "reduce = 'reduce-scatter'; scatter = 'S';" : "";
    return traffic_of(
        small_model(
            models[model].keys,
            (struct workload_options){.batch = 2, .sequence = 14, .attention = models[model].attention}),
        arena_printf(
            test_arena(),
            "mode = '%s';" ONE_SET(
                "a[0-3]", "{ name = 'embed'; es = { N = 2; V = 2; }; %s },"
                          "{ name = ['block.*.qkv', 'block.*.up', 'head']; es = { N = 2; Cout = 2; }; %s },"
                          "{ name = %s; es = { N = 2; G = 2; }; },"
                          "{ name = ['block.*.out', 'block.*.down']; es = { N = 2; Cin = 2; }; %s }"),
            mode, scatter, cuts_sequence ? "gather = 'ring';" : "", models[model].attention_layers, scatter));
}

/* In each of two replicas: two a block, and one for the embedding or the head. */
enum { EACH_PASS = 2 * (2 * BLOCKS + 1) };

TEST_LOOP(tensor_parallelism_takes_two_all_reduces_a_block_each_way, 2 * LENGTH(models))
{
    const bool trains = _i % 2;
    const struct traffic traffic = megatron_traffic(_i / 2, false, trains ? "training" : "inference");
    ck_assert_int_eq(traffic.activations[COLLECTIVE_ALL_REDUCE], trains ? 2 * EACH_PASS : EACH_PASS);
    ck_assert_int_eq(
        traffic.activations[COLLECTIVE_REDUCE_SCATTER] + traffic.activations[COLLECTIVE_ALL_GATHER], 0);
    ck_assert_int_eq(traffic.transfers, 0);
    ck_assert_int_eq(traffic.others > 0, trains);
    /* The softmax's statistics and the loss; and the statistics again, backwards. */
    ck_assert_int_eq(traffic.of_loss, trains ? 6 : 4);
}

TEST_LOOP(sequence_parallelism_halves_each_all_reduce, 2 * LENGTH(models))
{
    const bool trains = _i % 2;
    const struct traffic traffic = megatron_traffic(_i / 2, true, trains ? "training" : "inference");
    ck_assert_int_eq(traffic.activations[COLLECTIVE_ALL_REDUCE], 0);
    ck_assert_int_eq(traffic.activations[COLLECTIVE_REDUCE_SCATTER], trains ? 2 * EACH_PASS : EACH_PASS);
    ck_assert_int_eq(traffic.activations[COLLECTIVE_ALL_GATHER], trains ? 2 * EACH_PASS : EACH_PASS);
    ck_assert_int_eq(traffic.transfers, 0);
    ck_assert_int_eq(traffic.others > 0, trains);
}

TEST(a_cut_of_the_heads_is_one_span_of_the_projection)
{
    const struct workload *workload = shipped_workload("llama-3-8b");
    const struct layer *view = layer_named(workload, "block.0.key");
    const struct span head[] = {{0, 1}, {3, 4}, {0, 1}, {0, 2048}, {0, 128}};
    /* After 3 groups of 6 heads and the 4 queries of its own: 22 x 128. */
    const struct span columns[] = {{0, 1}, {0, 2048}, {2816, 2944}};
    const struct region source =
        view_source(workload, view, region_of_spans(head, 5, test_arena()), test_arena());
    ck_assert_int_eq(source.count, 1);
    ck_assert(region_equal(source, region_of_spans(columns, 3, test_arena())));
}

static const char *const short_form_mistakes[][2] = {
    {"ffn = 1073741825;", "feed-forward size is 1073741825"},
    {"kv_heads = 3;", "3 key heads do not divide 2"},
    {"top = 2;", "add `experts`"},
    {"top = 5;\nexperts = 4;", "write 1 to 4"},
    {"window = 2;\ncausal = false;", "make the model causal"},
};

TEST_LOOP(a_mistake_in_the_short_form_has_the_line_of_its_key, LENGTH(short_form_mistakes))
{
    const char *text = arena_printf(
        test_arena(),
        "transformer = {\nlayers = 1; hidden = 8; heads = 2; vocabulary = 9; positions = 4;\n%s };",
        short_form_mistakes[_i][0]);
    struct error error = {0};
    ck_assert_ptr_null(workload_read(test_file("short.cfg", text), NULL, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "short.cfg:3: ");
    ASSERT_CONTAINS(message_of(&error), short_form_mistakes[_i][1]);
}
