/* The gpu model by hand, on a GPU of round figures, and its bounds against seeded cuts. */
#include "mapping/bound/share.h"
#include "sim/base/random.h"
#include "sim/platform/designs/model.h"
#include "sim/platform/readers/readers.h"
#include "sim/workload/gradient.h"
#include "tests/sim/platform/sample.h"

/* Each of four multiprocessors does a 16-bit MAC a second. Nothing else takes time until a test says so. */
static struct design gpu_with(const char *changes)
{
    struct setting *entry = test_settings(
        "name = \"g\"; model = \"gpu\"; multiprocessors = 4; peak = \"8FLOP/s\"; peak_fp32 = \"2FLOP/s\";"
        "memory_bandwidth = \"1000TB/s\"; load_bandwidth = \"1000TB/s\"; store_bandwidth = \"1000TB/s\";"
        "launch = \"0s\"; step = \"0s\"; wave = \"0s\"; split = \"0s\"; tail_share = 1; exposed_share = 0;"
        "tensor_efficiency = 1; plain_efficiency = 1; memory_efficiency = 1;");
    const struct setting *changed = test_settings(changes);
    EACH (key, changed->children)
        setting_add_copy(entry, (*key)->name, *key, test_arena());
    struct design design;
    struct error error;
    ASSERT_OK(design_read(entry, &design, &(name_list){0}, test_arena(), &error), error);
    return design;
}

static double time_with(const char *changes, struct work work)
{
    const struct design design = gpu_with(changes);
    return design_time_s(&design, &work);
}

static struct work products(int64_t groups, int64_t m, int64_t n, int64_t k)
{
    return (struct work){.kind = WORK_MACS,
                         .extents = {m, groups, n, k, 1, 1, 1, 1},
                         .row_stride = 1,
                         .column_stride = 1,
                         .macs = groups * m * n * k,
                         .points = groups * m * n * k,
                         .input_bytes = 2 * groups * m * k,
                         .weight_bytes = 2 * groups * n * k,
                         .output_bytes = 2 * groups * m * n,
                         .element_bits = 16};
}

static const double SMALLEST_STEP = 32.0 * 64 * 32; /* the MACs of the smallest tile on 64 bytes of the sum */

TEST(a_product_pays_for_whole_tiles_and_whole_waves)
{
    ASSERT_NEAR(time_with("", products(1, 1, 1, 1)), SMALLEST_STEP);
    ASSERT_NEAR(time_with("", products(4, 32, 64, 32)), SMALLEST_STEP);
    ASSERT_NEAR(time_with("", products(5, 32, 64, 32)), 2.0 * SMALLEST_STEP);
    /* 1.25 waves, and half of the 0.75 that are idle. */
    ASSERT_NEAR(time_with("tail_share = 0.5;", products(5, 32, 64, 32)), 1.625 * SMALLEST_STEP);
    ASSERT_NEAR(time_with("launch = \"7s\"; wave = \"10s\";", products(5, 32, 64, 32)),
                2.0 * SMALLEST_STEP + 27);
}

TEST(a_long_sum_is_split_only_where_that_helps)
{
    /* One tile of 8 steps: 2 on each multiprocessor, or all on one. */
    ASSERT_NEAR(time_with("split = \"100s\";", products(1, 32, 64, 256)), 2.0 * SMALLEST_STEP + 100);
    ASSERT_NEAR(time_with("split = \"1000000s\";", products(1, 32, 64, 256)), 8.0 * SMALLEST_STEP);
}

TEST(memory_and_arithmetic_overlap_in_part)
{
    /* 4 x 2 x (1,024 + 2,048 + 2,048) = 40,960 bytes take 131,072 s, twice the arithmetic. */
    const struct work work = products(4, 32, 64, 32);
    ASSERT_NEAR(time_with("memory_bandwidth = \"0.3125B/s\";", work), 131072.0);
    ASSERT_NEAR(time_with("memory_bandwidth = \"0.3125B/s\"; exposed_share = 0.5;", work), 131072 * 1.125);
}

TEST(each_type_has_its_rate)
{
    static const struct {
        const char *dtype;
        double peak;
    } types[] = {{"bf16", 8}, {"fp32", 2}, {"tf32", 4}, {"fp64", 1}, {"fp8", 8}, {"int8", 16}, {"int16", 2}};
    struct error error;
    for (int i = 0; i < LENGTH(types); i++) {
        const struct dtype *dtype = dtype_find(types[i].dtype, (struct place){0}, &error);
        struct work work = products(4, 256, 256, 64);
        work.element_bits = dtype->bits;
        work.element_format = dtype->format;
        ASSERT_NEAR(time_with("peak_tf32 = \"4FLOP/s\"; peak_int8 = \"16FLOP/s\";", work),
                    2.0 * (double)work.macs / types[i].peak);
    }
}

TEST(a_convolution_is_padded_on_tensor_cores_and_transformed_off_them)
{
    struct work work = products(1, 128, 64, 48); /* four of the smallest tiles; 3 channels under 4 x 4 */
    work.extents[ROLE_IN_CHANNEL] = 3;
    work.extents[ROLE_KERNEL_ROW] = work.extents[ROLE_KERNEL_COLUMN] = 4;
    ASSERT_NEAR(time_with("", work), 32.0 * 64 * 8 * 16);
    work.element_bits = 32; /* 4 s a MAC */
    ASSERT_NEAR(time_with("winograd_gain = 2;", work), 32.0 * 64 * 48 * 4 / 2);
    ASSERT_NEAR(time_with("winograd_gain = 2;", second_factor_work(&work)),
                time_with("winograd_gain = 1;", second_factor_work(&work)) / 2);
    work.row_stride = 2;
    ASSERT_NEAR(time_with("winograd_gain = 2;", work), 32.0 * 64 * 48 * 4);
    work.is_backward = true;
    ASSERT_NEAR(time_with("stride_cost = 3;", work), 32.0 * 64 * 48 * 4 * 3);
}

TEST(fp8_has_an_efficiency_of_its_own)
{
    struct work work = products(4, 256, 256, 64);
    ASSERT_NEAR(time_with("fp8_efficiency = 0.5;", work), (double)work.macs / 4);
    work.element_bits = 8;
    ASSERT_NEAR(time_with("fp8_efficiency = 0.5;", work), (double)work.macs / 2);
    work.element_format = NUMBER_INTEGER;
    ASSERT_NEAR(time_with("fp8_efficiency = 0.5;", work), (double)work.macs / 4);
}

static const struct layer unmasked = {.fusion = FUSION_ATTENTION};
static const struct layer half_masked = {.fusion = FUSION_ATTENTION, .masked_share = 0.5};

/* Heads have 8 channels, so a query and a key make 16 MACs, and a key and its value have 32 bytes. */
static struct work attention(int64_t samples, int64_t heads, int64_t key_heads, int64_t queries, int64_t keys)
{
    struct work work = products(2 * samples * heads, queries, 8, keys);
    work.extents[ROLE_BATCH] = 1;
    work.extents[ROLE_COLUMN] = queries;
    work.layer = queries == 1 ? &unmasked : &half_masked;
    work.samples = samples;
    work.key_sets = samples * key_heads;
    return work;
}

static const double BLOCK = 64.0 * 64 * 16; /* the MACs of 64 queries on 64 keys */

static double attention_with(const char *changes, struct work work)
{
    struct setting *entry = test_settings(changes);
    const struct setting *free_of_cost =
        test_settings("attention_efficiency = 1; attention_launch = \"0s\"; attention_wave = \"0s\"; "
                      "attention_split = \"0s\";"
                      "attention_regroup = \"0s\"; attention_tile_bandwidth = \"1000TB/s\";");
    EACH (key, free_of_cost->children)
        if (!setting_find(entry, (*key)->name))
            setting_add_copy(entry, (*key)->name, *key, test_arena());
    return time_with(setting_format(entry, test_arena()), work);
}

TEST(fused_attention_skips_masked_scores_and_makes_them_again_backward)
{
    /* Four heads of 8 tiles make 8 waves. A tile meets 4 blocks of keys on average, and 5 backward. */
    struct work work = attention(1, 4, 4, 512, 512);
    ASSERT_NEAR(attention_with("attention_efficiency = 0.8;", work), 8 * 4 * BLOCK / 0.8);
    work.is_backward = true;
    ASSERT_NEAR(attention_with("attention_efficiency = 0.8;", work), 8 * 5 * BLOCK / 0.8);
}

TEST(a_lone_wave_of_attention_waits_for_the_tile_that_meets_all_keys)
{
    ASSERT_NEAR(attention_with("", attention(1, 1, 1, 256, 256)), 4 * BLOCK);
}

TEST(heads_that_share_their_keys_share_a_tile)
{
    ASSERT_NEAR(attention_with("", attention(4, 32, 1, 1, 64)), BLOCK);
    ASSERT_NEAR(attention_with("", attention(4, 32, 32, 1, 64)), 32 * BLOCK);
    /* Two waves of tiles with 16 rows of 32 bytes. */
    ASSERT_NEAR(attention_with("attention_launch = \"7s\"; attention_wave = \"10s\";"
                               "attention_tile_bandwidth = \"1B/s\";",
                               attention(4, 32, 2, 1, 64)),
                7 + 2 * (BLOCK + 10 + 512));
}

TEST(a_decoding_step_splits_its_keys_only_where_that_helps)
{
    ASSERT_NEAR(attention_with("attention_split = \"100s\";", attention(1, 1, 1, 1, 256)), BLOCK + 100);
    ASSERT_NEAR(attention_with("attention_split = \"1000000s\";", attention(1, 1, 1, 1, 256)), 4 * BLOCK);
}

TEST(queries_are_regrouped_only_with_several_samples_key_heads_and_heads_of_each)
{
    const char *regroup = "attention_regroup = \"9s\";";
    ASSERT_NEAR(attention_with(regroup, attention(2, 4, 2, 1, 64)), BLOCK + 9);
    ASSERT_NEAR(attention_with(regroup, attention(1, 4, 2, 1, 64)), BLOCK);
    ASSERT_NEAR(attention_with(regroup, attention(2, 4, 1, 1, 64)), BLOCK);
    ASSERT_NEAR(attention_with(regroup, attention(2, 2, 2, 1, 64)), BLOCK);
}

TEST(a_prefill_stores_its_keys_but_its_backward_pass_does_not)
{
    /* 2 key heads x 64 keys x 32 B are read and written, at half of 1,024 B/s. */
    const char *memory = "memory_bandwidth = \"1024B/s\"; attention_cache_efficiency = 0.5;";
    struct work work = attention(1, 4, 2, 64, 64);
    ASSERT_NEAR(attention_with(memory, work), BLOCK + 16);
    work.is_backward = true;
    ASSERT_NEAR(attention_with(memory, work), 2 * BLOCK); /* its longest tile does 1.25 blocks */
}

#define STREAMS                                                                                           \
    "memory_bandwidth = \"100B/s\"; vector_launch = \"1s\"; vector_efficiency = 1; norm_launch = \"2s\";" \
    "norm_efficiency = 0.25; activation_launch = \"3s\"; activation_efficiency = 0.5;"

TEST(work_without_macs_streams_at_the_rate_of_its_kind)
{
    const struct layer softmax = {.statistic_count = 2};
    ASSERT_NEAR(time_with(STREAMS, (struct work){.kind = WORK_VECTOR, .input_bytes = 1000}), 11.0);
    ASSERT_NEAR(time_with(STREAMS, (struct work){.kind = WORK_NORM, .input_bytes = 1000}), 42.0);
    ASSERT_NEAR(time_with(STREAMS, (struct work){.kind = WORK_ACTIVATION, .input_bytes = 1000}), 23.0);
    ASSERT_NEAR(time_with(STREAMS, (struct work){&softmax, WORK_VECTOR, .input_bytes = 1000}), 23.0);
    /* What just fills the cache saves half of its share. */
    ASSERT_NEAR(time_with(STREAMS "cache = 1000; cache_share = 0.4;",
                          (struct work){.kind = WORK_VECTOR, .input_bytes = 1000}),
                9.0);
}

TEST(the_stack_scales_kernels)
{
    const struct work sum = {.kind = WORK_VECTOR, .input_bytes = 1000};
    ASSERT_NEAR(time_with(STREAMS "vector_factor = 3; product_factor = 7;", sum), 31.0);
    ASSERT_NEAR(time_with(STREAMS, (struct work){.kind = WORK_VECTOR}), 0.0);
    ASSERT_NEAR(time_with("vector_factor = 3; product_factor = 7;", products(1, 1, 1, 1)),
                7.0 * SMALLEST_STEP);
}

TEST(a_weight_gradient_pays_for_being_added_up)
{
    /* Three passes over 1,000 B at 100 B/s. */
    struct work work = products(1, 1, 1, 1);
    work.gradient_bytes = 1000;
    ASSERT_NEAR(time_with(STREAMS "accumulation = 3;", work) - time_with(STREAMS, work), 30.0);
}

TEST(a_share_above_one_is_refused)
{
    ASSERT_CONTAINS(
        sample_refusal(
            "designs = { name = 'unit'; model = 'gpu'; multiprocessors = 1; peak = '1FLOP/s';"
            "peak_fp32 = '1FLOP/s'; memory_bandwidth = '1B/s'; tail_share = 2; };" ACCELERATORS("a"),
            NULL),
        "tail_share is 2; write a number from 0 to 1");
}

static const struct platform *platform_with(const char *designs, const char *name)
{
    const struct platform_options options = {.design_folder = TEST_ROOT "/platforms/designs"};
    const char *text =
        arena_printf(test_arena(), "%s accelerators = { name = \"x\"; design = \"%s\"; };", designs, name);
    struct error error;
    const struct setting *root =
        platform_translate(test_file("one.cfg", text), &options, test_arena(), &error);
    ASSERT_OK(root, error);
    const struct platform *platform = platform_from_settings(root, (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

TEST(an_entry_without_a_model_is_merged_over_the_shipped_design_or_a_file)
{
    const struct work work = products(1, 512, 512, 512);
    const double plain_s = design_time_s(platform_with("", "a100")->designs.items, &work);
    const struct platform *merged =
        platform_with("designs = { name = \"a100\"; product_factor = 2; };", "a100");
    ck_assert_int_eq(merged->designs.count, 1);
    ck_assert_int_eq(merged->nodes.items[0].memory_bytes, INT64_C(80) << 30);
    ASSERT_NEAR(design_time_s(merged->designs.items, &work), 2 * plain_s);

    test_file("chip.cfg",
              "design = { name = \"c\"; model = \"roofline\"; peak = \"1FLOP/s\"; }; memory = 5;");
    merged =
        platform_with("designs = { name = \"mine\"; from = \"chip.cfg\"; peak = \"2FLOP/s\"; };", "mine");
    ck_assert_int_eq(merged->nodes.items[0].memory_bytes, 5);
    ASSERT_NEAR(design_time_s(merged->designs.items, &work), (double)work.macs);
}

TEST_LOOP(no_part_of_a_product_beats_its_share_of_the_bounds, 3)
{
    static const char *const names[] = {"a100", "h100", "v100"};
    const struct design *design = platform_with("", names[_i])->designs.items;
    const struct layer layer = {0};
    struct random random = random_seeded(1);
    for (int trial = 0; trial < 300; trial++) {
        int sizes[4];
        int kept[4];
        for (int i = 0; i < 4; i++) {
            sizes[i] = random_between(&random, 1, 1 << random_below(&random, i == 0 ? 6 : 17));
            kept[i] = random_chance(&random, 0.5) ? sizes[i] : random_between(&random, 1, sizes[i]);
        }
        struct work whole = products(sizes[0], sizes[1], sizes[2], sizes[3]);
        whole.layer = &layer;
        const struct work part = products(kept[0], kept[1], kept[2], kept[3]);
        const double scaled_s = design_time_s(design, &part) * (double)whole.macs / (double)part.macs;
        ck_assert_double_ge(scaled_s, design_least_time_s(design, &whole));
        ASSERT_NEAR(design_share_s(design, &whole), design_least_time_s(design, &whole));
    }
}

TEST_LOOP(no_part_of_attention_beats_its_share_of_the_bounds, 3)
{
    static const char *const names[] = {"a100", "h100", "v100"};
    const struct design *design = platform_with("", names[_i])->designs.items;
    struct random random = random_seeded(1);
    for (int trial = 0; trial < 300; trial++) {
        const int samples = random_between(&random, 1, 64);
        const int keys = random_between(&random, 1, 1 << random_below(&random, 15));
        const int queries = random_chance(&random, 0.5) ? 1 : keys;
        struct work whole = attention(samples, 32, 8, queries, keys);
        struct work part = attention(random_between(&random, 1, samples), 8, 2,
                                     random_between(&random, 1, queries), random_between(&random, 1, keys));
        part.layer = whole.layer;
        part.is_backward = whole.is_backward = random_chance(&random, 0.5);
        ck_assert_double_ge(design_time_s(design, &part) * (double)whole.macs / (double)part.macs,
                            design_least_time_s(design, &whole));
    }
}

TEST(the_h200_differs_from_the_h100_only_in_its_memory)
{
    const struct design *h200 = platform_with("", "h200")->designs.items;
    const struct design *h100 =
        platform_with("designs = { name = \"h100\"; memory_bandwidth = \"4.8TB/s\"; };", "h100")
            ->designs.items;
    ck_assert_mem_eq(h200->parameters, h100->parameters, gpu_model.parameters_size);
    ck_assert_str_eq(h200->calibration->borrowed_from, "h100");
    ASSERT_NEAR(h200->calibration->mean_error, h100->calibration->mean_error);
}

TEST(a_roofline_has_a_peak_for_each_type_or_one_for_all)
{
    static const struct {
        const char *dtype;
        double peak;
    } types[] = {{"fp16", 165e12},  {"bf16", 165e12},  {"fp32", 82.6e12}, {"tf32", 82.6e12},
                 {"fp64", 1.29e12}, {"fp8", 330.3e12}, {"int8", 660.6e12}};
    for (int i = 0; i < LENGTH(types); i++) {
        const struct dtype *dtype = dtype_find(types[i].dtype, (struct place){0}, &(struct error){0});
        struct work work = products(1, 10000, 10000, 10000);
        work.element_bits = dtype->bits;
        work.element_format = dtype->format;
        ASSERT_NEAR(design_time_s(platform_with("", "rtx4090")->designs.items, &work), 2e12 / types[i].peak);
        ASSERT_NEAR(design_time_s(platform_with("", "tpu-v4")->designs.items, &work), 2e12 / 275e12);
    }
}
