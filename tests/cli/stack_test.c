/* How a stack is chosen, and to what it applies. */
#include "tests/support/program.h"

/* One layer of 1 ms, whose weights have 2 MB. */
static void write_problem(void)
{
    test_file(
        "chip.cfg",
        "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
        "accelerators = ({ name = \"a0\"; memory = \"1GB\"; design = \"d\"; });\nstack = \"slow.cfg\";\n");
    test_file("slow.cfg", "product_factor = 3;\n");
    test_file("net.cfg", "inputs = ({ name = \"x\"; shape = [1, 1000]; });\nlayers = ({ name = \"l\"; op = "
                         "\"linear\"; out = 1000; });\n");
    test_file("infer.cfg", "parallel = {};\n");
    test_file("train.cfg", "mode = \"training\"; parallel = {};\n");
}

static const json_t *simulated(const char *words)
{
    return program_json(arena_printf(test_arena(), "simulate -p chip.cfg -w net.cfg %s", words));
}

static double latency_ms(const char *words)
{
    return 1e3 * number_at(simulated(words), "latency_s");
}

TEST(a_platforms_stack_is_for_training_and_a_chosen_one_for_all)
{
    write_problem();
    ASSERT_NEAR(latency_ms("-m infer.cfg"), 1);
    ASSERT_NEAR(latency_ms("-m train.cfg"), 2 * 3);
    ASSERT_NEAR(latency_ms("-m infer.cfg --stack slow.cfg"), 3);
    ASSERT_NEAR(latency_ms("-m train.cfg --stack none"), 2);
}

TEST(a_design_wins_over_its_stack_and_both_can_be_set)
{
    write_problem();
    ASSERT_NEAR(latency_ms("-m train.cfg --set stack.product_factor=4"), 2 * 4);
    ASSERT_NEAR(latency_ms("-m train.cfg --set d.product_factor=5"), 2 * 5);
}

TEST(an_empty_file_is_no_stack)
{
    test_file("lost.cfg", "\n");
    program_refuses("describe -p f1 --stack lost.cfg", 2, "lost.cfg: the file is empty");
}

TEST(only_training_is_throttled)
{
    write_problem();
    ASSERT_NEAR(latency_ms("-m train.cfg --set d.throttle=1.5"), 2 * 3 * 1.5);
    ASSERT_NEAR(latency_ms("-m infer.cfg --set d.throttle=1.5 --stack slow.cfg"), 3);
}

TEST(each_mapping_of_a_comparison_and_each_job_gets_its_own_stack)
{
    write_problem();
    const json_t *compared = simulated("-m infer.cfg -m train.cfg");
    ASSERT_NEAR(number_at(compared, "mappings.0.latency_s"), 1e-3);
    ASSERT_NEAR(number_at(compared, "mappings.1.latency_s"), 6e-3);
    test_file("jobs.cfg", "jobs = ({ name = \"i\"; workload = \"net.cfg\"; mapping = \"infer.cfg\"; },\n"
                          "{ name = \"t\"; workload = \"net.cfg\"; mapping = \"train.cfg\"; });\n");
    const json_t *together = program_json("simulate -p chip.cfg -s jobs.cfg");
    ASSERT_NEAR(number_at(together, "jobs.i.alone_s"), 1e-3);
    ASSERT_NEAR(number_at(together, "jobs.t.alone_s"), 6e-3);
}

TEST(workspace_and_reserve_come_on_top_of_the_tensors)
{
    write_problem();
    const double bare = number_at(simulated("-m train.cfg"), "peak_memory_bytes");
    ASSERT_NEAR(number_at(simulated("-m train.cfg --set stack.reserve=0.5 --set stack.workspace=1MB"),
                          "peak_memory_bytes"),
                1.5 * bare + 1e6);
    ASSERT_NEAR(number_at(simulated("-m train.cfg --set stack.logit_copies=3"), "peak_memory_bytes"),
                bare + 3 * 2000);
}

TEST(a_search_leaves_headroom_and_a_simulation_does_not)
{
    write_problem();
    /* The weights, their gradients and Adam's state take 16 MB. */
    program_refuses("search -p chip.cfg -w net.cfg --train --set a0.memory=17MB --set stack.headroom=0.1", 1,
                    "a search leaves 10% free");
    ASSERT_NEAR(latency_ms("-m train.cfg --set a0.memory=17MB --set stack.headroom=0.1"), 6);
    ASSERT_NEAR(
        number_at(program_json(
                      "search -p chip.cfg -w net.cfg --train --set a0.memory=18MB --set stack.headroom=0.1"),
                  "latency_s"),
        6e-3);
}

TEST(inference_takes_as_long_on_either_server_of_a100s)
{
    test_file("one.cfg", "parallel = { data = 1; };\n");
    ASSERT_NEAR(number_at(program_json("simulate -p a100-4nic -w resnet50 -m one.cfg"), "latency_s"),
                number_at(program_json("simulate -p dgx-a100 -w resnet50 -m one.cfg"), "latency_s"));
}

TEST(training_in_fp8_narrows_only_the_products_of_linear_layers)
{
    test_file("plan.cfg",
              "mode = \"training\"; parallel = { data = 1; tensor = 2; pipeline = 4; sequence = true; };\n");
    const json_t *wide = program_json("simulate -p dgx-h100 -w llama-3-8b -m plan.cfg --brief");
    const json_t *narrow = program_json("simulate -p dgx-h100 -w llama-3-8b -m plan.cfg --brief --dtype fp8");
    ASSERT_NEAR(number_at(narrow, "traffic_bytes"), number_at(wide, "traffic_bytes"));
    ASSERT_NEAR(number_at(narrow, "peak_memory_bytes"), number_at(wide, "peak_memory_bytes"));
    const double gain = number_at(wide, "latency_s") / number_at(narrow, "latency_s");
    ck_assert_msg(gain > 1.05 && gain < 1.7, "fp8 gains %g", gain);
    ASSERT_CONTAINS(text_at(narrow, "notes.1"), "All else is bf16");
}

static const char *const refusals[][3] = {
    {"", "--stack nemmo", "--stack nemmo: no file and no shipped stack has this name"},
    {"dispach = \"1us\";", "", "slow.cfg:1: unknown key \"dispach\""},
    {"reserve = 12;", "", "slow.cfg:1: reserve is 12; write a share below 1"},
    {"overlap_gradients = false;\nbucket = \"1MB\";", "", "slow.cfg:2: bucket has no effect"},
    {"gradient_dtype = \"fp33\";", "", "slow.cfg:1:"},
    {"", "--set stack.loss=fused", "change it in a copy of the stack's file"},
    {"", "--set d.throttle=0.5", "write a number from 1 to 10"},
};

TEST_LOOP(a_bad_stack_is_refused_at_its_place, LENGTH(refusals))
{
    write_problem();
    test_file("slow.cfg", arena_printf(test_arena(), "%s\ncast = 1;\n", refusals[_i][0]));
    program_refuses(
        arena_printf(test_arena(), "simulate -p chip.cfg -w net.cfg -m train.cfg %s", refusals[_i][1]), 2,
        refusals[_i][2]);
}
