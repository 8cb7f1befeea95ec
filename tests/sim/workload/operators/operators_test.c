/* Each operator's shape, dimensions and counts, and what it refuses. */
#include "tests/sim/workload/support.h"

/* In `dimensions`, + marks a reduced one, ~ a normalised one and ! a sequential one. */
static const struct {
    const char *input, *keys, *output, *dimensions;
    int64_t macs, parameters;
} nests[] = {
    /* 9 positions x 8 x 8 x 9. */
    {"[1, 8, 5, 5]", "op = \"conv\"; out = 8; kernel = 3;", "[1, 8, 3, 3]", "N Cout Cin+ H W Kh+ Kw+", 5184,
     576},
    /* Half of that. */
    {"[1, 8, 5, 5]", "op = \"conv\"; out = 8; kernel = 3; groups = 2;", "[1, 8, 3, 3]",
     "N Cout Cin+ H W Kh+ Kw+", 2592, 288},
    /* An eighth, and 8 biases. */
    {"[1, 8, 5, 5]", "op = \"conv\"; out = 8; kernel = 3; groups = 8; bias = true;", "[1, 8, 3, 3]",
     "N Cout Cin+ H W Kh+ Kw+", 648, 80},
    /* 11 - 5 + 1 rows, 13 columns, 3 taps. */
    {"[1, 1, 10, 10]", "op = \"conv\"; out = 1; kernel = [3, 1]; dilation = 2; pad = [0, 1, 1, 2];",
     "[1, 1, 7, 13]", "N Cout Cin+ H W Kh+ Kw+", 273, 3},
    /* 32 outputs of 3 x 4. */
    {"[2, 3, 10]", "op = \"conv\"; out = 4; kernel = 4; stride = 2;", "[2, 4, 4]", "N Cout Cin+ W Kw+", 384,
     48},
    /* 8 outputs of 2 x 27. */
    {"[1, 2, 4, 4, 4]", "op = \"conv\"; out = 1; kernel = 3;", "[1, 1, 2, 2, 2]",
     "N Cout Cin+ D H W Kd+ Kh+ Kw+", 432, 54},
    /* 10 rows x 3 x 4. */
    {"[2, 5, 3]", "op = \"linear\"; out = 4; bias = true;", "[2, 5, 4]", "N Cout Cin+ S", 120, 16},
    /* 6 products of 5 x 4 x 5. */
    {"[2, 3, 5, 4]", "op = \"matmul\"; from = [\"x\", \"x\"]; transpose_b = true;", "[2, 3, 5, 5]",
     "N G Cout Cin+ S", 600, 0},
    /* 4 x 5 x 4. */
    {"[5, 4]", "op = \"matmul\"; from = [\"x\", \"x\"]; transpose_a = true;", "[4, 4]", "N Cout Cin+", 80, 0},
    /* Windows at 0, 2 and 4. */
    {"[1, 2, 6, 6]", "op = \"maxpool\"; kernel = 3; stride = 2; ceil = true;", "[1, 2, 3, 3]",
     "N C H W Kh+ Kw+", 0, 0},
    /* Windows at -1, 1 and 3; one at 5 would start in the padding. */
    {"[1, 2, 5, 5]", "op = \"avgpool\"; kernel = 2; pad = 1; ceil = true;", "[1, 2, 3, 3]", "N C H W Kh+ Kw+",
     0, 0},
    {"[1, 2, 6, 7]", "op = \"global_maxpool\";", "[1, 2, 1, 1]", "N C H W Kh+ Kw+", 0, 0},
    {"[1, 3, 2, 2]", "op = \"norm\";", "[1, 3, 2, 2]", "N C H W", 0, 6},
    {"[1, 3, 8]", "op = \"norm\"; kind = \"layer\";", "[1, 3, 8]", "N S C~", 0, 16},
    {"[1, 3, 8]", "op = \"norm\"; kind = \"rms\";", "[1, 3, 8]", "N S C~", 0, 8},
    {"[1, 3, 8]", "op = \"softmax\"; axis = 1;", "[1, 3, 8]", "N S~ C", 0, 0},
    {"[2, 3, 4, 5]", "op = \"flatten\";", "[2, 60]", "N C", 0, 0},
    {"[2, 3, 4]", "op = \"reshape\"; shape = [0, -1, 2];", "[2, 6, 2]", "N S C", 0, 0},
    {"[9000000, 8388608]", "op = \"reshape\"; shape = [0, -1, 2];", "[9000000, 4194304, 2]", "N S C", 0, 0},
    {"[2, 3, 4]", "op = \"transpose\"; order = [1, 2, 0];", "[3, 4, 2]", "N S C", 0, 0},
    /* Indices 2, 5 and 8. */
    {"[2, 10]", "op = \"slice\"; axis = -1; begin = 2; end = -1; step = 3;", "[2, 3]", "N C", 0, 0},
    {"[2, 3]", "op = \"map\"; function = \"where\"; from = [\"x\", \"x\", \"x\"];", "[2, 3]", "N C", 0, 0},
    {"[2, 3, 8]", "op = \"glu\";", "[2, 3, 4]", "N S C", 0, 0},
    /* 4 x 2 + 3 - 2 + 1 rows. 100 inputs x 9 taps x 3 channels of their group; 6 x 2 x 9 weights, 6
     * biases. */
    {"[1, 4, 5, 5]",
     "op = \"conv_transpose\"; out = 6; kernel = 3; stride = 2; pad = 1; output_pad = 1; groups = 2; "
     "bias = true;",
     "[1, 6, 10, 10]", "N Cout Cin+ H W Kh! Kw!", 2700, 114},
    /* 3 + 2 x 2 + 1 positions. 8 inputs x 3 taps. */
    {"[1, 2, 4]", "op = \"conv_transpose\"; out = 1; kernel = 3; dilation = 2;", "[1, 1, 8]",
     "N Cout Cin+ W Kw!", 24, 6},
    {"[1, 2, 4, 4]", "op = \"resize\"; shape = [0, 0, 8, 3];", "[1, 2, 8, 3]", "N C H W", 0, 0},
    {"[2, 5]", "op = \"pad\"; pad = [0, 2, 1, -1];", "[3, 6]", "N C", 0, 0},
    {"[3, 1]", "op = \"expand\"; shape = [2, 1, 4];", "[2, 3, 4]", "N S C", 0, 0},
    {"[2, 3]", "op = \"tile\"; repeats = [1, 4];", "[2, 12]", "N C R1", 0, 0},
    {"[2, 3, 4]", "op = \"reduce\"; axes = 1;", "[2, 4]", "N S+ C", 0, 0},
    {"[2, 3, 4]", "op = \"reduce\"; axes = [0, -1]; keep = true;", "[1, 3, 1]", "N+ S C+", 0, 0},
    {"[2, 3]", "op = \"reduce\"; axes = [0, 1];", "[1]", "N+ C+", 0, 0},
    {"[2, 3]", "op = \"gather\"; from = [\"x\", \"x\"]; axis = 1;", "[2, 2, 3]", "N S C V+", 0, 0},
    {"[2, 3]", "op = \"embedding\"; count = 10; out = 4;", "[2, 3, 4]", "N S C V+", 0, 40},
    /* 2 directions x 4 gates x 4 x (3 + 4) weights, at 10 steps; 2 x 2 x 16 biases. */
    {"[2, 5, 3]", "op = \"lstm\"; hidden = 4; directions = 2; bias = true;", "[2, 5, 8]",
     "N G P! Cout! Cin! S!", 2240, 288},
    {"[2, 5, 3]", "op = \"gru\"; hidden = 4; last = true;", "[2, 4]", "N G P! Cout! Cin! S!", 840, 84},
    {"[2, 5, 3]", "op = \"rnn\"; hidden = 4;", "[2, 5, 4]", "N G P! Cout! Cin! S!", 280, 28},
    {"[1, 6, 2, 2]", "op = \"lrn\"; size = 5;", "[1, 6, 2, 2]", "N C H W", 0, 0},
    {"[1, 6, 2, 2]", "op = \"norm\"; kind = \"instance\";", "[1, 6, 2, 2]", "N C H~ W~", 0, 12},
    {"[1, 6, 2, 2]", "op = \"norm\"; kind = \"group\"; groups = 2;", "[1, 6, 2, 2]", "N C~ H~ W~ G", 0, 12},
    /* 6 heads x 2 products of 5 x 5 x 4; then with 2 keys a query, and with 5 + 7. */
    {"[2, 3, 5, 4]", "op = \"attention\"; from = [\"x\", \"x\", \"x\"];", "[2, 3, 5, 4]", "N G S C! T+ P!",
     1200, 0},
    {"[2, 3, 5, 4]", "op = \"attention\"; from = [\"x\", \"x\", \"x\"]; causal = true; window = 2;",
     "[2, 3, 5, 4]", "N G S C! T+ P!", 480, 0},
    {"[2, 3, 5, 4]", "op = \"attention\"; from = [\"x\", \"x\", \"x\"]; cached = 7;", "[2, 3, 5, 4]",
     "N G S C! T+ P!", 2880, 0},
    /* 6 + 2 + 2 heads of 4. */
    {"[1, 5, 40]", "op = \"split_heads\"; part = \"query\"; heads = 6; kv_heads = 2;", "[1, 2, 3, 5, 4]",
     "N C D H W", 0, 0},
    /* 4 experts of 3 x 4 x 10 weights; 5 tokens pass through 2. */
    {"[1, 5, 4]", "op = \"experts\"; from = [\"x\", \"x\"]; inner = 10; top = 2; gated = true;", "[1, 5, 4]",
     "N S Cout! E+ Cin+ P!", 1200, 480},
};

static const struct {
    const char *input, *keys, *says;
} refusals[] = {
    {"[1, 4]", "op = \"rleu\";", "did you mean \"relu\""},
    {"[1, 4]", "op = \"linear\"; otu = 3;", "\"out\""},
    {"[1, 4, 2, 2]", "op = \"linear\"; out = 3;", "flatten"},
    {"[1, 4]", "op = \"conv\"; out = 3; kernel = 1;", "[N, C, H, W]"},
    {"[1, 4, 2, 2]", "op = \"conv\"; out = 3; kernel = 3;", "kernel spans 3"},
    {"[1, 4, 2, 2]", "op = \"conv\"; out = 3; kernel = 1; groups = 2;", "groups do not divide"},
    {"[1, 4, 2, 2]", "op = \"conv\"; out = 3; kernel = 1; stride = 0;", "stride is 0"},
    {"[1, 4, 2, 2]", "op = \"conv\"; out = 3; kernel = [1, 1, 1];", "kernel has 3 values"},
    {"[1, 1, 9000000000]", "op = \"maxpool\"; kernel = 1; stride = 2;", "too long"},
    {"[1, 4]", "op = \"add\";", "at least 2 inputs"},
    {"[1, 4]", "op = \"matmul\"; from = [\"x\", \"x\"];", "inner sizes"},
    {"[1, 4]", "op = \"softmax\"; axis = 2;", "no such axis"},
    {"[1, 4]", "op = \"reshape\"; shape = [-1, 3];", "cannot become [-1, 3]"},
    {"[1, 4]", "op = \"reshape\"; shape = [-1, -1];", "cannot become"},
    {"[1, 8388610]", "op = \"reshape\"; shape = [1, 4194305, 2];", "too many rows"},
    {"[1, 4]", "op = \"transpose\"; order = [1, 1];", "each of 0 to 1 once"},
    {"[1, 4]", "op = \"slice\"; axis = 1; begin = 3; end = 3;", "empty"},
    {"[1, 4000000000]", "op = \"linear\"; out = 4000000000;", "too large"},
    {"[100000000, 100000000]", "op = \"linear\"; out = 100000000;", "too large"},
    {"[1, 1, 2]", "op = \"conv_transpose\"; out = 1; kernel = 1; pad = 1;", "crops the whole"},
    {"[1, 1, 2]", "op = \"conv\"; out = 1; kernel = 1; output_pad = 1;", "output_pad"},
    {"[1, 4]", "op = \"resize\"; shape = [8];", "shape has 1 axes"},
    {"[1, 4]", "op = \"pad\"; pad = [1, 1];", "pad has 2 values"},
    {"[1, 4]", "op = \"expand\"; shape = [3];", "does not broadcast"},
    {"[1, 4]", "op = \"tile\"; repeats = [1, 0];", "repeats has 0"},
    {"[1, 4]", "op = \"reduce\"; axes = 2;", "no axis 2"},
    {"[1, 4]", "op = \"reduce\"; axes = [];", "is empty"},
    {"[1, 4]", "op = \"reduce\"; axes = [1, -1];", "axis 1 is named twice"},
    {"[1, 4]", "op = \"expand\"; shape = [0, 4];", "shape has 0; write 1"},
    {"[1, 4]", "op = \"expand\"; shape = [];", "shape has 0 axes"},
    {"[1, 4]", "op = \"measured\"; forward = \"1e308s\"; output = 1;", "forward time is too long"},
    {"[1, 4]", "op = \"measured\"; forward = \"1s\"; backward = \"2e12s\"; output = 1;",
     "backward time is too long"},
    {"[1, 1, 8]", "op = \"split_heads\"; part = \"key\"; heads = 4; kv_heads = 3;",
     "3 key heads do not divide 4"},
    {"[1, 4]", "op = \"lstm\"; hidden = 2;", "[N, S, C]"},
    {"[1, 4]", "op = \"norm\"; kind = \"group\"; groups = 3;", "a divisor"},
    {"[1, 3]", "op = \"glu\";", "even"},
    {"[1, 4]", "op = \"attention\"; from = [\"x\", \"x\", \"x\"];", "do not fit"},
    {"[1, 2, 4]", "op = \"experts\"; from = [\"x\", \"x\"]; inner = 1; top = 5;", "only 4 experts"},
};

static const char *one_layer(const char *input, const char *keys)
{
    return network_text(input, arena_printf(test_arena(), "{ name = \"y\"; %s }", keys));
}

TEST_LOOP(an_operator_describes_its_nest, LENGTH(nests))
{
    static const char *const marks[] = {[DIMENSION_PARALLEL] = "",
                                        [DIMENSION_REDUCED] = "+",
                                        [DIMENSION_NORMALISED] = "~",
                                        [DIMENSION_SEQUENTIAL] = "!"};
    const struct workload *workload = workload_of(one_layer(nests[_i].input, nests[_i].keys), NULL);
    const struct layer *layer = layer_named(workload, "y");
    const char *names = "";
    for (int i = 0; i < layer->dimension_count; i++)
        names = arena_printf(test_arena(), "%s %s%s", names, layer->dimensions[i].name,
                             marks[layer->dimensions[i].kind]);
    ck_assert_str_eq(names + 1, nests[_i].dimensions);
    ck_assert_str_eq(output_text(workload, "y"), nests[_i].output);
    ck_assert_int_eq((int64_t)workload->macs, nests[_i].macs);
    ck_assert_int_eq(workload->parameters, nests[_i].parameters);
}

TEST_LOOP(an_operator_refuses_with_line_and_cause, LENGTH(refusals))
{
    const char *message = refusal_of(one_layer(refusals[_i].input, refusals[_i].keys));
    ASSERT_CONTAINS(message, "test.cfg:2: ");
    ASSERT_CONTAINS(message, refusals[_i].says);
}

TEST(a_weight_on_the_left_of_a_product_gives_the_output_channels)
{
    const struct workload *workload = workload_of(
        "inputs = ({ name = \"x\"; shape = [2, 4, 7]; }); weights = ({ name = \"w\"; shape = [4, 3]; });"
        "layers = ({ name = \"t\"; op = \"transpose\"; from = \"w\"; order = [1, 0]; },"
        "{ name = \"y\"; op = \"matmul\"; from = [\"t\", \"x\"]; });",
        NULL);
    const struct layer *layer = layer_named(workload, "y");
    ck_assert_str_eq(output_text(workload, "y"), "[2, 3, 7]");
    ck_assert_int_eq(layer->dimensions[layer->channel_dimension].size, 3);
    ck_assert(!operand_follows(&layer->inputs.items[0], layer_find_dimension(layer, "N")));
    ck_assert_int_eq(workload->mac_weights, 12);
}
