/* JSON output, built in place. A record is an object or an array, and `key` is NULL within an array.
 * Whatever is put in, what comes out is valid JSON in ASCII, and its numbers read back to the same bits. */
#pragma once

#include <jansson.h>

#include "sim/io/setting.h"
#include "study/report/formats/page.h"

struct record {
    json_t *json;
    struct arena *arena;
};

/* The outermost object. record_print writes it and frees it with all that it holds. */
struct record record_create(struct arena *arena);
void record_print(struct record root, const struct page *page);

/* Frees it likewise, and gives it as one line, with the line's end. */
const char *record_line(struct record root);

struct record record_object(struct record parent, const char *key);
struct record record_array(struct record parent, const char *key);

void record_text(struct record parent, const char *key, const char *text); /* NULL gives null */
void record_real(struct record parent, const char *key, double real);      /* inf and NaN give null */
void record_integer(struct record parent, const char *key, int64_t integer);
void record_bool(struct record parent, const char *key, bool truth);
void record_names(struct record parent, const char *key, name_list names);
void record_note(struct record parent, const char *note); /* "notes", with this one, or none for NULL */
void record_setting(struct record parent, const char *key, const struct setting *setting);
