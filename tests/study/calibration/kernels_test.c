/* Tables of kernel timings: what their rows mean, and the command on them. */
#include "sim/base/text.h"
#include "study/calibration/kernels.h"
#include "tests/support/program.h"

static kernel_list kernels_in(const char *text)
{
    kernel_list kernels = {0};
    name_list notes = {0};
    struct error error;
    ASSERT_OK(kernels_read(test_file("t.csv", text), "a100", &kernels, &notes, test_arena(), &error), error);
    return kernels;
}

TEST(rows_of_other_gpus_are_left_out_and_every_second_is_held_out)
{
    const kernel_list kernels =
        kernels_in("GPU,dtype,M,N,K,Time (us)\nNVIDIA A100-SXM4,torch.float32,2,3,5,7\n"
                   "RTX A1000,half,1,1,1,1\n,BF16,1,1,1,9\n");
    ck_assert_int_eq(kernels.count, 2);
    const struct timed_kernel *first = &kernels.items[0];
    ck_assert_int_eq(first->work.macs, 30);
    ck_assert_int_eq(first->work.weight_bytes, 60); /* 3 x 5, of 4 bytes */
    ASSERT_NEAR(first->timing.measured_s, 7e-6);
    ck_assert(!first->timing.is_held_out && kernels.items[1].timing.is_held_out);
}

TEST(a_convolution_gives_a_kernel_for_each_time_that_it_has)
{
    /* 8 x 8, padded to 10 x 10, under 3 x 3 by twos: 4 x 4 outputs x 2 samples x 5 filters x 27. */
    const kernel_list kernels =
        kernels_in("w,h,c,batch,k,s,r,pad_w,pad_h,stride_w,stride_h,fwd_ms,bwd_data_ms,bwd_weights_ms\n"
                   "8,8,3,2,5,3,3,1,1,2,2,1,,2\n");
    ck_assert_int_eq(kernels.count, 2);
    ck_assert_int_eq(kernels.items[0].work.macs, 4320);
    ck_assert_int_eq(kernels.items[1].work.extents[ROLE_IN_CHANNEL], 32);
    ck_assert_int_eq(kernels.items[1].work.output_bytes, 270);
}

TEST(a_blocks_operators_are_one_gpus_share)
{
    const kernel_list kernels = kernels_in(
        "n_head,n_kv_head,n_embd,n_expanded_embd,use_gated_mlp,num_tokens,num_tensor_parallel_workers,"
        "attn_pre_proj_ms,mlp_up_proj_ms\n8,2,64,100,True,3,2,1,1\n");
    ck_assert_int_eq(kernels.count, 2);
    ck_assert_int_eq(kernels.items[0].work.extents[ROLE_OUT_CHANNEL], 48);  /* 4 + 1 + 1 heads of 8 */
    ck_assert_int_eq(kernels.items[1].work.extents[ROLE_OUT_CHANNEL], 100); /* two halves */
}

TEST(a_product_in_fp8_quantises_activations_of_16_bits)
{
    const struct work work = kernels_in("dtype,m,n,k,time_us\nfp8,2,3,5,7\n").items[0].work;
    ck_assert_int_eq(work.cast_bytes, 20);
    ck_assert_int_eq(work.weight_bytes, 15);
    ck_assert_int_eq(work.output_bytes, 12);
}

#define ATTENTION "phase,batch,keys,heads,kv_heads,head_size,time_us\n"

TEST(a_prefill_has_a_query_for_each_key_and_a_decoding_step_one)
{
    const kernel_list kernels = kernels_in(ATTENTION "prefill,3,4,6,2,8,1\nDecode,3,4,6,,8,1\n");
    const struct work *prefill = &kernels.items[0].work;
    const struct work *decode = &kernels.items[1].work;
    ASSERT_NEAR(work_executed_macs(prefill), 2880.0); /* 18 heads x (1 + 2 + 3 + 4) scores x 16 */
    ck_assert_int_eq(prefill->key_sets, 6);
    ASSERT_NEAR(work_executed_macs(decode), 1152.0); /* 18 x 4 x 16 */
    ck_assert_int_eq(decode->key_sets, 18);
    ck_assert_str_eq(kernels.items[1].timing.set, "t: decode");
}

TEST_LOOP(a_row_of_attention_is_the_work_of_a_networks_layer, 2)
{
    /* A new token after 99 cached ones sees 100 keys. */
    const struct workload_options options = {.batch = 2, .sequence = 100 - _i, .decodes = _i};
    struct error error;
    const struct workload *llama =
        workload_read(TEST_ROOT "/workloads/llama-3-8b.cfg", &options, test_arena(), &error);
    ASSERT_OK(llama, error);
    const struct layer *layer = llama->layers.items;
    while (layer->fusion != FUSION_ATTENTION)
        layer++;
    const struct tile tile = tile_whole(layer);
    const struct work real = tile_work(llama, layer, &tile, test_arena());
    const struct work row =
        kernels_in(ATTENTION "prefill,2,100,32,8,128,1\ndecode,2,100,32,8,128,1\n").items[_i].work;
    ck_assert_mem_eq(row.extents, real.extents, sizeof row.extents);
    ASSERT_NEAR(work_executed_macs(&row), work_executed_macs(&real));
    ck_assert_int_eq(row.input_bytes + row.weight_bytes, real.input_bytes + real.weight_bytes);
    ck_assert_int_eq(row.output_bytes, real.output_bytes);
    ck_assert_int_eq(real.key_sets, 16);
    ck_assert_int_eq(real.samples, 2);
}

/* Additions of 6 bytes an element, at 5 us and half of 1 TB/s. The rows that are held out take twice that. */
static void write_additions(void)
{
    text_builder text = {0};
    text_add(&text, test_arena(), "n_head,n_embd,n_expanded_embd,num_tokens,add_us\n");
    for (int row = 0; row < 16; row++)
        text_printf(&text, test_arena(), "1,1000,1,%d,%.3f\n", 1 << row,
                    (5 + 0.012 * (1 << row)) * (1 + row % 2));
    test_file("adds.csv", text_finish(&text, test_arena()));
    test_file("sheet.cfg",
              "design = { name = \"g\"; model = \"gpu\"; multiprocessors = 8; peak = \"1TFLOP/s\";"
              "peak_fp32 = \"1TFLOP/s\"; memory_bandwidth = \"1TB/s\"; launch = \"9us\"; dispatch = \"1s\"; "
              "}; memory = 5;");
}

TEST(the_fit_sees_neither_the_held_out_rows_nor_the_stack_and_can_be_repeated)
{
    write_additions();
    const json_t *report = program_json("calibrate adds.csv --gpu sheet.cfg -o fitted.cfg");
    ck_assert_uint_eq(json_object_size(json_at(report, "parameters")), 2);
    ck_assert_double_eq_tol(number_at(report, "parameters.vector_launch"), 5e-6, 1e-8);
    ck_assert_double_eq_tol(number_at(report, "parameters.vector_efficiency"), 0.5, 0.002);
    ck_assert_double_eq_tol(number_at(report, "sets.0.fitted.mean_error"), 0, 0.002);
    ck_assert_double_eq_tol(number_at(report, "sets.0.held_out.bias"), -0.5, 0.002);
    const char *fitted = test_file_text("fitted.cfg");
    ASSERT_CONTAINS(fitted, "marsim calibrate adds.csv --gpu sheet.cfg\n");
    ASSERT_CONTAINS(fitted, "launch = \"9us\"");
    ASSERT_CONTAINS(fitted, "table = \"adds\";");
    ASSERT_CONTAINS(fitted, "held_out = 8;");
    ASSERT_CONTAINS(fitted, "mean_error = 0.5;");
    ASSERT_CONTAINS(program_text("calibrate adds.csv --gpu fitted.cfg -o again.cfg"), "held out");
    ck_assert_str_eq(strchr(test_file_text("again.cfg"), '\n'), strchr(fitted, '\n'));
    program_refuses("calibrate adds.csv --gpu sheet.cfg -o sheet.cfg", 2, "would overwrite");
}

TEST(attention_and_fp8_move_only_their_own_parameters_and_the_quantiser_is_not_saved)
{
    write_additions();
    test_file("heads.csv", ATTENTION "prefill,1,64,2,1,8,50\n");
    test_file("fp8.csv", "dtype,m,n,k,time_us\nfp8,64,64,64,50\n");
    const json_t *report = program_json("calibrate heads.csv fp8.csv --gpu sheet.cfg -o fitted.cfg");
    ck_assert_double_eq_tol(number_at(report, "sets.0.fitted.mean_error"), 0, 0.01);
    ck_assert_double_eq_tol(number_at(report, "sets.1.fitted.mean_error"), 0, 0.01);
    ck_assert_double_gt(number_at(report, "parameters.quantise_launch"), 0);
    const char *fitted = test_file_text("fitted.cfg");
    ASSERT_CONTAINS(fitted, " launch = \"9us\"");
    ASSERT_CONTAINS(fitted, "attention_launch");
    ASSERT_CONTAINS(fitted, "fp8_efficiency");
    ck_assert(!strstr(fitted, "quantise") && !strstr(fitted, "tensor_efficiency"));
}

TEST(a_fit_that_held_nothing_out_states_no_error)
{
    test_file("one.csv", "m,n,k,time_us\n64,64,64,5\n");
    program_text("calibrate one.csv --gpu h200 -o fitted.cfg");
    ck_assert(!strstr(test_file_text("fitted.cfg"), "calibrated"));
}

static const char *const refusals[][3] = {
    {"a,b\n1,2\n", "--gpu a100", "GEMMs (m, n, k, time_ms)"},
    {"m,n,k,time_ms\n1,1,1,1\n", "", "write --gpu MODEL"},
    {"m,n,k,time_ms\n1,1,1,1\n", "--gpu tpu-v4", "fits no roofline"},
    {"m,n,k,time_ms\n1,1,1,0\n", "--gpu a100", "t.csv:2: no kernel takes 0 s"},
    {"m,n,k,time_ms\n9999999999,9999999999,9,1\n", "--gpu a100", "t.csv:2: this kernel is too large"},
    {"gpu,m,n,k,time_ms\nH100,1,1,1,1\n", "--gpu a100", "give --rows"},
    {"w,h,c,batch,k,r,s,fwd_ms\n2,2,1,1,1,3,3,1\n", "--gpu a100", "t.csv:2: the filter is larger"},
    {ATTENTION "train,1,1,1,1,1,1\n", "--gpu a100", "t.csv:2: \"train\" is no phase"},
    {ATTENTION "decode,1,1,6,4,1,1\n", "--gpu a100", "t.csv:2: 6 heads cannot share 4"},
    {ATTENTION "prefill,1,9999999999,1,1,1,1\n", "--gpu a100", "t.csv:2: this kernel is too large"},
};

TEST_LOOP(bad_timings_are_refused, LENGTH(refusals))
{
    test_file("t.csv", refusals[_i][0]);
    program_refuses(arena_printf(test_arena(), "calibrate t.csv %s", refusals[_i][1]), 2, refusals[_i][2]);
}
