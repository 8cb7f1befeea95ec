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
    ASSERT_CONTAINS(program_text("calibrate adds.csv --gpu fitted.cfg -o again.cfg"), "held out");
    ck_assert_str_eq(strchr(test_file_text("again.cfg"), '\n'), strchr(fitted, '\n'));
    program_refuses("calibrate adds.csv --gpu sheet.cfg -o sheet.cfg", 2, "would overwrite");
}

static const char *const refusals[][3] = {
    {"a,b\n1,2\n", "--gpu a100", "GEMMs (m, n, k, time_ms)"},
    {"m,n,k,time_ms\n1,1,1,1\n", "", "write --gpu MODEL"},
    {"m,n,k,time_ms\n1,1,1,1\n", "--gpu tpu-v4", "fits no roofline"},
    {"m,n,k,time_ms\n1,1,1,0\n", "--gpu a100", "t.csv:2: no kernel takes 0 s"},
    {"m,n,k,time_ms\n9999999999,9999999999,9,1\n", "--gpu a100", "t.csv:2: this kernel is too large"},
    {"gpu,m,n,k,time_ms\nH100,1,1,1,1\n", "--gpu a100", "give --rows"},
    {"w,h,c,batch,k,r,s,fwd_ms\n2,2,1,1,1,3,3,1\n", "--gpu a100", "t.csv:2: the filter is larger"},
};

TEST_LOOP(bad_timings_are_refused, LENGTH(refusals))
{
    test_file("t.csv", refusals[_i][0]);
    program_refuses(arena_printf(test_arena(), "calibrate t.csv %s", refusals[_i][1]), 2, refusals[_i][2]);
}
