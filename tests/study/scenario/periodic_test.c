/* Jobs with periods, deadlines and priorities, and jobs that wait for others. */
#include "tests/support/program.h"

#define TASK(name, on, time_s, after) \
    "{\"name\": \"" name "\", \"on\": \"" on "\", \"time_s\": " #time_s ", \"after\": [" after "]}"

#define JOB(name, tasks, keys) "{ name = '" name "'; tasks = '" tasks ".json'; " keys " }"
#define SIMULATE "simulate -p duo.cfg -s s.cfg"

/* Each file of tasks is named for its accelerator and its milliseconds. `jobs` has ' for ". */
static void write_jobs(const char *jobs)
{
    program_write_samples();
    test_file("left1.json", "{\"tasks\": [" TASK("t", "left", 1e-3, "") "]}");
    test_file("left3.json", "{\"tasks\": [" TASK("t", "left", 3e-3, "") "]}");
    test_file("left2x2.json",
              "{\"tasks\": [" TASK("t", "left", 2e-3, "") "," TASK("u", "left", 2e-3, "\"t\"") "]}");
    test_file("right2.json", "{\"tasks\": [" TASK("t", "right", 2e-3, "") "]}");
    char *text = arena_printf(test_arena(), "jobs = (%s);", jobs);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    test_file("s.cfg", text);
}

static const json_t *simulate(const char *jobs, const char *options)
{
    write_jobs(jobs);
    return json_at(program_json(arena_printf(test_arena(), SIMULATE "%s%s", *options ? " " : "", options)),
                   "jobs");
}

TEST(a_job_that_keeps_up_idles_until_its_next_release)
{
    /* Released at 1, 6 and 11 ms. */
    const json_t *jobs = simulate(JOB("a", "left3", "offset = '1ms'; period = '200Hz'; repeat = 3;"), "");
    ASSERT_NEAR(number_at(jobs, "a.end_s"), 14e-3);
    ASSERT_NEAR(number_at(jobs, "a.latency_s"), 3e-3);
    ASSERT_NEAR(number_at(jobs, "a.worst_response_s"), 3e-3);
    ASSERT_NEAR(number_at(jobs, "a.deadline_s"), 5e-3);
    ASSERT_NEAR(number_at(jobs, "a.rate_per_s"), 200.0);
    ck_assert_double_eq(number_at(jobs, "a.missed"), 0);
}
END_TEST

TEST(a_job_that_falls_behind_responds_ever_later)
{
    /* Released at 0, 2, 4 and 6 ms, the runs end at 3, 6, 9 and 12. The second ends just when it is due. */
    const char *job = JOB("a", "left3", "period = '2ms'; deadline = '4ms'; repeat = 4;");
    const json_t *jobs = simulate(job, "");
    ASSERT_NEAR(number_at(jobs, "a.mean_response_s"), 4.5e-3);
    ASSERT_NEAR(number_at(jobs, "a.worst_response_s"), 6e-3);
    ASSERT_NEAR(number_at(jobs, "a.rate_per_s"), 4 / 12e-3);
    ck_assert_double_eq(number_at(jobs, "a.missed"), 2);
    ASSERT_CONTAINS(program_text(SIMULATE), "Worst response");
    ck_assert_double_eq(number_at(simulate(job, "--set a.deadline=5ms"), "a.missed"), 1);
}
END_TEST

TEST(a_run_as_long_as_its_period_is_never_late)
{
    const json_t *jobs = simulate(JOB("a", "left3", "period = '3ms'; repeat = 5000;"), "--brief");
    ck_assert_double_eq(number_at(jobs, "a.missed"), 0);
}
END_TEST

TEST(without_a_period_a_run_is_released_when_the_one_before_ends)
{
    /* b takes the accelerator from 1 to 4 ms, so a's runs take 1, 4 and 1 ms. */
    const json_t *jobs =
        simulate(JOB("a", "left1", "deadline = '2ms'; repeat = 3;") "," JOB("b", "left3", ""), "");
    ASSERT_NEAR(number_at(jobs, "a.mean_response_s"), 2e-3);
    ck_assert_double_eq(number_at(jobs, "a.missed"), 1);
    ck_assert_double_eq(number_at(jobs, "b.missed"), 0);
}
END_TEST

TEST(an_endless_job_also_misses_the_runs_that_are_overdue_at_the_end)
{
    /* By 10 ms, three runs have ended, all late. Those due at 4 to 9 ms have not; that due at 10 is not late
     * yet. */
    const json_t *jobs = simulate(
        JOB("a", "left3", "period = '1ms'; repeat = 'throughout';") "," JOB("b", "right2", "repeat = 5;"),
        "");
    ck_assert_double_eq(number_at(jobs, "a.runs"), 3);
    ck_assert_double_eq(number_at(jobs, "a.missed"), 9);
}
END_TEST

static const char *const back_ends[] = {"--detail auto", "--plain", "--brief"};

TEST_LOOP(a_higher_priority_goes_first_but_stops_no_task, LENGTH(back_ends))
{
    /* At 2 ms, `low` ends its first task. `first` has waited since 0.5 ms, and `second` since 1 ms. */
    const char *three = JOB("low", "left2x2", "") "," JOB("first", "left3", "offset = '0.5ms';") "," JOB(
        "second", "left1", "offset = '1ms';");
    ASSERT_NEAR(number_at(simulate(three, back_ends[_i]), "second.end_s"), 6e-3);
    const json_t *jobs =
        simulate(three, arena_printf(test_arena(), "--set second.priority=1 --set first.priority=-1 %s",
                                     back_ends[_i]));
    ASSERT_NEAR(number_at(jobs, "second.end_s"), 3e-3);
    ASSERT_NEAR(number_at(jobs, "low.end_s"), 5e-3);
    ASSERT_NEAR(number_at(jobs, "first.end_s"), 8e-3);
}
END_TEST

TEST(a_job_that_is_starved_for_good_has_no_answer)
{
    write_jobs(JOB("hog", "left1", "priority = 1; repeat = 'throughout';") "," JOB("low", "left3", ""));
    program_refuses(SIMULATE, 1, "job \"low\" never gets left, which \"hog\" keeps busy");
    ASSERT_NEAR(number_at(program_json(SIMULATE " --set hog.period=2ms"), "jobs.low.end_s"), 4e-3);
}
END_TEST

TEST(every_run_of_a_periodic_job_counts_in_who_slowed_it)
{
    /* Only the first of a's two runs waits, for 3 ms. */
    const json_t *jobs =
        simulate(JOB("b", "left3", "") "," JOB("a", "left1", "period = '10ms'; repeat = 2;"), "");
    ck_assert_str_eq(text_at(jobs, "a.slowed_by.0.name"), "b");
    ASSERT_NEAR(number_at(jobs, "a.slowed_by.0.time_s"), 1.5e-3);
}
END_TEST

/* `a` takes 1 ms on the left, and `b`, which is after it, 2 ms on the right. */
static const struct {
    const char *a, *b;
    double end_ms, mean_response_ms;
} pairings[] = {
    {"", "", 3, 3},
    {"repeat = 4;", "", 6, 3},                             /* is released with the last, at 3 ms */
    {"", "repeat = 3;", 7, (3 + 2 + 2) / 3.0},             /* only the first waits */
    {"period = '5ms'; repeat = 3;", "repeat = 3;", 13, 3}, /* is released with a */
    {"period = '5ms'; repeat = 4;", "repeat = 2;", 18, 3}, /* takes runs 1 and 3 */
    {"period = '5ms'; repeat = 4;", "period = '10ms'; repeat = 2;", 13, 3},   /* takes runs 0 and 2 */
    {"period = '10ms'; repeat = 2;", "period = '5ms'; repeat = 4;", 17, 2.5}, /* takes each twice */
    {"period = '5ms'; repeat = 1;", "period = '5ms'; repeat = 2;", 7, 2.5},   /* takes the last again */
    {"period = '50ms'; repeat = 'throughout';", "repeat = 3;", 103, 3},
};

TEST_LOOP(a_run_waits_for_the_run_whose_result_it_needs, LENGTH(pairings))
{
    const json_t *jobs =
        simulate(arena_printf(test_arena(), JOB("b", "right2", "after = 'a'; %s") "," JOB("a", "left1", "%s"),
                              pairings[_i].b, pairings[_i].a),
                 "");
    ASSERT_NEAR(number_at(jobs, "b.end_s"), pairings[_i].end_ms * 1e-3);
    ASSERT_NEAR(number_at(jobs, "b.mean_response_s"), pairings[_i].mean_response_ms * 1e-3);
    ASSERT_NEAR(number_at(jobs, "b.latency_s"), 2e-3);
}
END_TEST

TEST(a_job_waits_for_the_last_of_several_and_moves_with_them)
{
    const json_t *jobs = simulate(
        JOB("a", "left3", "") "," JOB("b", "right2", "") "," JOB("c", "left1", "after = ['a', 'b'];"),
        "--offsets 8");
    ASSERT_NEAR(number_at(jobs, "c.end_s"), 4e-3);
    ASSERT_NEAR(number_at(jobs, "c.over_offsets.worst_response_s"), 4e-3);
}
END_TEST

TEST(offsets_shift_a_periodic_job_within_its_period)
{
    /* As written, the two never meet. Shifted, a is late if it comes in the first 2.5 ms of a run of b, which
     * is a quarter of all phases, and it waits 3 ms at most. */
    const json_t *jobs =
        simulate(JOB("a", "left1", "offset = '5ms'; period = '10ms'; deadline = '1.5ms';") "," JOB(
                     "b", "left3", "period = '10ms'; repeat = 'throughout';"),
                 "--offsets 200");
    ck_assert_double_eq(number_at(jobs, "a.missed"), 0);
    ck_assert_double_eq(number_at(jobs, "a.over_offsets.runs"), 200);
    ck_assert_double_eq_tol(number_at(jobs, "a.over_offsets.missed"), 50, 5);
    ck_assert_double_eq_tol(number_at(jobs, "a.over_offsets.worst_response_s"), 3.9e-3, 0.1e-3);
    ck_assert_double_eq_tol(number_at(jobs, "a.over_offsets.mean_response_s"), 1e-3 + 0.3 * 1.5e-3, 0.05e-3);
}
END_TEST

TEST(a_sweep_varies_the_period_and_counts_the_misses)
{
    write_jobs(JOB("a", "left3", "repeat = 2;"));
    const json_t *points =
        json_at(program_json("sweep -p duo.cfg -s s.cfg --vary a.period=2ms,4ms"), "points");
    ck_assert_double_eq(number_at(points, "0.jobs.a.missed"), 2);
    ASSERT_NEAR(number_at(points, "0.jobs.a.worst_response_s"), 4e-3);
    ck_assert_double_eq(number_at(points, "1.jobs.a.missed"), 0);
    ASSERT_NEAR(number_at(points, "1.jobs.a.rate_per_s"), 250.0);
}
END_TEST

static const struct {
    const char *keys, *message;
} faults[] = {
    {"after = 'b';", "s.cfg:2: job \"b\" would wait for itself; break the cycle b after b"},
    {"after = 'first';", "s.cfg:2: job \"b\" would wait for itself; break the cycle b after first after b"},
    {"after = 'frist';", "s.cfg:2: the scenario has no job \"frist\""},
    {"after = 1;", "s.cfg:2: after is not valid"},
    {"period = 4;", "s.cfg:2: period"},
    {"period = '0s';", "s.cfg:2: the period is too short"},
    {"deadline = '0s';", "s.cfg:2: the deadline is too short"},
    {"priority = 'high';", "s.cfg:2: priority is not valid"},
};

TEST_LOOP(a_bad_key_is_refused_with_its_line, LENGTH(faults))
{
    write_jobs(arena_printf(test_arena(), JOB("first", "left1", "after = 'b';") ",\n" JOB("b", "left1", "%s"),
                            faults[_i].keys));
    program_refuses(SIMULATE, 2, faults[_i].message);
}
END_TEST
