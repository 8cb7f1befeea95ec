/* Half of all changes put a number at the edge of some range, which changes of single bytes seldom reach. */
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

struct file_text fuzz_mutated(struct file_text text, struct random *random, struct arena *arena)
{
    const int at = random_below(random, (int)text.size);
    const int from = random_below(random, (int)text.size);
    const char byte = (char)random_next(random);
    switch (random_below(random, 8)) {
    case 0:
        return spliced(text, at, 1, (struct file_text){&byte, 1}, arena);
    case 1:
        return spliced(text, at, random_between(random, 1, LONGEST_CUT), (struct file_text){"", 0}, arena);
    case 2:
        return spliced(text, at, 0, (struct file_text){text.bytes + from, (text.size - from) / 2}, arena);
    case 3:
        return (struct file_text){text.bytes, at};
    default:
        return with_odd_number(text, at, random, arena);
    }
}
