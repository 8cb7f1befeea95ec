/* The explanation and the files need every run, which may take one more replay. They share that one, and the
 * report is of the first. */
#include "cli/commands/present.h"

#include "cli/asked.h"
#include "study/report/html/html.h"
#include "study/report/trace.h"
#include "study/report/views/scenario.h"

static const struct {
    enum option_id option;
    bool (*write)(const struct replayed *replayed, const char *path, struct error *error);
} exports[] = {
    {OPTION_TRACE, trace_write},
    {OPTION_HTML, html_write},
};

static const struct explanation *explain(const struct call *call, struct replayed *kept, struct error *error)
{
    return explanation_of(kept, asked_worker_count(&call->arguments), call->arena, error);
}

static bool write_exports(const struct call *call, struct replayed *kept, struct error *error)
{
    for (int i = 0; i < LENGTH(exports); i++) {
        const char *path = argument_text(&call->arguments, exports[i].option);
        if (path &&
            !(replayed_keep_runs(kept, false, call->arena, error) && exports[i].write(kept, path, error)))
            return false;
    }
    return true;
}

bool present_simulation(const struct call *call, const struct evaluation *simulation,
                        const struct finding *finding, struct error *error)
{
    struct replayed kept = replayed_simulation(simulation, call->arena);
    const struct explanation *explanation = explain(call, &kept, error);
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_simulation(root, simulation, explanation, finding);
        record_print(root, call->page);
    } else {
        report_simulation(call->page, simulation, explanation, finding);
    }
    return explanation && write_exports(call, &kept, error);
}

bool present_scenario(const struct call *call, const struct finding *finding, struct error *error)
{
    const struct scenario_options options = {asked_replay_options(&call->arguments),
                                             (int)argument_number(&call->arguments, OPTION_OFFSETS, 0),
                                             asked_worker_count(&call->arguments)};
    struct scenario_result result;
    if (!scenario_simulate(call->inputs.scenario, &options, &result, call->arena, error))
        return false;

    struct replayed kept = replayed_scenario(&result);
    const struct explanation *explanation = explain(call, &kept, error);
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_scenario(root, &result, explanation, finding);
        record_print(root, call->page);
    } else {
        report_scenario(call->page, &result, explanation, finding);
    }
    return explanation && write_exports(call, &kept, error);
}

bool present_replay(const struct call *call, const struct replayed *replayed, const struct trace *trace,
                    struct error *error)
{
    struct replayed kept = *replayed;
    const struct explanation *explanation = explain(call, &kept, error);
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_replay(root, replayed, trace, explanation);
        record_print(root, call->page);
    } else {
        report_replay(call->page, replayed, trace, explanation);
    }
    return explanation && write_exports(call, &kept, error);
}
