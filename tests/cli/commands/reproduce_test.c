/* Experiments from end to end, on a user's own small files. */
#include <stdlib.h>
#include <sys/stat.h>

#include "study/experiment/experiment.h"
#include "tests/support/program.h"

#define RIVALS "references = ({method = \"baseline\"; seeds = [1];}); methods = ({method = \"mars\";});\n"
#define PROBLEM "platform = \"duo.cfg\"; workload = \"chain.cfg\"; budget = 24;\n"

static void write_experiment(void)
{
    program_write_samples();
    test_file(
        "mine.cfg", PROBLEM RIVALS
        "seeds = [1, 2, 3]; set = \"link.latency=1us\"; findings = true;\n"
        "published = {value = 0.25; source = \"A paper.\";};\n"
        "cases = ({name = \"=cmd()|<script>\";}, {name = \"é\"; batch = 2; set = \"link.bandwidth=2GB/s\";},"
        "         {name = \"è\"; until = \"first\";});");
}

TEST(simulate_confirms_every_saved_mapping)
{
    write_experiment();
    const json_t *result = program_json("reproduce mine.cfg -o out");
    for (int i = 0; i < 3; i++) {
        const json_t *row = json_array_get(json_at(result, "rows"), (size_t)i);
        const json_t *own = program_json(text_at(row, "command") + strlen("marsim "));
        const json_t *other = program_json(text_at(row, "references.baseline.command") + strlen("marsim "));
        ck_assert_double_eq(number_at(row, "latency_s"), number_at(own, "latency_s"));
        ck_assert_double_eq(number_at(row, "reference_s"), number_at(other, "latency_s"));
        ASSERT_NEAR(number_at(row, "reduction"),
                    1 - number_at(own, "latency_s") / number_at(other, "latency_s"));
        ck_assert_uint_eq(json_array_size(json_at(row, "methods.mars.seeds")), 3);
    }
    ASSERT_CONTAINS(text_at(result, "rows.1.command"),
                    "--batch 2 --set link.latency=1us --set link.bandwidth=2GB/s");
    ASSERT_NEAR(number_at(result, "experiments.mine.means.0.published"), 0.25);
}
END_TEST

TEST(a_row_is_what_a_lone_search_finds_at_any_number_of_workers)
{
    write_experiment();
    const json_t *result = program_json("reproduce mine.cfg -j 1");
    ck_assert(json_equal(result, program_json("reproduce mine.cfg -j 3")));
    const json_t *lone = program_json(
        "search -p duo.cfg -w chain.cfg --set link.latency=1us --method mars --seed 2 --budget 24");
    ck_assert_double_eq(number_at(result, "rows.0.methods.mars.seeds.1.latency_s"),
                        number_at(lone, "latency_s"));
}
END_TEST

TEST(identical_searches_run_once_and_quick_takes_one_seed)
{
    write_experiment();
    test_file("again.cfg", PROBLEM RIVALS "include = [\"mine.cfg\", \"again.cfg\"];"
                                          "cases = ({set = \"link.latency=1us\";});");
    const json_t *result = program_json("reproduce again.cfg");
    ck_assert_uint_eq(json_array_size(json_at(result, "rows")), 4);
    ASSERT_NEAR(number_at(result, "searches"), 3.0 * (1 + 3)); /* those of mine.cfg alone */
    ASSERT_NEAR(number_at(program_json("reproduce again.cfg --quick"), "searches"), 3.0 * (1 + 1));
}
END_TEST

TEST(the_tables_come_without_gnuplot_and_keep_names_as_text)
{
    write_experiment();
    setenv("PATH", test_path("nowhere"), 1);
    ASSERT_CONTAINS(program_text("reproduce mine.cfg --quick -o a/b"), "gnuplot is not installed");
    ASSERT_CONTAINS(test_file_text("a/b/mine/README.md"), "| =cmd()\\|&#60;script&#62; |");
    ASSERT_CONTAINS(test_file_text("a/b/mine/rows.csv"), "\n'=cmd()|<script>,mars,baseline,");
    program_refuses("reproduce mine.cfg -o duo.cfg", 2, "cannot write in this folder");
}
END_TEST

TEST(speedups_stand_against_each_rival_and_what_does_not_fit_is_a_result)
{
    program_write_samples();
    test_file("two.cfg", PROBLEM "measure = \"speedup\"; methods = {method = \"mars\";};"
                                 "references = ({method = \"baseline\";}, {method = \"h2h\";});"
                                 "cases = ({}, {name = \"tiny\"; set = \"accelerators.memory=10B\";});");
    const json_t *result = program_json("reproduce two.cfg");
    ASSERT_NEAR(number_at(result, "rows.chain.methods.mars.against.1.speedup"),
                number_at(result, "rows.chain.references.h2h.latency_s") /
                    number_at(result, "rows.chain.latency_s"));
    ck_assert(json_is_null(json_at(result, "rows.tiny.latency_s")));
    ASSERT_CONTAINS(program_text("reproduce two.cfg"), "On tiny, mars found no mapping that fits");
}
END_TEST

TEST(training_is_part_of_the_problem_and_the_innermost_level_wins)
{
    program_write_samples();
    test_file("train.cfg", PROBLEM
              "train = true; batch = 4; references = {name = \"once\"; method = \"best\"; budget = 24;};"
              "methods = {method = \"best\";};"
              "cases = ({name = \"step\";}, {name = \"pass\"; train = false;});");
    const json_t *result = program_json("reproduce train.cfg");
    ASSERT_NEAR(number_at(result, "searches"), 2.0); /* one a row, as the two contenders are the same */
    ASSERT_CONTAINS(test_file_text(text_at(result, "rows.step.mapping_file")), "\"training\"");
    ck_assert_ptr_null(strstr(test_file_text(text_at(result, "rows.pass.mapping_file")), "\"training\""));
    const json_t *again = program_json(text_at(result, "rows.step.command") + strlen("marsim "));
    ck_assert_double_eq(number_at(result, "rows.step.latency_s"), number_at(again, "latency_s"));
}
END_TEST

TEST(a_published_figure_gets_its_range_and_a_mapping_its_full_model)
{
    program_write_samples();
    test_file("open.cfg", PROBLEM
              "without = \"ss\"; references = {method = \"h2h\";}; cases = ({});"
              "methods = ({method = \"mars\";}, {method = \"mars\"; name = \"full\"; timing = \"charged\";});"
              "groups = ({name = \"a\";}, {name = \"b\"; free = \"reshards\";});"
              "setups = ({name = \"Charged\"; groups = \"a\";}, {name = \"Free\"; groups = \"b\";});"
              "published = {value = 0.1; source = \"A paper.\";};");
    const json_t *result = program_json("reproduce open.cfg -o out");
    /* On both accelerators the two layers take 147.456 us, against twice that on one. */
    const json_t *published = json_at(result, "experiments.open.published.0");
    ASSERT_NEAR(number_at(published, "most"), 0.5);
    ASSERT_NEAR(number_at(published, "ours"), number_at(result, "rows.0.reduction"));
    ck_assert_double_lt(number_at(published, "least"), 0.5);
    ASSERT_CONTAINS(test_file_text("out/open/published.csv"), ",not reproduced,A paper.");
    ASSERT_CONTAINS(test_file_text("out/open/published-1.gp"), "published mean, 10.0%");
    const json_t *again = program_json(text_at(result, "rows.1.command") + strlen("marsim "));
    ASSERT_NEAR(number_at(again, "latency_s"), 147.456e-6);
    ck_assert_double_eq(number_at(result, "rows.1.methods.full.latency_s"),
                        number_at(again, "charged_latency_s"));
}
END_TEST

TEST(energy_is_compared_by_a_methods_own_rules)
{
    test_file("energy.cfg",
              "platform = \"h2h-pool\"; cases = ({workload = \"cnn-lstm\";}); figure = \"energy\";"
              "references = ({method = \"h2h\"; without = \"locality\";}, {method = \"baseline\"; timing = "
              "\"replay\";});"
              "methods = {method = \"h2h\"; timing = \"own\";};");
    const json_t *row = json_at(program_json("reproduce energy.cfg"), "rows.0");
    const json_t *alone = program_json("search -p h2h-pool -w cnn-lstm --method h2h --without locality");
    ASSERT_NEAR(number_at(row, "reference_j"), number_at(alone, "own_energy_j"));
    ASSERT_NEAR(number_at(row, "methods.h2h.against.1.reference_s"), number_at(alone, "baseline_s"));
    ASSERT_NEAR(number_at(row, "reference_s"), number_at(alone, "own_steps.1.latency_s"));
    ASSERT_NEAR(number_at(row, "reduction"),
                1 - number_at(row, "own_energy_j") / number_at(row, "reference_j"));
}
END_TEST

TEST(workloads_that_do_not_come_with_an_experiment_are_taken_from_a_folder)
{
    program_write_samples();
    ck_assert_int_eq(mkdir(test_path("data"), 0700), 0);
    test_file("data/far.cfg", test_file_text("chain.cfg"));
    test_file("needy.cfg", PROBLEM RIVALS "needs = \"our chains\"; cases = ({workload = \"far.cfg\";});");
    program_refuses("reproduce needy.cfg --data duo.cfg", 2, "no such folder");
    program_refuses("reproduce needy.cfg", 2, "needs our chains; name their folder with --data");
    ASSERT_CONTAINS(text_at(program_json("reproduce needy.cfg --data data"), "rows.0.command"),
                    "-w data/far.cfg");
}
END_TEST

static const struct {
    const char *text, *message;
} mistakes[] = {
    {"", "nothing is compared"},
    {PROBLEM RIVALS, "there are no cases"},
    {PROBLEM RIVALS "cases = ({}, {});", "bad.cfg:3: the row \"chain\" stands twice"},
    {PROBLEM RIVALS "cases = ({worklod = \"a\";});", "did you mean \"workload\"?"},
    {PROBLEM RIVALS "cases = ({workload = \"alexnat\";});", "bad.cfg:3: alexnat: no file"},
    {PROBLEM RIVALS "cases = ({until = \"frist\";});", "did you mean \"first\"?"},
    {PROBLEM RIVALS "cases = ({set = \"link.bandwidth=3\";});", "bad.cfg:3: --set link.bandwidth=3"},
    {PROBLEM RIVALS "cases = ({}); seeds = [];", "bad.cfg:3: "},
    {PROBLEM RIVALS "cases = ({}); published = {value = 32.2; source = \"a\";};", "write a fraction"},
    {PROBLEM RIVALS "cases = ({}); published = {value = 0.3; source = \"a\"; against = \"basline\";};",
     "did you mean \"baseline\"?"},
    {PROBLEM RIVALS "cases = ({}); setups = {name = \"a\"; groups = [3];};", "bad.cfg:3: groups is no list"},
    {PROBLEM
     "references = {method = \"mars\";}; methods = {method = \"h2h\"; timing = \"own\";}; cases = ({});",
     "mars has no rules of its own"},
    {PROBLEM RIVALS "cases = ({}); setups = {name = \"a\"; groups = [];};", "groups is empty"},
    {PROBLEM RIVALS "cases = ({}); figure = \"energy\";", "duo states no power"},
    {RIVALS "cases = ({});", "bad.cfg:2: this case has no platform"},
    {PROBLEM "references = {method = \"marz\";}; methods = {method = \"mars\";};", "did you mean \"mars\"?"},
    {PROBLEM
     "references = {method = \"baseline\"; without = \"ss\";}; methods = {method = \"mars\";}; cases = ({});",
     "cannot go without ss"},
    {PROBLEM RIVALS "cases = ({}, {name = \"step\"; train = true;});",
     "bad.cfg:2: on \"step\": --method baseline cannot plan training"},
    {"include = \"bad.cfg\";", "lead only to each other"},
};

TEST_LOOP(a_mistake_is_named_with_its_place, LENGTH(mistakes))
{
    program_write_samples();
    test_file("bad.cfg", mistakes[_i].text);
    program_refuses("reproduce bad.cfg", 2, mistakes[_i].message);
}
END_TEST

TEST(a_search_that_fails_loses_no_finished_experiment)
{
    write_experiment();
    test_file("vast.cfg", "include = \"mine.cfg\"; platform = \"f1\"; cases = ({workload = \"resnet34\";});\n"
                          "references = {method = \"exhaustive\";}; methods = {method = \"baseline\";};");
    const struct program_result result = program_run("reproduce vast.cfg --quick -j1 -o out");
    ck_assert_int_eq(result.exit_code, 2);
    ASSERT_CONTAINS(result.err, "vast.cfg:2: on \"resnet34\" with seed 1");
    ASSERT_CONTAINS(test_file_text("out/mine/rows.csv"), "mars,baseline,");
}
END_TEST

TEST(the_shipped_experiments_are_listed_and_read)
{
    ASSERT_CONTAINS(program_text("reproduce"), "mars-h2h");
    program_refuses("reproduce mars-cn", 2, "did you mean \"mars-cnn\"?");
    struct error error = {0};
    experiment_list all;
    ASSERT_OK(experiments_read(TEST_ROOT "/results/all.cfg", NULL, &all, test_arena(), &error), error);
    ck_assert_str_eq(all.items[0].name, "mars-cnn");
    /* "Convolutions only" has exactly the convolutions' MACs of the whole network, five rows above. */
    for (int i = 0; i < 5; i++) {
        int64_t macs = 0;
        EACH (layer, all.items[0].rows.items[i].problem.workload->layers)
            macs += strcmp(layer->op, "conv") == 0 ? layer->macs : 0;
        ck_assert_int_eq((int64_t)all.items[0].rows.items[5 + i].problem.workload->macs, macs);
    }
}
END_TEST

TEST(until_drops_the_layers_that_the_named_one_does_not_need)
{
    /* ResNet-34's first shortcut convolution needs the stem and layer1, but not its own block's two
     * convolutions: 64 x 3 x 49 x 112^2 + 6 x 64 x 64 x 9 x 56^2 + 128 x 64 x 28^2 MACs. */
    ASSERT_NEAR(number_at(program_json("describe -w resnet34 --until layer2.0.down"), "macs"),
                118013952.0 + 693633024 + 6422528);
}
END_TEST
