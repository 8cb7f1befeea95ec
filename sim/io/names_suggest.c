/* Suggests a known name for a misspelt one, by edit distance. Adding, dropping or changing a letter, or
 * swapping two, is one edit. Letter case is ignored. */
#include "sim/io/names.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "sim/base/number.h"

enum { LONGEST_COMPARED = 64, MOST_LISTED = 16 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int64_t edit_distance(const char *a, const char *b)
{
    int64_t a_size = (int64_t)strlen(a);
    int64_t b_size = (int64_t)strlen(b);
    if (a_size > LONGEST_COMPARED || b_size > LONGEST_COMPARED)
        return INT_MAX;
    int64_t rows[3][LONGEST_COMPARED + 1] = {{0}}; /* row i is at i mod 3 */
    for (int j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (int i = 1; i <= a_size; i++) {
        int64_t *row = rows[i % 3];
        const int64_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (int j = 1; j <= b_size; j++) {
            row[j] = min_int64(min_int64(row[j - 1], above[j]) + 1,
                               above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = min_int64(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

/* A name is near if at most a third of its letters are wrong. The first of equally near names wins. */
static const char *nearest(const char *name, const char *const *known, int known_count)
{
    const char *best = NULL;
    int64_t best_distance = (int64_t)strlen(name) / 3 + 1;
    for (int i = 0; i < known_count; i++) {
        int64_t distance = edit_distance(name, known[i]);
        if (distance < best_distance) {
            best = known[i];
            best_distance = distance;
        }
    }
    return best;
}

void names_suggest(struct error *error, const char *name, const char *const *known, int known_count)
{
    const char *best = nearest(name, known, known_count);
    if (best) {
        error_append(error, "; did you mean \"%s\"?", best);
        return;
    }
    error_append(error, "; %s", known_count == 0 ? "there are none to choose from" : "write one of ");
    for (int i = 0; i < known_count && i < MOST_LISTED; i++)
        error_append(error, "%s%s", i == 0 ? "" : ", ", known[i]);
    if (known_count > MOST_LISTED)
        error_append(error, " and %d more", known_count - MOST_LISTED);
}

int names_find(name_list known, const char *name, const char *what, struct place place, struct error *error)
{
    for (int i = 0; i < known.count; i++)
        if (strcmp(known.items[i], name) == 0)
            return i;
    error_set_at(error, place, "unknown %s \"%s\"", what, name);
    names_suggest(error, name, known.items, known.count);
    return NONE;
}
