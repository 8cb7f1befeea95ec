/* The table of commands, and the steps that they share: find, parse, read and print. */
#include "cli/command.h"

#include <string.h>

#include "cli/help/help.h"
#include "cli/outputs.h"
#include "study/analysis/explanation.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/formats.h"
#include "study/report/html/replay_page.h"
#include "study/report/trace.h"
#include "study/report/views/missing_shapes.h"
#include "study/report/views/result/result.h"
#include "study/version.h"

const struct command *const commands[] = {
    &search_command,   &simulate_command, &sweep_command,     &merge_command,
    &replay_command,   &describe_command, &calibrate_command, &reproduce_command,
    &validate_command, &list_command,     &help_command,      NULL,
};

const struct command *command_find(const char *name, struct arena *arena, struct error *error)
{
    name_list known = {0};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->syntax.name, name) == 0)
            return *command;
        PUSH(arena, &known, (*command)->syntax.name);
    }
    if (*name == '-') {
        PUSH(arena, &known, "--help");
        PUSH(arena, &known, "--version");
        error_set(error, ERROR_INPUT, "a command must come first, not %s", name);
    } else {
        error_set(error, ERROR_INPUT, "there is no command \"%s\"", name);
    }
    names_suggest(error, name, known.items, known.count);
    return NULL;
}

static bool print_version(int word_count, struct arena *arena, struct error *error)
{
    if (word_count > 1)
        return FAIL(error, ERROR_INPUT, "--version takes no arguments; write it alone");
    printf("marsim " MARSIM_VERSION " (SimGrid %s)\n", replay_simgrid_version(arena));
    return true;
}

bool command_dispatch(int word_count, char *const *words, struct arena *arena, struct error *error)
{
    if (word_count < 1)
        return FAIL(error, ERROR_INPUT,
                    "no command given; try \"marsim search -p f1 -w resnet34\", or \"marsim --help\"");
    if (strcmp(words[0], "--version") == 0)
        return print_version(word_count, arena, error);
    const bool asks_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    const struct command *command = asks_help ? &help_command : command_find(words[0], arena, error);
    struct call call = {.arena = arena};
    if (!command || !arguments_parse(&command->syntax, word_count, words, &call.request, arena, error))
        return false;
    call.report = report_create(call.request.wants_json, arena);
    if (!call.request.wants_help)
        return command->run(&call, error);
    help_for_command(call.report, command);
    text_print(call.report, stdout);
    return true;
}

const char *call_operand(const struct call *call)
{
    return call->request.operands.count > 0 ? call->request.operands.items[0] : NULL;
}

bool call_read_problem(const struct call *call, struct problem *problem, struct error *error)
{
    *problem = (struct problem){0};
    return problem_read(&call->request, problem, call->arena, error) &&
           outputs_check(&call->request, problem->files, call->arena, error);
}

void call_print(const struct call *call)
{
    (call->request.wants_json ? json_print : text_print)(call->report, stdout);
}

bool call_print_result(const struct call *call, struct result *result, struct error *error)
{
    const struct request *request = &call->request;
    const bool is_explained = result_explain(request, result, call->arena, error);
    view_result(call->report, request, result);
    call_print(call);
    return is_explained && (!request->trace_path || trace_write(result, request->trace_path, error)) &&
           (!request->missing_shapes_path ||
            text_write(request->missing_shapes_path,
                       missing_shapes_csv(&result->explanation->missing_shapes, call->arena), error)) &&
           (!request->html_path || replay_page_write(request, result, request->html_path, error));
}
