/* The reader of ONNX models: shapes, MACs, batches and refusals, on models that the tests encode
 * themselves. */
#include <unistd.h>

#include "sim/base/random.h"
#include "tests/sim/workload/readers/onnx/support.h"

static const struct {
    const char *text, *shape, *tripled_shape;
    int64_t macs, parameters;
} models[] = {
    /* SAME gives 7 / 2 = 4 rows; each of 6 x 16 outputs sums 2 channels x 9. 108 weights and 6 biases. */
    {"input x 1,4,7,7; weight w 6,2,3,3; weight b 6; Conv x,w,b y group=2 strides=2,2 auto_pad=SAME_UPPER",
     "[1, 6, 4, 4]", "[3, 6, 4, 4]", 1728, 114},
    /* Weights that the graph lists as inputs. 2 x 8 outputs of 3 x 3. */
    {"input x 1,3,10; input w 2,3,3; Conv x,w y", "[1, 2, 8]", "[3, 2, 8]", 144, 18},
    /* (4 - 1) x 2 + 2 = 8 rows; each of 32 inputs meets 3 x 4 weights. */
    {"input x 1,2,4,4; weight w 2,3,2,2; ConvTranspose x,w y strides=2,2", "[1, 3, 8, 8]", "[3, 3, 8, 8]",
     384, 24},
    /* 5 + 2 rows, pooled by 2 and rounded up to 4, then times 1.5. */
    {"input x 1,2,5,5; ints p 0,0,1,1,0,0,1,1; floats s 1,1,1.5,1.5; Pad x,p a; MaxPool a b kernel_shape=2,2 "
     "strides=2,2 ceil_mode=1; Resize b,_,s y",
     "[1, 2, 6, 6]", "[3, 2, 6, 6]", 0, 0},
    /* x.view(x.size(0), -1), and weights from ConstantOfShape: 2 x 12 x 5. */
    {"input x 2,3,4; int zero 0; ints axes 0; ints rest -1; ints size 5,12; Shape x s; Gather s,zero n; "
     "Unsqueeze n,axes u; Concat u,rest t axis=0; Reshape x,t f; ConstantOfShape size w; Gemm f,w y transB=1",
     "[2, 5]", "[6, 5]", 120, 60},
    /* A baked-in batch of 2, merged with 2 heads: 4 x 5 x 5 x 4. The mask is kept once, 5 x 5. */
    {"input x 2,5,8; ints a 2,5,2,4; ints b 4,5,4; ints c 2,2,5,5; ints m 2,1,5,5; Reshape x,a h; "
     "weight one 1,1,5,5; Expand one,m mask; "
     "Transpose h t perm=0,2,1,3; Reshape t,b q; FusedMatMul q,q s transB=1; Reshape s,c r; Add mask,r y",
     "[2, 2, 5, 5]", "[6, 2, 5, 5]", 400, 25},
    /* A class token of 8, repeated for each sample. */
    {"input x 2,4,8; weight token 1,1,8; ints s 2,1,8; Expand token,s t; Concat t,x y axis=1", "[2, 5, 8]",
     "[6, 5, 8]", 0, 8},
    /* A head tied to the embedding: 6 x 4 x 10, and one table. */
    {"input x batch,6 7; weight table 10,4; Gather table,x e; Transpose table t; MatMul e,t y", "[1, 6, 10]",
     "[3, 6, 10]", 240, 40},
    /* One matrix used twice: 2 x 16. */
    {"input x 1,4; weight w 4,4; MatMul x,w a; MatMul a,w y", "[1, 4]", "[3, 4]", 32, 16},
    /* Steps first: 5 steps x 2 samples x 2 directions x 3 gates x 8 x (4 + 8). */
    {"input x 5,2,4; weight w 2,24,4; weight r 2,24,8; GRU x,w,r y", "[5, 2, 2, 8]", "[5, 2, 6, 8]", 5760,
     576},
    /* 2 x 3 heads x 5 x 7 x 4. */
    {"input q 2,5,3,4; input k 2,7,3,4; Einsum q,k y equation=bqhd,bkhd->bhqk", "[2, 3, 5, 7]",
     "[6, 3, 5, 7]", 840, 0},
    /* The second half of 6 channels, then every other of 5 positions. */
    {"input x 1,6,5; ints b 0; ints e 9223372036854775807; ints a -1; ints s 2; Split x l,r axis=1; Slice "
     "r,b,e,a,s y",
     "[1, 3, 3]", "[3, 3, 3]", 0, 0},
    /* Positions counted along a mask pick rows of 4 from a table of 10. */
    {"input x batch,6 7; int a 1; weight table 10,4; CumSum x,a p; Gather table,p y", "[1, 6, 4]",
     "[3, 6, 4]", 0, 40},
    /* The rank is 2, so the first branch is taken: 4 x 3. */
    {"input x 1,4\nweight w 4,3\nint two 2\nShape x s\nSize s n\nEqual n,two c\nIf c y "
     "then_branch={MatMul~x,w~t;output~t~1} else_branch={Relu~x~e;output~e~1}",
     "[1, 3]", "[3, 3]", 12, 12},
    /* One matrix, used as it is and transposed: 2 x 12. */
    {"input x 1,4; weight w 4,3; MatMul x,w a; Transpose w t; MatMul a,t y", "[1, 4]", "[3, 4]", 24, 12},
    {"input x 1,4; weight w 4,3; Gemm x,w a; Gemm a,w y transB=1", "[1, 4]", "[3, 4]", 24, 12},
    /* 4 heads share 2 of keys: 4 x 5 x 7 scores, each of 8 products, and 8 more for the values. */
    {"input q 2,4,5,8; input k 2,2,7,8; input v 2,2,7,8; Attention q,k,v y", "[2, 4, 5, 8]", "[6, 4, 5, 8]",
     4480, 0},
    /* One new token after 6 past ones, in 2 heads of 4: 2 x 7 x (4 + 4). */
    {"input q 1,1,8; input p 1,2,6,4; Attention q,q,q,_,p,p y q_num_heads=2 kv_num_heads=2", "[1, 1, 8]",
     "[3, 1, 8]", 112, 0},
    {"input x 2,4,5,8; weight c 5,4; input p 2,5 7; RotaryEmbedding x,c,c,p y", "[2, 4, 5, 8]",
     "[6, 4, 5, 8]", 0, 0},
    /* A router keeps the best 2 of 8 scores for each of 5 tokens. */
    {"input x 2,5,8; ints k 2; TopK x,k v,i; GatherElements x,i y axis=2", "[2, 5, 2]", "[6, 5, 2]", 0, 0},
    {"input x 2,5,8; input i 2,3,1 7; GatherND x,i y batch_dims=1", "[2, 3, 8]", "[6, 3, 8]", 0, 0},
    {"input x 2,5,8; input i 2,5,2 7; input u 2,5,2; ScatterElements x,i,u y axis=2", "[2, 5, 8]",
     "[6, 5, 8]", 0, 0},
    {"input i 2,5 7; int n 8; floats v 0,1; OneHot i,n,v y", "[2, 5, 8]", "[6, 5, 8]", 0, 0},
    {"input x 1,4 3; floats s 1; QLinearAdd x,s,_,x,s,_,s a; QLinearConcat s,s,a,s,s,x,s,s y axis=1",
     "[1, 8]", "[3, 8]", 0, 0},
    /* A scalar input is the same for all samples. */
    {"input heat ,; input x 2,4; Div x,heat y", "[2, 4]", "[6, 4]", 0, 0},
};

TEST_LOOP(shapes_and_counts_are_right_and_follow_the_batch, LENGTH(models))
{
    const struct workload *workload = read_text(models[_i].text);
    ck_assert_str_eq(last_shape(workload), models[_i].shape);
    ck_assert_int_eq((int64_t)workload->macs, models[_i].macs);
    ck_assert_int_eq(workload->parameters, models[_i].parameters);
    struct error error = {0};
    const struct workload *tripled = workload_at_batch(workload, 3 * workload->batch, test_arena(), &error);
    ASSERT_OK(tripled, error);
    ck_assert_str_eq(last_shape(tripled), models[_i].tripled_shape);
    ck_assert_int_eq((int64_t)tripled->macs, 3 * models[_i].macs);
}

/* The last layer of each, after an input x of [2, 4, 6]: its operator, its dimensions (~ is normalised and +
 * reduced), and the model's parameters. */
static const struct {
    const char *text, *layer;
    int64_t parameters;
} nests[] = {
    /* A scale and a shift for each of 4 channels; a batch norm's statistics are no parameters. */
    {"weight g 4; BatchNormalization x,g,g,g,g y", "norm 2 4 6", 8},
    {"weight g 4; InstanceNormalization x,g,g y", "norm 2 4 6~", 8},
    {"weight g 4; GroupNormalization x,g,g y num_groups=2", "norm 2 2~ 6~ 2", 8},
    {"weight g 4,6; LayerNormalization x,g y axis=1", "norm 2 4~ 6~", 24},
    {"weight g 6; RMSNormalization x,g y", "norm 2 4 6~", 6},
    /* A scale, a shift and a bias of 6 each. */
    {"weight g 6; weight b 6; SkipLayerNormalization x,x,g,g,b y", "norm 2 4 6~", 18},
    {"weight g 6; SkipSimplifiedLayerNormalization x,x,g n,_,_,sum; Mul n,sum y", "mul 2 4 6", 6},
    {"LRN x y size=3", "lrn 2 4 6", 0},
    {"ReduceMean x y axes=1,2 keepdims=0", "reduce 2 4+ 6+", 0},
    {"Relu x r; ReduceSum r y noop_with_empty_axes=1", "relu 2 4 6", 0},
    {"ArgMax x y axis=-1", "reduce 2 4 6+", 0},
    {"floats low 0; floats high 6; Clip x,low,high y", "relu6 2 4 6", 0},
    {"Clip x y min=0 max=1", "map 2 4 6", 0},
    {"floats half 0.5; Mul half,x y", "scale 2 4 6", 0},
    {"weight w 6; Greater x,w c; Where c,x,w y", "map 2 4 6", 6},
    {"Dropout x d,mask; Cast mask y to=10", "map 2 4 6", 0},
    {"Relu x r; Cast r y to=1", "relu 2 4 6", 0},
};

TEST_LOOP(a_node_without_macs_becomes_its_nest, LENGTH(nests))
{
    static const char *const marks[] = {
        [DIMENSION_PARALLEL] = "", [DIMENSION_REDUCED] = "+", [DIMENSION_NORMALISED] = "~"};
    const struct workload *workload =
        read_text(arena_printf(test_arena(), "input x 2,4,6; %s", nests[_i].text));
    const struct layer *layer = &workload->layers.items[workload->layers.count - 1];
    const char *nest = layer->op;
    for (const struct dimension *d = layer->dimensions; d < layer->dimensions + layer->dimension_count; d++)
        nest = arena_printf(test_arena(), "%s %d%s", nest, (int)d->size, marks[d->kind]);
    ck_assert_str_eq(nest, nests[_i].layer);
    ck_assert_int_eq(workload->parameters, nests[_i].parameters);
    ck_assert_int_eq(workload->notes.count, 0); /* the batch is free */
}

/* Each works out a list s from a = [7, 2] and b = [2, 3]. It shows as the shape to which a number expands. */
static const char *const folds[][2] = {
    {"Mul a,b p; Sub p,b s", "[12, 3]"},
    /* Whole numbers divide towards zero, -7 / 2 = -3; a remainder has the divisor's sign, -7 mod 2 = 1. */
    {"Neg a n; Div n,b q; Add q,a s", "[4, 2]"},
    {"Neg a n; Mod n,b s", "[1, 1]"},
    {"Neg a n; Mod n,b r fmod=1; Abs r s", "[1, 2]"},
    {"Less a,b c; Where c,a,b s", "[2, 2]"},
    {"Min a s", "[7, 2]"},
    {"int low 3; int high 5; Clip a,low,high s", "[5, 3]"},
    /* In single precision 10 x 0.7 is 7, not just under. */
    {"floats f 10,5; floats r 0.7; Mul f,r p; Cast p s to=7", "[7, 3]"},
    /* 7 x 40 wraps round in 8 bits, and 7 x 293 = 2,051 is rounded in 11. */
    {"ints f 40; Mul a,f p; Cast p n to=2; Cast n s to=7", "[24, 80]"},
    {"ints f 293; Mul a,f p; Cast p n to=10; Cast n s to=7", "[2052, 586]"},
    {"Cast a t to=9; CastLike t,a u; Add u,b s", "[3, 4]"},
    {"ReduceProd a p; ReduceSum a t; ReduceMin a l; ReduceMax a m; Concat p,t,l,m s axis=0", "[14, 9, 2, 7]"},
    {"int from 2; int to 9; int step 3; Range from,to,step s", "[2, 5, 8]"},
    {"Constant _ s value_ints=4,5", "[4, 5]"},
    {"weight w 5,6,7,8; Shape w s start=1 end=-1", "[6, 7]"},
    {"weight w 3,4; ScatterND w,a,b t; Shape t s", "[3, 4]"},
    /* Nothing plus one number is still nothing. */
    {"weight none 0; ints one 1; Add none,one e; Shape e n; Add n,b s", "[2, 3]"},
};

TEST_LOOP(arithmetic_on_shapes_is_worked_out, LENGTH(folds))
{
    const char *text =
        arena_printf(test_arena(), "input x 1; ints a 7,2; ints b 2,3; %s; Expand x,s y", folds[_i][0]);
    ck_assert_str_eq(last_shape(read_text(text)), folds[_i][1]);
}

TEST(a_model_that_mixes_samples_keeps_its_batch)
{
    static const char *const texts[] = {
        "input x 4,8; Transpose x t; MatMul x,t y", "input x 4,8; Softmax x y axis=0",
        "input x 4,8; input w 8,8; MatMul x,w y", "input x 4,8; ints s 2,16; Reshape x,s y"};
    for (int i = 0; i < LENGTH(texts); i++) {
        const struct workload *workload = read_text(texts[i]);
        struct error error = {0};
        ASSERT_CONTAINS(notes_text(workload->notes), "The batch is fixed at 4");
        ck_assert_ptr_null(workload_at_batch(workload, 2, test_arena(), &error));
        ASSERT_CONTAINS(message_of(&error), "batch_is_fixed");
        ASSERT_CONTAINS(refusal(onnx_encode_model(texts[i], 17), (struct workload_options){.batch = 8}),
                        "leave out --batch");
    }
}

static struct workload_options with_sizes(const char *sizes)
{
    return (struct workload_options){.sizes = split_words(sizes, " ")};
}

TEST(symbolic_sizes_are_bound_or_named)
{
    const text_builder model = onnx_encode_model("input x seq,batch,4; Relu x y", 17);
    ck_assert_str_eq(last_shape(read_model(model, with_sizes("seq=7 batch=2"))), "[7, 2, 4]");
    ASSERT_CONTAINS(notes_text(read_model(model, with_sizes("seq=7"))->notes),
                    "\"batch\" is taken as the batch");
    ASSERT_CONTAINS(refusal(model, with_sizes("")), "add --dim seq=SIZE");
    ASSERT_CONTAINS(refusal(model, with_sizes("seqq=7")), "did you mean \"seq\"");
    ASSERT_CONTAINS(refusal(model, with_sizes("seq=many")), "no whole number");
}

TEST(the_data_type_is_that_of_the_products)
{
    ck_assert_str_eq(read_text("input x 1,4 10; weight w 4,4 10; MatMul x,w y")->dtype->name, "fp16");
    const struct workload *quantised = read_text(
        "input x 1,4; floats s 1; weight w 4,3 3; QuantizeLinear x,s q; QLinearMatMul q,s,_,w,s,_,s,_ y");
    ck_assert_str_eq(quantised->dtype->name, "int8");
    ck_assert_int_eq((int64_t)quantised->macs, 12);
    ck_assert_str_eq(
        read_text("input x 1,4 10; floats s 1; weight w 4,3 3; DequantizeLinear w,s v; MatMul x,v y")
            ->dtype->name,
        "fp16");
}

TEST(a_model_without_products_has_the_type_of_its_activations)
{
    ck_assert_str_eq(read_text("input x 1,4 10; Relu x y")->dtype->name, "fp16");
    ck_assert_str_eq(read_text("input x 1,4; Relu x y")->dtype->name, "fp32");
}

TEST(a_weight_keeps_its_size_and_its_type)
{
    ck_assert_int_eq(read_text("input x 2,5; weight w 2,5; Add x,w y")->parameters, 10);
    const struct workload *workload =
        read_text("input x 1,4 10; floats s 1; weight w 4,3 3; DequantizeLinear w,s v; MatMul x,v y");
    const struct layer *product = &workload->layers.items[workload_find_layer(workload, "y")];
    ck_assert_int_eq(workload->tensors.items[product->inputs.items[1].tensor].bytes, 12);
}

TEST(until_ignores_what_lies_beyond)
{
    const text_builder model = onnx_encode_model("input x 1,4; Relu x a; NonZero a y; output y 1", 17);
    ck_assert_int_eq(read_model(model, (struct workload_options){.until = "a"})->layers.count, 1);
    ASSERT_CONTAINS(refusal(model, (struct workload_options){0}), "NonZero");
}

TEST(what_is_not_used_is_noted)
{
    ASSERT_CONTAINS(notes_text(read_text("input x 1,4; LeakyRelu x y alpha=2 sparse=1")->notes),
                    "the attribute \"LeakyRelu.sparse\" is not used");
    ASSERT_CONTAINS(notes_text(read_text("input q 1,2,3,4; input m 1,1,3,3; Attention q,q,q,m y")->notes),
                    "does not read its mask");
    const text_builder newer = onnx_encode_model("input x 1,4; Relu x y", 25);
    ASSERT_CONTAINS(notes_text(read_model(newer, (struct workload_options){0})->notes), "read as opset 24");
}

TEST(an_old_softmax_spans_the_later_axes)
{
    const struct workload *workload =
        read_model(onnx_encode_model("input x 1,3,4; Softmax x y", 11), (struct workload_options){0});
    ck_assert_int_eq(workload->layers.items[workload_find_layer(workload, "y")].dimensions[1].size, 12);
    ck_assert_str_eq(last_shape(workload), "[1, 3, 4]");
}

TEST(names_are_no_patterns_and_are_unique)
{
    const struct workload *workload = read_text("input x 1,4; Relu x /a/b[0]; Relu x /a/b*0$");
    ck_assert_int_eq(workload_find_layer(workload, "a.b_0_"), 0);
    ck_assert_int_eq(workload_find_layer(workload, "a.b_0__2"), 1);
}

static void add_function(text_builder *model, const char *body, const char *overload)
{
    text_builder function = onnx_encode_graph(body, 7);
    protobuf_put_text(&function, 1, "Block");
    protobuf_put_text(&function, 4, "in");
    protobuf_put_text(&function, 5, "out");
    protobuf_put_text(&function, 13, overload);
    protobuf_put_message(model, 25, function);
}

static text_builder with_function(const char *text, const char *body)
{
    text_builder model = onnx_encode_model(text, 17);
    add_function(&model, body, "");
    return model;
}

TEST(overloads_of_a_function_are_told_apart)
{
    text_builder model = onnx_encode_model("input x 1,2,3; Block:wide x a; Block:tall a y", 17);
    add_function(&model, "Concat in,in out axis=1", "tall");
    add_function(&model, "Concat in,in,in out axis=2", "wide");
    ck_assert_str_eq(last_shape(read_model(model, (struct workload_options){0})), "[1, 4, 9]");
}

TEST(a_local_function_is_expanded_with_its_attributes)
{
    const text_builder model =
        with_function("input x 1,2,3; Block x y along=2", "Concat in,in out axis=@along");
    ck_assert_str_eq(last_shape(read_model(model, (struct workload_options){0})), "[1, 2, 6]");
    ASSERT_CONTAINS(
        refusal(with_function("input x 1,2; Block x y", "Block in out"), (struct workload_options){0}),
        "call themselves");
}

TEST(what_cannot_be_read_is_named)
{
    static const char *const cases[][2] = {
        {"input x 1,4; NonZero x a; Unique a y", "not supported: NonZero, Unique"},
        {"input x 1,4; input s 2 7; Reshape x,s y", "Reshape \"y\": its input `shape` depends on the data"},
        {"input x 1,4; Relu z y", "nothing before it makes \"z\""},
        {"input x 1,4; weight w 5,5; MatMul x,w y", "[1, 4] and [5, 5] differ"},
        {"input x 1,1,4; MaxPool x y,i kernel_shape=2; Relu i z", "\"i\" is a further output"},
        {"input x 1; If x y", "condition is not a constant"},
        {"input x 1,4; Relu x g; RMSNormalization x,g z", "scale or shift depends on the data"},
        {"input x 1,4; int zero 0; Range zero,zero,zero y", "a step that is not 0"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        ASSERT_CONTAINS(refusal(onnx_encode_model(cases[i][0], 17), (struct workload_options){0}),
                        cases[i][1]);
}

/* `depth` branches, one within the other, round a Relu. */
static text_builder nested_branches(int depth)
{
    text_builder graph = onnx_encode_graph("Relu x y", 1);
    for (int i = 0; i < depth; i++) {
        text_builder branch = {0}, choice = onnx_encode_node(split_words("If c y", " "));
        protobuf_put_message(&graph, 12, onnx_encode_declaration(split_words("output y 1", " ")));
        protobuf_put_text(&branch, 1, "then_branch");
        protobuf_put_message(&branch, 6, graph);
        protobuf_put_message(&choice, 5, branch);
        graph = onnx_encode_graph(i == depth - 1 ? "input x 1; int c 1" : "int c 1", 1);
        protobuf_put_message(&graph, 1, choice);
    }
    text_builder model = {0};
    protobuf_put_number(&model, 1, 8);
    protobuf_put_message(&model, 7, graph);
    return model;
}

TEST(branches_nest_up_to_their_limit)
{
    ck_assert_int_eq(read_model(nested_branches(16), (struct workload_options){0})->layers.count, 1);
    ASSERT_CONTAINS(refusal(nested_branches(17), (struct workload_options){0}), "more than 16 deep");
}

TEST(one_input_or_value_past_the_limit_is_refused)
{
    text_builder inputs = {0}, values = {0};
    for (int i = 0; i <= 10000; i++)
        text_printf(&inputs, test_arena(), "input x%d 1; ", i);
    text_add(&inputs, test_arena(), "Relu x0 y");
    ASSERT_CONTAINS(
        refusal(onnx_encode_model(text_finish(&inputs, test_arena()), 17), (struct workload_options){0}),
        "too many inputs");
    text_add(&values, test_arena(), "input x 257; Split x y split=1");
    for (int i = 0; i < 256; i++)
        text_add(&values, test_arena(), ",1");
    ASSERT_CONTAINS(
        refusal(onnx_encode_model(text_finish(&values, test_arena()), 17), (struct workload_options){0}),
        "`split` has too many values");
}

/* The graph ends with 8 GiB of weights, which are a hole in the file. */
TEST(weights_are_stepped_over)
{
    const uint64_t hole = (uint64_t)8 << 30;
    text_builder tensor = onnx_encode_initializer(split_words("weight w 65536,32768", " "));
    text_builder graph = onnx_encode_graph("input x 1,65536; MatMul x,w y", 1);
    text_builder model = {0};
    protobuf_put_number(&model, 1, 8);
    text_builder *const nest[] = {&tensor, &graph, &model};
    static const unsigned fields[] = {9, 5, 7};
    for (int i = 0; i < LENGTH(nest); i++) {
        const text_builder inner = i > 0 ? *nest[i - 1] : (text_builder){0};
        protobuf_put_varint(nest[i], fields[i] << 3 | 2);
        protobuf_put_varint(nest[i], hole + (uint64_t)inner.count);
        EACH (byte, inner)
            PUSH(test_arena(), nest[i], *byte);
    }
    ASSERT_CONTAINS(refusal(model, (struct workload_options){0}), "cut off");
    const char *path = onnx_save(model);
    ck_assert_int_eq(truncate(path, (off_t)hole + model.count), 0);
    struct error error = {0};
    const struct workload *workload = workload_read(path, NULL, test_arena(), &error);
    ASSERT_OK(workload, error);
    ck_assert_int_eq(workload->mac_weights, (int64_t)65536 * 32768);
}

TEST(a_damaged_model_is_read_or_refused)
{
    struct random random = random_seeded(1);
    for (int round = 0; round < 20 * LENGTH(models); round++) {
        const text_builder model = onnx_encode_model(models[round % LENGTH(models)].text, 17);
        model.items[random_between(&random, 2, model.count - 1)] = (char)random_below(&random, 16);
        struct error error = {0};
        ck_assert(workload_read(onnx_save(model), NULL, test_arena(), &error) || error.kind == ERROR_INPUT);
    }
}
