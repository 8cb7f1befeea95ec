/* Help names everything, and its examples work. */
#include "cli/command.h"
#include "tests/support/program.h"

enum { COMMAND_COUNT = 11 };

static int run_examples(const char *help)
{
    static const char lead[] = "\n  marsim ";
    int count = 0;
    for (const char *at = strstr(help, lead); at; at = strstr(at, lead), count++) {
        at += strlen(lead);
        const char *budget =
            strncmp(at, "search ", strlen("search ")) == 0 ? " --budget 30" : ""; /* for speed */
        const char *line = arena_printf(test_arena(), "%.*s%s", (int)strcspn(at, "\n"), at, budget);
        ck_assert_str_ne(program_text(line), "");
    }
    return count;
}

TEST(the_programs_help_lists_every_command_and_its_examples_run)
{
    const char *help = program_text("--help");
    ck_assert_str_eq(program_text("help"), help);
    for (int i = 0; i < COMMAND_COUNT; i++)
        ASSERT_CONTAINS(help, commands[i]->summary);
    ck_assert_ptr_null(commands[COMMAND_COUNT]);
    ck_assert_int_gt(run_examples(help), 0);
}
END_TEST

TEST_LOOP(a_commands_help_lists_every_option_and_its_examples_run, COMMAND_COUNT)
{
    const struct syntax *syntax = &commands[_i]->syntax;
    const char *help = program_text(arena_printf(test_arena(), "%s --help", syntax->name));
    ck_assert_str_eq(program_text(arena_printf(test_arena(), "help %s", syntax->name)), help);
    const option_list options = syntax_options(syntax, test_arena());
    EACH (option, options)
        ASSERT_CONTAINS(help,
                        arena_printf(test_arena(), " %s ", request_long_flag(option->key, test_arena())));
    ck_assert_int_gt(run_examples(help), 0);
}
END_TEST

TEST_LOOP(every_option_in_a_commands_help_is_taken, COMMAND_COUNT)
{
    const struct syntax *syntax = &commands[_i]->syntax;
    const option_list options = syntax_options(syntax, test_arena());
    EACH (option, options) {
        const struct request_key *key = option->key;
        const char *value = key->choice                   ? key->choice(0).name
                            : key->type == REQUEST_TIME   ? "1s"
                            : key == request_key("limit") ? "cost=1"
                                                          : "1";
        char *words[] = {arena_text(test_arena(), syntax->name), arena_text(test_arena(), "--help"),
                         arena_text(test_arena(), request_long_flag(key, test_arena())),
                         arena_text(test_arena(), value)};
        struct request request;
        struct error error = {0};
        const int count = key == request_key("help") ? 2 : key->type == REQUEST_SWITCH ? 3 : 4;
        ASSERT_OK(arguments_parse(syntax, count, words, &request, test_arena(), &error), error);
        ck_assert_ptr_nonnull(request_find(&request, key->name));
    }
}
