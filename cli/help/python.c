/* The functions of the Python package, from the tables that --help reads. Each only names its keywords, with
 * their types and meanings, and hands them to the library. */
#include <ctype.h>
#include <string.h>

#include "cli/help/help.h"

static const char *const opening[] = {
    "\"\"\"A function for each command, as `marsim help --python` prints them.\"\"\"",
    "from __future__ import annotations",
    "",
    "from ._options import Document, Documents, Pairs, Path, Value, Values, pairs",
    "from ._results import Result",
    "from ._running import Problem, Watcher, run",
    NULL,
};

static const char *const load_description[] = {
    "Reads a platform with a workload or a scenario once, so that `evaluate` can time many mappings.", NULL};

static const char progress_summary[] = "called with a Progress as the work goes on; True ends it early";

/* Such as --set TARGET.KEY=VALUE, which may be given as a dict. */
static bool takes_pairs(const struct command_option *option)
{
    return option->use.repeats && strchr(option->use.value_name, '=');
}

static const char *type_of(const struct command_option *option)
{
    const struct request_key *key = option->key;
    if (key->takes_json)
        return option->use.repeats ? "Documents" : "Document";
    if (option->use.repeats)
        return takes_pairs(option) ? "Pairs" : "Values";
    if (key->type == REQUEST_NUMBER)
        return "int";
    return key->file == FILE_UNUSED ? "Value" : "Path";
}

/* A problem takes its mappings later, and writes no file. */
static option_list keywords_of(const struct command *command, bool is_problem, struct arena *arena)
{
    option_list keywords = {0};
    const option_list options = syntax_options(&command->syntax, arena);
    EACH (option, options) {
        const struct request_key *key = option->key;
        const bool is_of_one_mapping =
            key->file == FILE_WRITTEN || key == request_key("mapping") || key == request_key("ranks");
        if (key != request_key("json") && key != request_key("help") && !(is_problem && is_of_one_mapping))
            PUSH(arena, &keywords, *option);
    }
    return keywords;
}

static void add_keywords(struct report *report, option_list keywords)
{
    EACH (option, keywords) {
        if (option->key->type == REQUEST_SWITCH)
            report_line(report, "    %s: bool = False,", option->key->name);
        else
            report_line(report, "    %s: %s | None = None,", option->key->name, type_of(option));
    }
}

/* It leaves the text open. */
static void add_docstring(struct report *report, const char *const *description, option_list keywords)
{
    for (const char *const *line = description; *line; line++)
        report_line(report, "    %s%s", line == description ? "r'''" : "", *line);
    report_blank_line(report);
    EACH (option, keywords)
        report_line(report, "    %s: %s", option->key->name, option->use.summary);
}

static void add_arguments(struct report *report, option_list keywords)
{
    EACH (option, keywords)
        report_line(report, takes_pairs(option) ? "        \"%s\": pairs(%s)," : "        \"%s\": %s,",
                    option->key->name, option->key->name);
}

/* "RUNS..." is `runs`. */
static const char *operand_name(const struct syntax *syntax, struct arena *arena)
{
    char *name = arena_printf(arena, "%.*s", (int)strcspn(syntax->operand, "."), syntax->operand);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(isalpha((unsigned char)*letter) ? tolower((unsigned char)*letter) : '_');
    return name;
}

static void add_function(struct report *report, const struct command *command)
{
    const struct syntax *syntax = &command->syntax;
    const option_list keywords = keywords_of(command, false, report->arena);
    const char *operand = syntax->operand ? operand_name(syntax, report->arena) : NULL;
    help_lines(report, (const char *const[]){"", "", NULL});
    report_line(report, "def %s(", syntax->name);
    if (operand && !syntax->operand_repeats)
        report_line(report, "    %s: Path%s,", operand, syntax->operand_is_optional ? " | None = None" : "");
    report_line(report, "    *%s%s,", syntax->operand_repeats ? operand : "",
                syntax->operand_repeats ? ": Path" : "");
    add_keywords(report, keywords);
    help_lines(report, (const char *const[]){"    progress: Watcher | None = None,", ") -> Result:", NULL});
    add_docstring(report, command->description, keywords);
    report_line(report, "    progress: %s", progress_summary);
    report_line(report, "    '''");
    report_line(report, "    return run(\"%s\", {", syntax->name);
    if (operand)
        report_line(report, "        \"\": %s,", operand);
    add_arguments(report, keywords);
    report_line(report, "    }, progress)");
}

static void add_load(struct report *report)
{
    const option_list keywords = keywords_of(&simulate_command, true, report->arena);
    help_lines(report, (const char *const[]){"", "", "def load(", "    *,", NULL});
    add_keywords(report, keywords);
    report_line(report, ") -> Problem:");
    add_docstring(report, load_description, keywords);
    help_lines(report, (const char *const[]){"    '''", "    return Problem({", NULL});
    add_arguments(report, keywords);
    report_line(report, "    })");
}

void help_python(struct report *report)
{
    help_lines(report, opening);
    help_lines(report, (const char *const[]){"", "__all__ = [", "    \"load\",", NULL});
    for (const struct command *const *command = commands; *command; command++)
        report_line(report, "    \"%s\",", (*command)->syntax.name);
    report_line(report, "]");
    add_load(report);
    for (const struct command *const *command = commands; *command; command++)
        add_function(report, *command);
}
