/* Hashes the program's version, the axes, the request's keys and the files. A file counts by what it holds
 * and not by its path, so that the shards of a sweep can run on different machines. */
#include "study/sweep/fingerprint.h"

#include <inttypes.h>

#include "sim/io/file.h"
#include "study/scenario/scenario.h"
#include "study/sweep/neighbours.h"
#include "study/version.h"

/* FNV-1a. The NUL is hashed too, so that it matters where one text ends. */
static void mix(uint64_t *hash, const char *text)
{
    do
        *hash = (*hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++);
}

static void mix_values(uint64_t *hash, const char *key, name_list values)
{
    mix(hash, key);
    EACH (value, values)
        mix(hash, *value);
    mix(hash, "");
}

static void mix_settings(uint64_t *hash, const struct setting *root, struct arena *arena)
{
    mix(hash, root ? setting_format(root, arena) : "");
}

/* A libconfig file counts by its settings, which take in what it includes. */
static void mix_file(uint64_t *hash, const char *path, struct arena *arena)
{
    struct error ignored;
    struct file_text text;
    const struct setting *root = setting_read_file(path, arena, &ignored);
    if (root)
        mix_settings(hash, root, arena);
    else if (file_read_text(path, &text, arena, &ignored))
        mix(hash, text.bytes);
}

/* A key that is given its default is the same as one that is not given. */
static void mix_key(uint64_t *hash, const struct request *request, const struct request_key *key,
                    struct arena *arena)
{
    name_list values = request_texts(request, key->name, arena);
    if (values.count == 0 && request_key_default(key))
        PUSH(arena, &values, request_key_default(key));
    mix_values(hash, key->name, key->file == FILE_READ ? (name_list){0} : values);
    mix(hash, values.count > 0 ? "given" : "");
}

const char *sweep_fingerprint(const struct sweep_setup *setup, const struct problem *sample,
                              struct arena *arena)
{
    uint64_t hash = 0xcbf29ce484222325;
    mix(&hash, MARSIM_VERSION);
    if (sweep_find_axis(&setup->sweep, METHOD_AXIS) != NONE) /* lines must agree on how far offers reach */
        mix(&hash, arena_printf(arena, "%d offers", MOST_NEIGHBOURS));
    EACH (axis, setup->sweep.axes)
        mix_values(&hash, axis->key, axis->values);
    for (const struct request_key *key = request_keys; key->name; key++)
        if (key->group && !key->keeps_figures)
            mix_key(&hash, &setup->request, key, arena);
    EACH (problem, setup->problems)
        mix_settings(&hash, problem->platform_settings, arena);
    mix_settings(&hash, sample->workload ? sample->workload->settings : NULL, arena);
    mix_settings(&hash, sample->mapping_settings, arena);
    EACH (path, sample->files)
        mix_file(&hash, *path, arena);
    EACH (document, setup->request.documents)
        mix(&hash, document->json);
    for (int job = 0; sample->scenario && job < sample->scenario->job_count; job++) {
        const struct workload *workload =
            sample->scenario->jobs.items[job].workload; /* its file may be binary */
        mix_settings(&hash, workload ? workload->settings : NULL, arena);
    }
    return arena_printf(arena, "%016" PRIx64, hash);
}
