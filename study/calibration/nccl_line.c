/* Prefixes vary too much to be listed, so a line is read from where it first looks like a comment or a row.
 */
#include "study/calibration/nccl_line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/notes.h"

static const char types[] = "int* uint* half* float* double* bfloat* f8* fp8* char*";

/* Turns the spaces that documents put in, and a terminal's colour codes, into plain spaces. */
static void blank_out(char *line)
{
    while (*line) {
        const char *end = line;
        if (text_skip(&end, "\033[")) {
            end += strspn(end, "0123456789;");
            end += *end != '\0';
        }
        text_skip_spaces(&end);
        memset(line, ' ', (size_t)(end - line));
        line += end > line ? end - line : 1;
    }
}

static struct words split(char *line)
{
    struct words words = {0};
    char *rest = NULL;
    blank_out(line);
    for (char *word = strtok_r(line, " ", &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest))
        words.items[words.count++] = word;
    return words;
}

int words_find(const struct words *words, const char *wanted)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->items[i], wanted) == 0)
            return i;
    return NONE;
}

double words_number(const struct words *words, int index)
{
    if (index >= words->count)
        return NAN;
    char *end = NULL;
    const double number = strtod(words->items[index], &end);
    return *end == '\0' && isfinite(number) ? number : NAN;
}

/* A message starts as "host:pid:tid [device] NCCL INFO", right after whatever was printed last. This cuts it
 * off, and leaves what the host's name is stuck to. */
static void cut_debug_output(char *line)
{
    char *message = strstr(line, "] NCCL ");
    char *word = message ? memrchr(line, ' ', (size_t)(message - line)) : NULL;
    if (!word)
        return;
    *word = '\0';
    word = strrchr(line, ' ') ? strrchr(line, ' ') + 1 : line;
    char *end = word + strspn(word, "-0123456789.");
    if (end == word && (words_include(types, word) || words_include("sum* prod* avg* none*", word)))
        end += strcspn(word, ":");
    *end = '\0';
}

static void drop_first(struct words *words, int count)
{
    words->count -= count;
    memmove((void *)words->items, (const void *)(words->items + count),
            (size_t)words->count * sizeof *words->items);
}

enum nccl_line_kind nccl_line_read(char *line, struct words *words)
{
    cut_debug_output(line);
    *words = split(line);
    for (int i = 0; i < words->count; i++) {
        const char *prefix_end = strrchr(words->items[i], ':');
        if (words_include("*#", words->items[i])) {
            drop_first(words, i + 1);
            return NCCL_COMMENT;
        }
        words->items[i] = prefix_end ? prefix_end + 1 : words->items[i];
        if (!*words->items[i] || isnan(words_number(words, i)) || isnan(words_number(words, i + 1)) ||
            i + 2 == words->count)
            continue;
        const bool is_row = words_include(types, words->items[i + 2]);
        /* A prefix may end in a number too, such as the seconds of a time. */
        if (is_row || (!prefix_end && !isnan(words_number(words, i + 2)))) {
            drop_first(words, i);
            return is_row ? NCCL_ROW : NCCL_NUMBERS;
        }
    }
    return NCCL_OTHER;
}
