/* Reads the figures of a result out of its JSON. Jansson reads and writes numbers by the locale, so the
 * calling thread has the C locale while it does. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/result.h"

static const char *field_of(marsim_result *result, int field)
{
    marsim_wait(result, MARSIM_FOREVER);
    return result && result->end ? result->end->fields[field] : "";
}

/* Returns the thread's own locale, for leave_c_locale. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t own)
{
    freelocale(uselocale(own));
}

static json_t *child_of(const json_t *parent, const char *key, size_t length)
{
    if (!json_is_array(parent))
        return json_object_getn(parent, key, length);
    return length > 0 && strspn(key, "0123456789") == length ? json_array_get(parent, strtoull(key, NULL, 10))
                                                             : NULL;
}

/* A key may hold dots itself, as "link.bandwidth" does, so each dot is tried as the end of one. */
static json_t *follow(json_t *json, const char *path)
{
    for (const char *end = path; json && *end;) {
        end = strchrnul(end + 1, '.');
        json_t *found = follow(child_of(json, path, (size_t)(end - path)), *end ? end + 1 : end);
        if (found)
            return found;
    }
    return *path ? NULL : json;
}

static json_t *find(marsim_result *result, const char *path)
{
    const char *text = field_of(result, END_JSON);
    if (!*text)
        return NULL;
    if (!result->figures) {
        const locale_t own = enter_c_locale();
        result->figures = json_loads(text, 0, NULL);
        leave_c_locale(own);
    }
    return follow(result->figures, path ? path : "");
}

double marsim_number(marsim_result *result, const char *path)
{
    const json_t *json = find(result, path);
    if (json_is_boolean(json))
        return json_is_true(json);
    return json_is_number(json) ? json_number_value(json) : NAN;
}

const char *marsim_string(marsim_result *result, const char *path)
{
    return json_string_value(find(result, path));
}

size_t marsim_length(marsim_result *result, const char *path)
{
    return json_array_size(find(result, path));
}

/* The buffer is our own, as the caller may have given Jansson another allocator. */
static char *dump(const json_t *json)
{
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;
    const locale_t own = enter_c_locale();
    const size_t size = json_dumpb(json, NULL, 0, flags);
    char *text = calloc(size + 1, 1);
    if (text)
        json_dumpb(json, text, size, flags);
    leave_c_locale(own);
    return text;
}

const char *marsim_json(marsim_result *result, const char *path)
{
    if (!path || !*path)
        return *field_of(result, END_JSON) ? field_of(result, END_JSON) : NULL;
    const json_t *json = find(result, path);
    if (!json)
        return NULL;
    result->parts = result->parts ? result->parts : json_object();
    if (!json_object_get(result->parts, path)) {
        char *text = dump(json);
        json_object_set_new(result->parts, path, json_string(text));
        free(text);
    }
    return json_string_value(json_object_get(result->parts, path));
}

const char *marsim_text(marsim_result *result)
{
    return field_of(result, END_TEXT);
}
