/* The file format as a whole, and the shipped networks. */
#include "tests/sim/workload/support.h"

/* From torchvision's table of models, which gives MACs to the nearest million. */
static const struct {
    const char *name;
    int64_t parameters;
    double macs;
} shipped[] = {
    {"alexnet", 61100840, 0.714e9},    {"vgg16", 138357544, 15.470e9},    {"resnet34", 21797672, 3.664e9},
    {"resnet50", 25557032, 4.089e9},   {"resnet101", 44549160, 7.801e9},  {"wrn-50-2", 68883240, 11.398e9},
    {"densenet121", 7978856, 2.834e9}, {"mobilenetv2", 3504872, 0.301e9},
};

TEST_LOOP(a_shipped_network_has_its_known_counts, LENGTH(shipped))
{
    struct error error = {0};
    const char *path = arena_printf(test_arena(), "workloads/%s.cfg", shipped[_i].name);
    const struct workload *workload = workload_read(path, NULL, test_arena(), &error);
    ASSERT_OK(workload, error);
    ck_assert_int_eq(workload->parameters, shipped[_i].parameters);
    ck_assert_double_eq_tol((double)workload->macs, shipped[_i].macs, 0.5e6);
    int outputs = 0;
    EACH (tensor, workload->tensors)
        outputs += tensor->is_output;
    ck_assert_int_eq(outputs, 1);
}

static const struct {
    const char *layers, *says;
} refusals[] = {
    {"", "no layers"},
    {"{ name = \"a\"; op = \"relu\"; }, { name = \"a\"; op = \"relu\"; }", "\"a\" is already used"},
    {"{ name = \"x\"; op = \"relu\"; }", "\"x\" is already used on line 1"},
    {"{ name = \"a[0-1]\"; op = \"relu\"; }", "reads as a range"},
    {"{ name = \"first\"; op = \"relu\"; }, { name = \"b\"; op = \"relu\"; from = \"frist\"; }",
     "did you mean \"first\""},
    {"{ name = \"hen\"; op = \"relu\"; from = \"egg\"; }, { name = \"egg\"; op = \"relu\"; }",
     "\"hen\" reads \"egg\", which reads \"hen\""},
    {"{ name = \"a\"; op = \"linear\"; out = 3; }, { name = \"b\"; op = \"add\"; from = [\"a\", \"x\"]; }",
     "does not broadcast"},
    {"{ name = \"a\"; op = \"linear\"; out = 3; },"
     "{ name = \"b\"; op = \"linear\"; out = 3; share_weights = \"a\"; }",
     "is [3, 4], but this layer needs [3, 3]"},
    {"{ name = \"a\"; op = \"relu\"; }, { name = \"b\"; op = \"linear\"; out = 3; share_weights = \"a\"; }",
     "cannot share"},
    {"{ name = \"a\"; op = \"measured\"; forward = \"1ms\"; output = 0; }, { name = \"b\"; op = \"relu\"; }",
     "has no shape"},
};

TEST_LOOP(a_faulty_graph_is_refused_with_line_and_cause, LENGTH(refusals))
{
    const char *message = refusal_of(network_text("[1, 4]", refusals[_i].layers));
    ASSERT_CONTAINS(message, "test.cfg:2: ");
    ASSERT_CONTAINS(message, refusals[_i].says);
}

TEST(faulty_inputs_are_refused)
{
    static const char layer[] = "{ name = \"a\"; op = \"relu\"; }";
    ASSERT_CONTAINS(refusal_of(network_text("[1, 0]", layer)), "test.cfg:1: the shape");
    ASSERT_CONTAINS(refusal_of(network_text("[]", layer)), "test.cfg:1: ");
    ASSERT_CONTAINS(refusal_of(network_text("[4294967296, 4294967296]", layer)), "too large");
    ASSERT_CONTAINS(refusal_of("inputs = (); layers = ();"), "test.cfg:1: ");
}

TEST(a_layer_moves_only_to_come_before_its_reader)
{
    const struct workload *workload = network_of(
        "[1, 4]",
        "{ name = \"a\"; op = \"relu\"; }, { name = \"c\"; op = \"relu\"; from = \"b\"; },"
        "{ name = \"d\"; op = \"relu\"; from = \"x\"; }, { name = \"b\"; op = \"relu\"; from = \"a\"; }");
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(workload->layers.items[i].name[0], "abcd"[i]);
        ck_assert(output_of(workload, workload->layers.items[i].name)->is_output == (i >= 2));
    }
}

TEST(named_outputs_replace_the_default)
{
    const char *text =
        network_text("[1, 4]", "{ name = \"a\"; op = \"relu\"; }, { name = \"b\"; op = \"relu\"; }");
    const struct workload *workload =
        workload_of(arena_printf(test_arena(), "%s outputs = \"a\";", text), NULL);
    ck_assert(output_of(workload, "a")->is_output);
    ck_assert(!output_of(workload, "b")->is_output);
}

TEST(shared_weights_count_once)
{
    const struct workload *workload = network_of(
        "[1, 4]", "{ name = \"a\"; op = \"linear\"; out = 4; bias = true; share_weights = \"b\"; },"
                  "{ name = \"b\"; op = \"linear\"; out = 4; bias = true; }");
    ck_assert_int_eq((int64_t)workload->macs, 32);
    ck_assert_int_eq(workload->mac_weights, 16);
    ck_assert_int_eq(workload->parameters, 20);
    ck_assert_int_eq(
        workload->tensors.items[layer_named(workload, "a")->inputs.items[1].tensor].readers.count, 2);
}

TEST(options_replace_the_batch_and_the_data_type)
{
    const char *text = network_text("[1, 3, 5]", "{ name = \"r\"; op = \"reshape\"; shape = [0, -1]; }");
    const struct workload *workload =
        workload_of(text, &(struct workload_options){.batch = 3, .dtype = "int4"});
    ck_assert_int_eq(workload->batch, 3);
    ck_assert_str_eq(output_text(workload, "r"), "[3, 15]");
    ck_assert_int_eq(output_of(workload, "r")->bytes, 23); /* 45 half bytes */
}

TEST(another_batch_ends_where_the_first_did)
{
    const char *text = network_text(
        "[4, 8]", "{ name = \"f\"; op = \"linear\"; out = 2; }, { name = \"g\"; op = \"linear\"; out = 2; }");
    struct error error = {0};
    const struct workload *half = workload_at_batch(
        workload_of(text, &(struct workload_options){.until = "f"}), 2, test_arena(), &error);
    ASSERT_OK(half, error);
    ck_assert_int_eq((int64_t)half->macs, 32);
}

/* Each layer has 2^22 x 2^20 x 2^20 = 2^62 MACs. */
TEST(the_total_of_macs_is_exact_beyond_64_bits)
{
    const struct workload *workload =
        network_of("[4194304, 1048576]", "{ name = \"a\"; op = \"linear\"; out = 1048576; },"
                                         "{ name = \"b\"; op = \"linear\"; out = 1048576; },"
                                         "{ name = \"c\"; op = \"linear\"; out = 1048576; }");
    ck_assert(workload->macs == (mac_total)3 << 62);
}
