/* Parses libconfig text. The tokens of setting_tidy.c go to libconfig one on each line, so a line number that
 * it reports identifies a token, which knows its real file and line. Its tree is then copied into ours. */
#include "sim/io/setting.h"

#include <libconfig.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/io/file.h"
#include "sim/io/setting_token.h"

struct reader {
    token_list tokens;
    const char *last_file; /* the latest file name copied to `arena` */
    struct arena *arena;
};

static int token_at(const struct reader *reader, int64_t line)
{
    return (int)max_int64(0, min_int64(line, reader->tokens.count) - 1);
}

static struct place place_of(struct reader *reader, const config_setting_t *source)
{
    int at = token_at(reader, config_setting_source_line(source));
    /* libconfig places a string in a list at the token after it, where it learns that it has ended. */
    if (at > 0 && config_setting_type(source) == CONFIG_TYPE_STRING &&
        reader->tokens.items[at].kind == TOKEN_MARK)
        at--;
    struct place place = reader->tokens.items[at].place;
    if (place.file && (!reader->last_file || strcmp(place.file, reader->last_file) != 0))
        reader->last_file = arena_text(reader->arena, place.file);
    return (struct place){reader->last_file, place.line};
}

static void copy_value(const config_setting_t *source, struct setting *setting, struct arena *arena)
{
    switch (config_setting_type(source)) {
    case CONFIG_TYPE_STRING:
        setting->type = SETTING_TEXT;
        setting->text = config_setting_get_string(source);
        setting->text = arena_text(arena, setting->text ? setting->text : "");
        break;
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        setting->type = SETTING_INTEGER;
        setting->integer = config_setting_get_int64(source);
        break;
    case CONFIG_TYPE_FLOAT:
        setting->type = SETTING_REAL;
        setting->real = config_setting_get_float(source);
        break;
    case CONFIG_TYPE_BOOL:
        setting->type = SETTING_BOOL;
        setting->truth = config_setting_get_bool(source);
        break;
    default:
        setting->type = config_setting_is_group(source) ? SETTING_GROUP : SETTING_LIST;
    }
}

static void copy_children(struct reader *reader, const config_setting_t *source, struct setting *parent)
{
    for (int i = 0; i < config_setting_length(source); i++) {
        const config_setting_t *item = config_setting_get_elem(source, (unsigned)i);
        struct setting *child = setting_add(NULL, config_setting_name(item), SETTING_GROUP, reader->arena);
        child->place = place_of(reader, item);
        copy_value(item, child, reader->arena);
        copy_children(reader, item, child);
        PUSH(reader->arena, &parent->children, child);
    }
}

static bool fail_to_parse(const struct reader *reader, const config_t *config, struct error *error)
{
    const struct token *token = &reader->tokens.items[token_at(reader, config_error_line(config))];
    const struct token *before = token > reader->tokens.items ? token - 1 : token;
    if (strstr(config_error_text(config), "duplicate"))
        return FAIL_AT(error, token->place, "the key %s is given twice; keep one",
                       token->kind == TOKEN_WORD ? token->text : before->text);
    const char *hint = "write key = value; with { } round groups and ( ) round lists";
    if (token_is_mark(before, "=:"))
        hint = "write a value after the =";
    else if (token_is_mark(token, "{(") && (token_is_mark(before, "})") || before->kind != TOKEN_MARK))
        hint = "separate items with commas";
    else if (token_is_mark(token, ",;") && token_is_mark(before, ",;{("))
        hint = "remove it";
    return FAIL_AT(error, token->place, "syntax error at %.80s; %s", token->text, hint);
}

static bool parse(struct reader *reader, struct setting *root, struct arena *scratch, struct error *error)
{
    if (reader->tokens.count == 0)
        return true;
    text_builder lines = {0};
    EACH (token, reader->tokens) {
        text_add(&lines, scratch, token->text);
        text_add(&lines, scratch, "\n");
    }
    config_t config;
    config_init(&config);
    bool parsed =
        config_read_string(&config, text_finish(&lines, scratch)) || fail_to_parse(reader, &config, error);
    if (parsed)
        copy_children(reader, config_root_setting(&config), root);
    config_destroy(&config);
    return parsed;
}

struct setting *setting_read_text(const char *text, const char *file_name, struct arena *arena,
                                  struct error *error)
{
    struct arena scratch = {0};
    struct reader reader = {.last_file = file_name ? arena_text(arena, file_name) : NULL, .arena = arena};
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = (struct place){reader.last_file, 1};
    bool read = setting_tidy(text, file_name, &reader.tokens, &scratch, error) &&
                parse(&reader, root, &scratch, error);
    arena_free(&scratch);
    return read ? root : NULL;
}

struct setting *setting_read_file(const char *path, struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct file_text text;
    struct setting *root = NULL;
    if (file_read_text(path, &text, &scratch, error))
        root = setting_read_text(text.bytes, path, arena, error);
    arena_free(&scratch);
    return root;
}
