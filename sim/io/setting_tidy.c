/* Tidies tokens for libconfig 1.5, which cuts integers to 32 bits, refuses trailing commas and mixed arrays,
 * and exits on a bad @include. Here integers gain an L, trailing commas go, arrays become lists, and included
 * files are spliced in. Knowing which brackets are open, this pass also names the commonest mistakes. */
#include "sim/io/setting_token.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/io/file.h"

enum {
    FORMAT = 1,
    MOST_NESTING = 64,
    MOST_INCLUDE_DEPTH = 16,
    MOST_INCLUDES = 1000,
    MOST_INCLUDED_BYTES = 256 << 20,
    MOST_TOKENS = 4000000,
    MOST_KEYS = 1000, /* in one group, as libconfig compares each key with all before it */
};

struct level {
    struct token opener;
    int key_count;
};

struct tidier {
    token_list tokens;
    struct level levels[MOST_NESTING + 1]; /* the first is the root */
    int depth;
    int include_count;
    int64_t included_bytes;
    struct arena *arena;
    struct error *error;
};

/* A file being read, and the chain of those that included it. */
struct source {
    struct scanner scanner;
    const struct source *includer;
    int include_depth;
    int first_depth; /* how many brackets were open where the file began */
};

static bool tidy_source(struct tidier *tidier, struct source *source);

/* Returns the token `back` places from the end. Before the first token, it pretends there is a ";". */
static const struct token *earlier(const struct tidier *tidier, int back)
{
    static const struct token start = {TOKEN_MARK, ";", {0}};
    return back <= tidier->tokens.count ? &tidier->tokens.items[tidier->tokens.count - back] : &start;
}

static bool in_list(const struct tidier *tidier)
{
    return token_is_mark(&tidier->levels[tidier->depth].opener, "([");
}

static bool expects_value(const struct tidier *tidier)
{
    return token_is_mark(earlier(tidier, 1), in_list(tidier) ? "([," : "=:");
}

static bool emit(struct tidier *tidier, struct token token)
{
    if (tidier->tokens.count == MOST_TOKENS)
        return FAIL_AT(tidier->error, token.place,
                       "the file has over %d words and marks; shorten it with ranges and repeats",
                       MOST_TOKENS);
    PUSH(tidier->arena, &tidier->tokens, token);
    return true;
}

static char closer_of(const struct token *opener)
{
    return strchr("{}()[]", opener->text[0])[1];
}

static bool open_bracket(struct tidier *tidier, struct token token)
{
    if (tidier->depth == MOST_NESTING)
        return FAIL_AT(tidier->error, token.place, "brackets are nested too deep; keep to %d levels",
                       MOST_NESTING);
    tidier->levels[++tidier->depth] = (struct level){.opener = token};
    token.text = token_is_mark(&token, "[") ? "(" : token.text;
    return emit(tidier, token);
}

static bool close_bracket(struct tidier *tidier, const struct source *source, struct token token)
{
    if (tidier->depth == source->first_depth)
        return FAIL_AT(tidier->error, token.place, "this %s closes nothing; remove it", token.text);
    const struct token *opener = &tidier->levels[tidier->depth--].opener;
    if (token.text[0] != closer_of(opener))
        return FAIL_AT(tidier->error, token.place, "this %s does not match the %s of line %d; write %c first",
                       token.text, opener->text, opener->place.line, closer_of(opener));
    if (token_is_mark(earlier(tidier, 1), ","))
        tidier->tokens.count--;
    token.text = token_is_mark(&token, "]") ? ")" : token.text;
    return emit(tidier, token);
}

static bool tidy_mark(struct tidier *tidier, const struct source *source, struct token token)
{
    if (token_is_mark(&token, "{(["))
        return open_bracket(tidier, token);
    if (token_is_mark(&token, "})]"))
        return close_bracket(tidier, source, token);
    if (token_is_mark(&token, ";") && in_list(tidier))
        return FAIL_AT(
            tidier->error, token.place,
            "a %s stands inside the list opened on line %d; separate items with commas, or close it",
            token.text, tidier->levels[tidier->depth].opener.place.line);
    if (token_is_mark(&token, "=:") && ++tidier->levels[tidier->depth].key_count > MOST_KEYS)
        return FAIL_AT(tidier->error, token.place, "one group has over %d keys; split it", MOST_KEYS);
    return emit(tidier, token);
}

/* A misplaced string is caught here, because libconfig leaks the memory of one that it did not expect. */
static bool tidy_string(struct tidier *tidier, struct token token)
{
    if (expects_value(tidier) || earlier(tidier, 1)->kind == TOKEN_STRING)
        return emit(tidier, token);
    return FAIL_AT(tidier->error, token.place, "syntax error at %.80s; %s", token.text,
                   in_list(tidier) ? "separate items with commas"
                                   : "write key = value; with no quotes on the key");
}

static bool is_key(const char *word)
{
    for (const char *letter = word; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("*-_", *letter))
            return false;
    return isalpha((unsigned char)word[0]) || word[0] == '*';
}

static bool next_is(struct tidier *tidier, struct scanner scanner, const char *marks)
{
    struct token next;
    struct error ignored; /* the error comes again when the token is really read */
    return token_scan(&scanner, &next, tidier->arena, &ignored) && token_is_mark(&next, marks);
}

static bool tidy_key(struct tidier *tidier, const struct source *source, struct token token)
{
    const struct token *before = earlier(tidier, 1);
    struct setting number = {0};
    if (is_key(token.text) && !in_list(tidier) && next_is(tidier, source->scanner, "=:"))
        return emit(tidier, token);
    if (before->kind == TOKEN_WORD && before->place.line == token.place.line &&
        token_read_scalar(before->text, &number) == SCALAR_READ && number.type != SETTING_BOOL &&
        token_read_scalar(token.text, &number) == SCALAR_NONE)
        return FAIL_AT(tidier->error, token.place, "a number with a unit needs quotes; write \"%.15g %.80s\"",
                       number.type == SETTING_REAL ? number.real : (double)number.integer, token.text);
    return FAIL_AT(tidier->error, token.place, "syntax error at %.80s; %s", token.text,
                   in_list(tidier) ? "separate items with commas"
                                   : "write key = value; with a key of letters, digits and _");
}

static bool fail_unquoted(struct tidier *tidier, const struct source *source, struct token token)
{
    if (next_is(tidier, source->scanner, "=") && in_list(tidier))
        return FAIL_AT(tidier->error, token.place, "the key %.80s stands in a list; put { } round the group",
                       token.text);
    if (next_is(tidier, source->scanner, "="))
        return FAIL_AT(tidier->error, earlier(tidier, 1)->place,
                       "%.80s has no value; write one after the =", earlier(tidier, 2)->text);
    const char *bare = token.text + strspn(token.text, "'");
    return FAIL_AT(tidier->error, token.place, "%.80s needs double quotes; write \"%.*s\"", token.text,
                   (int)strcspn(bare, "'"), bare);
}

static bool tidy_value(struct tidier *tidier, const struct source *source, struct token token)
{
    struct setting value = {0};
    enum scalar_reading reading = token_read_scalar(token.text, &value);
    if (reading == SCALAR_NONE)
        return fail_unquoted(tidier, source, token);
    if (reading == SCALAR_TOO_LARGE)
        return FAIL_AT(tidier->error, token.place, "%.80s is too large for 64 bits; write a smaller number",
                       token.text);
    if (value.type == SETTING_INTEGER)
        token.text = arena_printf(tidier->arena, "%" PRId64 "L", value.integer);
    return emit(tidier, token);
}

static bool scan(struct tidier *tidier, struct source *source, struct token *token)
{
    return token_scan(&source->scanner, token, tidier->arena, tidier->error);
}

static bool skip_mark(struct tidier *tidier, struct source *source, const char *marks)
{
    struct token mark;
    return next_is(tidier, source->scanner, marks) && scan(tidier, source, &mark);
}

/* Checks `format` as soon as it is met, so a later format is reported ahead of syntax that we do not know. */
static bool check_format(struct tidier *tidier, struct source *source)
{
    struct token token;
    struct setting format = {0};
    if (!scan(tidier, source, &token))
        return false;
    if (token_read_scalar(token.text, &format) != SCALAR_READ || format.integer < 1)
        return FAIL_AT(tidier->error, token.place, "format must be a whole number; write format = %d;",
                       FORMAT);
    if (format.integer > FORMAT)
        return FAIL_AT(tidier->error, token.place,
                       "format %" PRId64
                       " is later than format %d, which this marsim reads; use a newer marsim",
                       format.integer, FORMAT);
    skip_mark(tidier, source, ";,");
    return true;
}

static bool is_being_read(const struct source *source, const char *path)
{
    struct stat wanted;
    struct stat open;
    if (stat(path, &wanted) != 0)
        return false;
    for (; source; source = source->includer)
        if (source->scanner.place.file && stat(source->scanner.place.file, &open) == 0 &&
            open.st_dev == wanted.st_dev && open.st_ino == wanted.st_ino)
            return true;
    return false;
}

static bool include(struct tidier *tidier, struct source *source, struct place place)
{
    struct token name;
    if (!scan(tidier, source, &name))
        return false;
    if (name.kind != TOKEN_STRING)
        return FAIL_AT(tidier->error, place, "@include lacks a file; write @include \"other.cfg\"");
    char *written = arena_printf(tidier->arena, "%.*s", (int)strlen(name.text) - 2, name.text + 1);
    for (char *pair = strstr(written, "\\\\"); pair; pair = strstr(pair + 1, "\\\\"))
        memmove(pair, pair + 1, strlen(pair));
    const char *path = file_beside(place.file, written, tidier->arena);
    if (is_being_read(source, path))
        return FAIL_AT(tidier->error, place, "%s includes itself, in a loop; remove this @include", path);
    if (source->include_depth == MOST_INCLUDE_DEPTH || ++tidier->include_count > MOST_INCLUDES)
        return FAIL_AT(tidier->error, place, "too many @includes; keep to %d in all, and %d deep",
                       MOST_INCLUDES, MOST_INCLUDE_DEPTH);
    if (!file_check_named(path, place, tidier->error))
        return false;
    struct file_text text;
    if (!file_read_text(path, &text, tidier->arena, tidier->error)) {
        error_add_subject(tidier->error, place, "@include");
        return false;
    }
    tidier->included_bytes += text.size;
    if (tidier->included_bytes >= MOST_INCLUDED_BYTES)
        return FAIL_AT(tidier->error, place,
                       "the included files are too large; keep them under %d MiB in all",
                       MOST_INCLUDED_BYTES >> 20);
    skip_mark(tidier, source, ";");
    struct source included = {{text.bytes, {path, 1}}, source, source->include_depth + 1, tidier->depth};
    return tidy_source(tidier, &included);
}

static bool tidy_token(struct tidier *tidier, struct source *source, struct token token)
{
    if (token.kind == TOKEN_MARK)
        return tidy_mark(tidier, source, token);
    if (token.kind == TOKEN_STRING)
        return tidy_string(tidier, token);
    if (strcmp(token.text, "@include") == 0)
        return include(tidier, source, token.place);
    if (tidier->depth == source->first_depth && strcmp(token.text, "format") == 0 &&
        skip_mark(tidier, source, "=:"))
        return check_format(tidier, source);
    return expects_value(tidier) ? tidy_value(tidier, source, token) : tidy_key(tidier, source, token);
}

static bool tidy_source(struct tidier *tidier, struct source *source)
{
    for (;;) {
        struct token token;
        if (!scan(tidier, source, &token))
            return false;
        if (token.kind == TOKEN_END)
            break;
        if (!tidy_token(tidier, source, token))
            return false;
    }
    const struct token *opener = &tidier->levels[tidier->depth].opener;
    if (tidier->depth > source->first_depth)
        return FAIL_AT(tidier->error, opener->place, "this %s is never closed; add a %c", opener->text,
                       closer_of(opener));
    return true;
}

bool setting_tidy(const char *text, const char *file_name, token_list *tokens, struct arena *arena,
                  struct error *error)
{
    struct tidier tidier = {.levels = {{.opener = {TOKEN_MARK, "{", {0}}}}, .arena = arena, .error = error};
    struct source source = {.scanner = {text, {file_name, 1}}};
    if (!tidy_source(&tidier, &source))
        return false;
    *tokens = tidier.tokens;
    return true;
}
