/* Each kind of file is an option and a writer. */
#include "cli/commands/exports.h"

#include "cli/report/html.h"
#include "cli/report/trace.h"

static const struct {
    enum option_id option;
    bool (*write)(const struct replayed *replayed, const char *path, struct error *error);
} exports[] = {
    {OPTION_TRACE, trace_write},
    {OPTION_HTML, html_write},
};

bool exports_write(const struct call *call, const struct replayed *replayed, struct error *error)
{
    struct replayed kept = *replayed;
    for (int i = 0; i < LENGTH(exports); i++) {
        const char *path = argument_text(&call->arguments, exports[i].option);
        if (path && !(replayed_keep_runs(&kept, call->arena, error) && exports[i].write(&kept, path, error)))
            return false;
    }
    return true;
}
