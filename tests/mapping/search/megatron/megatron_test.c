#include "mapping/search/megatron/enumerate.h"

#include "mapping/file/file.h"
#include "tests/mapping/problem.h"

#define SWITCHED(memory) \
    UNITS(4, memory) "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '20MB/s'; });"

static const struct workload *small_model(int64_t batch)
{
    const char *path =
        test_file("model.cfg",
                  "transformer = { layers = 4; hidden = 64; heads = 2; vocabulary = 64; positions = 16; };");
    struct error error;
    const struct workload *workload =
        workload_read(path, &(struct workload_options){batch}, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

static struct search_result train_with(const char *method, const struct workload *workload,
                                       const char *platform)
{
    return search_of(workload, problem_platform(platform),
                     (struct search_options){.method = method, .trains = true});
}

TEST(the_winner_is_the_best_of_all_configurations)
{
    const struct workload *workload = small_model(2);
    const struct platform *platform = problem_platform(SWITCHED("1GB"));
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.mode = MODE_TRAINING;
    const config_list configs = configs_enumerate(workload, platform, &run_settings, platform->designs.items,
                                                  NULL, 1.8, test_arena());
    ck_assert_int_gt(configs.count, MOST_RANKED_CONFIGS);
    double least_s = INFINITY;
    int sums = 0;
    EACH (config, configs) {
        struct error error;
        const struct mapping *mapping = parallel_expand(&config->parallel, &run_settings, workload, platform,
                                                        (struct place){0}, test_arena(), &error);
        ASSERT_OK(mapping, error);
        const double latency_s = evaluation_of(mapping).timeline.latency_s;
        /* With tensor ranks alone nothing overlaps, so the estimate's sum is the step. */
        if (config->parallel.data == 1 && config->parallel.pipeline == 1) {
            ck_assert_double_eq_tol(config->estimate.step_s / latency_s, 1, 0.02);
            sums++;
        }
        least_s = fmin(least_s, latency_s);
    }
    ck_assert_int_gt(sums, 0);
    ASSERT_NEAR(train_with("megatron", workload, SWITCHED("1GB")).metrics.latency_s, least_s);
}

#define EIGHT_SWITCHED \
    UNITS(8, "1GB") "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '100MB/s'; });"

/* The references are the replay and the exact model of memory, for every ZeRO stage, interleaved or not. */
TEST_LOOP(the_estimate_follows_replay_and_memory_with_data_and_pipeline_ranks, 2)
{
    const struct workload *workload = small_model(8);
    const struct platform *platform = problem_platform(EIGHT_SWITCHED);
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.mode = MODE_TRAINING;
    run_settings.schedule = schedule_named(_i == 0 ? "1f1b" : "gpipe");
    const config_list configs = configs_enumerate(workload, platform, &run_settings, platform->designs.items,
                                                  NULL, INFINITY, test_arena());
    bool seen[ZERO_WEIGHTS + 1][2] = {{false}};
    EACH (config, configs) {
        const struct parallel *parallel = &config->parallel;
        if (parallel->data != 2 || parallel->pipeline == 1 || parallel->micro_batch > 1)
            continue;
        struct error error;
        const struct mapping *mapping = parallel_expand(parallel, &run_settings, workload, platform,
                                                        (struct place){0}, test_arena(), &error);
        ASSERT_OK(mapping, error);
        const struct metrics real = evaluation_of(mapping).metrics;
        const double time_ratio = config->estimate.step_s / real.latency_s;
        const double memory_ratio = (double)config->estimate.peak_bytes / (double)real.peak_memory_bytes;
        /* The estimate leaves out most waiting for links, and only guesses the size of ZeRO's buffers. */
        const double most_memory_ratio = parallel->zero >= ZERO_GRADIENTS ? 1.12 : 1.02;
        ck_assert_msg(time_ratio > 0.85 && time_ratio < 1.05 && memory_ratio > 0.97 &&
                          memory_ratio < most_memory_ratio,
                      "time %.3f and memory %.3f of the real ones for %s", time_ratio, memory_ratio,
                      parallel_text(parallel, test_arena()));
        seen[parallel->zero][parallel->interleave > 1] = true;
    }
    for (int zero = ZERO_NONE; zero <= ZERO_WEIGHTS; zero++)
        ck_assert(seen[zero][false] && seen[zero][true]);
}

TEST(configurations_are_ranked_within_memory_and_the_first_is_saved)
{
    /* About 205,000 parameters of 16 bytes: no one accelerator holds them. */
    const struct workload *workload = small_model(8);
    const struct search_result result = train_with("megatron", workload, SWITCHED("1.3MB"));
    ck_assert(isinf(result.baseline_s));
    ck_assert_int_gt(result.config_count, 1);
    for (int p = 0; p < result.config_count; p++) {
        ck_assert_int_le(result.configs[p].peak_bytes, 1300000);
        ck_assert_double_ge(result.configs[p].latency_s, p > 0 ? result.configs[p - 1].latency_s : 0);
    }
    ck_assert_ptr_nonnull(setting_find(mapping_to_settings(result.mapping, test_arena()), "parallel"));
    ASSERT_NEAR(evaluation_of(result.mapping).timeline.latency_s, result.configs[0].latency_s);
    const double masked_macs =
        8 * 4 * 120 * 2 * 64; /* 120 scores of each sample in each block, in two products */
    /* 8 samples of 16 tokens; three passes over the MACs, on four accelerators that each do 1e9 a second. */
    ASSERT_NEAR(result.configs[0].tokens_per_s, 8 * 16 / result.metrics.latency_s);
    ASSERT_NEAR(result.configs[0].utilisation,
                3 * ((double)workload->macs - masked_macs) / 4e9 / result.metrics.latency_s);
}

TEST(best_takes_in_the_short_form)
{
    const struct workload *workload = small_model(2);
    const struct search_result best = train_with(NULL, workload, SWITCHED("1GB"));
    ck_assert_int_gt(best.config_count, 0);
    ck_assert_double_le(best.metrics.latency_s, best.configs[0].latency_s);
}

TEST(where_no_configuration_fits_the_nearest_says_what_it_needs)
{
    const struct search_options options = {.method = "megatron", .trains = true, .worker_count = 1};
    struct search_result result;
    struct error error;
    ck_assert(!search_run(small_model(4), problem_platform(SWITCHED("100kB")), &options, &result,
                          test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "100,000");
}
