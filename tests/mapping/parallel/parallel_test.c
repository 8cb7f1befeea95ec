#include "mapping/blocks.h"
#include "mapping/parallel/parallel.h"

#include <stdlib.h>

#include "mapping/file/file.h"
#include "tests/mapping/problem.h"

#define MODEL(keys) \
    "transformer = { hidden = 64; heads = 4; vocabulary = 128; positions = 16; tied = false; " keys " };"
#define GPT(layers) MODEL("layers = " #layers "; head = 'loss'; dropout = true;")
#define TRAIN(keys) "mode = 'training';\nparallel = { " keys " };"

/* One sample's states: 16 tokens of 64 values, in fp16. */
enum { STATE_BYTES = 2048 };

static struct mapping *try_config(const char *model, int64_t batch, const char *config, struct error *error)
{
    const struct workload_options options = {.batch = batch, .attention = ATTENTION_PLAIN};
    const struct workload *workload =
        workload_read(test_file("model.cfg", setting_format(problem_settings(model), test_arena())), &options,
                      test_arena(), error);
    ASSERT_OK(workload, *error);
    return mapping_from_settings(problem_settings(config), workload, problem_platform(STAR(8)), test_arena(),
                                 error);
}

static struct mapping *config_of(const char *model, int64_t batch, const char *config)
{
    struct error error;
    struct mapping *mapping = try_config(model, batch, config, &error);
    ASSERT_OK(mapping, error);
    return mapping;
}

static const struct assignment *assignment_of(const struct mapping *mapping, const char *name)
{
    const int layer = workload_find_layer(mapping->workload, name);
    ck_assert_int_ne(layer, NONE);
    return &mapping->layers[layer];
}

static const char *cut_of(const struct mapping *mapping, const char *name)
{
    const struct assignment *assignment = assignment_of(mapping, name);
    return sharding_text(&mapping->workload->layers.items[assignment - mapping->layers],
                         &assignment->sharding, test_arena());
}

TEST(tensor_ranks_change_fastest_and_data_ranks_fill_the_platform)
{
    const struct mapping *mapping =
        config_of(GPT(2), 12, TRAIN("tensor = 2; pipeline = 2; micro_batch = 2;"));
    ck_assert_int_eq(mapping->run_settings.microbatches, 3); /* 12 / (2 x 2) */
    ck_assert(int_lists_equal(mapping->sets.items[1], (int_list){(int[]){4, 5, 6, 7}, 4}));
    ck_assert_str_eq(cut_of(mapping, "embed"), "N/2 V/2");
    ck_assert_str_eq(cut_of(mapping, "block.0.norm1"), "N/2 x2");
    ck_assert_str_eq(cut_of(mapping, "block.0.qkv"), "N/2 Cout/2");
    ck_assert_str_eq(cut_of(mapping, "block.0.scores"), "N/2 G/2");
    ck_assert_str_eq(cut_of(mapping, "block.0.out"), "N/2 Cin/2");
    ck_assert_str_eq(cut_of(mapping, "block.0.up"), "N/2 Cout/2");
    ck_assert_str_eq(cut_of(mapping, "block.0.down"), "N/2 Cin/2");
    ck_assert_str_eq(cut_of(mapping, "head"), "N/2 Cout/2");
}

TEST(a_router_is_replicated_and_experts_are_cut_inside)
{
    const struct mapping *mapping =
        config_of(MODEL("layers = 2; experts = 4; top = 2;"), 1, "parallel = { data = 1; tensor = 2; };");
    ck_assert_str_eq(cut_of(mapping, "block.1.router"), "whole x2");
    ck_assert_str_eq(cut_of(mapping, "block.1.experts"), "Cin/2");
}

TEST(blocks_go_to_the_ranks_in_turn_and_the_first_stages_take_the_rest)
{
    const struct mapping *mapping = config_of(GPT(5), 2, TRAIN("data = 1; pipeline = 2; interleave = 2;"));
    static const int ranks[] = {0, 0, 1, 0, 1};
    for (int b = 0; b < LENGTH(ranks); b++) {
        ck_assert_int_eq(assignment_of(mapping, arena_printf(test_arena(), "block.%d.norm1", b))->set,
                         ranks[b]);
        ck_assert_int_eq(assignment_of(mapping, arena_printf(test_arena(), "block.%d.add2", b))->set,
                         ranks[b]);
    }
    ck_assert_int_eq(assignment_of(mapping, "embedded")->set, 0);
    ck_assert_int_eq(assignment_of(mapping, "final_norm")->set, 1);
    ck_assert_str_eq(mapping->run_settings.schedule->name, "interleaved");
}

TEST(blocks_are_found_without_their_names)
{
    const struct workload *bert = shipped_workload("bert-base");
    const struct blocks blocks = blocks_find(bert, test_arena());
    ck_assert(blocks.are_repeats);
    ck_assert_int_eq(blocks.count, 12);
    ck_assert_str_eq(bert->layers.items[blocks.bounds[1]].name, "block.1.qkv");
    /* The stem, 16 residual blocks and the classifier. */
    const struct blocks narrows = blocks_find(shipped_workload("resnet34"), test_arena());
    ck_assert(!narrows.are_repeats);
    ck_assert_int_eq(narrows.count, 18);
}

static const char *const savings[] = {"", "recompute = 'full';", "recompute = 'selective'; sequence = true;",
                                      "recompute = 'full'; sequence = true;"};

TEST_LOOP(a_hand_over_sends_each_slice_once_in_each_direction, 2 * LENGTH(savings))
{
    const char *config = arena_printf(test_arena(), TRAIN("tensor = 4; pipeline = 2; %s"), savings[_i / 2]);
    const struct evaluation evaluation =
        evaluation_of(config_of(_i % 2 ? GPT(2) : MODEL("layers = 2; norms_after = true;"), 1, config));
    int count = 0;
    EACH (task, evaluation.lowered->graph->tasks) {
        if (task->kind != TASK_TRANSFER)
            continue;
        ck_assert_int_eq(task->transfer.bytes, STATE_BYTES / 4);
        ck_assert_int_eq(abs(task->transfer.from - task->transfer.to), 4);
        count++;
    }
    ck_assert_int_eq(count, INT64_C(2) * 4);
}

static int count_all_reduces(const char *config)
{
    const struct evaluation evaluation = evaluation_of(config_of(GPT(3), 1, config));
    int count = 0;
    EACH (task, evaluation.lowered->graph->tasks)
        count += task->kind == TASK_COLLECTIVE && task->collective.kind == COLLECTIVE_ALL_REDUCE &&
                 task->collective.bytes == STATE_BYTES;
    return count;
}

TEST(full_recomputation_repeats_the_all_reduces_of_the_blocks_alone)
{
    /* Two a block in each pass, and two for the embedding and the head. */
    ck_assert_int_eq(count_all_reduces(TRAIN("data = 1; tensor = 2; recompute = 'selective';")), 3 * 4 + 2);
    ck_assert_int_eq(count_all_reduces(TRAIN("data = 1; tensor = 2; recompute = 'full';")), 3 * 6 + 2);
}

TEST(selective_recomputation_takes_the_core_of_attention)
{
    const struct mapping *mapping = config_of(GPT(2), 1, TRAIN("data = 1; recompute = 'selective';"));
    name_list names = {0};
    for (int l = 0; l < workload_find_layer(mapping->workload, "block.1.norm1"); l++)
        if (mapping->layers[l].recompute)
            PUSH(test_arena(), &names, mapping->workload->layers.items[l].name);
    ck_assert_str_eq(names_join(names, " ", test_arena()),
                     "block.0.scores block.0.softmax block.0.dropout block.0.context");
}

static int64_t bytes_a_block(const char *keys)
{
    const char *config = arena_printf(test_arena(), TRAIN("data = 1; tensor = 4; %s"), keys);
    return evaluation_of(config_of(GPT(3), 1, config)).memory[0].activation_bytes -
           evaluation_of(config_of(GPT(2), 1, config)).memory[0].activation_bytes;
}

TEST(a_block_keeps_what_its_recomputation_needs)
{
    /* Korthikanti et al., table 2: 2sbh, and a quarter of that once it is cut along the sequence. */
    ck_assert_int_eq(bytes_a_block("recompute = 'full';"), STATE_BYTES);
    ck_assert_int_eq(bytes_a_block("recompute = 'full'; sequence = true;"), STATE_BYTES / 4);
    /* Two norms and two sums whole; qkv (3), the context (1), and the activation's input and output (8) cut.
     * That is their 10 + 24/t bytes, less the masks of two dropouts. */
    ck_assert_int_eq(bytes_a_block("recompute = 'selective';"), (INT64_C(4) + 12 / 4) * STATE_BYTES);
}

TEST(a_parallel_configuration_is_saved_in_the_short_form_until_it_is_changed)
{
    struct mapping *mapping = config_of(
        GPT(4), 8,
        "bucket = 4000; " TRAIN(
            "tensor = 2; pipeline = 2; interleave = 2; zero = 1; sequence = true; recompute = 'full';"));
    for (int is_changed = 0; is_changed < 2; is_changed++) {
        const struct setting *saved = mapping_to_settings(mapping, test_arena());
        ck_assert_int_eq(setting_find(saved, "sets") != NULL, is_changed);
        struct error error;
        const struct mapping *again =
            mapping_from_settings(saved, mapping->workload, mapping->platform, test_arena(), &error);
        ASSERT_OK(again, error);
        ck_assert_double_eq(evaluation_of(again).timeline.latency_s,
                            evaluation_of(mapping).timeline.latency_s);
        mapping->layers[workload_find_layer(mapping->workload, "head")].recompute = true;
    }
}

TEST_LOOP(any_network_expands_into_a_mapping_that_passes_the_checker, 20)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.mode = MODE_TRAINING;
    const struct parallel parallel = {.data = workload->batch % 2 == 0 ? 2 : 1,
                                      .tensor = 2,
                                      .pipeline = blocks_find(workload, test_arena()).count > 1 ? 2 : 1,
                                      .recompute = (enum recomputation)(_i % 3),
                                      .sequence = _i % 2};
    struct error error;
    const struct mapping *mapping =
        parallel_expand(&parallel, &run_settings, workload, problem_platform(STAR(8)), (struct place){0},
                        test_arena(), &error);
    ASSERT_OK(mapping, error);
    const struct evaluation evaluation = evaluation_of(mapping);
    ck_assert_double_ge(evaluation.timeline.latency_s * (1 + 1e-9), evaluation.metrics.lower_bound_s);
}

static const char *const refusals[][2] = {
    {TRAIN("data = 4; tensor = 4;"), ":2: data 4 x tensor 4 x pipeline 1 is more than the 8 accelerators"},
    {TRAIN("tensor = 4611686018427387904; pipeline = 8;"), "keep tensor x pipeline to 8"},
    {TRAIN(""), "write data = 6, or give --batch 16"},
    {TRAIN("data = 2; micro_batch = 4;"), "write a divisor of 6 for micro_batch"},
    {TRAIN("pipeline = 8;"), "write pipeline = 4 or less"},
    {TRAIN("pipeline = 2; interleave = 3;"), "write interleave = 2 or less"},
    {TRAIN("data = 2; interleave = 2;"), "interleave needs a pipeline"},
    {TRAIN("tensor = 8;"), "4 key heads (G), too few for 8 tensor ranks; write tensor = 4"},
    {TRAIN("zero = 4;"), "no ZeRO stage 4"},
    {TRAIN("data = 1; design = 'other';"), "write design = \"unit\""},
    {"microbatches = 2;" TRAIN(""), "write micro_batch"},
    {"sets = ();" TRAIN(""), "write one of the two"},
    {"zero = 1;" TRAIN("zero = 1;"), "write it once"},
    {"parallel = { recompute = 'full'; };", "recompute matters only in training"},
    {"overlap = true;", "or parallel = { ... }"},
};

TEST(a_refusal_gives_numbers_that_would_work)
{
    for (int r = 0; r < LENGTH(refusals); r++) {
        struct error error;
        ck_assert_ptr_null(try_config(GPT(4), 12, refusals[r][0], &error));
        ASSERT_CONTAINS(message_of(&error), refusals[r][1]);
    }
}
