/* The table of commands, and the steps that all of them share: find, parse, read, run. */
#include "cli/commands/command.h"

#include <string.h>

#include "sim/engine/replay.h"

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

static bool print_version(int word_count, const struct page *page, struct error *error)
{
    if (word_count > 1)
        return FAIL(error, ERROR_INPUT, "--version takes no arguments; write it alone");
    page_line(page, "marsim " MARSIM_VERSION " (SimGrid %s)", replay_simgrid_version(page->arena));
    return true;
}

bool command_dispatch(int word_count, char *const *words, const struct page *page, struct error *error)
{
    if (word_count < 1)
        return FAIL(error, ERROR_INPUT,
                    "no command given; try \"marsim search -p f1 -w resnet34\", or \"marsim --help\"");
    if (strcmp(words[0], "--version") == 0)
        return print_version(word_count, page, error);
    bool asks_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    const struct command *command = asks_help ? &help_command : command_find(words[0], page->arena, error);
    struct call call = {.page = page, .arena = page->arena};
    if (!command || !arguments_parse(&command->syntax, word_count, words, &call.arguments, call.arena, error))
        return false;
    if (argument_given(&call.arguments, OPTION_HELP)) {
        help_print_command(page, command);
        return true;
    }
    if (command->reads_own_inputs)
        return command->run(&call, error);
    return inputs_read(&call.arguments, &call.inputs, call.arena, error) && command->run(&call, error);
}
