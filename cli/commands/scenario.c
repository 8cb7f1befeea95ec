#include "cli/commands/scenario.h"

#include "cli/commands/exports.h"
#include "cli/report/scenario.h"
#include "sim/base/workers.h"

bool scenario_run(const struct call *call, const struct finding *finding, struct error *error)
{
    const struct scenario *scenario = call->inputs.scenario;
    const struct scenario_options options = {
        (enum detail)argument_number(&call->arguments, OPTION_DETAIL, DETAIL_AUTO),
        (int)argument_number(&call->arguments, OPTION_OFFSETS, 0),
        (int)argument_number(&call->arguments, OPTION_JOBS, workers_available()),
        argument_given(&call->arguments, OPTION_PLAIN),
    };
    struct scenario_result result;
    if (!scenario_simulate(scenario, &options, &result, call->arena, error))
        return false;
    struct replayed replayed = {scenario->name,
                                scenario->platform,
                                result.graph,
                                &result.timeline,
                                result.latency_no_contention_s,
                                result.designs,
                                result.memory,
                                .slowdowns = scenario->slowdowns,
                                .ends_with_last_task = true,
                                .cast = result.cast};
    struct explanation explanation;
    if (!explanation_of(&replayed, options.worker_count, &explanation, call->arena, error) ||
        !exports_write(call, &replayed, error))
        return false;
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_scenario(root, &result, &explanation, finding);
        record_print(root, call->page);
    } else {
        report_scenario(call->page, &result, &explanation, finding);
    }
    return true;
}
