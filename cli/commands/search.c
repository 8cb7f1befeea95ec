/* marsim search: finds a mapping, then simulates it as `simulate` would, so that what is reported has passed
 * the checker and is what the saved file gives. */
#include <math.h>

#include "cli/asked.h"
#include "cli/commands/present.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "mapping/file/file.h"
#include "sim/io/quantity.h"

static void show_progress(void *context, const struct progress *state)
{
    progress_show(context, "Searching: %s of %s evaluations, %s", count_text(state->done).text,
                  count_text(state->total).text, state->detail);
}

static bool read_constraints(const struct call *call, struct search_options *options, struct error *error)
{
    const struct inputs *inputs = &call->inputs;
    const char *pin = argument_text(&call->arguments, OPTION_PIN);
    const char *start = argument_text(&call->arguments, OPTION_STARTING);
    options->pins = pin ? pins_read(pin, inputs->workload, inputs->platform, call->arena, error) : NULL;
    if (pin && !options->pins)
        return false;
    options->start =
        start ? mapping_read(start, inputs->workload, inputs->platform, call->arena, error) : NULL;
    return !start || options->start;
}

static bool find_mapping(const struct call *call, struct finding *finding, struct evaluation *simulation,
                         struct error *error)
{
    const struct arguments *arguments = &call->arguments;
    struct progress_line progress_line = progress_start();
    struct search_options options = asked_search_options(arguments);
    options.monitor = (struct monitor){interrupt_catch(), show_progress, &progress_line};
    finding->seed = (int64_t)options.seed;
    finding->is_for_throughput = search_objective(&options)->is_steady;

    const struct inputs *inputs = &call->inputs;
    const int offset_count = (int)argument_number(arguments, OPTION_OFFSETS, 0);
    bool found = read_constraints(call, &options, error) &&
                 (inputs->scenario ? scenario_search(inputs->scenario, &options, offset_count,
                                                     &finding->result, call->arena, error)
                                   : search_run(inputs->workload, inputs->platform, &options,
                                                &finding->result, call->arena, error));
    progress_end(&progress_line);
    const struct evaluation_options asked = {
        EVALUATE_ALL | (finding->is_for_throughput ? EVALUATE_STEADY : 0), options.replay};
    return found && mapping_evaluate(finding->result.mapping, &asked, simulation, call->arena, error);
}

static bool run_search(const struct call *call, struct error *error)
{
    struct finding finding;
    struct evaluation simulation;
    if (!find_mapping(call, &finding, &simulation, error))
        return false;
    /* The file and the report are two copies of long work: that one fails is no reason to lose the other. */
    const char *path = argument_text(&call->arguments, OPTION_FOUND);
    struct error unsaved;
    const bool saved = !path || mapping_write(finding.result.mapping, path, &unsaved);
    const bool presented = call->inputs.scenario ? present_scenario(call, &finding, error)
                                                 : present_simulation(call, &simulation, &finding, error);
    if (!saved)
        *error = unsaved;
    return saved && presented;
}

static const struct option_use options[] = {
    {OPTION_PLATFORM, .required = true},
    {OPTION_WORKLOAD, .required = true, .replaced_by = OPTION_SCENARIO},
    {OPTION_SCENARIO},
    {OPTION_OFFSETS},
    {OPTION_FOUND},
    {OPTION_METHOD},
    {OPTION_SEED},
    {OPTION_BUDGET},
    {OPTION_TRAIN},
    {OPTION_OBJECTIVE, .replaced_by = OPTION_TRAIN},
    {OPTION_PIN, .replaced_by = OPTION_SCENARIO},
    {OPTION_STARTING, .replaced_by = OPTION_SCENARIO},
    {OPTION_WITHOUT, .repeats = true},
    {OPTION_JOBS},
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
    "Chooses the accelerators, the design and the cut of every layer, for the least latency.",
    "Candidates are ranked by an estimate, and the leaders are replayed on SimGrid.",
    "Ctrl-C ends the search early: the best mapping so far is printed and saved.",
    "With -s, in place of -w, it maps the job that has no mapping, to do best beside the others.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w resnet34",
    "marsim search -p f1 -w vgg16 --seed 7 -j 2 -o best.cfg",
    "marsim search -p pcie -w alexnet --train --batch 64",
    "marsim search -p f1 -w alexnet --method baseline --batch 4 --json",
    NULL,
};

const struct command search_command = {
    .syntax = {"search", options},
    .summary = "find a fast mapping of a workload on a platform",
    .description = description,
    .examples = examples,
    .run = run_search,
};
