#include "tests/mapping/problem.h"

#include "mapping/file/file.h"

#define C1(keys) ONE_SET("a[0-1]", "{ name = 'c2'; }, { name = 'c1'; " keys " }")

static const struct {
    const char *platform, *mapping, *message;
} refusals[] = {
    {FULL(2), C1("es = { H = 2; W = 2; };"), "test.cfg:2: layer \"c1\" has 4 shards, but its set has 2"},
    {FULL(2), C1("es = { H = 9223372036854775807; W = 4; };"), "but its set has 2"},
    {FULL(2), C1("replicate = 3;"), "has 3 shards"},
    {FULL(2), C1("es = { cout = 2; };"), "did you mean \"Cout\""},
    {FULL(2), C1("es = { N = 2; };"), "N of layer \"c1\" is 1"},
    {FULL(2), C1("es = { H = [100, 1]; };"), "would be empty"},
    {FULL(2), C1("es = { H = 1.5; };"), "whole numbers of 1 or more"},
    {FULL(2), C1("es = { H = []; };"), "whole numbers of 1 or more"},
    {FULL(2), C1("es = { H = 0; };"), "whole numbers of 1 or more"},
    {FULL(2), C1("es = { H = [1, 'x']; };"), "whole numbers of 1 or more"},
    {FULL(2), C1("es = { H = 2; }; ss = 'W';"), "held whole by several"},
    {FULL(2), C1("es = { Cout = 2; }; ss = 'N';"), "too few for 2 shared pieces"},
    {FULL(2), C1("scatter = 'H';"), "add reduce = \"reduce-scatter\""},
    {FULL(2), C1("reduce = 'reduce-scatter'; scatter = 'Cin';"), "has no Cin"},
    {FULL(2), C1("weights = 'stream';"), "no host"},
    {FULL(2), "mode = 'training';" C1("checkpoint = true;"), "add recompute = true"},
    {FULL(2), ONE_SET("a0", "{ name = 'c*'; },\n{ name = 'c*'; }"),
     "test.cfg:3: \"c*\" has taken its layers on line 2"},
    {FULL(2), C1("gathr = 'ring';"), "\"gather\""},
    {FULL(2), ONE_SET("a0", "{ name = 'c1'; }"), "layer \"c2\" is in no set"},
    {FULL(2), ONE_SET("a0", "{ name = ['c1', 'c2', 'c1']; }"), "already placed on line 2"},
    {FULL(2), ONE_SET("a0", "{ name = 'c[1-3]'; }"), "no layer \"c3\""},
    {FULL(2), ONE_SET("a0", "{ name = 'd*'; }"), "matches no layer"},
    {FULL(2), ONE_SET("a0", "{ name = 7; }"), "name is not text"},
    {FULL(2), ONE_SET("a[0-2]", "{ name = '*'; }"), "no accelerator \"a2\""},
    {FULL(2), ONE_SET("a[0,0]", "{ name = '*'; }"), "stands twice"},
    {STAR(2), ONE_SET("s", "{ name = '*'; }"), "cannot compute"},
    {CHOICE, ONE_SET("a0", "{ name = '*'; }"), "a0 offers the designs slow, fast"},
    {CHOICE, "sets = ({ accelerators = 'a0'; design = 'fats'; layers = (); });", "did you mean \"fast\""},
    {CHOICE,
     "sets = ({ accelerators = 'a0'; design = 'fast'; layers = (); },\n"
     "{ accelerators = 'a[0-1]'; design = 'slow'; layers = (); });",
     "test.cfg:2: a0 is already a \"fast\" on line 1"},
};

TEST_LOOP(a_bad_mapping_is_refused_with_its_place_and_cause, LENGTH(refusals))
{
    struct error error = {0};
    ck_assert_ptr_null(problem_try(refusals[_i].platform, TWO_CONVS, refusals[_i].mapping, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), "test.cfg:");
    ASSERT_CONTAINS(message_of(&error), refusals[_i].message);
}

TEST(only_accelerators_are_suggested_for_a_set)
{
    struct error error = {0};
    ck_assert_ptr_null(problem_try(STAR(2) HOST, TWO_CONVS, ONE_SET("cpuu", "{ name = '*'; }"), &error));
    ck_assert_str_eq(strchr(message_of(&error), ';'), "; write one of a0, a1");
}

TEST(a_cut_takes_a_whole_number_with_a_point_as_other_counts_do)
{
    ck_assert_int_eq(
        sharding_size(&problem_mapping(FULL(2), TWO_CONVS, C1("es = { H = 2.0; };"))->layers[0].sharding), 2);
}

TEST(a_name_wins_over_a_wildcard_wherever_it_stands)
{
    const struct mapping *mapping = problem_mapping(
        FULL(2), TWO_CONVS, ONE_SET("a[0-1]", "{ name = 'c*'; es = { H = 2; }; }, { name = 'c2'; }"));
    ck_assert_int_eq(sharding_size(&mapping->layers[0].sharding), 2);
    ck_assert_int_eq(sharding_size(&mapping->layers[1].sharding), 1);
}

TEST(layers_cut_alike_are_written_as_one_entry)
{
    const char *network = "blocks = { b = { layers = (" CONV("c1") "," CONV("c2") "); }; };" NETWORK(
        "[1, 16, 32, 32]", "{ name = 'stage1'; block = 'b'; repeat = 9; }");
    const struct mapping *mapping =
        problem_mapping(FULL(2), network, ONE_SET("a[0-1]", "{ name = '*'; es = { H = 2; }; }"));
    ASSERT_CONTAINS(setting_format(mapping_to_settings(mapping, test_arena()), test_arena()),
                    "name = [\"stage1.[0-8].c1\", \"stage1.[0-8].c2\"]; es = { H = 2; };");
}

TEST_LOOP(a_saved_mapping_replays_to_the_same_bits, 30)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct platform *platform = random_platform(&random);
    const struct mapping *mapping = random_mapping(&random, workload, platform);
    struct error error = {0};
    ASSERT_OK(mapping_write(mapping, test_path("saved.cfg"), &error), error);
    const struct mapping *read =
        mapping_read(test_path("saved.cfg"), workload, platform, test_arena(), &error);
    ASSERT_OK(read, error);
    ck_assert_double_eq(evaluation_of(read).timeline.latency_s, evaluation_of(mapping).timeline.latency_s);
}
