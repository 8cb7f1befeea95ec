/* Builds the tests' platforms through the ordinary reader. */
#include "tests/sim/platform/sample.h"

struct platform *sample_try(const char *text, const char *override, struct error *error)
{
    char *quoted = arena_text(test_arena(), text);
    for (char *quote = strchr(quoted, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    name_list overrides = {.items = &override, .count = override != NULL};
    return platform_from_settings(test_settings(quoted), overrides, test_arena(), error);
}

struct platform *sample_platform(const char *text, const char *override)
{
    struct error error = {0};
    struct platform *platform = sample_try(text, override, &error);
    ASSERT_OK(platform, error);
    return platform;
}

const char *sample_refusal(const char *text, const char *override)
{
    struct error error = {0};
    ck_assert_msg(!sample_try(text, override, &error), "accepted: %s", text);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return arena_text(test_arena(), message_of(&error));
}

const char *sample_route(const struct platform *platform, const char *from, const char *to)
{
    const struct route *route =
        platform_route(platform, platform_find_node(platform, from), platform_find_node(platform, to));
    name_list names = {0};
    for (int i = 0; i <= route->hop_count; i++)
        PUSH(test_arena(), &names, platform->nodes.items[route->nodes[i]].name);
    return names_join(names, " ", test_arena());
}
