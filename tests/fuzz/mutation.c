/* Changes of single bytes seldom get past the syntax. So most of these keep it: they put a number at the edge
 * of some range, one word in the place of another, or drop or copy a whole setting or line. */
#include "tests/fuzz/mutation.h"

#include <ctype.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/base/text.h"

enum { LONGEST_CUT = 12 };

/* Puts `piece` in the place of `cut` bytes. */
static struct file_text spliced(struct file_text text, int64_t at, int64_t cut, struct file_text piece,
                                struct arena *arena)
{
    const int64_t rest = min_int64(at + cut, text.size);
    text_builder bytes = {0};
    text_add_bytes(&bytes, arena, text.bytes, (size_t)at);
    text_add_bytes(&bytes, arena, piece.bytes, (size_t)piece.size);
    text_add_bytes(&bytes, arena, text.bytes + rest, (size_t)(text.size - rest));
    const int size = bytes.count;
    return (struct file_text){text_finish(&bytes, arena), size};
}

static struct file_text with_odd_number(struct file_text text, int64_t at, struct random *random,
                                        struct arena *arena)
{
    static const char *const numbers[] = {"0",
                                          "1",
                                          "-1",
                                          "0.5",
                                          "nan",
                                          "1e308",
                                          "1e999",
                                          "1e-320",
                                          "4096",
                                          "65536",
                                          "1000000",
                                          "2147483647",
                                          "2147483648",
                                          "4294967296",
                                          "4611686018427387904",
                                          "9223372036854775807"};
    const char *number = numbers[random_below(random, LENGTH(numbers))];
    while (at < text.size && !isdigit((unsigned char)text.bytes[at]))
        at++;
    return spliced(text, at, (int64_t)text_count_digits(text.bytes + at),
                   (struct file_text){number, (int64_t)strlen(number)}, arena);
}

/* What stands around `at`, between two of the `marks`. It includes the mark after it if `takes_mark`. */
static struct file_text piece_at(struct file_text text, int64_t at, const char *marks, bool takes_mark)
{
    int64_t end = at;
    while (at > 0 && !strchr(marks, text.bytes[at - 1]))
        at--;
    while (end < text.size && !strchr(marks, text.bytes[end]))
        end++;
    return (struct file_text){text.bytes + at, min_int64(end + takes_mark, text.size) - at};
}

static struct file_text replaced(struct file_text text, struct file_text old, struct file_text piece,
                                 struct arena *arena)
{
    return spliced(text, old.bytes - text.bytes, old.size, piece, arena);
}

struct file_text fuzz_mutated(struct file_text text, struct random *random, struct arena *arena)
{
    const int at = random_below(random, (int)text.size);
    const int from = random_below(random, (int)text.size);
    const char byte = (char)random_next(random);
    const char *between_words = " \t\r\n\"=:;,()[]{}";
    const char *between_settings = random_chance(random, 0.5) ? ";{}" : "\n";
    const struct file_text setting = piece_at(text, at, between_settings, true);
    switch (random_below(random, 12)) {
    case 0:
        return spliced(text, at, 1, (struct file_text){&byte, 1}, arena);
    case 1:
        return spliced(text, at, random_between(random, 1, LONGEST_CUT), (struct file_text){"", 0}, arena);
    case 2:
        return spliced(text, at, 0, (struct file_text){text.bytes + from, (text.size - from) / 2}, arena);
    case 3:
        return (struct file_text){text.bytes, at};
    case 4:
    case 5:
        return replaced(text, piece_at(text, at, between_words, false),
                        piece_at(text, from, between_words, false), arena);
    case 6:
        return replaced(text, setting, (struct file_text){"", 0}, arena);
    case 7:
        return replaced(text, (struct file_text){setting.bytes, 0},
                        piece_at(text, from, between_settings, true), arena);
    default:
        return with_odd_number(text, at, random, arena);
    }
}
