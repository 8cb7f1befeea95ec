#include "study/scenario/scenario.h"

#include "tests/mapping/problem.h"
#include "tests/support/program.h"

/* a0 and a1 on the left, a2 and a3 on the right, and 1 GB/s between. a1 is 100 us away. */
#define DUMBBELL                                                                                          \
    UNITS(4, "1GB")                                                                                       \
    "switches = ['left', 'right']; links = ({ ends = ['a0', 'left']; bandwidth = '10GB/s'; },"            \
    "{ ends = ['a1', 'left']; bandwidth = '10GB/s'; latency = '100us'; },"                                \
    "{ ends = ['left', 'right']; bandwidth = '1GB/s'; class = 'trunk'; }, { ends = ['a[2-3]', 'right']; " \
    "bandwidth = '10GB/s'; });"

#define EACH_ON(first, second)                                                                      \
    "sets = ({ accelerators = '" first "'; layers = { name = 'l0'; }; }, { accelerators = '" second \
    "'; layers = { name = 'l1'; }; });"

/* 1 ms, 1 MB over the trunk, and 1 ms. */
#define NEAR "{ name = 'near'; workload = 'w.cfg'; mapping = 'near.cfg'; "
#define FAR "{ name = 'far'; workload = 'w.cfg'; mapping = 'far.cfg'; "
#define ONLY_NEAR "jobs = (" NEAR "});"

static void write_settings(const char *name, const char *text)
{
    test_file(name, setting_format(problem_settings(text), test_arena()));
}

static struct scenario *try_scenario(const char *platform, const char *text, const char *override,
                                     struct error *error)
{
    write_settings(
        "w.cfg",
        NETWORK("[2, 1]",
                "{ name = 'l0'; op = 'measured'; forward = '1ms'; weights = '400MB'; output = '1MB'; },"
                "{ name = 'l1'; op = 'measured'; forward = '1ms'; output = 0; }"));
    write_settings("near.cfg", EACH_ON("a0", "a2"));
    write_settings("far.cfg", EACH_ON("a1", "a3"));
    write_settings("piped.cfg", "microbatches = 2;" EACH_ON("a0", "a2"));
    test_file("nothing.json", "{\"tasks\": [{\"name\": \"t\"}]}");
    test_file("t.json",
              "{\"tasks\": [{\"name\": \"t\", \"from\": \"a0\", \"to\": \"a3\", \"bytes\": 100000}]}");
    write_settings("s.cfg", text);
    return scenario_read(test_path("s.cfg"), problem_platform(platform),
                         (name_list){&override, override != NULL}, test_arena(), error);
}

/* With `scenario` NULL, reading it has failed already. */
static bool solve(struct scenario *scenario, int offset_count, struct result *result, struct error *error)
{
    struct request request = request_default(test_arena());
    request.offset_count = offset_count;
    request.worker_count = 2;
    request.search.budget = 100;
    struct problem *problem = NEW(test_arena(), struct problem);
    *problem = (struct problem){.platform = scenario ? scenario->platform : NULL, .scenario = scenario};
    return scenario && request_solve(&request, problem, result, test_arena(), error);
}

static struct result simulate_with(const char *text, const char *override, int offset_count)
{
    struct error error = {0};
    struct result result;
    ASSERT_OK(solve(try_scenario(DUMBBELL, text, override, &error), offset_count, &result, &error), error);
    return result;
}

static struct result simulate(const char *text)
{
    return simulate_with(text, NULL, 0);
}

TEST(jobs_that_share_a_link_slow_each_other_there)
{
    /* near sends 0.1 MB alone, and then 0.9 MB at half the speed. */
    const struct result result = simulate("jobs = (" NEAR "}," FAR "});");
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 3.9e-3);
    ASSERT_NEAR(result.scenario->jobs[1].latency_s, 4e-3);
    ASSERT_NEAR(result.scenario->jobs[0].alone_s, 3e-3);
    ASSERT_NEAR(result.metrics.latency_no_contention_s, 3.1e-3);
    ck_assert_int_eq(result.timeline->traffic_bytes, 2000000);
    ck_assert_int_eq(result.scenario->jobs[0].interferences.count, 1);
    const struct interference cause = result.scenario->jobs[0].interferences.items[0];
    ck_assert_int_eq(cause.job, 1);
    ck_assert_str_eq(channel_link(result.problem->platform, cause.channel)->class_name, "trunk");
    ASSERT_NEAR(cause.time_s, 0.9e-3);
}

TEST(an_offset_keeps_them_apart)
{
    const struct result result = simulate_with("jobs = (" NEAR "}," FAR "});", "far.offset=1ms", 0);
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 3e-3);
    ASSERT_NEAR(result.scenario->jobs[1].latency_s, 3.1e-3);
    ASSERT_NEAR(result.scenario->jobs[1].end_s, 4.1e-3);
    ck_assert_int_eq(result.scenario->jobs[0].interferences.count, 0);
}

TEST(other_offsets_show_that_this_was_luck)
{
    const struct result result = simulate_with("jobs = (" NEAR "}," FAR "offset = '1ms'; });", NULL, 40);
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 3e-3);
    ck_assert_double_gt(result.scenario->jobs[0].mean_s, 3.05e-3);
    ck_assert_double_gt(result.scenario->jobs[0].worst_s, 3.7e-3);
    ck_assert_double_le(result.scenario->jobs[0].worst_s, 4e-3 * (1 + 1e-9));
}

TEST(jobs_queue_for_an_accelerator)
{
    const struct result result =
        simulate("jobs = (" NEAR "}, { name = 'twin'; workload = 'w.cfg'; mapping = 'near.cfg'; });");
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 3e-3);
    ASSERT_NEAR(result.scenario->jobs[1].latency_s, 4e-3);
    ck_assert_int_eq(result.scenario->jobs[1].interferences.items[0].accelerator, 0);
    ASSERT_NEAR(result.scenario->jobs[1].interferences.items[0].time_s, 1e-3);
    ck_assert_int_eq(result.memory[0].weight_bytes, 800000000);
}

TEST(two_pipelines_keep_their_schedules_on_the_same_accelerators)
{
    /* Four halves of 0.5 ms through three steps. */
    const struct result result =
        simulate("jobs = ({ name = 'p'; workload = 'w.cfg'; mapping = 'piped.cfg'; },"
                 "{ name = 'q'; workload = 'w.cfg'; mapping = 'piped.cfg'; });");
    ASSERT_NEAR(result.timeline->latency_s, (4 + 2) * 0.5e-3);
}

TEST(a_job_repeats_so_often_or_for_as_long_as_the_others)
{
    const struct result counted = simulate("jobs = (" NEAR "repeat = 3; });");
    ASSERT_NEAR(counted.timeline->latency_s, 9e-3);
    ASSERT_NEAR(counted.scenario->jobs[0].latency_s, 3e-3);
    /* The copies take 0.1 ms each, and half the trunk while near sends: 10 + 10 + 10 of them, the last just
     * in time. */
    const struct result endless =
        simulate("jobs = (" NEAR "}, { name = 'copy'; tasks = 't.json'; repeat = 'throughout'; });");
    ASSERT_NEAR(endless.timeline->latency_s, 4e-3);
    ck_assert(endless.scenario->jobs[1].runs == 29 || endless.scenario->jobs[1].runs == 30);
}

#define FLOW(keys) ONLY_NEAR "background = ({ name = 'noise'; from = 'a1'; to = 'a3'; " keys " });"

TEST(a_steady_flow_takes_its_rate_or_a_fair_share)
{
    const struct result greedy = simulate(FLOW(""));
    ASSERT_NEAR(greedy.scenario->jobs[0].latency_s, 4e-3);
    ASSERT_NEAR(greedy.scenario->jobs[0].interferences.items[0].time_s, 1e-3);
    ck_assert_double_eq_tol(simulate(FLOW("rate = '200MB/s';")).scenario->jobs[0].latency_s,
                            2e-3 + 1e-3 / 0.8, 2e-6);
}

TEST(a_flow_with_a_rate_of_zero_sends_nothing)
{
    const char *const texts[] = {FLOW(""), FLOW("rate = '200MB/s'; burst = '1kB';")};
    for (int i = 0; i < LENGTH(texts); i++) {
        const struct result result = simulate_with(texts[i], "noise.rate=0Gbps", 0);
        ASSERT_NEAR(result.scenario->jobs[0].latency_s, 3e-3);
        ck_assert_int_eq(result.timeline->traffic_bytes, 1000000);
    }
}

TEST(an_override_reaches_the_seed_of_a_flow)
{
    struct error error = {0};
    ck_assert(scenario_takes_override("noise.seed=7"));
    ck_assert_int_eq(try_scenario(DUMBBELL, FLOW(""), "noise.seed=7", &error)->jobs.items[1].flow.seed, 7);
}

TEST(background_lasts_however_long_the_jobs_are_held_up)
{
    const struct result result = simulate(FLOW("") "slowdowns = ({ class = 'trunk'; factor = 0.01; });");
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 2e-3 + 200e-3);
}

TEST(a_late_job_meets_a_steady_flow_at_its_rate)
{
    /* As above. The flow moves in chunks of 10 kB, which take 20 us each at half the trunk's speed. */
    const struct result result = simulate_with(FLOW("rate = '200MB/s';"), "near.offset=1s", 0);
    ck_assert_double_eq_tol(result.scenario->jobs[0].latency_s, 2e-3 + 1e-3 / 0.8, 20e-6);
}

TEST(bursts_follow_their_seed_and_their_mean)
{
    const double first_s =
        simulate(FLOW("rate = '200MB/s'; burst = '1kB'; seed = 1;")).scenario->jobs[0].latency_s;
    ck_assert_double_eq(
        simulate(FLOW("rate = '200MB/s'; burst = '1kB'; seed = 1;")).scenario->jobs[0].latency_s, first_s);
    ck_assert_double_ne(
        simulate(FLOW("rate = '200MB/s'; burst = '1kB'; seed = 2;")).scenario->jobs[0].latency_s, first_s);
    /* Bursts of 100 kB at 200 MB/s for 200 ms are 400 or so. */
    const struct result result =
        simulate("jobs = (" NEAR "offset = '197ms'; }); background = ({ name = 'noise'; from = 'a3'; to = "
                 "'a0'; rate = '200MB/s'; burst = '100kB'; });");
    ck_assert_double_eq_tol((double)result.timeline->traffic_bytes, 41e6, 6e6);
}

TEST(work_under_way_goes_on_at_the_new_speed)
{
    /* Half the transfer is left at 1.5 ms, and takes 2 ms; half of l0 is left at 0.5 ms, and takes 1 ms. */
    const struct result link =
        simulate(ONLY_NEAR "slowdowns = ({ link = ['right', 'left']; factor = 0.25; at = '1.5ms'; });");
    ASSERT_NEAR(link.scenario->jobs[0].latency_s, 4.5e-3);
    ASSERT_NEAR(link.metrics.latency_no_contention_s, 4.5e-3);
    ASSERT_NEAR(link.scenario->jobs[0].alone_s, 3e-3);
    /* A flow that starts on a slowed link speeds up when that recovers, even at the very start. */
    ck_assert_double_eq_tol(
        simulate("jobs = ({ name = 'copy'; tasks = 't.json'; }); slowdowns = ({ class = 'trunk'; factor = "
                 "0.5; }, { class = 'trunk'; factor = 1; at = '100us'; });")
            .timeline->latency_s,
        150e-6, 1e-11);
    ASSERT_NEAR(simulate(ONLY_NEAR "slowdowns = ({ accelerator = 'a0'; factor = 0.5; at = '0.5ms'; });")
                    .scenario->jobs[0]
                    .latency_s,
                3.5e-3);
    ck_assert_double_eq_tol(
        simulate(ONLY_NEAR "slowdowns = ({ class = 'trunk'; factor = 1; at = '1.5ms'; }, { class = "
                           "'trunk'; factor = 0.5; }, { class = 'link'; factor = 0.1; at = '1s'; });")
            .timeline->latency_s,
        3.25e-3, 1e-11);
}

static struct error failure_of(const char *platform, const char *text)
{
    struct error error = {0};
    struct result result;
    struct scenario *scenario = try_scenario(platform, text, NULL, &error);
    ck_assert(!scenario || !scenario_check_mapped(scenario, &error) || !solve(scenario, 0, &result, &error));
    return error;
}

TEST(jobs_that_do_not_fit_together_have_no_answer)
{
    const struct error error =
        failure_of(DUMBBELL, "jobs = (" NEAR "}, { name = 'b'; workload = 'w.cfg'; mapping = 'near.cfg'; }, "
                             "{ name = 'c'; workload = 'w.cfg'; mapping = 'near.cfg'; });");
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "a0 runs out of memory");
}

TEST(jobs_that_give_an_accelerator_two_designs_are_refused)
{
    write_settings("fast.cfg",
                   "sets = ({ accelerators = 'a0'; design = 'fast'; layers = { name = '*'; }; });");
    write_settings("slow.cfg",
                   "sets = ({ accelerators = 'a0'; design = 'slow'; layers = { name = '*'; }; });");
    const struct error error =
        failure_of(CHOICE, "jobs = ({ name = 'p'; workload = 'w.cfg'; mapping = 'fast.cfg'; }, { name = 'q'; "
                           "workload = 'w.cfg'; mapping = 'slow.cfg'; });");
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), "job \"q\" makes a0 a \"slow\" and job \"p\" a \"fast\"");
}

static const struct {
    const char *text, *message;
} refusals[] = {
    {"jobs = ();", "nothing would end"},
    {"jobs = (" NEAR "repeat = 'throughout'; });", "nothing would end"},
    {"jobs = (" NEAR "}, { name = 'j'; tasks = 'nothing.json'; repeat = 'throughout'; });", "takes no time"},
    {"jobs = (" NEAR "repeat = 0; });", "repeat is not valid"},
    {"jobs = (" NEAR "}," NEAR "});", "already the name"},
    {"jobs = (" NEAR "tasks = 't.json'; });", "one of two things"},
    {"jobs = (" NEAR "ofset = '1ms'; });", "\"offset\""},
    {"jobs = ({ name = 'j'; workload = 'w.cfg'; });", "has no mapping"},
    {"jobs = ({ name = 'j'; tasks = 'none.json'; });", "there is no file"},
    {FLOW("burst = '1kB';"), "has bursts but no rate"},
    {FLOW("rate = '1TB/s'; burst = 1;"), "past 4,000,000 tasks"},
    {ONLY_NEAR "background = ({ name = 'n'; from = 'a0'; to = 'left'; });", "\"left\" is a switch"},
    {ONLY_NEAR "background = ({ name = 'n'; from = 'a0'; to = 'a0'; });", "needs two ends"},
    {FLOW("rate = '0s';"), "unknown unit"},
    {ONLY_NEAR "slowdowns = ({ link = ['a0', 'a1']; factor = 0.5; });", "no such link"},
    {ONLY_NEAR "slowdowns = ({ accelerator = 'a0'; factor = 0; });", "share of its speed"},
    {ONLY_NEAR "slowdowns = ({ factor = 0.5; });", "slows one thing"},
};

TEST_LOOP(a_bad_scenario_is_refused_with_its_place, LENGTH(refusals))
{
    const struct error error = failure_of(DUMBBELL, refusals[_i].text);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), "s.cfg:");
    ASSERT_CONTAINS(message_of(&error), refusals[_i].message);
}

TEST(a_search_keeps_off_the_accelerators_and_links_that_the_others_crowd)
{
    /* a0 and a1 are always busy, so the best is a sample each on a2 and a3. Alone it could take any two. */
    write_settings("left.cfg", ONE_SET("a[0-1]", "{ name = '*'; es = { N = 2; }; }"));
    struct error error = {0};
    struct scenario *scenario = try_scenario(
        DUMBBELL,
        "jobs = ({ name = 'hog'; workload = 'w.cfg'; mapping = 'left.cfg'; repeat = 'throughout'; },"
        "{ name = 'new'; workload = 'w.cfg'; });",
        NULL, &error);
    struct result result;
    ASSERT_OK(solve(scenario, 0, &result, &error), error);
    ASSERT_NEAR(result.search->metrics.latency_s, 1e-3);
    ASSERT_NEAR(result.scenario->jobs[1].latency_s, 1e-3);
    ck_assert_int_ge(result.search->mapping->sets.items[0].items[0], 2);
}

TEST(the_program_simulates_and_searches_a_scenario)
{
    program_write_samples();
    test_file(
        "both.cfg",
        "jobs = ({ name = \"<b>\"; tasks = \"send.json\"; }, { name = \"twin\"; tasks = \"send.json\"; });");
    const json_t *both = program_json("simulate -p duo.cfg -s both.cfg --offsets 3 --set "
                                      "link.bandwidth=2GB/s --trace t.json --html t.html");
    ASSERT_NEAR(number_at(both, "jobs.twin.latency_s"), 505e-6);
    ASSERT_NEAR(number_at(both, "jobs.twin.alone_s"), 255e-6);
    ck_assert_str_eq(text_at(both, "jobs.twin.slowed_by.0.name"), "<b>");
    ASSERT_NEAR(number_at(program_json("simulate -p duo.cfg -s both.cfg --set twin.offset=1ms"), "latency_s"),
                1505e-6);
    ASSERT_CONTAINS(program_text("simulate -p duo.cfg -s both.cfg"), "left -> right");
    program_refuses("simulate -p duo.cfg -s both.cfg -w chain.cfg", 2, "-w does not go with -s");
    program_refuses("simulate -p duo.cfg -s both.cfg --set twim.offset=1ms", 2, "did you mean \"twin\"");
    program_refuses("search -p duo.cfg -s both.cfg", 2, "every job has a mapping");

#define BESIDE(mapping)                                            \
    "jobs = ({ name = \"net\"; workload = \"chain.cfg\"; " mapping \
    " }, { name = \"copy\"; tasks = \"send.json\"; });"
    test_file("open.cfg", BESIDE(""));
    test_file("closed.cfg", BESIDE("mapping = \"found.cfg\";"));
    const json_t *found = program_json("search -p duo.cfg -s open.cfg --budget 100 -o found.cfg");
    ck_assert_str_eq(text_at(found, "job"), "net");
    ck_assert_double_eq(number_at(program_json("simulate -p duo.cfg -s closed.cfg"), "jobs.net.latency_s"),
                        number_at(found, "jobs.net.latency_s"));
}

/* On duo.cfg, whose link has 1 GB/s, without its latency. */
static const json_t *on_duo(const char *tasks, const char *scenario)
{
    program_write_samples();
    test_file("job.json", tasks);
    write_settings("s.cfg", scenario);
    return program_json("simulate -p duo.cfg -s s.cfg --set link.latency=0s");
}

#define WORK_AND_SEND                                                                                   \
    "{\"tasks\": [{\"name\": \"w\", \"on\": \"left\", \"time_s\": 0.001}, {\"name\": \"s\", \"from\": " \
    "\"left\", \"to\": \"right\", \"bytes\": 1e6, \"after\": [\"w\"]}]}"
#define JOB "jobs = ({ name = 'j'; tasks = 'job.json'; "

TEST(background_lasts_to_the_end_over_doubled_links)
{
    /* The work takes 1 / 0.6 ms, and then 1 MB has half of 2 GB/s. */
    const json_t *result =
        on_duo(WORK_AND_SEND, JOB "}); background = ({ name = 'b'; from = 'left'; to = 'right'; });"
                                  "slowdowns = ({ accelerator = 'left'; factor = 0.6; });");
    ASSERT_NEAR(number_at(result, "doublings.0.latency_s"), 1e-3 / 0.6 + 1e-3);
}

TEST(a_slowed_link_is_transfer_and_not_contention)
{
    /* 0.5 MB go in 0.5 ms, and the rest in 1 ms. */
    const json_t *result =
        on_duo(WORK_AND_SEND, JOB "}); slowdowns = ({ class = 'link'; factor = 0.5; at = '1.5ms'; });");
    ASSERT_NEAR(number_at(result, "critical_path.transfer_s"), 1.5e-3);
    ck_assert_double_eq(number_at(result, "critical_path.contention_s"), 0);
}

TEST(a_collective_alone_takes_what_the_links_allow_at_its_date)
{
    /* 1 MB goes each way, in 1 ms at first and in 2 ms once the link is slowed; the flow doubles both. */
    const json_t *result =
        on_duo("{\"tasks\": [{\"name\": \"s\", \"collective\": \"all-reduce\", \"over\": [\"left\", "
               "\"right\"], \"bytes\": 1e6}]}",
               JOB "repeat = 2; }); slowdowns = ({ class = 'link'; factor = 0.5; at = '2ms'; });"
                   "background = ({ name = 'b'; from = 'left'; to = 'right'; });");
    ASSERT_NEAR(number_at(result, "critical_path.transfer_s"), 3e-3);
    ASSERT_NEAR(number_at(result, "critical_path.contention_s"), 3e-3);
}

TEST(a_search_uses_idle_accelerators_that_are_a_little_slowed)
{
    write_settings("rows.cfg", "sets = ({ accelerators = 'fpga[0-3]'; design = 'systolic'; layers = ({ name "
                               "= 'conv*'; es = { H = 4; }; }, { name = 'fc*'; es = { Cout = 4; }; }); });");
    write_settings("s.cfg", "jobs = ({ name = 'old'; workload = 'alexnet'; mapping = 'rows.cfg'; repeat = "
                            "'throughout'; }, { name = 'new'; workload = 'alexnet'; });"
                            "slowdowns = ({ accelerator = 'fpga[4-7]'; factor = 0.99; });");
    /* The same cuts on the other group take at most 1 / 0.99 of the old job's time alone. */
    const json_t *found = program_json("search -p f1 -s s.cfg --budget 10");
    ck_assert_double_le(number_at(found, "jobs.new.latency_s"), number_at(found, "jobs.old.alone_s") / 0.99);
}

/* Two jobs send 1 MB each over the trunk, one of them to both nodes behind it. */
TEST(a_multicast_is_one_flow_among_the_jobs_that_share_a_link)
{
    test_file(
        "both.json",
        "{\"tasks\": [{\"name\": \"t\", \"from\": \"a0\", \"to\": [\"a2\", \"a3\"], \"bytes\": 1000000}]}");
    test_file("one.json",
              "{\"tasks\": [{\"name\": \"t\", \"from\": \"a0\", \"to\": \"a2\", \"bytes\": 1000000}]}");
    struct error error = {0};
    struct result result;
    ASSERT_OK(
        solve(try_scenario(
                  DUMBBELL "multicast = true;",
                  "jobs = ({ name = 'both'; tasks = 'both.json'; }, { name = 'one'; tasks = 'one.json'; });",
                  NULL, &error),
              0, &result, &error),
        error);
    ASSERT_NEAR(result.scenario->jobs[0].latency_s, 2e-3);
    ASSERT_NEAR(result.scenario->jobs[0].alone_s, 1e-3);
}
