/* Parents are made from the top down; one that exists already is as good as one that was made. */
#include "study/report/formats/folder.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/io/file.h"

enum { LONGEST_NAME = 100 };

bool folder_create(const char *path, struct arena *arena, struct error *error)
{
    const char *whole = arena_printf(arena, "%s/", path);
    bool made = true;
    for (const char *slash = strchr(whole + 1, '/'); slash && made; slash = strchr(slash + 1, '/'))
        made = mkdir(arena_printf(arena, "%.*s", (int)(slash - whole), whole), ACCESSPERMS) == 0 ||
               errno == EEXIST;
    return (made && access(whole, W_OK | X_OK) == 0) ||
           FAIL(error, errno == ENOSPC || errno == EDQUOT ? ERROR_SYSTEM : ERROR_INPUT,
                "%s: cannot write in this folder: %s; name another with " OPTION("output"), path,
                strerror(errno));
}

bool text_write(const char *path, const char *text, struct error *error)
{
    return file_replace(path, text, (int64_t)strlen(text), error);
}

bool folder_write(const char *folder, const char *name, const char *text, struct arena *arena,
                  struct error *error)
{
    return text_write(arena_printf(arena, "%s/%s", folder, name), text, error);
}

const char *folder_safe_name(const char *text, struct arena *arena)
{
    text_builder name = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at && name.count < LONGEST_NAME; at++)
        if (isalnum(*at))
            text_printf(&name, arena, "%s%c", name.count > 0 && !isalnum(at[-1]) ? "-" : "", tolower(*at));
    return name.count > 0 ? text_finish(&name, arena) : "unnamed";
}
