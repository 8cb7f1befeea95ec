/* marsim simulate: replays the mapping that the user gives. */
#include "cli/asked.h"
#include "cli/commands/present.h"
#include "cli/commands/simulate_many.h"
#include "sim/tasks/json.h"

static bool run_simulate(const struct call *call, struct error *error)
{
    if (call->inputs.scenario)
        return present_scenario(call, NULL, error);
    if (!call->inputs.mapping)
        return simulate_many(call, error);
    const struct replay_options options = asked_replay_options(&call->arguments);
    struct evaluation simulation;
    if (!mapping_evaluate(call->inputs.mapping, &(struct evaluation_options){EVALUATE_ALL, options},
                          &simulation, call->arena, error))
        return false;
    const char *tasks_path = argument_text(&call->arguments, OPTION_TASKS);
    return present_simulation(call, &simulation, NULL, error) &&
           (!tasks_path ||
            task_graph_write(simulation.lowered->graph, call->inputs.platform, tasks_path, error));
}

static const struct option_use options[] = {
    {OPTION_PLATFORM, .required = true},
    {OPTION_WORKLOAD, .required = true, .replaced_by = OPTION_SCENARIO},
    {OPTION_MAPPING, .required = true, .repeats = true, .replaced_by = OPTION_SCENARIO},
    {OPTION_SCENARIO},
    {OPTION_OFFSETS},
    {OPTION_TASKS, .replaced_by = OPTION_SCENARIO},
    {OPTION_TRACE},
    {OPTION_HTML},
    PLATFORM_OPTIONS,
    WORKLOAD_OPTIONS,
    {OPTION_DETAIL},
    {OPTION_PLAIN},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_LAST},
};

static const char *const description[] = {
    "Checks that a mapping fits in memory and computes the whole network, then replays it",
    "on SimGrid. Prints the latency, what contention costs, and where the time goes.",
    "Several -m are compared in one table. -m - reads mappings as JSON from standard input,",
    "one a line, and answers each with a line of JSON.",
    "With -s, in place of -w and -m, it replays several jobs at once, and says who slowed whom.",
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
