/* The options that simplify the model as analytical ones do. */
#include "tests/support/program.h"

#define SIMULATE "simulate -p duo.cfg -w chain.cfg -m "

/* The layers take 147.456 us on both accelerators. */
TEST(free_reshards_take_no_time_and_the_full_model_is_given_too)
{
    program_write_samples();
    const json_t *result = program_json(SIMULATE "rows.cfg --free reshards");
    ASSERT_NEAR(number_at(result, "latency_s"), 147.456e-6);
    ASSERT_NEAR(number_at(result, "charged_latency_s"), (147.456 + 5 + 0.256) * 1e-6); /* one row of halo */
    ck_assert(json_is_null(json_at(program_json(SIMULATE "rows.cfg"), "charged_latency_s")));
    ASSERT_CONTAINS(program_text(SIMULATE "rows.cfg --free reshards --html page.html --trace t.json"),
                    "Full model");
}

TEST(collectives_and_hand_overs_between_sets_are_no_reshards)
{
    program_write_samples();
    test_file("sums.cfg", "sets = ({ accelerators = [\"left\", \"right\"]; layers = ({ name = \"*\"; es = { "
                          "Cin = 2; }; }); });");
    test_file("apart.cfg", "sets = ({ accelerators = \"left\"; layers = ({ name = \"first\"; }); },"
                           "{ accelerators = \"right\"; layers = ({ name = \"second\"; }); });");
    /* Two all-reduces, each of two steps of 2,048 B. */
    ASSERT_NEAR(number_at(program_json(SIMULATE "sums.cfg --free reshards"), "latency_s"),
                (147.456 + 4 * 7.048) * 1e-6);
    ASSERT_NEAR(number_at(program_json(SIMULATE "sums.cfg --free collectives"), "latency_s"), 147.456e-6);
    ASSERT_NEAR(number_at(program_json(SIMULATE "apart.cfg --free reshards --free collectives"), "latency_s"),
                (294.912 + 9.096) * 1e-6);
}

TEST_LOOP(a_gradient_is_free_where_its_reshard_is, 2)
{
    static const char *const sets[] = {
        "{ accelerators = \"left\"; layers = ({ name = \"first\"; }); }, { accelerators = \"right\"; layers "
        "= ({ name = \"second\"; }); }",
        "{ accelerators = [\"left\", \"right\"]; layers = ({ name = \"*\"; es = { Cout = 2; }; }); }",
    };
    program_write_samples();
    test_file("step.cfg", arena_printf(test_arena(), "mode = \"training\"; sets = (%s);", sets[_i]));
    /* The 4,096 B between the layers go there and back. */
    ASSERT_NEAR(number_at(program_json(SIMULATE "step.cfg"), "traffic_bytes"), 8192.0);
    ASSERT_NEAR(number_at(program_json(SIMULATE "step.cfg --free reshards"), "traffic_bytes"),
                _i ? 0.0 : 8192.0);
}

TEST_LOOP(sets_keep_to_their_groups, 2)
{
    program_write_samples();
    const char *search =
        arena_printf(test_arena(), "search -p f1 -w vgg16 --budget 48 --method %s", _i ? "best" : "mars");
    program_text(arena_printf(test_arena(), "%s -o wide.cfg", search));
    program_refuses("simulate -p f1 -w vgg16 -m wide.cfg --sets-in-groups", 2, "spans several groups");
    program_refuses("simulate -p f1 -w vgg16 -m wide.cfg --sets-in-groups --set link.bandwidth=2Gbps", 2,
                    "spans several groups");
    program_refuses("search -p f1 -w vgg16 --start wide.cfg --sets-in-groups", 2, "spans several groups");
    const json_t *found =
        program_json(arena_printf(test_arena(), "%s --sets-in-groups -o narrow.cfg", search));
    ck_assert_double_eq(
        number_at(program_json("simulate -p f1 -w vgg16 -m narrow.cfg --sets-in-groups"), "latency_s"),
        number_at(found, "latency_s"));
    ASSERT_CONTAINS(program_text(SIMULATE "rows.cfg --sets-in-groups"), "has no groups");
}

TEST(data_parallelism_can_be_made_to_use_all)
{
    static const char search[] = "search -p ethernet -w alexnet --batch 256 --train --method data";
    ASSERT_NEAR(number_at(program_json(search), "accelerators.gpu15.compute_s"), 0.0);
    ck_assert_double_gt(number_at(program_json(arena_printf(test_arena(), "%s --without subsets", search)),
                                  "accelerators.gpu15.compute_s"),
                        0);
    program_refuses(arena_printf(test_arena(), "%s --without subsets --sets-in-groups", search), 1,
                    "no mapping that is allowed");
    program_refuses("search -p f1 -w alexnet --without locality", 2, "use --method h2h");
}
