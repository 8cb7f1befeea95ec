/* What results say that they rest on. */
#include "tests/support/program.h"

#define FITTED "calibrated = { on = \"kernels\"; table = \"gemms\"; held_out = 9; mean_error = 0.07; "
#define ROOFLINE "model = \"roofline\"; peak = \"2GFLOP/s\"; "
#define STACK(design)                                                                            \
    "stack = { name = \"mine\"; checked = ("                                                     \
    "{ table = \"first\"; design = \"far\"; runs = 4; mean_error = 0.2; median_error = 0.1; }, " \
    "{ table = \"second\"; design = \"" design "\"; runs = 5; mean_error = 0.03; } ); };"

/* The accelerator `spare` gets no work, so its design is no part of any basis. */
static void write_platform(const char *name, const char *design, const char *rest)
{
    program_write_samples();
    test_file(name,
              arena_printf(test_arena(),
                           "designs = ( { name = \"d\"; %s }, { name = \"idle\"; model = \"array\"; } );"
                           "accelerators = ( { name = \"a\"; memory = \"1GB\"; design = \"d\"; },"
                           "{ name = \"spare\"; memory = \"1GB\"; design = \"idle\"; } );"
                           "links = ( { ends = [\"a\", \"spare\"]; bandwidth = \"1GB/s\"; } ); %s",
                           design, rest));
    test_file("infer.cfg", "sets = ( { accelerators = [\"a\"]; layers = ( { name = \"*\"; } ); } );");
    test_file("train.cfg", "mode = \"training\";"
                           "sets = ( { accelerators = [\"a\"]; layers = ( { name = \"*\"; } ); } );");
}

static const struct {
    const char *design, *stack, *mapping, *text;
} cases[] = {
    {ROOFLINE, "", "infer", "\nBasis: no stack; d is a bare roofline; not compared with hardware.\n\n"},
    {"model = \"systolic\";", "", "infer", "d is an unchecked model; not compared with hardware.\n"},
    {"model = \"table\"; file = \"times.csv\";", "", "infer", "d is a table of measurements; not compared"},
    {ROOFLINE FITTED "};", STACK("d"), "infer",
     "\nBasis: no stack; d is calibrated.\nNearest table: gemms; 7.0% mean error on kernels, not whole "
     "runs.\n"},
    {ROOFLINE FITTED "};", "stack = { name = \"new\"; };", "train",
     "stack new; d is calibrated.\nNearest table: gemms;"},
    {ROOFLINE FITTED "};", STACK("d"), "train",
     "stack mine; d is calibrated.\nNearest table: second; 3.0% mean error on transformer steps.\n"},
    {ROOFLINE, STACK("other"), "train", "first, on another design (far); 20.0% mean error (median 10.0%) on"},
    {ROOFLINE FITTED "borrowed_from = \"e\"; };", "", "infer",
     "d borrows another design's calibration.\nNearest table: gemms, on another design (e); 7.0%"},
    {ROOFLINE FITTED "borrowed_from = \"e\"; };", STACK("e"), "train", "second, on another design (e); 3.0%"},
};

TEST_LOOP(a_result_names_its_stack_its_designs_and_the_nearest_table, LENGTH(cases))
{
    test_file("times.csv", "out_channels,in_channels,time_us\n8,8,1\n");
    write_platform("p.cfg", cases[_i].design, cases[_i].stack);
    ASSERT_CONTAINS(program_text(arena_printf(test_arena(), "simulate -p p.cfg -w chain.cfg -m %s.cfg",
                                              cases[_i].mapping)),
                    cases[_i].text);
}

TEST(each_job_of_a_scenario_has_its_own_stack)
{
    write_platform("p.cfg", ROOFLINE FITTED "};", STACK("d"));
    test_file("s.cfg", "jobs = ( { name = \"x\"; workload = \"chain.cfg\"; mapping = \"infer.cfg\"; },"
                       "{ name = \"y\"; workload = \"chain.cfg\"; mapping = \"train.cfg\"; } );");
    const json_t *basis = json_at(program_json("simulate -p p.cfg -s s.cfg"), "basis");
    ck_assert_uint_eq(json_array_size(json_at(basis, "designs")), 2);
    ck_assert_str_eq(text_at(basis, "stacks.0"), "mine");
    ck_assert_str_eq(text_at(basis, "designs.0.model"), "roofline");
    ck_assert_str_eq(text_at(basis, "designs.0.nearest.on"), "steps");
    ASSERT_NEAR(number_at(basis, "designs.0.nearest.count"), 5.0);
    ck_assert_str_eq(text_at(basis, "designs.1.stack"), "none");
    ASSERT_NEAR(number_at(basis, "designs.1.nearest.mean_error"), 0.07);
}

TEST(a_comparison_has_one_basis_for_all_its_mappings)
{
    write_platform("p.cfg", ROOFLINE, "");
    const json_t *report = program_json("simulate -p p.cfg -w chain.cfg -m infer.cfg -m infer.cfg");
    ck_assert_uint_eq(json_array_size(json_at(report, "basis.designs")), 1);
    ck_assert_str_eq(text_at(report, "basis.designs.0.origin"), "roofline");
    ck_assert(json_is_null(json_at(report, "basis.designs.0.nearest")));
}

TEST(a_profiles_times_rest_on_no_design)
{
    write_platform("p.cfg", ROOFLINE FITTED "};", "");
    test_file("profile.cfg", "inputs = ( { name = \"x\"; shape = [1, 4]; } ); layers = ("
                             "{ name = \"first\"; op = \"measured\"; forward = \"1ms\"; output = 4; },"
                             "{ name = \"second\"; op = \"measured\"; forward = \"1ms\"; output = 4; } );");
    ASSERT_CONTAINS(program_text("simulate -p p.cfg -w profile.cfg -m infer.cfg"),
                    "\nBasis: no stack; times that the input states; not compared with hardware.\n");
}

TEST(a_sweep_has_the_basis_of_all_its_points_also_when_merged)
{
    write_platform("p.cfg", ROOFLINE, "");
    write_platform("q.cfg", ROOFLINE FITTED "};", "");
    const char *sweep = "sweep -p p.cfg -p q.cfg -w chain.cfg -m infer.cfg --vary link.latency=1us,2us";
    const char *lines = "Basis: no stack; d is calibrated; d is a bare roofline; not all compared with "
                        "hardware.\nNearest table: gemms, on d; 7.0%";
    ASSERT_CONTAINS(program_text(arena_printf(test_arena(), "%s -o all.jsonl", sweep)), lines);
    ASSERT_CONTAINS(program_text("merge all.jsonl"), lines);
}

TEST(a_calibration_needs_its_error)
{
    write_platform("p.cfg", ROOFLINE "calibrated = { on = \"kernels\"; table = \"t\"; held_out = 1; };", "");
    program_refuses("describe -p p.cfg", 2, "mean_error");
}
