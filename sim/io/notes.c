/* Both lists are short, whatever the file, so they are searched from end to end. */
#include "sim/io/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NOTES = 60, MOST_UNUSED = 40, LONGEST_NOTE = 4096, LONGEST_NAME = 80 };

static void add(name_list *notes, const char *note, struct arena *arena)
{
    if (notes->count > MOST_NOTES || names_contain(*notes, note))
        return;
    const char *kept = notes->count < MOST_NOTES ? arena_text(arena, note) : "Further notes are left out.";
    PUSH(arena, notes, kept);
}

void notes_add(name_list *notes, struct arena *arena, const char *format, ...)
{
    char note[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    add(notes, note, arena);
}

void notes_add_all(name_list *notes, name_list more, struct arena *arena)
{
    EACH (note, more)
        add(notes, *note, arena);
}

void unused_add(struct unused *unused, const char *name, struct arena *arena)
{
    char quoted[LONGEST_NAME + 3];
    (void)snprintf(quoted, sizeof quoted, "\"%.*s\"", LONGEST_NAME, name);
    if (names_contain(unused->names, quoted))
        return;
    unused->has_more = unused->names.count == MOST_UNUSED;
    if (!unused->has_more)
        PUSH(arena, &unused->names, arena_text(arena, quoted));
}

void notes_add_unused(name_list *notes, const char *file, const char *kind, const struct unused *unused,
                      struct arena *arena)
{
    const bool is_one = unused->names.count == 1;
    if (unused->names.count > 0)
        notes_add(notes, arena, "%s: the %s%s %s%s %s not used.", file, kind, is_one ? "" : "s",
                  names_join(unused->names, ", ", arena), unused->has_more ? " and more" : "",
                  is_one ? "is" : "are");
}

static bool word_matches(const char *word, size_t size, const char *name, size_t name_size)
{
    if (word[0] == '*')
        return name_size >= size - 1 && memcmp(name + name_size - (size - 1), word + 1, size - 1) == 0;
    if (word[size - 1] == '*')
        return strncmp(name, word, size - 1) == 0;
    return size == name_size && memcmp(name, word, size) == 0;
}

bool words_include(const char *words, const char *name)
{
    const size_t name_size = strlen(name);
    for (const char *word = words; word && *word; word += strspn(word, " ")) {
        const size_t size = strcspn(word, " ");
        if (size > 0 && word_matches(word, size, name, name_size))
            return true;
        word += size;
    }
    return false;
}
