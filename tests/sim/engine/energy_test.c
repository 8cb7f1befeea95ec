/* Energy, on a timeline of 10 s: a0 computes for 4 s and sends 1 GB to a1, which does not compute. */
#include "sim/engine/energy.h"

#include "tests/sim/platform/sample.h"

#define PAIR(hot, cool, link)                                                                              \
    "designs = ({ name = 'hot'; model = 'systolic'; " hot " }, { name = 'cool'; model = 'systolic'; " cool \
    " });\n"                                                                                               \
    "accelerators = ({ name = 'a'; count = 2; memory = 1; designs = ['hot', 'cool']; });\n"                \
    "links = { ends = ['a0', 'a1']; bandwidth = '1GB/s'; " link " };"

static const char unstated[] = PAIR("", "", "");
static const char stated[] = PAIR("power = '0.1kW'; idle_power = '20W';", "power = '50W'; idle_power = '5W';",
                                  "power = '500mW'; energy_per_bit = '5pJ/b';");

static struct energy energy_on(const char *text, const char *override, const int *designs)
{
    static const struct accelerator_time times[] = {{.compute_s = 4, .idle_s = 6},
                                                    {.waiting_s = 1, .idle_s = 9}};
    static const struct channel_use channels[] = {{.bytes = 1000000000}, {0}};
    const struct timeline timeline = {.latency_s = 10, .accelerators = times, .channels = channels};
    return energy_of(sample_platform(text, override), designs, task_graph_create(test_arena()), &timeline);
}

TEST(energy_is_power_times_time_and_bits_times_their_energy)
{
    const struct energy energy = energy_on(stated, NULL, (int[]){0, NONE});
    ck_assert(energy.is_known);
    ASSERT_NEAR(energy.compute_j, 100 * 4.0);
    /* With no design chosen, a1 takes the one that idles at 5 W. */
    ASSERT_NEAR(energy.idle_j, 20 * 6 + 5 * 10.0);
    ASSERT_NEAR(energy.link_j, 0.5 * 10 + 8e9 * 5e-12);
    ASSERT_NEAR(energy.total_j, 400 + 170 + 5.04);
}
END_TEST

TEST(energy_is_unknown_until_a_figure_is_stated)
{
    ck_assert(!energy_on(unstated, NULL, NULL).is_known);
    const struct energy energy = energy_on(unstated, "link.energy_per_bit=40pJ/B", NULL);
    ck_assert(energy.is_known);
    ASSERT_NEAR(energy.total_j, 1e9 * 40e-12);
    ASSERT_NEAR(energy_on(unstated, "hot.power=3W", (int[]){0, 0}).total_j, 3 * 4.0);
}
END_TEST

TEST(power_needs_a_unit_and_idle_power_needs_power)
{
    ASSERT_CONTAINS(sample_refusal(unstated, "hot.power=75"), "power 75 has no unit; write \"75W\"");
    ASSERT_CONTAINS(sample_refusal(unstated, "hot.idle_power=5W"), "idle_power needs power");
}
END_TEST

/* A task of 2 J runs three times, and one of 5 J once. */
TEST(the_energy_of_a_task_counts_for_each_run_that_ended)
{
    struct task_graph *graph = task_graph_create(test_arena());
    task_graph_add_task(
        graph, &(struct task){TASK_COMPUTE, task_graph_add_block(graph, "loop", 3), .compute = {0, 1, 2}});
    task_graph_add_task(
        graph, &(struct task){TASK_COMPUTE, task_graph_add_block(graph, "once", 1), .compute = {1, 2.5, 5}});
    const struct platform *platform = sample_platform(unstated, NULL);
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        const struct replay_options options = {.keep_runs = is_cut, .ends_with_last_task = is_cut};
        struct timeline timeline;
        struct error error = {0};
        ASSERT_OK(replay(graph, platform, &options, &timeline, test_arena(), &error), error);
        const struct energy energy = energy_of(platform, NULL, graph, &timeline);
        ck_assert(energy.is_known);
        ASSERT_NEAR(energy.compute_j, (is_cut ? 2 : 3) * 2 + 5.0);
    }
}
