/* A thin layer on Jansson, which refuses what JSON cannot hold: invalid UTF-8 and numbers that are not
 * finite. Both are mended here, so that no value goes missing in silence. */
#include "study/report/formats/record.h"

#include <math.h>
#include <stdlib.h>

#include "study/report/formats/text.h"

static struct record put(struct record parent, const char *key, json_t *value)
{
    if (key)
        json_object_set_new(parent.json, key, value);
    else
        json_array_append_new(parent.json, value);
    return (struct record){value, parent.arena};
}

struct record record_create(struct arena *arena)
{
    return (struct record){json_object(), arena};
}

void record_print(struct record root, const struct page *page)
{
    json_dumpf(root.json, page->stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER);
    page_blank_line(page);
    json_decref(root.json);
}

const char *record_line(struct record root)
{
    char *text = json_dumps(root.json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER);
    const char *line = arena_printf(root.arena, "%s\n", text ? text : "");
    free(text);
    json_decref(root.json);
    return line;
}

struct record record_object(struct record parent, const char *key)
{
    return put(parent, key, json_object());
}

struct record record_array(struct record parent, const char *key)
{
    return put(parent, key, json_array());
}

void record_text(struct record parent, const char *key, const char *text)
{
    put(parent, key, text ? json_string(text_valid(text, parent.arena)) : json_null());
}

void record_real(struct record parent, const char *key, double real)
{
    put(parent, key, isfinite(real) ? json_real(real) : json_null());
}

void record_integer(struct record parent, const char *key, int64_t integer)
{
    put(parent, key, json_integer(integer));
}

void record_bool(struct record parent, const char *key, bool truth)
{
    put(parent, key, json_boolean(truth));
}

void record_names(struct record parent, const char *key, name_list names)
{
    struct record array = record_array(parent, key);
    EACH (name, names)
        record_text(array, NULL, *name);
}

void record_note(struct record parent, const char *note)
{
    record_names(parent, "notes", (name_list){&note, note != NULL});
}

void record_setting(struct record parent, const char *key, const struct setting *setting)
{
    struct record children = {0};
    switch (setting->type) {
    case SETTING_GROUP:
        children = record_object(parent, key);
        break;
    case SETTING_LIST:
        children = record_array(parent, key);
        break;
    case SETTING_TEXT:
        record_text(parent, key, setting->text);
        return;
    case SETTING_INTEGER:
        record_integer(parent, key, setting->integer);
        return;
    case SETTING_REAL:
        record_real(parent, key, setting->real);
        return;
    case SETTING_BOOL:
        record_bool(parent, key, setting->truth);
        return;
    }
    EACH (child, setting->children)
        record_setting(children, (*child)->name, *child);
}
