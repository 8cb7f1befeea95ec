/* getopt_long splits the words, and knows every option of the program, so that one which belongs to another
 * command is named as such. The abbreviations that it would accept are refused: a script that used one would
 * break when an option is added. */
#include "cli/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns. An option without a letter is FIRST_LONG_CODE plus its id. */
enum { CODE_END = -1, CODE_OPERAND = 1, CODE_NO_VALUE = ':', CODE_REFUSED = '?', FIRST_LONG_CODE = 256 };

struct parser {
    const struct syntax *syntax;
    struct arguments *arguments;
    struct arena *arena;
    struct error *error;
};

bool argument_given(const struct arguments *arguments, enum option_id option)
{
    return arguments->values[option].count > 0;
}

const char *argument_text(const struct arguments *arguments, enum option_id option)
{
    return argument_given(arguments, option) ? arguments->values[option].items[0] : NULL;
}

int64_t argument_number(const struct arguments *arguments, enum option_id option, int64_t fallback)
{
    return argument_given(arguments, option) ? arguments->numbers[option] : fallback;
}

const char *syntax_usage(const struct syntax *syntax, struct arena *arena)
{
    const char *usage = arena_printf(arena, "marsim %s", syntax->name);
    for (const struct option_use *use = syntax->options; use->option; use++)
        if (use->required)
            usage = arena_printf(arena, "%s %s", usage, option_usage(use->option, arena));
    if (!syntax->operand)
        return arena_printf(arena, "%s [OPTIONS]", usage);
    return arena_printf(arena, syntax->operand_is_optional ? "%s [OPTIONS] [%s]" : "%s [OPTIONS] %s", usage,
                        syntax->operand);
}

static int option_code(enum option_id option)
{
    return option_rows[option].letter ? option_rows[option].letter : FIRST_LONG_CODE + (int)option;
}

/* Two options may be spelt alike, as -o FILE and -o DIR are, so the command's own come first. */
static enum option_id option_of_code(const struct syntax *syntax, int code)
{
    enum option_id first = OPTION_LAST + 1;
    while (first < OPTION_COUNT && option_code(first) != code)
        first++;
    if (first == OPTION_COUNT)
        return OPTION_LAST;
    for (const struct option_use *use = syntax->options; use->option; use++)
        if (option_code(use->option) == code ||
            strcmp(option_rows[use->option].name, option_rows[first].name) == 0)
            return use->option;
    return first;
}

/* "-" keeps the words in order, whatever the environment says; ":" tells a missing value from a bad option.
 */
static const char *short_options(struct arena *arena)
{
    const char *letters = "-:";
    for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++)
        if (row->letter)
            letters = arena_printf(arena, "%s%c%s", letters, row->letter, row->kind == VALUE_NONE ? "" : ":");
    return letters;
}

static const struct option *long_options(struct arena *arena)
{
    struct option *options = NEW_ARRAY(arena, struct option, OPTION_COUNT);
    for (enum option_id option = OPTION_LAST + 1; option < OPTION_COUNT; option++) {
        int takes = option_rows[option].kind == VALUE_NONE ? no_argument : required_argument;
        options[option - 1] = (struct option){option_rows[option].name, takes, NULL, option_code(option)};
    }
    return options;
}

static const struct option_use *find_use(const struct syntax *syntax, enum option_id option)
{
    for (const struct option_use *use = syntax->options; use->option; use++)
        if (use->option == option)
            return use;
    return NULL;
}

static bool refuse_unknown(const struct parser *parser, const char *flag)
{
    name_list known = {0};
    for (const struct option_use *use = parser->syntax->options; use->option; use++)
        PUSH(parser->arena, &known, arena_printf(parser->arena, "--%s", option_rows[use->option].name));
    error_set(parser->error, ERROR_INPUT, "%s has no option %s", parser->syntax->name, flag);
    names_suggest(parser->error, flag, known.items, known.count);
    return false;
}

static bool read_number(const struct parser *parser, enum option_id option, const char *value)
{
    const struct option_row *row = &option_rows[option];
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    bool is_whole = isdigit((unsigned char)*value) && !*end;
    if (is_whole && errno == 0 && number >= row->least && number <= row->most) {
        parser->arguments->numbers[option] = number;
        return true;
    }
    error_set(parser->error, ERROR_INPUT, "%s cannot be \"%s\"; write a whole number from %" PRId64,
              option_flag(option, parser->arena), value, row->least);
    if (row->most < INT64_MAX || errno == ERANGE)
        error_append(parser->error, " to %" PRId64, row->most);
    else
        error_append(parser->error, " up, in digits alone");
    return false;
}

static bool read_choice(const struct parser *parser, enum option_id option, const char *value)
{
    choice_list choices = option_rows[option].choices(parser->arena);
    name_list known = {0};
    EACH (choice, choices) {
        if (strcmp(choice->name, value) == 0) {
            parser->arguments->numbers[option] = known.count;
            return true;
        }
        PUSH(parser->arena, &known, choice->name);
    }
    error_set(parser->error, ERROR_INPUT, "%s cannot be \"%s\"", option_flag(option, parser->arena), value);
    names_suggest(parser->error, value, known.items, known.count);
    return false;
}

/* In "-o --json" the file's name was forgotten: nobody means to write a file called "--json". */
static bool is_missing(const char *value)
{
    return !value || !*value || (value[0] == '-' && (value[1] == '-' || isalpha((unsigned char)value[1])));
}

static bool take_value(const struct parser *parser, const struct option_use *use, const char *value)
{
    enum option_id option = use->option;
    enum value_kind kind = option_rows[option].kind;
    const char *flag = option_flag(option, parser->arena);
    if (kind != VALUE_NONE && is_missing(value))
        return FAIL(parser->error, ERROR_INPUT, "%s needs a value; write %s", flag,
                    option_usage(option, parser->arena));
    if (!use->repeats && argument_given(parser->arguments, option))
        return FAIL(parser->error, ERROR_INPUT, "%s is given twice; give it once", flag);
    PUSH(parser->arena, &parser->arguments->values[option], kind == VALUE_NONE ? "" : value);
    if (kind == VALUE_NUMBER)
        return read_number(parser, option, value);
    return kind != VALUE_CHOICE || read_choice(parser, option, value);
}

/* `code` is what getopt_long made of `word`. */
static bool take_option(const struct parser *parser, int code, const char *word)
{
    bool is_long = word[1] == '-';
    bool is_faulty = code == CODE_REFUSED || code == CODE_NO_VALUE;
    enum option_id option = option_of_code(parser->syntax, is_faulty ? optopt : code);
    const char *flag = arena_printf(parser->arena, "%.*s", (int)strcspn(word, "="), word);
    if (!option || (is_long && strcmp(flag + 2, option_rows[option].name) != 0))
        return refuse_unknown(parser, flag);
    const struct option_use *use = find_use(parser->syntax, option);
    if (!use)
        return FAIL(parser->error, ERROR_INPUT, "%s does not take %s; \"marsim help %s\" lists what it takes",
                    parser->syntax->name, option_flag(option, parser->arena), parser->syntax->name);
    if (code == CODE_REFUSED)
        return FAIL(parser->error, ERROR_INPUT, "%s takes no value; write it alone", flag);
    return take_value(parser, use, is_faulty ? NULL : optarg);
}

static bool take_operand(const struct parser *parser, const char *word)
{
    if (!parser->syntax->operand || (parser->arguments->operand && !parser->syntax->operand_repeats))
        return FAIL(parser->error, ERROR_INPUT, "\"%s\" is one argument too many; write %s", word,
                    syntax_usage(parser->syntax, parser->arena));
    parser->arguments->operand = word;
    PUSH(parser->arena, &parser->arguments->operands, word);
    return true;
}

static bool check_complete(const struct parser *parser)
{
    const struct syntax *syntax = parser->syntax;
    struct arena *arena = parser->arena;
    for (const struct option_use *use = syntax->options; use->option; use++) {
        bool given = argument_given(parser->arguments, use->option);
        enum option_id needs = option_rows[use->option].needs;
        const bool is_replaced = use->replaced_by && argument_given(parser->arguments, use->replaced_by);
        if (given && is_replaced)
            return FAIL(parser->error, ERROR_INPUT, "%s does not go with %s; leave one out",
                        option_flag(use->option, arena), option_flag(use->replaced_by, arena));
        if (use->required && !given && !is_replaced)
            return FAIL(parser->error, ERROR_INPUT, "%s needs %s; write %s", syntax->name,
                        option_flag(use->option, arena), syntax_usage(syntax, arena));
        if (given && needs && find_use(syntax, needs) && !argument_given(parser->arguments, needs))
            return FAIL(parser->error, ERROR_INPUT, "%s does nothing without %s; add %s",
                        option_flag(use->option, arena), option_flag(needs, arena),
                        option_usage(needs, arena));
    }
    if (syntax->operand && !syntax->operand_is_optional && !parser->arguments->operand)
        return FAIL(parser->error, ERROR_INPUT, "%s needs %s; write %s", syntax->name, syntax->operand,
                    syntax_usage(syntax, arena));
    return true;
}

bool arguments_parse(const struct syntax *syntax, int word_count, char *const *words,
                     struct arguments *arguments, struct arena *arena, struct error *error)
{
    const struct parser parser = {syntax, arguments, arena, error};
    const char *letters = short_options(arena);
    const struct option *names = long_options(arena);
    *arguments = (struct arguments){0};
    optind = 0; /* starts getopt_long afresh */
    for (int at = 1;; at = optind) {
        int code = getopt_long(word_count, words, letters, names, NULL);
        if (code == CODE_END)
            break;
        if (!(code == CODE_OPERAND ? take_operand(&parser, optarg) : take_option(&parser, code, words[at])))
            return false;
    }
    for (int at = optind; at < word_count; at++) /* those after "--" */
        if (!take_operand(&parser, words[at]))
            return false;
    return argument_given(arguments, OPTION_HELP) || check_complete(&parser);
}
