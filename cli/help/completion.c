/* Bash's completion, from the tables that --help reads. Shipped names are asked of `marsim list` at each Tab.
 * Where nothing matches, bash offers files. */
#include "cli/help/help.h"
#include "study/report/views/shipped.h"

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

static const char *offer(name_list words, struct arena *arena)
{
    return arena_printf(arena, "words='%s'", names_join(words, " ", arena));
}

static name_list command_names(struct arena *arena)
{
    name_list names = {0};
    for (const struct command *const *command = commands; *command; command++)
        PUSH(arena, &names, (*command)->syntax.name);
    return names;
}

static const char *value_offer(const struct request_key *key, struct arena *arena)
{
    if (key->shipped != SHIPPED_NONE)
        return arena_printf(arena, "shipped=%s", shipped_shelves[key->shipped].name);
    name_list names = {0};
    for (int i = 0; key->choice && key->choice(i).name; i++)
        PUSH(arena, &names, key->choice(i).name);
    return offer(names, arena);
}

static const char *operand_offer(const struct command *command, name_list flags, struct arena *arena)
{
    if (command == &help_command)
        return offer(command_names(arena), arena);
    if (command == &list_command)
        return offer(shipped_kind_names(arena), arena);
    if (command == &reproduce_command)
        return "shipped=experiments";
    if (command == &validate_command)
        return "shipped=runs";
    return offer(command->syntax.operand ? (name_list){0} : flags, arena);
}

static void add_cases(struct report *report, const struct command *command)
{
    struct arena *arena = report->arena;
    const char *name = command->syntax.name;
    name_list flags = {0};
    const option_list options = syntax_options(&command->syntax, arena);
    EACH (option, options) {
        const struct request_key *key = option->key;
        const char *flag = request_long_flag(key, arena);
        const char *letter = key->letter ? arena_printf(arena, "'%s -%c '* | ", name, key->letter) : "";
        PUSH(arena, &flags, flag);
        if (key->type != REQUEST_SWITCH)
            report_line(report, "    %s'%s %s '*) %s ;;", letter, name, flag, value_offer(key, arena));
    }
    report_line(report, "    '%s '*' -'*) %s ;;", name, offer(flags, arena));
    report_line(report, "    '%s '*) %s ;;", name, operand_offer(command, flags, arena));
}

void help_completion(struct report *report)
{
    help_lines(report, opening);
    report_line(report, "    ' '*' -'*) words='--help --version' ;;");
    report_line(report, "    ' '*) %s ;;", offer(command_names(report->arena), report->arena));
    for (const struct command *const *command = commands; *command; command++)
        add_cases(report, *command);
    help_lines(report, closing);
}
