#include "tests/mapping/problem.h"

#include "mapping/search/efftra/chain.h"

enum { SECTIONS = 5, DEVICES = 4 };

struct toy {
    double work_s[SECTIONS], weight_s[SECTIONS], handover_s[SECTIONS + 1], slowness[DEVICES];
    int room;
};

/* Variant 1 is slower and holds more. */
static struct stage_cost toy_cost(void *context, struct stage_spec stage)
{
    const struct toy *toy = context;
    double work_s = 0;
    double weight_s = 0;
    for (int section = stage.first; section < stage.end; section++) {
        work_s += toy->work_s[section] * (1 + 0.3 * stage.variant) / stage.devices;
        weight_s +=
            toy->weight_s[section] * (stage.devices - 1) / stage.devices * toy->slowness[stage.offset];
    }
    const double handover_s = fmax(toy->handover_s[stage.first], toy->handover_s[stage.end]) / stage.devices;
    return (struct stage_cost){work_s,
                               work_s + handover_s,
                               fmax(work_s, handover_s),
                               2 * work_s / 3,
                               weight_s,
                               toy->room * stage.devices * (1 + 2 * stage.variant) /
                                   (stage.end - stage.first)};
}

/* The step time of a given partition, written apart from the dynamic program. */
static double chain_step_s(const struct chain *chain, const struct stage_spec *stages, int count)
{
    double latency_s = 0;
    double period_s = 0;
    double exposed_s = 0;
    double backward_before_s = 0;
    for (int s = 0; s < count; s++) {
        const struct stage_cost cost = chain->cost(chain->context, stages[s]);
        if (cost.most_in_flight < chain->microbatches &&
            (chain->schedule->flushes || cost.most_in_flight < count - s))
            return INFINITY;
        latency_s += cost.latency_s;
        period_s = fmax(period_s, cost.period_s);
        exposed_s = fmax(exposed_s, cost.exposed_s - backward_before_s);
        backward_before_s += cost.backward_s;
    }
    return chain->is_steady ? period_s + 1e-6 * latency_s
                            : latency_s + (chain->microbatches - 1) * period_s + exposed_s;
}

static double brute_force_s(const struct chain *chain, struct stage_spec *stages, int count)
{
    const int first = count == 0 ? 0 : stages[count - 1].end;
    const int offset = count == 0 ? 0 : stages[count - 1].offset + stages[count - 1].devices;
    if (first == SECTIONS)
        return chain->uses_all && offset < DEVICES ? INFINITY : chain_step_s(chain, stages, count);
    double least_s = INFINITY;
    for (int end = first + 1; end <= SECTIONS; end++) {
        for (int choice = 0; choice < 2 * (DEVICES - offset); choice++) {
            stages[count] = (struct stage_spec){first, end, offset, 1 + choice / 2, choice % 2};
            least_s = fmin(least_s, brute_force_s(chain, stages, count + 1));
        }
    }
    return least_s;
}

TEST_LOOP(the_dynamic_program_equals_brute_force, 100)
{
    struct random random = random_seeded((uint64_t)_i);
    struct toy toy = {.room = random_between(&random, 2, 8)};
    double least_work_s[SECTIONS + 1] = {0};
    for (int section = 0; section < SECTIONS; section++) {
        toy.work_s[section] = random_unit(&random);
        toy.weight_s[section] = 8 * pow(random_unit(&random), 3);
        toy.handover_s[section] = section > 0 ? pow(random_unit(&random), 3) : 0;
        toy.slowness[section % DEVICES] = 0.5 + random_unit(&random);
        least_work_s[section + 1] = least_work_s[section] + toy.work_s[section];
    }
    const struct chain chain = {SECTIONS,
                                DEVICES,
                                {(int[]){1, 2, 3, 4}, 4},
                                2,
                                random_between(&random, 1, 6),
                                schedule_named(_i % 3 == 0 ? "gpipe" : "1f1b"),
                                _i % 4 == 0,
                                _i % 5 == 0,
                                least_work_s,
                                toy_cost,
                                &toy};
    struct stage_spec stages[SECTIONS];
    const double least_s = brute_force_s(&chain, stages, 0);
    ck_assert(isfinite(least_s));
    const struct partition partition = chain_solve(&chain, _i % 2 ? INFINITY : 1.01 * least_s, test_arena());
    ASSERT_NEAR(partition.step_s, least_s);
    ASSERT_NEAR(chain_step_s(&chain, partition.stages.items, partition.stages.count), least_s);
}

TEST(a_step_is_fill_and_drain_the_slowest_stage_and_the_reduction_that_shows)
{
    /* Stages of 3 s and, on two devices, 1 s with a reduction of 5 s, of which the first's backward hides
     * 2. */
    struct toy toy = {.work_s = {3, 2}, .weight_s = {0, 10}, .slowness = {1, 1}, .room = 9};
    const struct chain chain = {
        2, 3, .microbatches = 4, .schedule = schedules, .cost = toy_cost, .context = &toy};
    ASSERT_NEAR(chain_step_s(&chain, (struct stage_spec[]){{0, 1, 0, 1}, {1, 2, 1, 2}}, 2), 4 + 3 * 3 + 3.0);
}

TEST(an_interrupted_program_tries_no_more_stages)
{
    struct toy toy = {.work_s = {3, 2}, .slowness = {1, 1}, .room = 9};
    volatile sig_atomic_t stop = 0;
    const struct chain chain = {2,
                                1,
                                {(int[]){1}, 1},
                                .variant_count = 1,
                                .microbatches = 1,
                                .schedule = schedules,
                                .least_work_s = (double[]){0, 3, 5},
                                .cost = toy_cost,
                                .context = &toy,
                                .stop = &stop};
    ASSERT_NEAR(chain_solve(&chain, INFINITY, test_arena()).step_s, 3 + 2.0);
    stop = 1;
    ck_assert_int_eq(chain_solve(&chain, INFINITY, test_arena()).stages.count, 0);
}

#define MACHINE(memory) \
    UNITS(4, memory) "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; });"

/* Four layers of 1 ms a sample forwards and 2 ms back. */
#define LAYERS(weights)                                                                             \
    "blocks = { b = { layers = { name = 'l'; op = 'measured'; forward = '8ms'; weights = '" weights \
    "'; output = 0; }; }; };" NETWORK("[8, 1]", "{ name = 's'; block = 'b'; repeat = 4; }")

static struct search_result train(const char *platform, const char *workload, const char *method)
{
    const struct search_result result = search_of(problem_workload(workload), problem_platform(platform),
                                                  (struct search_options){method, .trains = true});
    ck_assert_double_eq(evaluation_of(result.mapping).timeline.latency_s, result.metrics.latency_s);
    return result;
}

TEST(heavy_weights_call_for_a_pipeline_and_light_ones_for_data_parallelism)
{
    ASSERT_NEAR(train(MACHINE("1GB"), LAYERS("20MB"), "efftra").metrics.latency_s, (8 + 3) * 3e-3);
    ASSERT_NEAR(train(MACHINE("1GB"), LAYERS("0B"), "efftra").metrics.latency_s, 8 * 3e-3);
}

TEST(gpipe_and_data_take_their_own_best_number_of_microbatches)
{
    /* GPipe recomputes. Data parallelism starts its first bucket of 40 MB after 16 ms, and two take 120
     * ms. */
    const struct search_result gpipe = train(MACHINE("1GB"), LAYERS("20MB"), "gpipe");
    ASSERT_NEAR(gpipe.metrics.latency_s, (8 + 3) * 4e-3);
    ck_assert_int_eq(gpipe.mapping->run_settings.microbatches, 8);
    const struct search_result data = train(MACHINE("1GB"), LAYERS("20MB"), "data");
    ASSERT_NEAR(data.baseline_s, 16e-3 + 120e-3);
    ASSERT_NEAR(data.metrics.latency_s, 8 * 12e-3); /* one accelerator has no gradients to send */
}

TEST(a_model_too_large_for_one_accelerator_gets_a_mapping_that_fits)
{
    /* Each layer takes 160 MB with its gradients and Adam's state. */
    const struct search_result result = train(MACHINE("170MB"), LAYERS("20MB"), "best");
    ck_assert(isinf(result.baseline_s));
    ck_assert_int_eq(result.mapping->sets.count, 4);
}

TEST_LOOP(a_model_too_large_for_all_says_what_it_needs, 4)
{
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {(const char *[]){"best", "efftra", "gpipe", "data"}[_i],
                                           .worker_count = 1, .trains = true};
    ck_assert(!search_run(problem_workload(LAYERS("20MB")), problem_platform(MACHINE("10MB")), &options,
                          &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "it needs ");
    ASSERT_CONTAINS(message_of(&error), "has 10,000,000; give it more accelerators");
}

TEST_LOOP(best_is_never_worse_than_the_three, 8)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct platform *platform = random_platform(&random);
    const struct search_result best = search_of(workload, platform, (struct search_options){.trains = true});
    ck_assert_double_eq(evaluation_of(best.mapping).timeline.latency_s, best.metrics.latency_s);
    for (const char *const *method = (const char *const[]){"efftra", "gpipe", "data", NULL}; *method;
         method++)
        ck_assert_double_le(best.metrics.latency_s,
                            search_of(workload, platform, (struct search_options){*method, .trains = true})
                                .metrics.latency_s);
}

static double steady_throughput_of(const struct mapping *mapping)
{
    struct error error = {0};
    struct evaluation evaluation;
    ASSERT_OK(mapping_evaluate(mapping, &(struct evaluation_options){EVALUATE_STEADY}, &evaluation,
                               test_arena(), &error),
              error);
    return evaluation.metrics.steady_throughput_per_s;
}

TEST(throughput_takes_a_pipeline_where_no_layer_can_be_cut)
{
    const char *network = "blocks = { b = { layers = { name = 'l'; op = 'measured'; forward = '1ms'; output "
                          "= '100kB'; }; }; };" NETWORK("[1, 1]", "{ name = 's'; block = 'b'; repeat = 8; }");
    const struct search_result result = search_of(problem_workload(network), problem_platform(MACHINE("1GB")),
                                                  (struct search_options){.objective = "throughput"});
    ASSERT_NEAR(steady_throughput_of(result.mapping), 500.0);
    ASSERT_NEAR(result.metrics.latency_s, 8e-3 + 3 * 100e-6);
}

TEST_LOOP(the_best_throughput_is_no_less_than_that_of_the_least_latency, 4)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct platform *platform = random_platform(&random);
    const struct search_result quickest =
        search_of(workload, platform, (struct search_options){.budget = 50});
    const struct search_result steadiest =
        search_of(workload, platform, (struct search_options){.objective = "throughput", .budget = 50});
    ck_assert_double_ge(steady_throughput_of(steadiest.mapping), steady_throughput_of(quickest.mapping));
}

TEST(the_estimate_of_a_step_counts_the_update)
{
    /* One device and no traffic: the estimate has nothing to miss. The update alone takes over 80 ms. */
    const struct search_result result = train(
        "designs = ({ name = 'd'; model = 'roofline'; peak = '1TFLOP/s'; memory_bandwidth = '1GB/s'; });"
        "accelerators = ({ name = 'a'; design = 'd'; memory = '1GB'; });",
        LAYERS("20MB"), "efftra");
    ck_assert_double_gt(result.metrics.latency_s, 8 * 12e-3 + 80e-3);
    ck_assert_double_eq_tol(result.estimate_s, result.metrics.latency_s, 1e-6);
}
