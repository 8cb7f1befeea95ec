/* Takes the modelled keys out of the file's JSON one by one, and names the rest in a note. ASTRA-sim's cycle
 * is a nanosecond, and its memory bandwidth is in 10^9 bytes a second. */
#include "sim/tasks/chakra/astra_system.h"

#include <math.h>

#include "sim/io/json_fields.h"
#include "sim/tasks/collectives/script.h"

enum { MOST_CHUNKS = 1 << 20, MOST_LISTED = 32 };

/* A name that starts with "one" is for the whole group at once. */
static const struct {
    const char *names, *algorithm;
} algorithms[] = {
    {"ring oneRing", "ring"},
    {"ring oneRing", "relay"},
    {"direct oneDirect", "direct"},
    {"halvingDoubling oneHalvingDoubling", "halving-doubling"},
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

/* ASTRA-sim takes any value but 0 as true. */
static bool take_switch(const struct reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->root, key);
    const bool is_on = json_is_true(value) || json_number_value(value) != 0;
    json_object_del(reader->root, key);
    return is_on;
}

static bool take_figures(const struct reader *reader)
{
    struct astra_system *system = reader->system;
    double chunks = 1;
    double active = 1;
    double delay_ns = 0;
    double memory_rate = 0;
    double peak = 0;
    if (!take_number(reader, "preferred-dataset-splits", (struct range){1, MOST_CHUNKS, true}, &chunks) ||
        !take_number(reader, "active-chunks-per-dimension", (struct range){1, MOST_CHUNKS, true}, &active) ||
        !take_number(reader, "endpoint-delay", (struct range){0, 1e9}, &delay_ns) ||
        !take_number(reader, "local-mem-bw", (struct range){1e-3, 1e9}, &memory_rate) ||
        !take_number(reader, "peak-perf", (struct range){0, 1e9}, &peak))
        return false;
    system->overheads = (struct overheads){(int)chunks, delay_ns * 1e-9, memory_rate * 1e9};
    system->active_chunks = (int)active;
    system->operations_per_s = peak * 1e12;
    system->uses_roofline = take_switch(reader, "roofline-enabled");
    system->replays_durations = take_switch(reader, "replay-only");
    return !system->uses_roofline || peak > 0 ||
           FAIL(reader->error, ERROR_INPUT,
                "\"roofline-enabled\" needs a peak; add \"peak-perf\", in TFLOP/s");
}

static bool take_optimisation(const struct reader *reader)
{
    static const char key[] = "collective-optimization";
    static const char *const choices[] = {"baseline", "localBWAware", NULL};
    const json_t *value = json_object_get(reader->root, key);
    int choice = 0;
    if (value && !field_choice(value, key, choices, &choice, reader->error))
        return false;
    reader->system->overheads.scatters_first = choice == 1;
    json_object_del(reader->root, key);
    return true;
}

static const struct collective_algorithm *algorithm_for(const char *name, enum collective_kind kind)
{
    for (int i = 0; i < LENGTH(algorithms); i++) {
        const struct collective_algorithm *algorithm =
            collective_find_algorithm(algorithms[i].algorithm, &(struct error){0});
        if (words_include(algorithms[i].names, name) && algorithm_does(algorithm, kind))
            return algorithm;
    }
    return NULL;
}

static bool take_implementation(const struct reader *reader, enum collective_kind kind)
{
    struct implementation *implementation = &reader->system->implementations[kind];
    const char *key = arena_printf(reader->arena, "%s-implementation", collective_kind_names[kind]);
    const char *custom_key = arena_printf(reader->arena, "%s-custom", key);
    implementation->is_custom = json_object_del(reader->root, custom_key) == 0;
    const json_t *list = json_object_get(reader->root, key);
    for (size_t i = 0; list && (i == 0 || i < json_array_size(list)); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name || i == MOST_LISTED)
            return FAIL(reader->error, ERROR_INPUT, "\"%s\" is not valid; write a list, as [\"ring\"]", key);
        const struct collective collective = {kind, algorithm_for(name, kind)};
        PUSH(reader->arena, &implementation->algorithms, collective_algorithm_of(&collective));
        implementation->is_flat |= words_include("one*", name);
        if (!collective.algorithm)
            implementation->caveat =
                arena_printf(reader->arena, "The %s \"%.80s\" is not modelled, and runs as \"%s\".", key,
                             name, collective_algorithm_of(&collective)->name);
    }
    json_object_del(reader->root, key);
    return true;
}

/* The policy orders collectives that run at once, and a rank runs one at a time. */
static void note_the_rest(const struct reader *reader, const char *path, name_list *notes)
{
    static const char irrelevant[] = "scheduling-policy boost-mode trace-enabled track-local-mem "
                                     "local-mem-trace-filename local-reduction-delay";
    struct unused unused = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (reader->root, key, value)
        if (!words_include(irrelevant, key))
            unused_add(&unused, key, reader->arena);
    notes_add_unused(notes, path, "key", &unused, reader->arena);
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
            ? take_figures(&reader) && take_optimisation(&reader)
            : FAIL(error, ERROR_INPUT, "this is a list; write an object, as {\"endpoint-delay\": 10}");
    for (int kind = 0; done && kind < IMPLEMENTED_KIND_COUNT; kind++)
        done = take_implementation(&reader, (enum collective_kind)kind);
    if (done)
        note_the_rest(&reader, path, notes);
    else
        error_add_place(error, (struct place){path});
    json_decref(reader.root);
    return done ? reader.system : NULL;
}
