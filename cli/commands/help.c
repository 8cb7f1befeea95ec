/* marsim help. Every line about a command or an option comes from their tables, so help cannot drift. */
#include "cli/commands/help.h"

enum { INDENT = 2 };

const char *const program_description[] = {
    "marsim finds how to spread a neural network over accelerators, and simulates how",
    "long it takes once the transfers compete for the links.",
    NULL,
};

const char *const exit_code_meanings[] = {
    "done",
    "sound input with no answer: it does not fit, or it deadlocks",
    "bad input or usage",
    "the system failed: a full disk, a closed pipe",
    NULL,
};

const char *const program_examples[] = {
    "marsim search -p f1 -w resnet34 -o best.cfg",
    "marsim simulate -p f1 -w resnet34 -m best.cfg --set link.bandwidth=2Gbps",
    "marsim describe -p f1",
    NULL,
};

void help_print_lines(const struct page *page, const char *const *lines)
{
    for (; *lines; lines++)
        page_line(page, "%s", *lines);
}

static void print_section(const struct page *page, const char *title, struct grid *grid)
{
    page_blank_line(page);
    page_line(page, "%s:", title);
    grid->indent = INDENT;
    grid_print(grid, ALL_ROWS);
}

static void print_examples(const struct page *page, const char *const *examples)
{
    struct grid grid = GRID(page, "");
    for (const char *const *example = examples; *example; example++)
        GRID_ROW(&grid, *example);
    print_section(page, "Examples", &grid);
}

static void help_print_program(const struct page *page)
{
    page_line(page, "Usage: marsim COMMAND [OPTIONS]");
    page_line(page, "       marsim --version");
    page_blank_line(page);
    help_print_lines(page, program_description);
    struct grid grid = GRID(page, "");
    for (const struct command *const *command = commands; *command; command++)
        GRID_ROW(&grid, (*command)->syntax.name, (*command)->summary);
    print_section(page, "Commands", &grid);
    print_examples(page, program_examples);
    struct grid codes = GRID(page, "");
    for (int code = 0; exit_code_meanings[code]; code++)
        GRID_ROW(&codes, arena_printf(page->arena, "%d", code), exit_code_meanings[code]);
    print_section(page, "Exit codes", &codes);
}

const char *help_option_summary(const struct option_use *use, struct arena *arena)
{
    const struct option_row *row = &option_rows[use->option];
    const char *fallback = row->choices && !row->has_no_default
                               ? arena_printf(arena, " (default %s)", row->choices(arena).items[0].name)
                               : "";
    return arena_printf(arena, "%s%s%s", row->summary, fallback, use->repeats ? " (repeatable)" : "");
}

static void add_option(struct grid *grid, const struct option_use *use)
{
    struct arena *arena = grid->page->arena;
    const struct option_row *row = &option_rows[use->option];
    const char *letter = row->letter ? arena_printf(arena, "-%c,", row->letter) : "";
    const char *value = row->value_name ? arena_printf(arena, " %s", row->value_name) : "";
    GRID_ROW(grid, arena_printf(arena, "%3s --%s%s", letter, row->name, value),
             help_option_summary(use, arena));
}

static void print_choices(const struct page *page, const struct option_row *row)
{
    choice_list choices = row->choices(page->arena);
    struct grid grid = GRID(page, "");
    EACH (choice, choices)
        GRID_ROW(&grid, choice->name, choice->summary);
    print_section(page, arena_printf(page->arena, "%s is one of", row->value_name), &grid);
}

void help_print_command(const struct page *page, const struct command *command)
{
    page_line(page, "Usage: %s", syntax_usage(&command->syntax, page->arena));
    page_blank_line(page);
    help_print_lines(page, command->description);
    struct grid grid = GRID(page, "");
    for (const struct option_use *use = command->syntax.options; use->option; use++)
        add_option(&grid, use);
    print_section(page, "Options", &grid);
    for (const struct option_use *use = command->syntax.options; use->option; use++)
        if (option_rows[use->option].choices)
            print_choices(page, &option_rows[use->option]);
    print_examples(page, command->examples);
}

static bool run_help(const struct call *call, struct error *error)
{
    const bool wants_man = argument_given(&call->arguments, OPTION_MAN);
    const bool wants_completion = argument_given(&call->arguments, OPTION_COMPLETION);
    if (wants_man + wants_completion + (call->arguments.operand != NULL) > 1)
        return FAIL(error, ERROR_INPUT,
                    "help takes one of COMMAND, --man and --completion; leave the rest out");
    if (!call->arguments.operand) {
        (wants_man          ? help_print_man
         : wants_completion ? help_print_completion
                            : help_print_program)(call->page);
        return true;
    }
    const struct command *command = command_find(call->arguments.operand, call->arena, error);
    if (command)
        help_print_command(call->page, command);
    return command != NULL;
}

static const struct option_use options[] = {{OPTION_MAN}, {OPTION_COMPLETION}, {OPTION_HELP}, {OPTION_LAST}};

static const char *const description[] = {"Lists the commands, or the options of one.", NULL};

static const char *const examples[] = {"marsim help search", NULL};

const struct command help_command = {
    .syntax = {"help", options, .operand = "COMMAND", .operand_is_optional = true},
    .summary = "show a command's options, with examples",
    .description = description,
    .examples = examples,
    .run = run_help,
};
