/* One request: a key means the same on a command line, in an experiment and in a scenario. */
#include "study/request.h"

#include "tests/support/program.h"

#define ONE_GPU                                                                                            \
    "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"1TFLOP/s\"; memory_bandwidth = \"1TB/s\"; " \
    "});"                                                                                                  \
    "accelerators = ({ name = \"a\"; memory = \"10GB\"; design = \"d\"; });"

#define CONTENDERS \
    "seeds = [1]; references = ({ method = \"h2h\"; }); methods = ({ method = \"baseline\"; });"

static const struct {
    const char *flags, *keys;
} spellings[] = {
    {"--seq 16", "seq = 16;"},
    {"--seq 16 --decode", "seq = 16; decode = true;"},
    {"--seq 16 --attention plain", "seq = 16; attention = \"plain\";"},
    {"--seq 16 --batch 2 --dtype fp32", "seq = 16; batch = 2; dtype = \"fp32\";"},
};

TEST_LOOP(files_state_what_flags_state, LENGTH(spellings))
{
    struct arena *arena = test_arena();
    test_file("one.cfg", ONE_GPU);
    const double latency_s =
        number_at(program_json(arena_printf(arena, "search -p one.cfg -w gpt2 --method baseline -o m.cfg %s",
                                            spellings[_i].flags)),
                  "latency_s");
    ck_assert_double_ne(
        latency_s,
        number_at(program_json("search -p one.cfg -w gpt2 --method baseline --seq 17"), "latency_s"));

    test_file("s.cfg",
              arena_printf(arena, "jobs = ({ name = \"j\"; workload = \"gpt2\"; mapping = \"m.cfg\"; %s });",
                           spellings[_i].keys));
    ASSERT_NEAR(number_at(program_json("simulate -p one.cfg -s s.cfg"), "latency_s"), latency_s);

    test_file("e.cfg",
              arena_printf(arena,
                           "platform = \"one.cfg\";" CONTENDERS "cases = ({ workload = \"gpt2\"; %s });",
                           spellings[_i].keys));
    const json_t *experiment = program_json("reproduce e.cfg");
    ASSERT_NEAR(number_at(experiment, "rows.0.latency_s"), latency_s);
    ASSERT_CONTAINS(text_at(experiment, "rows.0.command"), "--seq 16");
}
END_TEST

/* The workload has no such size, so the refusal shows that the key reached its reader. */
TEST(files_can_bind_a_size)
{
    test_file("s.cfg", "jobs = ({ name = \"j\"; workload = \"alexnet\"; dim = \"tokens=4\"; });");
    program_refuses("search -p f1 -s s.cfg", 2, "ONNX");
    test_file("e.cfg",
              "platform = \"f1\"; dim = [\"tokens=4\"];" CONTENDERS "cases = ({ workload = \"alexnet\"; });");
    program_refuses("reproduce e.cfg", 2, "ONNX");
}
END_TEST

TEST(a_bad_value_in_a_file_is_refused_by_its_key_and_line)
{
    test_file("s.cfg", "jobs = ({ name = \"j\"; workload = \"gpt2\";\n attention = \"fuzed\"; });");
    program_refuses("search -p f1 -s s.cfg", 2,
                    "s.cfg:2: attention cannot be \"fuzed\"; did you mean \"fused\"?");
}
END_TEST

TEST(a_copy_changes_without_its_original)
{
    struct arena *arena = test_arena();
    struct error error = {0};
    struct request first = request_default(arena);
    ASSERT_OK(request_add(&first, (struct request_value){request_key("set"), "a.b=1"}, arena, &error), error);
    struct request second = request_copy(&first, arena);
    ASSERT_OK(request_add(&second, (struct request_value){request_key("set"), "a.b=2"}, arena, &error),
              error);
    ASSERT_OK(request_add(&first, (struct request_value){request_key("set"), "a.b=3"}, arena, &error), error);
    ck_assert_str_eq(names_join(first.overrides, " ", arena), "a.b=1 a.b=3");
    ck_assert_str_eq(names_join(request_words(&second, KEYS_PLATFORM, arena), " ", arena),
                     "--set a.b=1 --set a.b=2");
}
END_TEST

TEST(a_message_names_a_key_by_its_flag)
{
    ck_assert_str_eq(request_spell("add " OPTION("profile_batch") " or " OPTION("workload"), test_arena()),
                     "add --profile-batch or -w");
}
END_TEST
