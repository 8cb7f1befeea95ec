/* Checks JSON values. Jansson's accessors accept NULL, so one test catches a missing key and a wrong one. */
#include "sim/io/json_fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/io/file.h"

json_t *field_read_file(const char *path, const char *example, struct arena *scratch, struct error *error)
{
    struct file_text text;
    if (!file_read_text(path, &text, scratch, error))
        return NULL;
    json_error_t fault;
    json_t *root = json_loadb(text.bytes, (size_t)text.size, JSON_REJECT_DUPLICATES, &fault);
    if (!root)
        error_set_at(error, (struct place){path, fault.line}, "%s; write valid JSON, as %s", fault.text,
                     example);
    return root;
}

static bool find_word(const char *word, const char *what, const char *const *known, int *index,
                      struct error *error)
{
    for (*index = 0; known[*index]; ++*index)
        if (strcmp(known[*index], word) == 0)
            return true;
    error_set(error, ERROR_INPUT, "unknown %s \"%s\"", what, word);
    names_suggest(error, word, known, *index);
    return false;
}

bool field_check_keys(json_t *value, const char *const *known, struct error *error)
{
    if (!json_is_object(value))
        return FAIL(error, ERROR_INPUT, "is not an object; write {\"%s\": ...}", known[0]);
    int index = 0;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!find_word(json_object_iter_key(at), "key", known, &index, error))
            return false;
    return true;
}

static const char *fault_of(const json_t *value)
{
    return value ? "is not valid" : "is missing";
}

const char *field_text(const json_t *value, const char *key, struct error *error)
{
    if (json_string_length(value) > 0)
        return json_string_value(value);
    error_set(error, ERROR_INPUT, "\"%s\" %s; write a name in quotes", key, fault_of(value));
    return NULL;
}

bool field_whole(const json_t *value, const char *key, int64_t low, int64_t high, int64_t *whole,
                 struct error *error)
{
    const double real = json_real_value(value);
    const bool real_is_whole = json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63;
    *whole = real_is_whole ? (int64_t)real : json_integer_value(value);
    if ((real_is_whole || json_is_integer(value)) && *whole >= low && *whole <= high)
        return true;
    return FAIL(error, ERROR_INPUT, "\"%s\" %s; write a whole number from %" PRId64 " to %" PRId64, key,
                fault_of(value), low, high);
}

bool field_check_list(const json_t *value, const char *key, struct error *error)
{
    return !value || json_is_array(value) ||
           FAIL(error, ERROR_INPUT, "\"%s\" is not a list; write \"%s\": [...]", key, key);
}

bool field_choice(const json_t *value, const char *key, const char *const *choices, int *choice,
                  struct error *error)
{
    const char *text = field_text(value, key, error);
    return text && find_word(text, key, choices, choice, error);
}
