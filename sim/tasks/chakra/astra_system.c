/* Takes the modelled keys out of the file's JSON one by one, and names the rest in a note. ASTRA-sim's cycle
 * is a nanosecond, and its memory bandwidth is in 10^9 bytes a second. */
#include "sim/tasks/chakra/astra_system.h"

#include <math.h>
#include <string.h>

#include "sim/io/json_fields.h"
#include "sim/tasks/collectives/script.h"

enum { MOST_CHUNKS = 1 << 20, MOST_KEYS_NAMED = 20 };

static const struct implementation {
    const char *name, *algorithm;
} implementations[] = {
    {"ring", "ring"},
    {"oneRing", "ring"},
    {"direct", "direct"},
    {"oneDirect", "direct"},
    {"halvingDoubling", "halving-doubling"},
    {"oneHalvingDoubling", "halving-doubling"},
};

struct reader {
    json_t *root; /* a key is removed from it once it has been read */
    struct astra_system *system;
    struct arena *arena;
    struct error *error;
};

struct range {
    double least, most;
    bool is_whole;
};

/* Reads a number and removes its key. If the key is absent, `number` keeps its value. */
static bool take_number(const struct reader *reader, const char *key, struct range range, double *number)
{
    const json_t *value = json_object_get(reader->root, key);
    if (!value)
        return true;
    *number = json_number_value(value);
    if (!json_is_number(value) || *number < range.least || *number > range.most ||
        (range.is_whole && *number != floor(*number)))
        return FAIL(reader->error, ERROR_INPUT, "\"%s\" is not valid; write a %snumber from %.10g to %.10g",
                    key, range.is_whole ? "whole " : "", range.least, range.most);
    json_object_del(reader->root, key);
    return true;
}

static bool take_overheads(const struct reader *reader)
{
    double chunks = 1;
    double delay_ns = 0;
    double memory_rate = 0;
    if (!take_number(reader, "preferred-dataset-splits", (struct range){1, MOST_CHUNKS, true}, &chunks) ||
        !take_number(reader, "endpoint-delay", (struct range){0, 1e9}, &delay_ns) ||
        !take_number(reader, "local-mem-bw", (struct range){1e-3, 1e9}, &memory_rate))
        return false;
    reader->system->overheads = (struct overheads){(int)chunks, delay_ns * 1e-9, memory_rate * 1e9};
    static const char *const active_key = "active-chunks-per-dimension";
    if (json_number_value(json_object_get(reader->root, active_key)) == 1)
        json_object_del(reader->root, active_key);
    return true;
}

static const struct collective_algorithm *algorithm_for(const char *name, enum collective_kind kind)
{
    for (int i = 0; i < LENGTH(implementations); i++) {
        if (strcmp(implementations[i].name, name) != 0)
            continue;
        const struct collective_algorithm *algorithm =
            collective_find_algorithm(implementations[i].algorithm, &(struct error){0});
        return algorithm_does(algorithm, kind) ? algorithm : NULL;
    }
    return NULL;
}

static bool take_implementation(const struct reader *reader, enum collective_kind kind)
{
    const char *key = arena_printf(reader->arena, "%s-implementation", collective_kind_names[kind]);
    const json_t *list = json_object_get(reader->root, key);
    if (!list)
        return true;
    const char *name = json_string_value(json_array_get(list, 0));
    if (!name)
        return FAIL(reader->error, ERROR_INPUT, "\"%s\" is not valid; write a list, as [\"ring\"]", key);
    const struct collective collective = {kind, algorithm_for(name, kind)};
    reader->system->algorithms[kind] = collective.algorithm;
    if (!collective.algorithm || json_array_size(list) > 1)
        reader->system->caveats[kind] = arena_printf(
            reader->arena, "\"%s\" %s is not modelled: each %s runs as \"%s\" over its whole group", key,
            collective.algorithm ? "by dimension" : name, collective_kind_names[kind],
            collective_algorithm_of(&collective)->name);
    json_object_del(reader->root, key);
    return true;
}

static void note_the_rest(const struct reader *reader, name_list *notes)
{
    name_list keys = {0};
    for (void *at = json_object_iter(reader->root); at && keys.count <= MOST_KEYS_NAMED;
         at = json_object_iter_next(reader->root, at)) {
        const char *key = keys.count < MOST_KEYS_NAMED ? json_object_iter_key(at) : "and more";
        PUSH(reader->arena, &keys, key);
    }
    if (keys.count > 0)
        PUSH(reader->arena, notes,
             arena_printf(reader->arena, "keys of the system file that are not modelled: %s",
                          names_join(keys, ", ", reader->arena)));
}

struct astra_system *astra_system_read(const char *path, name_list *notes, struct arena *arena,
                                       struct error *error)
{
    const struct reader reader = {field_read_file(path, "{\"endpoint-delay\": 10}", arena, error),
                                  NEW(arena, struct astra_system), arena, error};
    if (!reader.root)
        return NULL;
    bool done =
        json_is_object(reader.root)
            ? take_overheads(&reader)
            : FAIL(error, ERROR_INPUT, "this is a list; write an object, as {\"endpoint-delay\": 10}");
    for (int kind = 0; done && kind < IMPLEMENTED_KIND_COUNT; kind++)
        done = take_implementation(&reader, (enum collective_kind)kind);
    if (done)
        note_the_rest(&reader, notes);
    else
        error_add_place(error, (struct place){path});
    json_decref(reader.root);
    return done ? reader.system : NULL;
}
