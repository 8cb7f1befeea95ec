/* Writes a tree as libconfig text. Each group or list is first tried on one line; if that runs past the
 * margin, its children take a line each, except that scalars in a list fill their lines. */
#include "sim/io/setting.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"

enum { MARGIN = 110, INDENT = 2 };

struct writer {
    text_builder text;
    int line_start;
    struct arena *arena;
};

static void put(struct writer *writer, const char *piece)
{
    text_add(&writer->text, writer->arena, piece);
}

static void new_line(struct writer *writer, int depth)
{
    put(writer, "\n");
    writer->line_start = writer->text.count;
    for (int i = 0; i < depth * INDENT; i++)
        put(writer, " ");
}

/* Whether the line so far fits the margin, with room for a closing ; or comma. */
static bool fits(const struct writer *writer)
{
    return writer->text.count - writer->line_start < MARGIN;
}

static void put_string(struct writer *writer, const char *text)
{
    static const char special[] = "\"\\\n\r\t";
    static const char *const escapes[] = {"\\\"", "\\\\", "\\n", "\\r", "\\t"};
    put(writer, "\"");
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            put(writer, escapes[found - special]);
        else if ((unsigned char)*text < ' ')
            put(writer, arena_printf(writer->arena, "\\x%02X", (unsigned)*text));
        else
            text_add_bytes(&writer->text, writer->arena, text, 1);
    }
    put(writer, "\"");
}

/* Writes the fewest digits that read back as the same number. */
static void put_real(struct writer *writer, double real)
{
    assert(isfinite(real));
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    put(writer, digits);
    put(writer, strpbrk(digits, ".e") ? "" : ".0");
}

static bool is_scalar(const struct setting *setting)
{
    return setting->type != SETTING_GROUP && setting->type != SETTING_LIST;
}

/* A 64-bit integer gets an L, so that other libconfig readers read the file rightly too. */
static void put_scalar(struct writer *writer, const struct setting *setting)
{
    if (setting->type == SETTING_TEXT)
        put_string(writer, setting->text);
    else if (setting->type == SETTING_REAL)
        put_real(writer, setting->real);
    else if (setting->type == SETTING_BOOL)
        put(writer, setting->truth ? "true" : "false");
    else
        put(writer, arena_printf(writer->arena, "%" PRId64 "%s", setting->integer,
                                 setting->integer > INT32_MAX || setting->integer < INT32_MIN ? "L" : ""));
}

static bool is_array(const struct setting *setting)
{
    EACH (child, setting->children)
        if (!is_scalar(*child) || (*child)->type != setting->children.items[0]->type)
            return false;
    return setting->type == SETTING_LIST;
}

static void put_bracket(struct writer *writer, const struct setting *setting, int side)
{
    const char *pair = is_array(setting) ? "[]" : "()";
    text_add_bytes(&writer->text, writer->arena, (setting->type == SETTING_GROUP ? "{}" : pair) + side, 1);
}

static void put_name(struct writer *writer, const struct setting *setting)
{
    if (!setting->name)
        return;
    put(writer, setting->name);
    put(writer, " = ");
}

static void put_separator(struct writer *writer, const struct setting *parent, int index)
{
    if (parent->type == SETTING_GROUP)
        put(writer, ";");
    else if (index + 1 < parent->children.count)
        put(writer, ",");
}

/* Stops early once the line is past the margin. */
static void put_on_one_line(struct writer *writer, const struct setting *setting)
{
    if (is_scalar(setting)) {
        put_scalar(writer, setting);
        return;
    }
    const char *padding = is_array(setting) ? "" : " ";
    put_bracket(writer, setting, 0);
    for (int i = 0; i < setting->children.count && fits(writer); i++) {
        put(writer, i == 0 ? padding : " ");
        put_name(writer, setting->children.items[i]);
        put_on_one_line(writer, setting->children.items[i]);
        put_separator(writer, setting, i);
    }
    put(writer, padding);
    put_bracket(writer, setting, 1);
}

/* Writes the setting on the current line. If it does not fit, takes it back and returns false. */
static bool try_on_this_line(struct writer *writer, const char *lead, const struct setting *setting)
{
    int start = writer->text.count;
    put(writer, lead);
    put_on_one_line(writer, setting);
    if (fits(writer))
        return true;
    writer->text.count = start;
    return false;
}

static void put_value(struct writer *writer, const struct setting *setting, int depth);

static void put_children(struct writer *writer, const struct setting *parent, int depth)
{
    bool fills_lines = is_array(parent);
    for (int i = 0; i < parent->children.count; i++) {
        const struct setting *child = parent->children.items[i];
        if (!fills_lines || i == 0 || !try_on_this_line(writer, " ", child)) {
            new_line(writer, depth);
            put_name(writer, child);
            put_value(writer, child, depth);
        }
        put_separator(writer, parent, i);
    }
}

static void put_value(struct writer *writer, const struct setting *setting, int depth)
{
    if (is_scalar(setting)) {
        put_scalar(writer, setting);
    } else if (!try_on_this_line(writer, "", setting)) {
        put_bracket(writer, setting, 0);
        put_children(writer, setting, depth + 1);
        new_line(writer, depth);
        put_bracket(writer, setting, 1);
    }
}

const char *setting_format(const struct setting *root, struct arena *arena)
{
    struct writer writer = {.arena = arena};
    put(&writer, "format = 1;");
    put_children(&writer, root, 0);
    put(&writer, "\n");
    return text_finish(&writer.text, arena);
}
