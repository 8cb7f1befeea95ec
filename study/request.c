#include "study/request.h"

#include "sim/base/text.h"

const char *request_spell(const char *text, struct arena *arena)
{
    text_builder spelt = {0};
    for (bool is_key = false; *text; text++) {
        if (*text == *OPTION_START || *text == *OPTION_END)
            text_add(&spelt, arena, (is_key = *text == *OPTION_START) ? "--" : "");
        else
            text_add_bytes(&spelt, arena, is_key && *text == '_' ? "-" : text, 1);
    }
    return text_finish(&spelt, arena);
}
