/* The help for a terminal: of the whole program, and of one command. */
#include "cli/help/help.h"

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

void help_lines(struct report *report, const char *const *lines)
{
    for (; *lines; lines++)
        report_line(report, "%s", *lines);
}

/* `meaning` may be NULL. */
static void add_term(struct record *table, const char *term, const char *meaning)
{
    struct record *row = record_object(table, NULL);
    record_text(row, NULL, "", term);
    record_text(row, NULL, "", meaning);
}

/* Returns the section's table, for its rows to be added. */
static struct record *add_section(struct report *report, const char *title)
{
    struct record *table = table_create(report->arena);
    report_blank_line(report);
    PUSH(report->arena, &report->paragraphs, (struct paragraph){.table = {table, .title = title}});
    return table;
}

static void add_examples(struct report *report, const char *const *examples)
{
    struct record *table = add_section(report, "Examples:");
    for (; *examples; examples++)
        add_term(table, *examples, NULL);
}

void help_for_program(struct report *report)
{
    report_line(report, "Usage: marsim COMMAND [OPTIONS]");
    report_line(report, "       marsim --version");
    report_blank_line(report);
    help_lines(report, program_description);
    struct record *table = add_section(report, "Commands:");
    for (const struct command *const *command = commands; *command; command++)
        add_term(table, (*command)->syntax.name, (*command)->summary);
    add_examples(report, program_examples);
    table = add_section(report, "Exit codes:");
    for (int code = 0; exit_code_meanings[code]; code++)
        add_term(table, arena_printf(report->arena, "%d", code), exit_code_meanings[code]);
}

const char *help_option_term(const struct command_option *option, struct arena *arena)
{
    const char *letter = option->key->letter ? arena_printf(arena, "-%c, ", option->key->letter) : "";
    const char *value = option->use.value_name ? arena_printf(arena, " %s", option->use.value_name) : "";
    return arena_printf(arena, "%s%s%s", letter, request_long_flag(option->key, arena), value);
}

const char *help_option_summary(const struct command_option *option, struct arena *arena)
{
    const char *fallback = request_key_default(option->key);
    return arena_printf(arena, "%s%s%s", request_spell(option->use.summary, arena),
                        fallback ? arena_printf(arena, " (default %s)", fallback) : "",
                        option->use.repeats ? " (repeatable)" : "");
}

void help_for_command(struct report *report, const struct command *command)
{
    struct arena *arena = report->arena;
    const option_list options = syntax_options(&command->syntax, arena);
    report_line(report, "Usage: %s", syntax_usage(&command->syntax, arena));
    report_blank_line(report);
    help_lines(report, command->description);
    struct record *table = add_section(report, "Options:");
    EACH (option, options)
        add_term(
            table,
            arena_printf(arena, "%s%s", option->key->letter ? "" : "    ", help_option_term(option, arena)),
            help_option_summary(option, arena));
    EACH (option, options) {
        if (!option->key->choice)
            continue;
        table = add_section(report, arena_printf(arena, "%s is one of:", option->use.value_name));
        for (int i = 0; option->key->choice(i).name; i++)
            add_term(table, option->key->choice(i).name, option->key->choice(i).summary);
    }
    add_examples(report, command->examples);
}
