/* Cuts libconfig text into tokens. It accepts any line end, and the quotes and spaces of word processors. */
#include "sim/io/setting_token.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/text.h"

#define MARKS "=:;,{}()[]"

/* A quick test for the commonest characters, which neither start a space or comment nor end a word. */
static bool is_plain(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

static bool skip_line_end(struct scanner *scanner)
{
    const char **cursor = &scanner->cursor;
    if (!text_skip(cursor, "\n") && !text_skip(cursor, "\r\n") && !text_skip(cursor, "\r"))
        return false;
    scanner->place.line++;
    return true;
}

static bool skip_block_comment(struct scanner *scanner, struct error *error)
{
    struct place start = scanner->place;
    while (!text_skip(&scanner->cursor, "*/")) {
        if (!*scanner->cursor)
            return FAIL_AT(error, start, "this comment never ends; close it with */");
        if (!skip_line_end(scanner))
            scanner->cursor++;
    }
    return true;
}

static bool skip_blanks(struct scanner *scanner, struct error *error)
{
    const char **cursor = &scanner->cursor;
    while (!is_plain(**cursor)) {
        if (text_skip(cursor, "#") || text_skip(cursor, "//")) {
            *cursor += strcspn(*cursor, "\r\n");
        } else if (text_skip(cursor, "/*")) {
            if (!skip_block_comment(scanner, error))
                return false;
        } else if (!text_skip_spaces(cursor) && !skip_line_end(scanner)) {
            break;
        }
    }
    return true;
}

static bool skip_curly_quote(const char **cursor)
{
    return text_skip(cursor, "\u201C") || text_skip(cursor, "\u201D") || text_skip(cursor, "\u201E");
}

/* Says whether the backslash at `at` starts an escape of libconfig 1.5. Later versions know more, such as \b.
 */
static bool is_escape(const char *at)
{
    return (at[1] && strchr("\"\\nrtf", at[1])) ||
           (tolower((unsigned char)at[1]) == 'x' && isxdigit((unsigned char)at[2]) &&
            isxdigit((unsigned char)at[3]));
}

/* Curly quotes inside straight ones are ordinary text. A backslash that starts no escape is text too. It is
 * doubled, so that every version of libconfig reads it as such. */
static bool scan_string(struct scanner *scanner, bool curly, struct token *token, struct arena *arena,
                        struct error *error)
{
    const char *start = scanner->cursor;
    const char *end = start;
    int backslashes = 0;
    while (!text_skip(&scanner->cursor, "\"") && !(curly && skip_curly_quote(&scanner->cursor))) {
        if (!*end || *end == '\n' || *end == '\r')
            return FAIL_AT(error, token->place, "a quote is not closed on this line; end the text with \"");
        backslashes += *end == '\\';
        end += *end == '\\' && is_escape(end) ? 2 : 1;
        scanner->cursor = end;
    }
    char *text = NEW_ARRAY(arena, char, end - start + backslashes + 3);
    *token = (struct token){TOKEN_STRING, text, token->place};
    *text++ = '"';
    for (const char *at = start; at < end; at++) {
        *text++ = *at;
        if (*at == '\\' && is_escape(at))
            *text++ = *++at;
        else if (*at == '\\')
            *text++ = '\\';
    }
    *text = '"';
    return true;
}

static bool ends_word(const char *at)
{
    return !*at || strchr(MARKS "\"#\r\n", *at) || text_skip(&at, "//") || text_skip(&at, "/*") ||
           text_skip_spaces(&at) || skip_curly_quote(&at);
}

bool token_scan(struct scanner *scanner, struct token *token, struct arena *arena, struct error *error)
{
    if (!skip_blanks(scanner, error))
        return false;
    *token = (struct token){TOKEN_END, "", scanner->place};
    const char *start = scanner->cursor;
    if (!*start)
        return true;
    if (text_skip(&scanner->cursor, "\"") || skip_curly_quote(&scanner->cursor))
        return scan_string(scanner, *start != '"', token, arena, error);
    token->kind = strchr(MARKS, *start) ? TOKEN_MARK : TOKEN_WORD;
    scanner->cursor++;
    while (token->kind == TOKEN_WORD && (is_plain(*scanner->cursor) || !ends_word(scanner->cursor)))
        scanner->cursor++;
    char *text = NEW_ARRAY(arena, char, scanner->cursor - start + 1);
    token->text = memcpy(text, start, (size_t)(scanner->cursor - start));
    return true;
}

bool token_is_mark(const struct token *token, const char *marks)
{
    return token->kind == TOKEN_MARK && strchr(marks, token->text[0]);
}

static enum scalar_reading read_integer(const char *word, struct setting *setting)
{
    char *end = NULL;
    errno = 0;
    int64_t integer = strtoll(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    if (end == word || (*end && strcmp(end, "L") != 0 && strcmp(end, "LL") != 0))
        return SCALAR_NONE;
    if (errno == ERANGE)
        return SCALAR_TOO_LARGE;
    setting->type = SETTING_INTEGER;
    setting->integer = integer;
    return SCALAR_READ;
}

static enum scalar_reading read_real(const char *word, struct setting *setting)
{
    char *end = NULL;
    double real = strtod(word, &end);
    /* strtod alone would take "inf" and "nan". */
    if (end == word || *end || word[strspn(word, "0123456789+-.eE")])
        return SCALAR_NONE;
    if (!isfinite(real))
        return SCALAR_TOO_LARGE;
    setting->type = SETTING_REAL;
    setting->real = real;
    return SCALAR_READ;
}

enum scalar_reading token_read_scalar(const char *word, struct setting *setting)
{
    if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0) {
        setting->type = SETTING_BOOL;
        setting->truth = strcasecmp(word, "true") == 0;
        return SCALAR_READ;
    }
    enum scalar_reading reading = read_integer(word, setting);
    return reading == SCALAR_NONE ? read_real(word, setting) : reading;
}
