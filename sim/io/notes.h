/* Notes tell the user what a reader assumed, and what it left unused. Every reader follows one rule: a key,
 * an attribute or a column is used, or is known not to matter, or is named in a note. What would change the
 * answer, and cannot be honoured, is an error instead.
 *
 * A note is one or more whole sentences, and may mention an OPTION. */
#pragma once

#include "sim/io/names.h"

/* These add a note unless the list has it. Past a few dozen, one last note says that there are more. */
void notes_add(name_list *notes, struct arena *arena, const char *format, ...) PRINTF_LIKE(3, 4);
void notes_add_all(name_list *notes, name_list more, struct arena *arena);

/* Gathers the names in a file that its reader does not know. Zero-initialise it. */
struct unused {
    name_list names; /* each once, and only the first few dozen */
    bool has_more;
};

void unused_add(struct unused *unused, const char *name, struct arena *arena);

/* Adds a note such as `runs.csv: the columns "a", "b" are not used.`, unless there is no name. `kind` is a
 * singular, such as "column". */
void notes_add_unused(name_list *notes, const char *file, const char *kind, const struct unused *unused,
                      struct arena *arena);

/* Says whether `name` is one of `words`, which are separated by spaces. A word that starts or ends with *
 * stands for any name that ends or starts with the rest. Readers list in this way what is known not to
 * matter. */
bool words_include(const char *words, const char *name);
