/* CSV, with bare numbers: seconds, bytes and fractions. An unknown value is an empty field. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/text.h"
#include "study/printable.h"
#include "study/report/formats/formats.h"

/* A spreadsheet runs a field that starts like a formula, quoted or not. An apostrophe makes it text. */
static const char *text_field(const char *text, struct arena *arena)
{
    const char *field = text_printable(text, arena);
    const char first = field[strspn(field, " ")];
    if (first && strchr("=+-@", first))
        field = arena_printf(arena, "'%s", field);
    return strpbrk(field, ",;\"") ? text_quoted(field, '"', "\"\"", arena) : field;
}

static const char *field_of(const struct entry *entry, struct arena *arena)
{
    if (!entry_is_known(entry))
        return "";
    if (entry->type == VALUE_TEXT)
        return text_field(entry->text, arena);
    if (entry->type == VALUE_BOOL)
        return entry->truth ? "true" : "false";
    return entry->type == VALUE_INTEGER ? arena_printf(arena, "%" PRId64, entry->integer)
                                        : arena_printf(arena, "%.10g", entry->figure);
}

static void add_line(text_builder *text, const struct record *row, bool is_heading)
{
    name_list fields = {0};
    EACH (entry, row->entries)
        if (entry->key && entry->type != VALUE_RECORD)
            PUSH(row->arena, &fields,
                 is_heading ? text_field(entry->key, row->arena) : field_of(entry, row->arena));
    text_printf(text, row->arena, "%s\n", names_join(fields, ",", row->arena));
}

const char *csv_of(const struct record *table)
{
    text_builder text = {0};
    EACH (row, table->entries) {
        if (row == table->entries.items)
            add_line(&text, row->record, true);
        add_line(&text, row->record, false);
    }
    return text_finish(&text, table->arena);
}
