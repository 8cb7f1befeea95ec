/* Fills a request. Every value arrives as text, from a flag or from a file, and is kept beside the field that
 * it fills: the text says what was given and where, and can be written as a command line again. */
#include "study/request.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/base/workers.h"
#include "sim/io/file.h"
#include "sim/io/quantity.h"
#include "sim/io/setting_json.h"

static const struct request_key *find_key(const char *name, size_t length)
{
    for (const struct request_key *key = request_keys; key->name; key++)
        if (strlen(key->name) == length && strncmp(key->name, name, length) == 0)
            return key;
    return NULL;
}

const struct request_key *request_key(const char *name)
{
    const struct request_key *key = find_key(name, strlen(name));
    assert(key);
    return key;
}

const char *request_key_default(const struct request_key *key)
{
    return key->choice && !key->fallback && !request_key_repeats(key) ? key->choice(0).name : key->fallback;
}

/* What a message calls the key: its name in a file, and its flag on a command line. */
static const char *shown_name(struct request_value value, struct arena *arena)
{
    return value.place.file ? value.key->name : arena_printf(arena, OPTION("%s"), value.key->name);
}

static bool parse_number(struct request_value value, int64_t *number, struct arena *arena,
                         struct error *error)
{
    const struct request_key *key = value.key;
    const int64_t most = key->most > 0 ? key->most : INT64_MAX;
    char *end = NULL;
    errno = 0;
    *number = strtoll(value.text, &end, 10);
    const bool overflows = errno == ERANGE;
    if (isdigit((unsigned char)*value.text) && !*end && !overflows && *number >= key->least &&
        *number <= most)
        return true;
    return FAIL_AT(error, value.place, "%s cannot be \"%s\"; write a whole number from %" PRId64 " %s",
                   shown_name(value, arena), value.text, key->least,
                   key->most > 0 || overflows ? arena_printf(arena, "to %" PRId64, most)
                                              : "up, in digits alone");
}

static bool parse_choice(struct request_value value, int *index, struct arena *arena, struct error *error)
{
    name_list known = {0};
    for (*index = 0; value.key->choice(*index).name; ++*index) {
        if (strcmp(value.key->choice(*index).name, value.text) == 0)
            return true;
        PUSH(arena, &known, value.key->choice(*index).name);
    }
    error_set_at(error, value.place, "%s cannot be \"%s\"", shown_name(value, arena), value.text);
    names_suggest(error, value.text, known.items, known.count);
    return false;
}

static bool fill_field(struct request *request, struct request_value value, struct arena *arena,
                       struct error *error)
{
    const struct request_key *key = value.key;
    void *field = (char *)request + key->offset;
    int choice = 0;
    if (key->choice && !parse_choice(value, &choice, arena, error))
        return false;
    switch (key->type) {
    case REQUEST_NUMBER:
        return parse_number(value, field, arena, error);
    case REQUEST_TIME:
        return quantity_parse(value.text, QUANTITY_TIME, shown_name(value, arena), value.place, field, error);
    case REQUEST_TEXT: /* a shipped name stays a name */
        *(const char **)field =
            key->file == FILE_READ ? name_from_here(value.text, value.place, arena) : value.text;
        break;
    case REQUEST_TEXTS:
        PUSH(arena, (name_list *)field, value.text);
        break;
    case REQUEST_LIMITS:
        return limits_add(field, value.text, value.place, arena, error);
    case REQUEST_ENUM:
        *(int *)field = (int)key->least + choice;
        break;
    case REQUEST_SWITCH:
    case REQUEST_FLAGS:
        ((bool *)field)[choice] = true;
        break;
    }
    return true;
}

struct request request_default(struct arena *arena)
{
    struct request request = {.platform_options.design_folder = shipped_folder(SHIPPED_DESIGNS, arena),
                              .platform_options.stack_folder = shipped_folder(SHIPPED_STACKS, arena),
                              .worker_count = workers_available(),
                              .target_s = NAN};
    for (const struct request_key *key = request_keys; key->name; key++)
        if (key->fallback)
            fill_field(&request, (struct request_value){key, key->fallback}, arena, &(struct error){0});
    return request;
}

/* A list that is full moves its items when it grows, so the copy's lists are marked as full. */
struct request request_copy(const struct request *request, struct arena *arena)
{
    struct request copy = *request;
    copy.values.items = COPY_ARRAY(arena, struct request_value, copy.values.items, copy.values.count);
    copy.values.capacity = copy.values.count;
    for (const struct request_key *key = request_keys; key->name; key++) {
        if (key->type == REQUEST_TEXTS) {
            name_list *list = (name_list *)((char *)&copy + key->offset);
            list->capacity = list->count;
        }
    }
    return copy;
}

bool request_add(struct request *request, struct request_value value, struct arena *arena,
                 struct error *error)
{
    PUSH(arena, &request->values, value);
    return fill_field(request, value, arena, error);
}

void request_forget(struct request *request, const struct request_key *key)
{
    int kept = 0;
    EACH (value, request->values)
        if (value->key != key)
            request->values.items[kept++] = *value;
    request->values.count = kept;
}

bool request_set(struct request *request, struct request_value value, struct arena *arena,
                 struct error *error)
{
    if (!request_key_repeats(value.key))
        request_forget(request, value.key);
    return request_add(request, value, arena, error);
}

const char *request_document(const struct request *request, const char *name)
{
    EACH (document, request->documents)
        if (strcmp(document->name, name) == 0)
            return document->json;
    return NULL;
}

struct setting *request_read_settings(const struct request *request, const char *name, struct arena *arena,
                                      struct error *error)
{
    const char *json = request_document(request, name);
    return json ? setting_read_document(json, name, arena, error)
                : setting_read_file_or_json(name, arena, error);
}

const struct request_value *request_find(const struct request *request, const char *key)
{
    const struct request_key *wanted = request_key(key);
    for (int i = request->values.count - 1; i >= 0; i--)
        if (request->values.items[i].key == wanted)
            return &request->values.items[i];
    return NULL;
}

name_list request_texts(const struct request *request, const char *key, struct arena *arena)
{
    const struct request_key *wanted = request_key(key);
    name_list texts = {0};
    EACH (value, request->values)
        if (value->key == wanted)
            PUSH(arena, &texts, value->text);
    return texts;
}

struct key_target request_target(unsigned groups, struct arena *arena)
{
    LIST(struct key) keys = {0};
    for (const struct request_key *key = request_keys; key->name; key++)
        if (key->group & groups)
            PUSH(arena, &keys, (struct key){key->name, KEY_ANY});
    PUSH(arena, &keys, (struct key){0});
    return (struct key_target){keys.items, (void *)NEW(arena, const struct setting *)};
}

/* The setting as the texts of one value or more, or of none for a switch that is off. */
static bool read_texts(const struct setting *group, const struct request_key *key, name_list *texts,
                       struct arena *arena, struct error *error)
{
    if (request_key_repeats(key))
        return keys_read_one(group, &(struct key){key->name, KEY_NAMES}, texts, arena, error);
    const enum key_type type = key->type == REQUEST_SWITCH   ? KEY_BOOL
                               : key->type != REQUEST_NUMBER ? KEY_TEXT
                               : key->least > 0              ? KEY_COUNT
                                                             : KEY_WHOLE;
    union {
        bool is_on;
        int64_t number;
        const char *text;
    } read;
    if (!keys_read_one(group, &(struct key){key->name, type}, &read, arena, error))
        return false;
    if (type != KEY_BOOL)
        PUSH(arena, texts, type == KEY_TEXT ? read.text : arena_printf(arena, "%" PRId64, read.number));
    else if (read.is_on)
        PUSH(arena, texts, "");
    return true;
}

/* A name that may be a shipped one is looked up only when it is used, as an inner group may replace it. */
static bool check_named_file(const struct request_key *key, const char *name, struct place place,
                             struct arena *arena, struct error *error)
{
    return key->shipped == SHIPPED_NONE
               ? locate_file(SHIPPED_NONE, name, place, arena, error) != NULL
               : file_check_named(file_beside(place.file, name, arena), place, error);
}

bool request_read(struct request *request, const struct setting *group, unsigned groups, struct arena *arena,
                  struct error *error)
{
    for (const struct request_key *key = request_keys; key->name; key++) {
        name_list texts = {0};
        if (!(key->group & groups) || !setting_find(group, key->name))
            continue;
        if (!read_texts(group, key, &texts, arena, error))
            return false;
        const struct place place = setting_place(group, key->name);
        if (key->type == REQUEST_SWITCH) {
            request_forget(request, key);
            *((bool *)request + key->offset) = false;
        }
        EACH (text, texts)
            if ((key->file == FILE_READ && !check_named_file(key, *text, place, arena, error)) ||
                !request_set(request, (struct request_value){key, *text, place}, arena, error))
                return false;
    }
    return true;
}

name_list request_words(const struct request *request, unsigned groups, struct arena *arena)
{
    name_list words = {0};
    for (const struct request_key *key = request_keys; key->name; key++) {
        EACH (value, request->values) {
            if (value->key != key || !(key->group & groups))
                continue;
            PUSH(arena, &words, request_flag(key, arena));
            if (key->type != REQUEST_SWITCH)
                PUSH(arena, &words,
                     key->file == FILE_READ ? name_from_here(value->text, value->place, arena) : value->text);
        }
    }
    return words;
}

const char *request_long_flag(const struct request_key *key, struct arena *arena)
{
    char *flag = arena_printf(arena, "--%s", key->name);
    for (char *at = strchr(flag, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return flag;
}

const char *request_flag(const struct request_key *key, struct arena *arena)
{
    return key->letter ? arena_printf(arena, "-%c", key->letter) : request_long_flag(key, arena);
}

const char *request_spell(const char *text, struct arena *arena)
{
    text_builder spelt = {0};
    for (; *text; text++) {
        const size_t length = *text == *OPTION_START ? strcspn(text + 1, OPTION_END) : 0;
        const struct request_key *key = length > 0 && text[1 + length] ? find_key(text + 1, length) : NULL;
        if (key) {
            text_add(&spelt, arena, request_flag(key, arena));
            text += 1 + length;
        } else {
            PUSH(arena, &spelt, *text);
        }
    }
    return text_finish(&spelt, arena);
}

const char *request_spell_error(const struct error *error, struct arena *arena)
{
    return request_spell(error_message(error).text, arena);
}
