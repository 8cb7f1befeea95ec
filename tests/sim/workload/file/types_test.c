/* The types of weights, caches and products that differ from the workload's. */
#include "tests/sim/workload/support.h"

static int64_t weight_bytes(const struct workload *workload, const char *layer, int operand)
{
    return workload->tensors.items[layer_named(workload, layer)->inputs.items[operand].tensor].bytes;
}

static const char two_layers[] =
    "weight_dtype = \"int8\"; inputs = ({ name = \"x\"; shape = [1, 8]; });\n"
    "layers = ({ name = \"a\"; op = \"linear\"; out = 8; bias = true; },\n"
    "  { name = \"b\"; op = \"linear\"; out = 8; weight_dtype = \"int3\"; scale_bits = 0.5; "
    "product_dtype = \"int8\"; });";

TEST(a_layers_type_goes_before_the_workloads_and_a_bias_stays_wide)
{
    const struct workload *workload = workload_of(two_layers, NULL);
    ck_assert_int_eq(weight_bytes(workload, "a", 1), 64);
    ck_assert_int_eq(weight_bytes(workload, "a", 2), 16);
    ck_assert_int_eq(weight_bytes(workload, "b", 1), 28); /* 64 x 3.5 bits */
    ck_assert_int_eq(output_of(workload, "b")->bytes, 16);
    ck_assert_ptr_null(layer_named(workload, "a")->product_dtype);
    ck_assert_str_eq(layer_named(workload, "b")->product_dtype->name, "int8");
}

TEST(the_option_replaces_all_the_files_types_and_holds_at_any_batch)
{
    struct error error = {0};
    const struct workload *workload =
        workload_read(test_file("w.cfg", two_layers), &(struct workload_options){.weight_dtype = "fp32"},
                      test_arena(), &error);
    ASSERT_OK(workload, error);
    workload = workload_at_batch(workload, 3, test_arena(), &error);
    ASSERT_OK(workload, error);
    ck_assert_int_eq(weight_bytes(workload, "a", 1), 256);
    ck_assert_int_eq(weight_bytes(workload, "b", 1), 256);
    ck_assert_ptr_null(layer_named(workload, "b")->product_dtype);
}

TEST(a_type_that_applies_to_nothing_is_refused)
{
    static const char *const refusals[][2] = {
        {"{ name = \"a\"; op = \"relu\"; weight_dtype = \"int8\"; }", ":2: there is no matrix"},
        {"{ name = \"a\"; op = \"relu\"; product_dtype = \"int8\"; }", "it has no MACs"},
        {"{ name = \"a\"; op = \"linear\"; out = 2; scale_bits = 1; }", "state that too"},
    };
    for (int i = 0; i < LENGTH(refusals); i++)
        ASSERT_CONTAINS(refusal_of(network_text("[1, 8]", refusals[i][0])), refusals[i][1]);
}
