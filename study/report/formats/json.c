/* JSON, through Jansson. Jansson refuses invalid UTF-8 and numbers that are not finite, so both are mended
 * here and no value goes missing in silence. */
#include "study/printable.h"
#include "study/report/formats/formats.h"

static json_t *value_of(const struct entry *entry, struct arena *scratch)
{
    if (!entry_is_known(entry))
        return json_null();
    switch (entry->type) {
    case VALUE_TEXT:
        return json_string(text_valid(entry->text, scratch));
    case VALUE_FIGURE:
        return json_real(entry->figure);
    case VALUE_INTEGER:
        return json_integer(entry->integer);
    case VALUE_BOOL:
        return json_boolean(entry->truth);
    case VALUE_RECORD:
        break;
    }
    return json_of(entry->record);
}

json_t *json_of(const struct record *record)
{
    json_t *json = record->is_list ? json_array() : json_object();
    EACH (entry, record->entries) {
        if (record->is_list)
            json_array_append_new(json, value_of(entry, record->arena));
        else if (entry->key && (entry_is_known(entry) || !entry->is_optional))
            json_object_set_new(json, text_valid(entry->key, record->arena), value_of(entry, record->arena));
    }
    return json;
}

void json_print(const struct report *report, FILE *stream)
{
    json_t *json = json_of(report->data);
    json_dumpf(json, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', stream);
    json_decref(json);
}
