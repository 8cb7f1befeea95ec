/* marsim list: shows the files that come with the program. */
#include "cli/command.h"
#include "study/report/views/shipped.h"

static bool run_list(struct call *call, struct error *error)
{
    if (!view_shipped(call->report, call_operand(call), error))
        return false;
    call_print(call);
    return true;
}

static const struct option_use options[] = {{"json"}, {"help"}, {0}};

static const char *const description[] = {
    "Shows what comes with marsim, by the names that the other commands take.",
    "KIND is platforms, designs, stacks, workloads, experiments or runs.",
    NULL,
};

static const char *const examples[] = {"marsim list", "marsim list workloads --json", NULL};

const struct command list_command = {
    .syntax = {"list", options, .operand = "KIND", .operand_is_optional = true},
    .summary = "show the shipped platforms, workloads and experiments",
    .description = description,
    .examples = examples,
    .run = run_list,
};
