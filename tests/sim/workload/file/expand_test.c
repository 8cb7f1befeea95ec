/* Repeated blocks. */
#include "sim/base/text.h"
#include "tests/sim/workload/support.h"

/* All on one line, the third of the file. */
static const char blocks[] =
    "blocks = {"
    "unit = { parameters = { width = 4; project = false; }; layers = ("
    "  { name = \"fc\"; op = \"linear\"; out = \"$width\"; },"
    "  { name = \"skip\"; op = \"linear\"; from = \"input\"; out = \"$width\"; when = \"$project\"; },"
    "  { name = \"add\"; op = \"add\"; from = [\"fc\", \"skip\"]; }); };"
    "stage = { parameters = { base = 2; }; layers = ("
    "  { name = \"u\"; block = \"unit\"; repeat = 2; with = { width = \"6 * $base / 4\"; };"
    "    first = { project = true; }; }); };"
    "gate = { inputs = [\"data\", \"mask\"]; output = \"m\"; layers = ("
    "  { name = \"m\"; op = \"mul\"; from = [\"data\", \"mask\"]; }, { name = \"aside\"; op = \"relu\"; }); "
    "};"
    "nothing = { layers = ({ name = \"off\"; op = \"relu\"; when = false; }); };"
    "endless = { layers = ({ name = \"again\"; block = \"endless\"; }); }; };";

static const char *with_blocks(const char *layers)
{
    return arena_printf(test_arena(), "%s%s", network_text("[1, 4]", layers), blocks);
}

static const char *source_of(const struct workload *workload, const char *layer, int input)
{
    return workload->tensors.items[layer_named(workload, layer)->inputs.items[input].tensor].name;
}

TEST(nested_repeats_chain_with_their_own_parameters)
{
    const struct workload *workload = workload_of(
        with_blocks("{ name = \"s\"; block = \"stage\"; repeat = 2; each = { base = [2, 4]; }; },"
                    "{ name = \"end\"; op = \"relu\"; }, { name = \"tap\"; op = \"relu\"; from = \"s.0\"; }"),
        NULL);
    ck_assert_int_eq(workload->layers.count, 12); /* 2 x (3 + 2) + 2 */
    ck_assert_str_eq(output_text(workload, "s.0.u.1.add"), "[1, 3]");
    ck_assert_str_eq(output_text(workload, "s.1.u.1.add"), "[1, 6]");
    ck_assert_str_eq(source_of(workload, "s.1.u.0.fc", 0), "s.0.u.1.add");
    ck_assert_str_eq(source_of(workload, "s.1.u.0.add", 1), "s.1.u.0.skip");
    ck_assert_str_eq(source_of(workload, "s.1.u.1.add", 1), "s.1.u.0.add");
    ck_assert_str_eq(source_of(workload, "end", 0), "s.1.u.1.add");
    ck_assert_str_eq(source_of(workload, "tap", 0), "s.0.u.1.add");
}

TEST(only_the_first_input_is_chained)
{
    const struct workload *workload =
        workload_of(with_blocks("{ name = \"a\"; op = \"relu\"; }, { name = \"g\"; block = \"gate\"; from = "
                                "[\"x\", \"a\"]; repeat = 2; }"),
                    NULL);
    ck_assert_str_eq(source_of(workload, "g.1.m", 0), "g.0.m");
    ck_assert_str_eq(source_of(workload, "g.1.m", 1), "a");
}

static const struct {
    const char *layers, *says;
} refusals[] = {
    {"{ name = \"a\"; block = \"unti\"; }", "did you mean \"unit\""},
    {"{ name = \"a\"; block = \"unit\"; with = { widht = 3; }; }", "did you mean \"width\""},
    {"{ name = \"a\"; block = \"unit\"; repeat = 3; each = { width = [4, 4]; }; }", "a list of 3"},
    {"{ name = \"a\"; block = \"stage\"; with = { base = 1; }; }", "does not divide"},
    {"{ name = \"a\"; block = \"stage\"; with = { base = \"wide\"; }; }", "not a whole number"},
    {"{ name = \"a\"; block = \"gate\"; }", "data, mask"},
    {"{ name = \"a\"; block = \"endless\"; }", "contain itself"},
    {"{ name = \"a\"; block = \"nothing\"; from = \"a\"; }", "cycle"},
    {"{ name = \"a\"; block = \"unit\"; repeat = 1000000000000; }", "limit"},
    {"{ name = \"a\"; block = \"nothing\"; repeat = 1000000000000; }", "limit"},
};

TEST_LOOP(a_faulty_use_of_a_block_is_refused, LENGTH(refusals))
{
    const char *message = refusal_of(with_blocks(refusals[_i].layers));
    ASSERT_CONTAINS(message, "test.cfg:");
    ASSERT_CONTAINS(message, refusals[_i].says);
}

static const char *repeated_formula(int parameter_count, int factor_count)
{
    text_builder text = {0};
    text_add(&text, test_arena(), "blocks = { b = {\nparameters = {");
    for (int i = 0; i < parameter_count; i++)
        text_printf(&text, test_arena(), "p%d = 1; ", i);
    text_add(&text, test_arena(), "};\nlayers = ({ name = \"fc\"; op = \"linear\"; out = \"$p0");
    for (int i = 1; i < factor_count; i++)
        text_add(&text, test_arena(), "      * 1");
    text_add(&text, test_arena(), "\"; }); }; };\n");
    text_add(&text, test_arena(), network_text("[1, 1]", "{ name = \"a\"; block = \"b\"; repeat = 1000; }"));
    return text_finish(&text, test_arena());
}

TEST(few_layers_cannot_hide_much_to_fill_in)
{
    ck_assert_int_eq(workload_of(repeated_formula(100, 2), NULL)->layers.count, 1000);
    ASSERT_CONTAINS(refusal_of(repeated_formula(101, 2)), "test.cfg:2: block \"b\" has over 100 parameters");
    /* 1,000 repeats of over 5,000 characters. */
    ASSERT_CONTAINS(refusal_of(repeated_formula(1, 600)), "past the limit of 5000000 settings");
}
