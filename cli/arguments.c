/* getopt_long splits the words. It knows every key of the request, so an option that belongs to another
 * command is named as such. The abbreviations that it would accept are refused: a script that used one would
 * break when an option is added. */
#include "cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

/* What getopt_long returns. A key without a letter is FIRST_LONG_CODE plus its index. */
enum { CODE_END = -1, CODE_OPERAND = 1, CODE_NO_VALUE = ':', CODE_REFUSED = '?', FIRST_LONG_CODE = 256 };

struct parser {
    const struct syntax *syntax;
    option_list options;
    struct request *request;
    struct arena *arena;
    struct error *error;
};

static bool names_key(const struct option_use *use, const struct request_key *key)
{
    return use->key && request_key(use->key) == key;
}

static bool is_named_by(const struct syntax *syntax, const struct request_key *key)
{
    for (const struct option_use *use = syntax->uses; use->key || use->groups; use++)
        if (names_key(use, key))
            return true;
    return false;
}

option_list syntax_options(const struct syntax *syntax, struct arena *arena)
{
    option_list options = {0};
    for (const struct option_use *use = syntax->uses; use->key || use->groups; use++) {
        for (const struct request_key *key = request_keys; key->name; key++) {
            if (!names_key(use, key) && (!(use->groups & key->group) || is_named_by(syntax, key)))
                continue;
            struct command_option option = {key, *use};
            option.use.repeats = use->repeats || request_key_repeats(key);
            option.use.summary = use->summary ? use->summary : key->summary;
            option.use.value_name = use->value_name ? use->value_name : key->value_name;
            PUSH(arena, &options, option);
        }
    }
    return options;
}

/* "-p PLATFORM" */
static const char *option_usage(const struct command_option *option, struct arena *arena)
{
    const char *flag = request_flag(option->key, arena);
    return option->use.value_name ? arena_printf(arena, "%s %s", flag, option->use.value_name) : flag;
}

const char *syntax_usage(const struct syntax *syntax, struct arena *arena)
{
    const option_list options = syntax_options(syntax, arena);
    const char *usage = arena_printf(arena, "marsim %s", syntax->name);
    EACH (option, options)
        if (option->use.is_required)
            usage = arena_printf(arena, "%s %s", usage, option_usage(option, arena));
    if (!syntax->operand)
        return arena_printf(arena, "%s [OPTIONS]", usage);
    return arena_printf(arena, syntax->operand_is_optional ? "%s [OPTIONS] [%s]" : "%s [OPTIONS] %s", usage,
                        syntax->operand);
}

static int code_of(const struct request_key *key)
{
    return key->letter ? key->letter : FIRST_LONG_CODE + (int)(key - request_keys);
}

static const struct request_key *key_of_code(int code)
{
    for (const struct request_key *key = request_keys; key->name; key++)
        if (code_of(key) == code)
            return key;
    return NULL;
}

/* "-" keeps the words in order, whatever the environment says. ":" tells a missing value from a bad
 * option. */
static const char *short_options(struct arena *arena)
{
    const char *letters = "-:";
    for (const struct request_key *key = request_keys; key->name; key++)
        if (key->letter)
            letters =
                arena_printf(arena, "%s%c%s", letters, key->letter, key->type == REQUEST_SWITCH ? "" : ":");
    return letters;
}

static const struct option *long_options(struct arena *arena)
{
    LIST(struct option) options = {0};
    for (const struct request_key *key = request_keys; key->name; key++)
        PUSH(arena, &options,
             (struct option){request_long_flag(key, arena) + strlen("--"),
                             key->type == REQUEST_SWITCH ? no_argument : required_argument, NULL,
                             code_of(key)});
    PUSH(arena, &options, (struct option){0});
    return options.items;
}

/* NULL if the command does not take the key. */
static const struct command_option *find_option(const struct parser *parser, const struct request_key *key)
{
    EACH (option, parser->options)
        if (option->key == key)
            return option;
    return NULL;
}

static bool refuse_unknown(const struct parser *parser, const char *flag)
{
    name_list known = {0};
    EACH (option, parser->options)
        PUSH(parser->arena, &known, request_long_flag(option->key, parser->arena));
    error_set(parser->error, ERROR_INPUT, "%s has no option %s", parser->syntax->name, flag);
    names_suggest(parser->error, flag, known.items, known.count);
    return false;
}

/* In "-o --json" the file's name was forgotten: nobody means to write a file called "--json". */
static bool is_missing(const char *value)
{
    return !value || !*value || (value[0] == '-' && (value[1] == '-' || isalpha((unsigned char)value[1])));
}

static bool take_value(const struct parser *parser, const struct command_option *option, const char *value)
{
    const struct request_key *key = option->key;
    if (key->type != REQUEST_SWITCH && is_missing(value))
        return FAIL(parser->error, ERROR_INPUT, OPTION("%s") " needs a value; write %s", key->name,
                    option_usage(option, parser->arena));
    const bool has_scenario = key == request_key("workload") && find_option(parser, request_key("scenario"));
    if (!option->use.repeats && request_find(parser->request, key->name))
        return FAIL(parser->error, ERROR_INPUT, OPTION("%s") " is given twice; give it once%s", key->name,
                    has_scenario
                        ? ", or list several networks as the jobs of a scenario, for " OPTION("scenario")
                        : "");
    return request_add(parser->request, (struct request_value){key, key->type == REQUEST_SWITCH ? "" : value},
                       parser->arena, parser->error);
}

/* `code` is what getopt_long made of `word`. */
static bool take_option(const struct parser *parser, int code, const char *word)
{
    const bool is_long = word[1] == '-';
    const bool is_faulty = code == CODE_REFUSED || code == CODE_NO_VALUE;
    const struct request_key *key = key_of_code(is_faulty ? optopt : code);
    const char *flag = arena_printf(parser->arena, "%.*s", (int)strcspn(word, "="), word);
    if (!key || (is_long && strcmp(flag, request_long_flag(key, parser->arena)) != 0))
        return refuse_unknown(parser, flag);
    const struct command_option *option = find_option(parser, key);
    if (!option)
        return FAIL(parser->error, ERROR_INPUT,
                    "%s does not take " OPTION("%s") "; \"marsim help %s\" lists what it takes",
                    parser->syntax->name, key->name, parser->syntax->name);
    if (code == CODE_REFUSED)
        return FAIL(parser->error, ERROR_INPUT, "%s takes no value; write it alone", flag);
    return take_value(parser, option, is_faulty ? NULL : optarg);
}

static bool take_operand(const struct parser *parser, const char *word)
{
    name_list *operands = &parser->request->operands;
    if (!parser->syntax->operand || (operands->count > 0 && !parser->syntax->operand_repeats))
        return FAIL(parser->error, ERROR_INPUT, "\"%s\" is one argument too many; write %s", word,
                    syntax_usage(parser->syntax, parser->arena));
    PUSH(parser->arena, operands, word);
    return true;
}

static bool check_option(const struct parser *parser, const struct command_option *option)
{
    const struct request_key *key = option->key;
    const bool is_given = request_find(parser->request, key->name) != NULL;
    const bool is_excluded = key->excluded_by && request_find(parser->request, key->excluded_by);
    const struct command_option *needed =
        key->needs && !option->use.stands_alone ? find_option(parser, request_key(key->needs)) : NULL;
    const bool is_input = is_given && option->use.takes_input &&
                          strcmp(request_find(parser->request, key->name)->text, "-") == 0;
    if (is_given && is_excluded && !is_input)
        return FAIL(parser->error, ERROR_INPUT,
                    OPTION("%s") " does not go with " OPTION("%s") "; leave one out", key->name,
                    key->excluded_by);
    if (option->use.is_required && !is_given && !is_excluded)
        return FAIL(parser->error, ERROR_INPUT, "%s needs " OPTION("%s") "; write %s", parser->syntax->name,
                    key->name, syntax_usage(parser->syntax, parser->arena));
    if (is_given && needed && needed->key == request_key("workload") && parser->request->scenario)
        return FAIL(
            parser->error, ERROR_INPUT,
            OPTION("%s") " does not go with " OPTION("scenario") "; write %s in each job of the scenario",
            key->name, key->name);
    if (is_given && needed && !request_find(parser->request, key->needs))
        return FAIL(parser->error, ERROR_INPUT, OPTION("%s") " does nothing without " OPTION("%s") "; add %s",
                    key->name, key->needs, option_usage(needed, parser->arena));
    return true;
}

static bool check_complete(const struct parser *parser)
{
    const struct syntax *syntax = parser->syntax;
    EACH (option, parser->options)
        if (!check_option(parser, option))
            return false;
    if (syntax->operand && !syntax->operand_is_optional && parser->request->operands.count == 0)
        return FAIL(parser->error, ERROR_INPUT, "%s needs %s; write %s", syntax->name, syntax->operand,
                    syntax_usage(syntax, parser->arena));
    return true;
}

bool arguments_parse(const struct syntax *syntax, int word_count, char *const *words, struct request *request,
                     struct arena *arena, struct error *error)
{
    const struct parser parser = {syntax, syntax_options(syntax, arena), request, arena, error};
    const char *letters = short_options(arena);
    const struct option *names = long_options(arena);
    *request = request_default(arena);
    optind = 0; /* starts getopt_long afresh */
    for (int at = 1;; at = optind) {
        const int code = getopt_long(word_count, words, letters, names, NULL);
        if (code == CODE_END)
            break;
        if (!(code == CODE_OPERAND ? take_operand(&parser, optarg) : take_option(&parser, code, words[at])))
            return false;
    }
    for (int at = optind; at < word_count; at++) /* those after "--" */
        if (!take_operand(&parser, words[at]))
            return false;
    return request->wants_help || check_complete(&parser);
}
