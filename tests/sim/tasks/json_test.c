/* Reading and writing task graphs. */
#include "sim/tasks/json.h"
#include "tests/sim/engine/bench.h"

#define TASKS(list) "{'tasks': [" list "]}"
#define TWICE(list, rest) "{'blocks': [{'name': 'b', 'repeat': 2}], 'tasks': [" list "]" rest "}"
#define ORDERED(turns) TWICE("{'name': 't'}", ", 'orders': [{'on': ['a0'], 'turns': [" turns "]}]")

static const struct {
    const char *json, *says;
} refusals[] = {
    {"{'tasks': [\n{'name': }]}", "graph.json:2: "},
    {"[]", "graph.json: is not an object"},
    {"{}", "no tasks"},
    {TASKS(""), "no tasks"},
    {"{'format': 2, 'new': 1}", "format 2"},
    {"{'task': []}", "did you mean \"tasks\""},
    {"{'tasks': 3}", "\"tasks\" is not a list"},
    {TASKS("{'on': 'a0'}"), "task 1: \"name\" is missing"},
    {TASKS("{'name': 't', 'afer': []}"),
     "graph.json: task \"t\": unknown key \"afer\"; did you mean \"after\""},
    {TASKS("{'name': 't'}, {'name': 't'}"), "used twice"},
    {TASKS("{'name': 't', 'on': 'a9', 'time_s': 1}"), "unknown node \"a9\""},
    {TASKS("{'name': 't', 'on': 's', 'time_s': 1}"), "a switch"},
    {TASKS("{'name': 't', 'on': 'a0'}"), "\"time_s\" is missing"},
    {TASKS("{'name': 't', 'on': 'a0', 'time_s': -1}"), "\"time_s\" is not valid"},
    {TASKS("{'name': 't', 'on': 'a0', 'time_s': 1e999}"), "overflow"},
    {TASKS("{'name': 't', 'on': 'a0', 'time_s': 1, 'to': 'a1'}"), "cannot have \"to\""},
    {TASKS("{'name': 't', 'bytes': 1}"), "go nowhere"},
    {TASKS("{'name': 't', 'from': 'a0', 'to': 'a1', 'bytes': -1}"), "\"bytes\" is not valid"},
    {TASKS("{'name': 't', 'from': 'a0', 'to': 'a1', 'bytes': 0.5}"), "\"bytes\" is not valid"},
    {TASKS("{'name': 't', 'from': 'a0', 'to': 'a1', 'bytes': 1e30}"), "\"bytes\" is not valid"},
    {TASKS("{'name': 't', 'collective': 'allreduce'}"), "did you mean \"all-reduce\""},
    {TASKS("{'name': 't', 'collective': 'broadcast', 'over': ['a0', 'a0'], 'bytes': 1}"), "stands twice"},
    {TASKS("{'name': 't', 'collective': 'all-to-all', 'algorithm': 'ring', 'over': ['a0'], 'bytes': 1}"),
     "write \"direct\""},
    {TASKS("{'name': 't', 'after': ['u']}"), "unknown task \"u\""},
    {TASKS("{'name': 't', 'after': [{'task': 't', 'lag': -1}]}"), "or \"all\""},
    {TASKS("{'name': 't', 'block': 'b'}"), "unknown block"},
    {TASKS("{'name': 'chicken', 'after': ['egg']}, {'name': 'egg', 'after': ['chicken']}"),
     "task \"chicken\": is in a dependency cycle: it waits for \"egg\", which waits for \"chicken\""},
    {TWICE("{'name': 'x', 'block': 'b', 'after': [{'task': 'y', 'lag': 1}]},"
           "{'name': 'y', 'after': [{'task': 'x', 'lag': 'all'}]}",
           ""),
     "task \"x\": is in a dependency cycle: it waits for \"y\""},
    {ORDERED("{'block': 'b', 'instance': 0}"), "order 1: instance 1 of \"b\" has no turn"},
    {ORDERED("{'block': 'b', 'instance': 0}, {'block': 'b', 'instance': 0}"), "two turns"},
    {ORDERED("{'block': 'b', 'instance': 2}"), "from 0 to 1"},
};

TEST_LOOP(bad_graph_is_refused_with_its_cause, LENGTH(refusals))
{
    struct error error = {0};
    ck_assert(
        !task_graph_read(bench_file(refusals[_i].json), bench_star(2, "1GB/s", "0s"), test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), refusals[_i].says);
}

TEST(graph_reads_as_people_write_it)
{
    const struct task_graph *graph = bench_read(
        bench_pair(), "\xEF\xBB\xBF{'format': 1,\r\n'tasks': ["
                      "{'name': 'x', 'from': 'a0', 'to': 'a1', 'bytes': 5e9, 'after': ['z']},"
                      "{'name': 'y', 'from': 'a1', 'to': 'a0', 'bytes': '2 KiB'}, {'name': 'z'}]}");
    ck_assert_int_eq(graph->tasks.items[0].transfer.bytes, 5000000000);
    ck_assert_int_eq(graph->tasks.items[1].transfer.bytes, 2048);
    ck_assert_int_eq(graph->tasks.items[2].kind, TASK_JOIN);
    ck_assert_int_eq(graph->dependencies.items[0].before, 2);
}

TEST(written_graph_replays_to_the_same_bits)
{
    const struct platform *platform = bench_star(3, "1GB/s", "5us");
    struct task_graph *graph = bench_graph();
    const int loop = task_graph_add_block(graph, NULL, 2);
    const int work = bench_compute(graph, 0, 1.0 / 3);
    const int send = bench_transfer(graph, 0, 1, 1234567);
    const int sum = bench_collective(graph, COLLECTIVE_ALL_REDUCE, "direct", 0, 3, 1000001);
    graph->tasks.items[work].block = graph->tasks.items[send].block = loop;
    graph->tasks.items[send].name = "task0"; /* what the writer would call the first */
    graph->tasks.items[sum].name = "<\"µ\\\n>";
    task_graph_depend(graph, send, sum, LAG_ALL);
    task_graph_depend(graph, work, send, 0);
    task_graph_depend(graph, send, send, 1);
    struct order order = {0};
    PUSH(test_arena(), &order.accelerators, 0);
    PUSH(test_arena(), &order.turns, (struct turn){loop, 1});
    PUSH(test_arena(), &order.turns, (struct turn){loop, 0});
    PUSH(test_arena(), &graph->orders, order);

    struct error error = {0};
    ASSERT_OK(task_graph_write(graph, platform, test_path("out.json"), &error), error);
    const struct task_graph *copy = task_graph_read(test_path("out.json"), platform, test_arena(), &error);
    ASSERT_OK(copy, error);
    ck_assert_str_eq(copy->tasks.items[sum].name, graph->tasks.items[sum].name);
    const struct timeline original = bench_replay(graph, platform, DETAIL_AUTO, false);
    const struct timeline again = bench_replay(copy, platform, DETAIL_AUTO, false);
    bench_assert_same(&original, &again);
}

/* Each task waits for all instances of the one before. Closed with a lag of 1, the chain is a cycle; with a
 * lag of 2, which reaches no instance, it is none. */
TEST_LOOP(long_chain_of_whole_waits_is_a_cycle_only_if_closed, 3)
{
    const int count = _i == 0 ? 200000 : 50;
    struct task_graph *graph = bench_graph();
    graph->blocks.items[0].repeats = 2;
    for (int task = 0; task < count; task++) {
        bench_compute(graph, 0, 1);
        if (task > 0)
            task_graph_depend(graph, task - 1, task, LAG_ALL);
    }
    if (_i > 0)
        task_graph_depend(graph, count - 1, 0, _i);
    ck_assert(task_graph_check_cycles(graph, "remove one", &(struct error){0}) == (_i != 1));
}

TEST(part_of_a_byte_is_sent_as_one)
{
    const struct task_graph *graph =
        bench_read(bench_pair(), TASKS("{'name': 't', 'from': 'a0', 'to': 'a1', 'bytes': '9b'}"));
    ck_assert_int_eq(graph->tasks.items[0].transfer.bytes, 2);
}
