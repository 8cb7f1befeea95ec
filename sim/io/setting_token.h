/* The tokens of libconfig text, and the tidying that libconfig 1.5 needs. Only setting*.c use this. */
#pragma once

#include "sim/io/setting.h"

enum token_kind {
    TOKEN_END,
    TOKEN_MARK,   /* one of = : ; , { } ( ) [ ] */
    TOKEN_STRING, /* in straight quotes, with its escapes as written */
    TOKEN_WORD,   /* any other run of characters: a key, a number, a truth value, or a mistake */
};

struct token {
    enum token_kind kind;
    const char *text;
    struct place place;
};

typedef LIST(struct token) token_list;

struct scanner {
    const char *cursor;
    struct place place;
};

/* Reads the next token, passing over spaces and comments. */
bool token_scan(struct scanner *scanner, struct token *token, struct arena *arena, struct error *error);

bool token_is_mark(const struct token *token, const char *marks);

enum scalar_reading { SCALAR_READ, SCALAR_NONE, SCALAR_TOO_LARGE };

/* Sets the type and value of `setting` if `word` is an integer, a real or a truth value. */
enum scalar_reading token_read_scalar(const char *word, struct setting *setting);

/* Gives the tokens of `text` and of the files that it includes, in a form that libconfig reads rightly. */
bool setting_tidy(const char *text, const char *file_name, token_list *tokens, struct arena *arena,
                  struct error *error);
