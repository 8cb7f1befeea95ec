/* Copies Jansson's tree into ours. Jansson keeps no positions, so only a syntax error has its own line. */
#include "sim/io/setting_json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

/* A double holds every whole number up to this one. */
#define MOST_EXACT 0x1p53

/* Programs that compute in floating point write 4 as 4.0. */
static void copy_number(const json_t *source, struct setting *setting)
{
    const double real = json_number_value(source);
    if (json_is_real(source) && (real != floor(real) || fabs(real) > MOST_EXACT)) {
        setting->type = SETTING_REAL;
        setting->real = real;
        return;
    }
    setting->type = SETTING_INTEGER;
    setting->integer = json_is_real(source) ? (int64_t)real : json_integer_value(source);
}

static bool copy_value(json_t *source, struct setting *setting, struct arena *arena, struct error *error);

/* Does not attach by setting_add, whose search for a repeated key is slow. Jansson has refused those. */
static bool copy_child(json_t *source, const char *name, struct setting *parent, struct arena *arena,
                       struct error *error)
{
    if (json_is_null(source))
        return FAIL_AT(error, parent->place, "%s is null; give it a value, or leave it out",
                       name ? name : "an item of a list");
    struct setting *child = setting_add(NULL, name, SETTING_GROUP, arena);
    child->place = parent->place;
    PUSH(arena, &parent->children, child);
    return copy_value(source, child, arena, error);
}

static bool copy_value(json_t *source, struct setting *setting, struct arena *arena, struct error *error)
{
    if (json_is_number(source)) {
        copy_number(source, setting);
    } else if (json_is_string(source)) {
        setting->type = SETTING_TEXT;
        setting->text = arena_text(arena, json_string_value(source));
    } else if (json_is_boolean(source)) {
        setting->type = SETTING_BOOL;
        setting->truth = json_is_true(source);
    } else if (json_is_array(source)) {
        setting->type = SETTING_LIST;
    }
    for (size_t i = 0; i < json_array_size(source); i++)
        if (!copy_child(json_array_get(source, i), NULL, setting, arena, error))
            return false;
    for (void *at = json_object_iter(source); at; at = json_object_iter_next(source, at))
        if (!copy_child(json_object_iter_value(at), json_object_iter_key(at), setting, arena, error))
            return false;
    return true;
}

static bool copy_root(json_t *source, struct setting *root, struct arena *arena, struct error *error)
{
    if (!json_is_object(source))
        return FAIL_AT(error, root->place, "this JSON is not an object; write {\"key\": value, ...}");
    const json_t *format = json_object_get(source, "format");
    if (format && json_number_value(format) != 1)
        return FAIL_AT(error, root->place,
                       "this marsim reads format 1; write \"format\": 1, or use a newer marsim");
    json_object_del(source, "format");
    return copy_value(source, root, arena, error);
}

struct setting *setting_read_json(struct file_text text, struct place place, struct arena *arena,
                                  struct error *error)
{
    json_error_t fault;
    json_t *source =
        json_loadb(text.bytes, (size_t)text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (!source) {
        place.line = place.line > 0 ? place.line : fault.line;
        error_set_at(error, place, "%s; write valid JSON", fault.text);
        return NULL;
    }
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = (struct place){arena_text(arena, place.file), place.line};
    const bool copied = copy_root(source, root, arena, error);
    json_decref(source);
    return copied ? root : NULL;
}

static void place_by_keys(const struct setting *parent, struct arena *arena)
{
    for (int i = 0; i < parent->children.count; i++) {
        struct setting *child = parent->children.items[i];
        child->place.file = child->name ? arena_printf(arena, "%s.%s", parent->place.file, child->name)
                                        : arena_printf(arena, "%s[%d]", parent->place.file, i);
        place_by_keys(child, arena);
    }
}

struct setting *setting_read_document(const char *json, const char *name, struct arena *arena,
                                      struct error *error)
{
    struct setting *root = setting_read_json((struct file_text){json, (int64_t)strlen(json)},
                                             (struct place){name}, arena, error);
    if (root)
        place_by_keys(root, arena);
    return root;
}

struct setting *setting_read_file_or_json(const char *path, struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct file_text text;
    struct setting *root = NULL;
    if (file_read_text(path, &text, &scratch, error)) {
        const char first = text.bytes[strspn(text.bytes, " \t\n")];
        root = first == '{' || first == '[' ? setting_read_json(text, (struct place){path}, arena, error)
                                            : setting_read_text(text.bytes, path, arena, error);
    }
    arena_free(&scratch);
    return root;
}
