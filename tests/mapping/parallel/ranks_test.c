/* Context and expert ranks, the ends of a pipeline, and every mix of these under every kind of stack. */
#include "mapping/parallel/parallel.h"

#include "mapping/blocks.h"
#include "mapping/file/file.h"
#include "tests/mapping/problem.h"

#define MODEL(keys)                                                                                     \
    "transformer = { hidden = 64; heads = 8; kv_heads = 2; vocabulary = 128; positions = 16; rotary = " \
    "true; "                                                                                            \
    "tied = false; head = 'loss'; " keys " };"
#define DENSE MODEL("layers = 4;")
#define EXPERTS MODEL("layers = 4; experts = 8; top = 2;")
#define SERVER(stack)                                                                                    \
    "designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; memory_bandwidth = '1GB/s'; });" \
    "accelerators = ({ name = 'a'; count = 16; memory = '1GB'; design = 'unit'; });"                     \
    "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '100MB/s'; latency = '1us'; });"  \
    "stack = { " stack " };"

static struct mapping *try_plan(const char *platform, const char *model, struct workload_options options,
                                const char *keys, struct error *error)
{
    const char *path = test_file("model.cfg", setting_format(problem_settings(model), test_arena()));
    const struct workload *workload = workload_read(path, &options, test_arena(), error);
    ASSERT_OK(workload, *error);
    return mapping_from_settings(
        problem_settings(arena_printf(test_arena(), "mode = 'training';\nparallel = { %s };", keys)),
        workload, platform_with_stack(problem_platform(platform), true, test_arena()), test_arena(), error);
}

static struct mapping *plan_on(const char *platform, const char *model, const char *keys)
{
    struct error error;
    struct mapping *mapping = try_plan(platform, model, (struct workload_options){.batch = 16}, keys, &error);
    ASSERT_OK(mapping, error);
    return mapping;
}

static const struct assignment *assignment_of(const struct mapping *mapping, const char *name)
{
    return &mapping->layers[workload_find_layer(mapping->workload, name)];
}

static const struct {
    const char *model, *keys, *layer, *cut;
} cuts[] = {
    {DENSE, "context = 4;", "block.0.qkv", "N/4 S/4"},
    {DENSE, "context = 4;", "block.0.attention", "N/4 S/4 ring-gather"},
    {DENSE, "context = 2; tensor = 2; sequence = true;", "block.0.norm1", "N/4 S/4"},
    {DENSE, "context = 2; tensor = 2; sequence = true;", "block.0.down", "N/4 S/2 Cin/2 reduce-scatter S"},
    {DENSE, "tensor = 8;", "block.0.attention", "N/2 G/2 G2/4"},
    {EXPERTS, "expert = 8;", "block.0.experts", "N/2 E/8 all-to-all N/8"},
    {EXPERTS, "expert = 2; context = 4;", "block.0.experts", "N/4 S/2 E/2 all-to-all S/2"},
    {EXPERTS, "expert = 4; context = 2; tensor = 2; sequence = true;", "block.0.experts",
     "N/2 E/4 Cin/2 all-to-all N/2 S/4"},
    {EXPERTS, "expert = 4; tensor = 2;", "block.0.experts", "N/2 E/4 Cin/2 all-to-all N/4 Cout/2"},
    {EXPERTS, "expert = 8; tensor = 4; sequence = true;", "block.0.experts", "E/8 Cin/2 all-to-all N/4 S/4"},
};

TEST_LOOP(ranks_cut_the_layers_as_in_megatron, LENGTH(cuts))
{
    const struct mapping *mapping = plan_on(SERVER(""), cuts[_i].model, cuts[_i].keys);
    const struct assignment *assignment = assignment_of(mapping, cuts[_i].layer);
    ck_assert_str_eq(sharding_text(&mapping->workload->layers.items[assignment - mapping->layers],
                                   &assignment->sharding, test_arena()),
                     cuts[_i].cut);
}

/* Returns the buffers of the first layer's forward collectives of one kind, added up. */
static int64_t forward_bytes(const struct mapping *mapping, const char *layer, enum collective_kind kind)
{
    const struct lowered *lowered = lowered_of(mapping, TASKS_UNNAMED);
    int64_t bytes = 0;
    EACH (task, lowered->graph->tasks) {
        const struct origin *origin = &lowered->origins.items[task->origin];
        if (task->kind == TASK_COLLECTIVE && task->collective.kind == kind && origin->pass == PASS_FORWARD &&
            origin->layer == workload_find_layer(mapping->workload, layer))
            bytes += task->collective.bytes;
    }
    return bytes;
}

TEST(context_ranks_gather_only_the_keys_and_values)
{
    /* 16 tokens x 2 key heads x 8 values x 2 B, for the keys and for the values. */
    const struct mapping *mapping = plan_on(SERVER(""), DENSE, "data = 1; context = 4;");
    ck_assert_int_eq(forward_bytes(mapping, "block.0.attention", COLLECTIVE_ALL_GATHER), 1024);
    ck_assert(!assignment_of(mapping, "block.0.attention")->regathers);
    ck_assert(assignment_of(plan_on(SERVER("regather = true;"), DENSE, "context = 4;"), "block.0.attention")
                  ->regathers);
}

TEST(a_token_goes_only_to_the_experts_that_it_picks)
{
    /* A rank has 16 tokens, each with 2 picks. They go out with 64 values and 8 scores, and come back
     * with 64. */
    const struct mapping *mapping = plan_on(SERVER(""), EXPERTS, "data = 8; expert = 8;");
    ck_assert_int_eq(forward_bytes(mapping, "block.0.experts", COLLECTIVE_ALL_TO_ALL),
                     INT64_C(16) * 2 * (64 + 8 + 64) * 2);
    ck_assert_int_eq(forward_bytes(mapping, "block.0.experts", COLLECTIVE_ALL_GATHER), 0);
}

TEST(tensor_ranks_send_their_own_tokens_and_then_gather_what_arrives)
{
    /* Two all-to-alls of 8 tokens a rank; then each of 4 pairs gathers 2 x 8 tokens x 2 picks. */
    const struct mapping *mapping =
        plan_on(SERVER(""), EXPERTS, "data = 4; expert = 4; tensor = 2; sequence = true;");
    ck_assert_int_eq(forward_bytes(mapping, "block.0.experts", COLLECTIVE_ALL_TO_ALL),
                     INT64_C(2) * 8 * 2 * (64 + 8 + 64) * 2);
    ck_assert_int_eq(forward_bytes(mapping, "block.0.experts", COLLECTIVE_ALL_GATHER),
                     INT64_C(4) * 32 * (64 + 8) * 2);
}

TEST(expert_ranks_divide_the_experts_weights)
{
    /* Each of 4 blocks has 8 experts of two matrices, 64 x 256 in fp16. */
    const int64_t whole = evaluation_of(plan_on(SERVER(""), EXPERTS, "")).memory[0].weight_bytes;
    ck_assert_int_eq(whole -
                         evaluation_of(plan_on(SERVER(""), EXPERTS, "expert = 4;")).memory[0].weight_bytes,
                     INT64_C(4) * 6 * 2 * 64 * 256 * 2);
}

static const char *stages_of(const struct mapping *mapping)
{
    static const char *const layers[] = {"embed",      "block.0.up", "block.1.up",
                                         "block.2.up", "block.3.up", "head"};
    char *text = NEW_ARRAY(test_arena(), char, LENGTH(layers) + 1);
    for (int l = 0; l < LENGTH(layers); l++)
        text[l] = (char)('0' + assignment_of(mapping, layers[l])->set);
    return text;
}

TEST(the_first_and_last_stages_may_be_uneven_or_have_no_block)
{
    ck_assert_str_eq(stages_of(plan_on(SERVER(""), DENSE, "pipeline = 2; first_stage = 1;")), "001111");
    ck_assert_str_eq(stages_of(plan_on(SERVER(""), DENSE, "pipeline = 4; last_stage = 0;")), "000123");
    ck_assert_str_eq(stages_of(plan_on(SERVER(""), DENSE, "pipeline = 4; first_stage = 0; last_stage = 0;")),
                     "011223");
}

TEST(a_stack_can_balance_the_stages_by_their_weights)
{
    /* A block multiplies by 64 x (96 + 64 + 512) = 43,008 weights, and the head by twice as many. */
    const char *model = "transformer = { layers = 4; hidden = 64; heads = 8; kv_heads = 2; vocabulary = "
                        "1344; positions = 16; };";
    ck_assert_str_eq(stages_of(plan_on(SERVER("stages = 'balanced';"), model, "pipeline = 2;")), "000011");
    ck_assert_str_eq(
        stages_of(plan_on(SERVER("stages = 'balanced';"), model, "pipeline = 2; last_stage = 2;")), "000111");
}

TEST(dense_blocks_before_those_with_experts_are_blocks_too)
{
    const char *path =
        test_file("config.json", "{\"model_type\": \"qwen3_moe\", \"num_hidden_layers\": 6, \"hidden_size\": "
                                 "64, \"num_attention_heads\": 4, \"num_key_value_heads\": 4,"
                                 "\"head_dim\": 16, \"vocab_size\": 128, \"intermediate_size\": 256, "
                                 "\"moe_intermediate_size\": 32, \"num_experts\": 4,"
                                 "\"num_experts_per_tok\": 2, \"mlp_only_layers\": [0, 1]}");
    struct error error;
    const struct workload *workload =
        workload_read(path, &(struct workload_options){.sequence = 8}, test_arena(), &error);
    ASSERT_OK(workload, error);
    const struct blocks blocks = blocks_find(workload, test_arena());
    ck_assert_int_eq(blocks.count, 6);
    ck_assert_int_eq(blocks.first_alike, 2);
    ck_assert_int_eq(blocks.bounds[1], workload_find_layer(workload, "block.1.norm1"));
}

static const char *const refusals[][3] = {
    {DENSE, "expert = 2;", ":2: model has no experts to share out"},
    {EXPERTS, "expert = 3;", "has 8 experts; write a divisor of that"},
    {EXPERTS, "data = 2; expert = 8;", "8 expert ranks do not fit into context 1 x data 2 x tensor 1"},
    {DENSE, "context = 4; data = 8;", "data 8 x context 4 x tensor 1 x pipeline 1 is more than"},
    {"transformer = { layers = 2; hidden = 8; heads = 1; vocabulary = 8; positions = 4; };", "context = 8;",
     "4 tokens, too few for 8 context ranks"},
    {NETWORK("[1, 8]", "{ name = 'l'; op = 'linear'; out = 8; }"), "context = 2;", "is no sequence"},
    {DENSE, "first_stage = 1;", "need a pipeline"},
    {DENSE, "pipeline = 2; first_stage = 1; last_stage = 1;", "add up to 4,"},
    {DENSE, "pipeline = 4; first_stage = 3;", "add up to at most 1,"},
    {DENSE, "zero_group = 4;", "no effect without ZeRO"},
    {DENSE, "zero = 3; zero_group = 5;", "16 holders"},
    {DENSE, "tensor = 16;", "2 key heads (G), too few for 16 tensor ranks"},
};

TEST_LOOP(a_plan_that_cannot_be_is_refused_at_its_line, LENGTH(refusals))
{
    struct error error;
    ck_assert_ptr_null(try_plan(SERVER(""), refusals[_i][0], (struct workload_options){.batch = 16},
                                refusals[_i][1], &error));
    ASSERT_CONTAINS(message_of(&error), refusals[_i][2]);
}

static const char *truth(struct random *random)
{
    return random_chance(random, 0.5) ? "true" : "false";
}

static const char *random_server(struct random *random)
{
    name_list keys = {0};
    static const char *const switches[] = {"overlap_weights", "overlap_activations", "zero_prefetch",
                                           "regather", "early_stop"};
    for (int s = 0; s < LENGTH(switches); s++)
        PUSH(test_arena(), &keys, arena_printf(test_arena(), "%s = %s;", switches[s], truth(random)));
    PUSH(test_arena(), &keys, random_chance(random, 0.5) ? "zero_unit = 'block';" : "bucket = '20kB';");
    PUSH(test_arena(), &keys,
         random_chance(random, 0.3) ? "dispatch = '20us'; stages = 'balanced';" : "routing = 4;");
    return arena_printf(test_arena(), SERVER("%s"), names_join(keys, " ", test_arena()));
}

static const char *random_plan(struct random *random, bool has_experts)
{
    int ranks[4] = {1, 1, 1, 1}; /* data, context, tensor, pipeline */
    for (int doubling = random_between(random, 2, 4); doubling > 0; doubling--) {
        int *chosen = &ranks[random_below(random, 4)];
        *chosen *= *chosen < 4 ? 2 : 1;
    }
    int expert = has_experts ? 1 << random_below(random, 4) : 1;
    while (expert > ranks[0] * ranks[1] * ranks[2])
        expert /= 2;
    const int zero = random_below(random, 4);
    const char *group = zero > 0 && ranks[0] > 1 && random_chance(random, 0.5) ? "zero_group = 2;" : "";
    const char *ends = ranks[3] > 1 && random_chance(random, 0.3) ? "last_stage = 0;" : "";
    const char *sequence = truth(random);
    const int micro_batch = random_between(random, 1, 2);
    return arena_printf(test_arena(),
                        "data = %d; context = %d; tensor = %d; pipeline = %d; expert = %d; zero = %d; %s %s "
                        "sequence = %s; micro_batch = %d; recompute = '%s';",
                        ranks[0], ranks[1], ranks[2], ranks[3], expert, zero, group, ends, sequence,
                        micro_batch, recomputation_names[random_below(random, 3)]);
}

static double latency_once_saved(const struct mapping *mapping)
{
    struct error error;
    const struct mapping *again =
        mapping_from_settings(mapping_to_settings(mapping, test_arena()), mapping->workload,
                              mapping->platform, test_arena(), &error);
    ASSERT_OK(again, error);
    return evaluation_of(again).timeline.latency_s;
}

TEST_LOOP(any_plan_passes_the_checker_and_takes_as_long_in_either_form, 120)
{
    static const char *const models[] = {DENSE, EXPERTS, MODEL("layers = 4; gated = true; window = 6;"),
                                         MODEL("layers = 4; experts = 8; top = 3; gated = true;")};
    struct random random = random_seeded((uint64_t)_i);
    const char *server = random_server(&random);
    const struct workload_options options = {.batch = 8,
                                             .attention = _i % 3 == 0 ? ATTENTION_PLAIN : ATTENTION_FUSED};
    struct error error;
    struct mapping *mapping =
        try_plan(server, models[_i % 4], options, random_plan(&random, _i % 2 == 1), &error);
    ASSERT_OK(mapping, error);
    const struct evaluation evaluation = evaluation_of(mapping);
    ck_assert_double_ge(evaluation.timeline.latency_s * (1 + 1e-9), evaluation.metrics.lower_bound_s);
    ASSERT_NEAR(latency_once_saved(mapping), evaluation.timeline.latency_s);
    mapping->parallel = NULL;
    ASSERT_NEAR(latency_once_saved(mapping), evaluation.timeline.latency_s);
}
