/* marsim help: the commands, or the options of one, or the man page, bash's completion or Python's functions.
 */
#include "cli/help/help.h"

static bool run_help(struct call *call, struct error *error)
{
    const struct request *request = &call->request;
    const char *name = call_operand(call);
    if (request->wants_man + request->wants_completion + request->wants_python + (name != NULL) > 1)
        return FAIL(error, ERROR_INPUT,
                    "help takes one of COMMAND, --man, --completion and --python; leave the rest out");
    const struct command *command = name ? command_find(name, call->arena, error) : NULL;
    if (name && !command)
        return false;
    if (command)
        help_for_command(call->report, command);
    else if (request->wants_man)
        help_man_page(call->report);
    else if (request->wants_completion)
        help_completion(call->report);
    else if (request->wants_python)
        help_python(call->report);
    else
        help_for_program(call->report);
    call_print(call);
    return true;
}

static const struct option_use options[] = {{"man"}, {"completion"}, {"python"}, {"help"}, {0}};

static const char *const description[] = {"Lists the commands, or the options of one.", NULL};

static const char *const examples[] = {"marsim help search", NULL};

const struct command help_command = {
    .syntax = {"help", options, .operand = "COMMAND", .operand_is_optional = true},
    .summary = "show a command's options, with examples",
    .description = description,
    .examples = examples,
    .run = run_help,
};
