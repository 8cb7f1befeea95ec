/* Takes a line of an nccl-tests log apart. A launcher may put a prefix before it, and NCCL's debug output may
 * break into it. */
#pragma once

#include <stdbool.h>

enum { MOST_WORDS = 40 };

struct words {
    const char *items[MOST_WORDS];
    int count;
};

enum nccl_line_kind {
    NCCL_COMMENT, /* the words follow the # */
    NCCL_ROW,     /* they start with a size, a count and a type, but the rest may be missing */
    NCCL_NUMBERS, /* they start with three numbers, and may be the rest of a row */
    NCCL_OTHER,
};

/* It changes `line`, into which the words point. */
enum nccl_line_kind nccl_line_read(char *line, struct words *words);

/* Returns the index of the word, or NONE. */
int words_find(const struct words *words, const char *wanted);

/* Returns NAN unless there is such a word, and all of it is a number. */
double words_number(const struct words *words, int index);
