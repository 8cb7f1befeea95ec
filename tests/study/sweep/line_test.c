/* Which of its own result and the offers to it a point keeps, and which lines are refused. */
#include "study/sweep/line.h"
#include "tests/support/test.h"

/* Points 0 to 2 are of one method, and 3 to 5 of another. */
static struct sweep sweep_for(const char *objective)
{
    static const char *names[] = {"1", "2", "3"};
    static const char *const keys[] = {PLATFORM_AXIS, METHOD_AXIS, BATCH_AXIS};
    struct sweep sweep = {.objective = objective_find(objective)};
    struct error error = {0};
    for (int i = 0; i < LENGTH(keys); i++)
        PUSH(test_arena(), &sweep.axes, sweep_axis_of(keys[i], (name_list){names, i + 1}, test_arena()));
    ASSERT_OK(sweep_lay_out(&sweep, (struct place){0}, test_arena(), &error), error);
    return sweep;
}

/* `text` has ' for each ". Returns the number of offers that stay on the line, or NONE if it is refused. */
static int take(struct sweep *sweep, const char *text, struct error *error)
{
    char *quoted = arena_text(test_arena(), text);
    for (char *mark = strchr(quoted, '\''); mark; mark = strchr(mark, '\''))
        *mark = '"';
    json_t *line = json_loads(quoted, 0, NULL);
    ck_assert_ptr_nonnull(line);
    const bool is_taken = sweep_take_line(sweep, (struct sweep_shard){1, 1}, line,
                                          (struct place){"out.jsonl", 7}, test_arena(), error);
    const int count = (int)json_array_size(json_object_get(line, OFFERS_KEY));
    json_decref(line);
    return is_taken ? count : NONE;
}

static const char *const tied_lines[] = {
    "{'point':0,'latency_s':5,'mapping':'A','offers':[{'point':1,'latency_s':3},{'point':2,'latency_s':2}]}",
    "{'point':1,'latency_s':3,'mapping':'B','offers':[{'point':0,'latency_s':4},{'point':2,'latency_s':2}]}",
    "{'point':2,'latency_s':9,'mapping':'C','offers':[{'point':0,'latency_s':1},{'point':1,'latency_s':3}]}",
};

static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

TEST_LOOP(the_best_wins_then_its_own_then_the_lowest_point, LENGTH(orders))
{
    struct sweep sweep = sweep_for(NULL);
    struct error error = {0};
    for (int i = 0; i < 3; i++) {
        ck_assert_int_ne(take(&sweep, tied_lines[orders[_i][i]], &error), NONE);
        ck_assert_int_eq(sweep_done_count(&sweep), i + 1);
    }
    const double latencies_s[] = {1, 3, 2};
    for (int point = 0; point < 3; point++) {
        ck_assert_int_eq(sweep.answers[point]->source, 2 - point);
        ck_assert_int_eq(sweep.points[point]->mapping_text[0], 'C' - point);
        ck_assert_double_eq(sweep.points[point]->metrics.latency_s, latencies_s[point]);
    }
}
END_TEST

TEST(an_offer_that_has_lost_is_dropped_from_its_line)
{
    struct sweep sweep = sweep_for(NULL);
    struct error error = {0};
    ck_assert_int_eq(take(&sweep, tied_lines[0], &error), 2);
    ck_assert_int_eq(take(&sweep, tied_lines[1], &error), 1);
}
END_TEST

TEST(the_objective_ranks_the_offers)
{
    struct sweep sweep = sweep_for("throughput");
    struct error error = {0};
    take(&sweep, "{'point':0,'latency_s':1,'steady_throughput_per_s':1,'mapping':'A'}", &error);
    take(&sweep,
         "{'point':1,'latency_s':1,'steady_throughput_per_s':1,'mapping':'B','offers':[{'point':0,'latency_s'"
         ":2,'steady_throughput_per_s':3}]}",
         &error);
    ck_assert_str_eq(sweep.points[0]->mapping_text, "B");
}
END_TEST

static const char *const damaged[] = {
    "'mapping':'A','offers':7",
    "'mapping':'A','offers':[7]",
    "'mapping':'A','offers':[{'latency_s':1}]",
    "'mapping':'A','offers':[{'point':0,'latency_s':1}]",
    "'mapping':'A','offers':[{'point':3,'latency_s':1}]",
    "'mapping':'A','offers':[{'point':6,'latency_s':1}]",
    "'mapping':'A','offers':[{'point':-1,'latency_s':1}]",
    "'mapping':'A','offers':[{'point':4294967297,'latency_s':1}]",
    "'mapping':'A','offers':[{'point':1}]",
    "'mapping':'A','offers':[{'point':1,'latency_s':-1}]",
    "'mapping':'A','offers':[{'point':1,'latency_s':1,'error':'none'}]",
    "'mapping':'A','offers':[{'point':1,'latency_s':1,'jobs':[{'name':'extra'}]}]",
    "'offers':[{'point':1,'latency_s':1}]",
};

TEST_LOOP(a_damaged_offer_is_refused_with_its_line, LENGTH(damaged))
{
    struct sweep sweep = sweep_for(NULL);
    struct error error = {0};
    ck_assert_int_eq(
        take(&sweep, arena_printf(test_arena(), "{'point':0,'latency_s':5,%s}", damaged[_i]), &error), NONE);
    ASSERT_CONTAINS(message_of(&error), "out.jsonl:7: an offer on this line is damaged");
}
END_TEST
