/* The man page, in roff, from the tables that --help reads. */
#include <limits.h>

#include "cli/help/help.h"
#include "study/version.h"

/* Text that roff sets as it stands, so that a command can be copied from the page. */
static const char *literal(const char *text, struct arena *arena)
{
    static const char *const escapes[UCHAR_MAX + 1] = {
        ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    const char *escaped = *text == '.' ? "\\&" : "";
    for (; *text; text++) {
        const char *escape = escapes[(unsigned char)*text];
        escaped = arena_printf(arena, "%s%s", escaped, escape ? escape : (const char[]){*text, '\0'});
    }
    return escaped;
}

static void add_lines(struct report *report, const char *const *lines)
{
    for (; *lines; lines++)
        report_line(report, "%s", literal(*lines, report->arena));
}

static void add_item(struct report *report, const char *term, const char *meaning)
{
    report_line(report, ".TP");
    report_line(report, "\\fB%s\\fR", literal(term, report->arena));
    report_line(report, "%s", literal(meaning, report->arena));
}

static void add_examples(struct report *report, const char *const *examples)
{
    report_line(report, ".PP");
    report_line(report, ".EX");
    add_lines(report, examples);
    report_line(report, ".EE");
}

static void add_option(struct report *report, const struct command_option *option)
{
    add_item(report, help_option_term(option, report->arena), help_option_summary(option, report->arena));
    if (!option->key->choice)
        return;
    report_line(report, ".RS");
    for (int i = 0; option->key->choice(i).name; i++)
        add_item(report, option->key->choice(i).name, option->key->choice(i).summary);
    report_line(report, ".RE");
}

static void add_command(struct report *report, const struct command *command)
{
    report_line(report, ".SS %s", literal(syntax_usage(&command->syntax, report->arena), report->arena));
    add_lines(report, command->description);
    const option_list options = syntax_options(&command->syntax, report->arena);
    EACH (option, options)
        add_option(report, option);
    add_examples(report, command->examples);
}

static void add_opening(struct report *report)
{
    report_line(report, ".TH MARSIM 1 \"\" \"marsim " MARSIM_VERSION "\"");
    report_line(report, ".nh");
    report_line(report, ".ad l");
    report_line(report, ".SH NAME");
    report_line(report, "marsim \\- map neural networks onto accelerators, and simulate them");
    report_line(report, ".SH SYNOPSIS");
    report_line(report, "\\fBmarsim\\fR COMMAND [OPTIONS]");
    report_line(report, ".br");
    report_line(report, "\\fBmarsim \\-\\-version\\fR");
    report_line(report, ".SH DESCRIPTION");
    add_lines(report, program_description);
    for (const struct command *const *command = commands; *command; command++)
        add_item(report, (*command)->syntax.name, (*command)->summary);
    add_examples(report, program_examples);
}

void help_man_page(struct report *report)
{
    add_opening(report);
    report_line(report, ".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        add_command(report, *command);
    report_line(report, ".SH EXIT STATUS");
    for (int code = 0; exit_code_meanings[code]; code++)
        add_item(report, arena_printf(report->arena, "%d", code), exit_code_meanings[code]);
    report_line(report, ".SH ENVIRONMENT");
    add_item(report, "MARSIM_DATA_DIR", "a folder to use in place of PREFIX/share/marsim");
    report_line(report, ".SH FILES");
    add_item(report, "PREFIX/share/marsim", "the shipped files, which marsim list shows");
    add_item(report, "PREFIX/share/doc/marsim", "the manual, with a tutorial and the formats of files");
}
