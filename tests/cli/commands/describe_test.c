/* marsim describe. */
#include "tests/support/program.h"

TEST(a_workload_shows_its_layers_and_their_dimensions)
{
    program_write_samples();
    const json_t *workload = program_json("describe -w chain.cfg --batch 3 --dtype int8");
    ck_assert_str_eq(text_at(workload, "dtype"), "int8");
    ck_assert_double_eq(number_at(workload, "macs"), 3 * 2 * 147456);
    ck_assert_double_eq(number_at(workload, "mac_weights"), 2 * 8 * 8 * 3 * 3);
    ck_assert_double_eq(number_at(workload, "layers.second.parameters"), 8 * 8 * 3 * 3);
    ck_assert(json_equal(json_at(workload, "layers.second.shape"), json_parsed("[3, 8, 16, 16]")));
    ck_assert(json_equal(json_at(workload, "layers.second.from"), json_parsed("[\"first\"]")));
    ck_assert_str_eq(text_at(workload, "layers.first.dimensions.Cin.kind"), "reduced");
    ck_assert_double_eq(number_at(workload, "layers.first.dimensions.H.size"), 16);
    const char *text = program_text("describe -w chain.cfg");
    ASSERT_CONTAINS(text, "294,912");
    ASSERT_CONTAINS(text, "Cin=8+");
}
END_TEST

TEST(experts_that_a_token_does_not_pick_are_not_active)
{
    /* In each of 2 blocks a token skips 6 experts, which have two matrices of 16 x 32. */
    test_file("moe.cfg",
              "transformer = { layers = 2; hidden = 16; heads = 2; vocabulary = 50; positions = 8; "
              "ffn = 32; experts = 8; top = 2; };");
    const json_t *workload = program_json("describe -w moe.cfg");
    ck_assert_double_eq(number_at(workload, "parameters") - number_at(workload, "active_parameters"),
                        2 * 6 * 2 * 16 * 32);
    ck_assert_ptr_null(json_object_get(program_json("describe -w alexnet"), "active_parameters"));
}
END_TEST

TEST(a_design_shows_the_cost_area_and_power_that_it_states)
{
#define PRICED "describe -p f1 --set systolic.cost=30 --set systolic.area=12mm2 --set systolic.power=4W"
    const json_t *platform = program_json(PRICED);
    ck_assert_double_eq(number_at(platform, "designs.systolic.cost"), 30);
    ck_assert_double_eq(number_at(platform, "designs.systolic.area_mm2"), 12);
    ck_assert_double_eq(number_at(platform, "designs.systolic.power_w"), 4);
    ck_assert_ptr_null(json_object_get(json_at(platform, "designs.winograd"), "cost"));
    ASSERT_CONTAINS(program_text(PRICED), "12 mm2");
    ck_assert_ptr_null(strstr(program_text("describe -p f1"), "Cost"));
}
END_TEST

TEST(a_small_platform_shows_every_route)
{
    const json_t *platform = program_json("describe -p f1");
    ck_assert(json_is_true(json_at(platform, "all_routes")));
    ck_assert_uint_eq(json_array_size(json_at(platform, "routes")), 72); /* 9 x 8: eight FPGAs and the host */
    const char *text = program_text("describe -p f1");
    ASSERT_CONTAINS(text, "fpga[0-7]");
    ASSERT_CONTAINS(text, "fpga0 <-> host <-> fpga7");
    ck_assert_ptr_null(strstr(text, "fpga7 <-> host <-> fpga0"));
}
END_TEST

TEST(a_large_platform_shows_a_sample_or_the_route_asked_for)
{
    test_file("big.cfg",
              "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"1GFLOP/s\"; });\n"
              "accelerators = ({ name = \"n\"; count = 100; memory = \"1GB\"; design = \"d\"; });\n"
              "fabrics = ({ kind = \"ring\"; over = \"n\"; bandwidth = \"1GB/s\"; latency = \"2us\"; });\n");
    const json_t *sample = program_json("describe -p big.cfg");
    ck_assert(json_is_false(json_at(sample, "all_routes")));
    ck_assert_uint_lt(json_array_size(json_at(sample, "routes")), 30);
    const json_t *asked = program_json("describe -p big.cfg --route n98,n1");
    ck_assert(
        json_equal(json_at(asked, "routes.0.nodes"), json_parsed("[\"n98\", \"n99\", \"n0\", \"n1\"]")));
    ASSERT_NEAR(number_at(asked, "routes.0.latency_s"), 3 * 2e-6);
}
END_TEST

TEST(a_route_needs_two_known_ends)
{
    program_write_samples();
    program_refuses("describe -p duo.cfg --route left", 2, "--route A,B");
    program_refuses("describe -p duo.cfg --route left,rigth", 2, "did you mean \"right\"?");
    ck_assert(
        json_is_null(json_at(program_json("describe -p duo.cfg --route left,left"), "routes.0.bytes_per_s")));
}
END_TEST

TEST(a_saved_workload_keeps_its_batch_and_data_type)
{
    program_write_samples();
    program_text("describe -w chain.cfg --batch 3 --dtype int8 -o saved.cfg");
    const json_t *saved = program_json("describe -w saved.cfg");
    ck_assert_double_eq(number_at(saved, "macs"), 3 * 2 * 147456);
    ck_assert_str_eq(text_at(saved, "dtype"), "int8");
    program_refuses("describe -w chain.cfg --until first -o saved.cfg", 2, "--until");
    program_refuses("describe -w chain.cfg -p duo.cfg -o saved.cfg", 2, "not both");
}

TEST(a_saved_platform_keeps_what_was_set)
{
    test_file("ring.yml", "topology: [ Ring ]\nnpus_count: [ 4 ]\nbandwidth: [ 50.0 ]\nlatency: [ 500.0 ]\n");
    program_text("describe -p ring.yml --set accelerators.memory=3MB -o saved.cfg");
    ck_assert_double_eq(number_at(program_json("describe -p saved.cfg"), "accelerators.npu3.memory_bytes"),
                        3e6);
}
