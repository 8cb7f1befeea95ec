/* Scenarios that hold their jobs' mappings, and how they are saved. */
#include <sys/stat.h>

#include "mapping/file/file.h"
#include "study/scenario/scenario.h"
#include "tests/support/program.h"

#define ON(accelerator)                       \
    "sets = ({ accelerators = \"" accelerator \
    "\"; layers = ({ name = \"first\"; }, { name = \"second\"; }); });"

/* Both layers of chain.cfg on one accelerator. */
#define CHAIN_S (2 * 147.456e-6)

static struct scenario *read_scenario(const char *text, const char *override)
{
    program_write_samples();
    struct request request = request_default(test_arena());
    request.platform = test_path("duo.cfg");
    struct problem problem = {0};
    struct error error = {0};
    ASSERT_OK(request_add(&request, (struct request_value){request_key("platform"), request.platform},
                          test_arena(), &error) &&
                  problem_read(&request, &problem, test_arena(), &error),
              error);
    struct scenario *scenario = scenario_read(test_file("s.cfg", text), problem.platform,
                                              (name_list){&override, override != NULL}, test_arena(), &error);
    ASSERT_OK(scenario, error);
    ck_assert_int_eq(mkdir(test_path("out"), 0700), 0);
    return scenario;
}

static void save(const struct scenario *scenario)
{
    struct error error = {0};
    ASSERT_OK(scenario_write(scenario, test_path("out/saved.cfg"), &error), error);
}

TEST(a_saved_scenario_keeps_its_mappings_files_and_overrides_in_another_folder)
{
    test_file("left.cfg", ON("left"));
    struct scenario *scenario = read_scenario(
        "jobs = ({ name = \"given\"; workload = \"chain.cfg\"; mapping = \"left.cfg\"; batch = 2; },"
        "{ name = \"found\"; workload = \"chain.cfg\"; after = \"given\"; repeat = 2; },"
        "{ name = \"copy\"; tasks = \"send.json\"; });"
        "slowdowns = { accelerator = \"right\"; factor = 0.5; };",
        "found.period=5ms");
    struct job *found = &scenario->jobs.items[1];
    struct error error = {0};
    found->mapping = mapping_from_settings(test_settings(ON("right")), found->workload, scenario->platform,
                                           test_arena(), &error);
    save(scenario);
    test_file("left.cfg", "no longer a mapping");
    const json_t *result = program_json("simulate -p duo.cfg -s out/saved.cfg");
    ck_assert_str_eq(text_at(result, "scenario"), "s");
    ASSERT_NEAR(number_at(result, "jobs.given.end_s"), 2 * CHAIN_S);
    ASSERT_NEAR(number_at(result, "jobs.found.worst_response_s"), 4 * CHAIN_S);
    ASSERT_NEAR(number_at(result, "jobs.found.end_s"), 5e-3 + 2 * CHAIN_S);
    ASSERT_NEAR(number_at(result, "jobs.copy.end_s"), 505e-6);
}
END_TEST

TEST(a_shipped_name_stays_unless_a_file_would_hide_it)
{
    const struct scenario *scenario =
        read_scenario("jobs = { name = \"j\"; workload = \"alexnet\"; };", "j.repeat=3");
    save(scenario);
    ASSERT_CONTAINS(test_file_text("out/saved.cfg"), "workload = \"alexnet\"; repeat = 3;");
    test_file("out/alexnet", "something else");
    save(scenario);
    ASSERT_CONTAINS(test_file_text("out/saved.cfg"), "workloads/alexnet.cfg\"");
}
END_TEST

TEST(jobs_share_their_work_only_if_their_own_mappings_agree)
{
    const struct scenario *scenario = read_scenario(
        "jobs = ({ name = \"a\"; workload = \"chain.cfg\"; mapping = { format = 1; " ON(
            "left") "}; },"
                    "{ name = \"b\"; workload = \"chain.cfg\"; mapping = { " ON(
                        "right") "}; },"
                                 "{ name = \"c\"; workload = \"chain.cfg\"; mapping = { " ON("left") "}; });",
        NULL);
    ck_assert_ptr_eq(scenario->jobs.items[0].mapping, scenario->jobs.items[2].mapping);
    const json_t *result = program_json("simulate -p duo.cfg -s s.cfg");
    ASSERT_NEAR(number_at(result, "jobs.b.end_s"), CHAIN_S);
    ASSERT_NEAR(number_at(result, "latency_s"), 2 * CHAIN_S);
}
END_TEST

static const struct {
    const char *keys, *message;
} faults[] = {
    {"workload = \"chain.cfg\"; mapping = {\n" ON("lift") "};", "s.cfg:2: "},
    {"workload = \"chain.cfg\"; mapping = {\nformat = 2; };", "s.cfg:2: this marsim reads format 1"},
    {"tasks = \"send.json\"; mapping = { " ON("left") "};", "s.cfg:1: job \"j\" must be one of two things"},
};

TEST_LOOP(a_fault_in_a_jobs_own_mapping_has_its_line, LENGTH(faults))
{
    program_write_samples();
    test_file("s.cfg", arena_printf(test_arena(), "jobs = ({ name = \"j\"; %s });", faults[_i].keys));
    program_refuses("simulate -p duo.cfg -s s.cfg", 2, faults[_i].message);
}
END_TEST
