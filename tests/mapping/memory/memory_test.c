#include "mapping/file/file.h"
#include "tests/mapping/problem.h"

#define HEAVY NETWORK("[1, 256, 4, 4]", "{ name = 'c1'; op = 'conv'; out = 256; kernel = 1; }")
#define FOUR_CONVS NETWORK("[1, 16, 32, 32]", CONV("c1") "," CONV("c2") "," CONV("c3") "," CONV("c4"))

static const int64_t map_bytes = 32768;
static const int64_t kernel_bytes = 4608;

static struct memory_use first_peak(const char *platform, const char *workload, const char *mapping)
{
    return problem_evaluate(platform, workload, mapping).memory[0];
}

TEST(a_chain_holds_all_its_weights_and_two_maps)
{
    const struct memory_use use = first_peak(FULL(2), FOUR_CONVS, ONE_SET("a0", "{ name = '*'; }"));
    ck_assert_int_eq(use.weight_bytes, 4 * kernel_bytes);
    ck_assert_int_eq(use.peak_bytes, 4 * kernel_bytes + 2 * map_bytes);
}

TEST(a_shortcut_keeps_its_map_alive)
{
    const char *network = NETWORK(
        "[1, 16, 32, 32]", CONV("c1") "," CONV("c2") ", { name = 'sum'; op = 'add'; from = ['c2', 'x']; }");
    const struct memory_use use = first_peak(FULL(2), network, ONE_SET("a0", "{ name = '*'; }"));
    ck_assert_int_eq(use.activation_bytes, 3 * map_bytes);
    ck_assert_int_eq(use.layer, 1);
}

TEST(an_activation_works_in_place)
{
    const char *network =
        NETWORK("[1, 1]", "{ name = 'fc'; op = 'linear'; out = 1000; }, { name = 'act'; op = 'relu'; }");
    ck_assert_int_eq(first_peak(FULL(2), network, ONE_SET("a0", "{ name = 'fc'; }")).activation_bytes, 2002);
}

TEST(shared_weights_are_held_once)
{
    const char *network = NETWORK("[1, 8]", "{ name = 'f'; op = 'linear'; out = 8; },"
                                            "{ name = 'g'; op = 'linear'; out = 8; share_weights = 'f'; }");
    ck_assert_int_eq(first_peak(FULL(2), network, ONE_SET("a0", "{ name = '*'; }")).weight_bytes, 128);
}

TEST(shared_shards_buffer_two_pieces)
{
    const struct memory_use use =
        first_peak(FULL(4), HEAVY, ONE_SET("a[0-3]", "{ name = 'c1'; es = { H = 4; }; ss = 'Cout'; }"));
    ck_assert_int_eq(use.weight_bytes + use.buffer_bytes, 2 * 131072 / 4);
}

TEST(streamed_weights_take_two_buffers_with_overlap_and_one_without)
{
#define STREAMED ONE_SET("a0", "{ name = '*'; weights = 'stream'; }")
    ck_assert_int_eq(first_peak(FULL(2) HOST, FOUR_CONVS, STREAMED).peak_bytes,
                     2 * map_bytes + 2 * kernel_bytes);
    ck_assert_int_eq(first_peak(FULL(2) HOST, FOUR_CONVS, "overlap = false;" STREAMED).peak_bytes,
                     2 * map_bytes + kernel_bytes);
}

TEST(what_does_not_fit_is_named_with_its_bytes)
{
    const struct mapping *mapping =
        problem_mapping(UNITS(1, "100kB"), HEAVY, ONE_SET("a0", "{ name = 'c1'; }"));
    struct error error = {0};
    struct evaluation evaluation;
    ck_assert(!mapping_evaluate(mapping, &(struct evaluation_options){EVALUATE_ALL}, &evaluation,
                                test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    /* 131,072 B of weights, and 8,192 B in and out. */
    ASSERT_CONTAINS(message_of(&error), "a0 runs out of memory at layer \"c1\": it needs 147,456 bytes");
    ASSERT_CONTAINS(message_of(&error), "has 100,000");
}

#define DECODER "transformer = { layers = 1; hidden = 8; heads = 2; vocabulary = 16; positions = 32; };"

static const struct workload *decoder(void)
{
    struct error error = {0};
    const struct workload *workload = workload_read(
        test_file("decoder.cfg", DECODER),
        &(struct workload_options){.batch = 4, .sequence = 8, .decodes = true}, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

TEST_LOOP(the_cache_of_every_microbatch_stays, 2)
{
    struct error error = {0};
    const char *text =
        arena_printf(test_arena(), "microbatches = %d;" ONE_SET("a0", "{ name = '*'; }"), 1 + 3 * _i);
    const struct mapping *mapping = mapping_from_settings(problem_settings(text), decoder(),
                                                          problem_platform(FULL(1)), test_arena(), &error);
    ASSERT_OK(mapping, error);
    /* 4 samples x keys and values x 8 tokens x 8 wide x 2 B, beside all weights but 31 of the 32
     * positions. */
    ck_assert_int_eq(evaluation_of(mapping).memory[0].weight_bytes,
                     2 * mapping->workload->parameters - INT64_C(31) * 16 + 1024);
}

TEST(a_decode_step_cannot_be_trained)
{
    struct error error = {0};
    ck_assert(!mapping_from_settings(problem_settings("mode = 'training';" ONE_SET("a0", "{ name = '*'; }")),
                                     decoder(), problem_platform(FULL(1)), test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "leave out --decode");
}
