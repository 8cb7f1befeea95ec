/* Works with lists of names. It expands and compresses ranges, and suggests a name for a misspelt one. */
#pragma once

#include "sim/base/list.h"

typedef LIST(const char *) name_list;

/* Appends the names that `pattern` stands for. "gpu[0-3]" is gpu0 to gpu3, and "a[0,2,4-5]" is four names.
 * Several ranges multiply, the last changing fastest. "n[08-10]" keeps its zeros. Other text is one name. */
bool names_expand(const char *pattern, struct place place, name_list *names, struct arena *arena,
                  struct error *error);

/* The inverse of names_expand. Returns a few patterns that expand to exactly `names`, in order. */
name_list names_compress(name_list names, struct arena *arena);

const char *names_join(name_list names, const char *separator, struct arena *arena);

bool names_contain(name_list names, const char *wanted);

/* Ends an error about the unknown `name` with `; did you mean "x"?` where one of `known` is near it,
 * and otherwise with `; write one of a, b, c`, shortened if they are many. */
void names_suggest(struct error *error, const char *name, const char *const *known, int known_count);

/* Returns the index of `name` in `known`; or NONE, with the error `unknown WHAT "NAME"` and a suggestion. */
int names_find(name_list known, const char *name, const char *what, struct place place, struct error *error);
