/* The man page, in roff, from the tables that --help reads. */
#include <string.h>

#include "cli/commands/help.h"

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

static void print_lines(const struct page *page, const char *const *lines)
{
    for (; *lines; lines++)
        page_line(page, "%s", literal(*lines, page->arena));
}

static void print_item(const struct page *page, const char *term, const char *meaning)
{
    page_line(page, ".TP");
    page_line(page, "\\fB%s\\fR", literal(term, page->arena));
    page_line(page, "%s", literal(meaning, page->arena));
}

static void print_examples(const struct page *page, const char *const *examples)
{
    page_line(page, ".PP");
    page_line(page, ".EX");
    print_lines(page, examples);
    page_line(page, ".EE");
}

static void print_option(const struct page *page, const struct option_use *use)
{
    struct arena *arena = page->arena;
    const struct option_row *row = &option_rows[use->option];
    const char *letter = row->letter ? arena_printf(arena, "-%c, ", row->letter) : "";
    const char *value = row->value_name ? arena_printf(arena, " %s", row->value_name) : "";
    print_item(page, arena_printf(arena, "%s--%s%s", letter, row->name, value),
               help_option_summary(use, arena));
    if (!row->choices)
        return;
    const choice_list choices = row->choices(arena);
    page_line(page, ".RS");
    EACH (choice, choices)
        print_item(page, choice->name, choice->summary);
    page_line(page, ".RE");
}

static void print_command(const struct page *page, const struct command *command)
{
    page_line(page, ".SS %s", literal(syntax_usage(&command->syntax, page->arena), page->arena));
    print_lines(page, command->description);
    for (const struct option_use *use = command->syntax.options; use->option; use++)
        print_option(page, use);
    print_examples(page, command->examples);
}

static void print_opening(const struct page *page)
{
    page_line(page, ".TH MARSIM 1 \"\" \"marsim " MARSIM_VERSION "\"");
    page_line(page, ".nh");
    page_line(page, ".ad l");
    page_line(page, ".SH NAME");
    page_line(page, "marsim \\- map neural networks onto accelerators, and simulate them");
    page_line(page, ".SH SYNOPSIS");
    page_line(page, "\\fBmarsim\\fR COMMAND [OPTIONS]");
    page_line(page, ".br");
    page_line(page, "\\fBmarsim \\-\\-version\\fR");
    page_line(page, ".SH DESCRIPTION");
    print_lines(page, program_description);
    for (const struct command *const *command = commands; *command; command++)
        print_item(page, (*command)->syntax.name, (*command)->summary);
    print_examples(page, program_examples);
}

void help_print_man(const struct page *page)
{
    print_opening(page);
    page_line(page, ".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        print_command(page, *command);
    page_line(page, ".SH EXIT STATUS");
    for (int code = 0; exit_code_meanings[code]; code++)
        print_item(page, arena_printf(page->arena, "%d", code), exit_code_meanings[code]);
    page_line(page, ".SH ENVIRONMENT");
    print_item(page, "MARSIM_DATA_DIR", "a folder to use in place of PREFIX/share/marsim");
    page_line(page, ".SH FILES");
    print_item(page, "PREFIX/share/marsim", "the shipped files, which marsim list shows");
    print_item(page, "PREFIX/share/doc/marsim", "the manual, with a tutorial and the formats of files");
}
