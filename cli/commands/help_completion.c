/* Bash's completion, from the tables that --help reads. Shipped names are asked of `marsim list` at each Tab.
 * Where nothing matches, bash offers files. */
#include "cli/commands/help.h"

/* Bash splits --flag=value into three words. */
static const char *const opening[] = {
    "# Completion for bash, as `marsim help --completion` prints it.",
    "_marsim_shipped() {",
    "    \"$1\" list \"$2\" 2>/dev/null | sed -n 's/^  \\([[:alnum:]._-]*\\).*/\\1/p'",
    "}",
    "_marsim() {",
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]}",
    "    local command=${COMP_WORDS[1]} words= shipped=",
    "    [[ $word == = ]] && word=",
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}",
    "    ((COMP_CWORD == 1)) && command=",
    "    case \"$command $before $word\" in",
    NULL,
};

static const char *const closing[] = {
    "    esac",
    "    [[ $shipped ]] && words=$(_marsim_shipped \"${1/#\\~/$HOME}\" \"$shipped\")",
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")",
    "    [[ $shipped ]] || return 0",
    "    compopt -o filenames 2>/dev/null",
    "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -f -- \"$word\")",
    "}",
    "complete -o default -F _marsim marsim",
    NULL,
};

static const char *const shipped_kinds[OPTION_COUNT] = {
    [OPTION_PLATFORM] = "platforms",
    [OPTION_WORKLOAD] = "workloads",
    [OPTION_GPU] = "designs",
    [OPTION_FITTED_GPU] = "designs",
};

static const char *offer(name_list words, struct arena *arena)
{
    const char *text = "";
    EACH (word, words)
        text = arena_printf(arena, "%s%s%s", text, *text ? " " : "", *word);
    return arena_printf(arena, "words='%s'", text);
}

static name_list command_names(struct arena *arena)
{
    name_list names = {0};
    for (const struct command *const *command = commands; *command; command++)
        PUSH(arena, &names, (*command)->syntax.name);
    return names;
}

static const char *value_offer(enum option_id option, struct arena *arena)
{
    if (shipped_kinds[option])
        return arena_printf(arena, "shipped=%s", shipped_kinds[option]);
    const struct option_row *row = &option_rows[option];
    const choice_list choices = row->choices ? row->choices(arena) : (choice_list){0};
    name_list names = {0};
    EACH (choice, choices)
        PUSH(arena, &names, choice->name);
    return offer(names, arena);
}

static const char *operand_offer(const struct command *command, name_list flags, struct arena *arena)
{
    if (command == &help_command)
        return offer(command_names(arena), arena);
    if (command == &list_command)
        return offer(list_kinds(arena), arena);
    if (command == &reproduce_command)
        return "shipped=experiments";
    if (command == &validate_command)
        return "shipped=runs";
    return offer(command->syntax.operand ? (name_list){0} : flags, arena);
}

static void print_cases(const struct page *page, const struct command *command)
{
    struct arena *arena = page->arena;
    const char *name = command->syntax.name;
    name_list flags = {0};
    for (const struct option_use *use = command->syntax.options; use->option; use++) {
        const struct option_row *row = &option_rows[use->option];
        PUSH(arena, &flags, arena_printf(arena, "--%s", row->name));
        if (row->kind == VALUE_NONE)
            continue;
        const char *letter = row->letter ? arena_printf(arena, "'%s -%c '* | ", name, row->letter) : "";
        page_line(page, "    %s'%s --%s '*) %s ;;", letter, name, row->name, value_offer(use->option, arena));
    }
    page_line(page, "    '%s '*' -'*) %s ;;", name, offer(flags, arena));
    page_line(page, "    '%s '*) %s ;;", name, operand_offer(command, flags, arena));
}

void help_print_completion(const struct page *page)
{
    help_print_lines(page, opening);
    page_line(page, "    ' '*' -'*) words='--help --version' ;;");
    page_line(page, "    ' '*) %s ;;", offer(command_names(page->arena), page->arena));
    for (const struct command *const *command = commands; *command; command++)
        print_cases(page, *command);
    help_print_lines(page, closing);
}
