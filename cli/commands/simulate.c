/* marsim simulate: replays the mapping, or the scenario, that the user gives. */
#include "cli/commands/simulate_many.h"
#include "sim/tasks/json.h"
#include "study/scenario/scenario.h"

static bool run_simulate(struct call *call, struct error *error)
{
    const struct request *request = &call->request;
    const name_list mappings = request_texts(request, "mapping", call->arena);
    if (mappings.count > 1 || names_contain(mappings, "-"))
        return simulate_many(call, mappings, error);
    struct problem problem;
    struct result result;
    return call_read_problem(call, &problem, error) &&
           (!problem.scenario || scenario_check_mapped(problem.scenario, error)) &&
           request_solve(request, &problem, &result, call->arena, error) &&
           call_print_result(call, &result, error) &&
           (!request->tasks_path ||
            task_graph_write(result.graph, problem.platform, request->tasks_path, error));
}

static const struct option_use options[] = {
    {"platform", .is_required = true},
    {"workload", .is_required = true},
    {"mapping", .is_required = true, .repeats = true, .takes_input = true},
    {"scenario"},
    {"offsets"},
    {"tasks"},
    {"trace"},
    {"html"},
    {"ranks"},
    {"missing_shapes"},
    {"brief"},
    {.groups = KEYS_PLATFORM},
    {.groups = KEYS_WORKLOAD | KEYS_MAPPING | KEYS_MODEL | KEYS_REPLAY},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Checks that a mapping fits in memory and computes the whole network, then replays it",
    "on SimGrid. Prints the latency, what contention costs, and where the time goes.",
    "Several -m are compared in one table. -m - reads mappings as JSON from standard input,",
    "one a line, and answers each with a line of JSON.",
    "With -s, in place of -w and -m, it replays several jobs at once, and says who slowed whom.",
    "With -s and -m -, each line is an object from the names of jobs to their mappings.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w alexnet -o best.cfg",
    "marsim simulate -p f1 -w alexnet -m best.cfg",
    "marsim simulate -p f1 -w alexnet -m best.cfg --set link.bandwidth=2Gbps --json",
    "marsim search -p f1 -w alexnet --method baseline -o plain.cfg",
    "marsim simulate -p f1 -w alexnet -m best.cfg -m plain.cfg",
    NULL,
};

const struct command simulate_command = {
    .syntax = {"simulate", options},
    .summary = "time a mapping of a workload on a platform",
    .description = description,
    .examples = examples,
    .run = run_simulate,
};
