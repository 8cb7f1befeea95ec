/* Checked access to the members of a JSON object. Messages say what is wrong and what to write; the caller
 * puts the place in front. */
#pragma once

#include <jansson.h>

#include "sim/io/names.h"

/* Parses a JSON file. The caller frees the result. `example` is quoted if the file is not valid JSON. */
json_t *field_read_file(const char *path, const char *example, struct arena *scratch, struct error *error);

/* Checks that `value` is an object with no key outside `known`, which ends with NULL. */
bool field_check_keys(json_t *value, const char *const *known, struct error *error);

/* Returns the string, or NULL with an error if `value` is no string or is empty. `key` is for the message. */
const char *field_text(const json_t *value, const char *key, struct error *error);

/* Reads a whole number from `low` to `high`. It may be written as a real, such as 5e9. */
bool field_whole(const json_t *value, const char *key, int64_t low, int64_t high, int64_t *whole,
                 struct error *error);

/* Checks that `value` is a list. An absent value counts as an empty list. */
bool field_check_list(const json_t *value, const char *key, struct error *error);

/* Finds the index of the string `value` in `choices`, which ends with NULL. */
bool field_choice(const json_t *value, const char *key, const char *const *choices, int *choice,
                  struct error *error);
