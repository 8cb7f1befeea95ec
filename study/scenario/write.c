/* Saves a scenario by editing a copy of the settings that it was read from, so every other key stays as the
 * user wrote it. A mapping takes the place of a pin. */
#include <string.h>

#include "mapping/file/file.h"
#include "sim/io/file.h"
#include "study/scenario/scenario.h"

/* Makes the key name the same file from `path`. A shipped name stays, unless a file there would hide it. */
static bool move_path(struct setting *entry, const char *key, enum shipped_kind kind, const char *path,
                      struct arena *arena, struct error *error)
{
    struct setting *name = setting_find(entry, key);
    if (!name || name->type != SETTING_TEXT)
        return true;
    const char *file = locate_file(kind, name->text, name->place, arena, error);
    if (!file)
        return false;
    const bool is_shipped = strcmp(file, file_beside(name->place.file, name->text, arena)) != 0;
    const char *there = locate_file(kind, name->text, (struct place){path, 1}, arena, &(struct error){0});
    const bool is_overwritten = strcmp(file_beside(path, name->text, arena), path) == 0;
    if (!is_shipped || !there || strcmp(there, file) != 0 || is_overwritten)
        name->text = file_as_seen_from(path, file, arena);
    return true;
}

static bool edit_job(struct setting *entry, const struct job *job, const char *path, struct arena *arena,
                     struct error *error)
{
    if (job->mapping) {
        const struct setting *pin = setting_find(entry, "pin");
        const setting_list written = entry->children;
        entry->children = (setting_list){0};
        EACH (child, written)
            if (*child != pin)
                PUSH(arena, &entry->children, *child);
        setting_add_copy(entry, "mapping", mapping_to_settings(job->mapping, arena), arena);
    }
    for (const struct request_key *key = request_keys; key->name; key++)
        if (key->file == FILE_READ && key->group &&
            !move_path(entry, key->name, key->shipped, path, arena, error))
            return false;
    return move_path(entry, "tasks", SHIPPED_NONE, path, arena, error) &&
           move_path(entry, "pin", SHIPPED_NONE, path, arena, error);
}

bool scenario_write(const struct scenario *scenario, const char *path, struct error *error)
{
    struct arena arena = {0};
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, &arena);
    setting_add_text(root, "name", scenario->name, &arena); /* or it would take the new file's */
    EACH (child, scenario->settings->children)
        setting_add_copy(root, (*child)->name, *child, &arena);
    const setting_list entries = setting_find(root, "jobs")->children;
    bool is_done = true;
    for (int job = 0; is_done && job < scenario->job_count; job++)
        is_done = edit_job(entries.items[job], &scenario->jobs.items[job], path, &arena, error);
    if (is_done) {
        const char *text = setting_format(root, &arena);
        is_done = file_replace(path, text, (int64_t)strlen(text), error);
    }
    arena_free(&arena);
    return is_done;
}
