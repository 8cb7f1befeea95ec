/* Reads a table of timings, which names each row's collective, or hands a log to nccl_log.c. */
#include "study/calibration/collective_timings.h"

#include <ctype.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/csv.h"
#include "study/calibration/timing_reader.h"

enum { MOST_TIMINGS = 10000, MOST_GPUS = 16384, LONGEST_NAME = 64 };
#define SHORTEST_S 1e-9
#define LONGEST_S 1e6

/* In small letters, with nothing else, so that "AllReduce", "all_reduce" and "all-reduce" are one. */
static void keep_letters(const char *text, char letters[LONGEST_NAME])
{
    int count = 0;
    for (; *text && count + 1 < LONGEST_NAME; text++)
        if (isalpha((unsigned char)*text))
            letters[count++] = (char)tolower((unsigned char)*text);
    letters[count] = '\0';
}

/* A name that holds another comes before it in their list. */
int collective_kind_in(const char *text)
{
    char letters[LONGEST_NAME];
    char name[LONGEST_NAME];
    keep_letters(text, letters);
    for (int kind = 0; collective_kind_names[kind]; kind++) {
        keep_letters(collective_kind_names[kind], name);
        if (strstr(letters, name))
            return kind;
    }
    return NONE;
}

bool collective_is_other_test(const char *text)
{
    char letters[LONGEST_NAME];
    keep_letters(text, letters);
    return strstr(letters, "sendrecv") || strstr(letters, "alltoallv") || strstr(letters, "hypercube");
}

static bool name_kind(const struct timing_reader *reader, const char *name, struct collective_timing *timing)
{
    const int kind = collective_kind_in(name);
    timing->kind = kind == NONE ? COLLECTIVE_ALL_REDUCE : (enum collective_kind)kind;
    return (kind != NONE && !collective_is_other_test(name)) ||
           FAIL_AT(reader->error, timing->place,
                   "\"%s\" is no collective; write one such as all_reduce or all_gather", name);
}

bool timing_add(const struct timing_reader *reader, const struct collective_timing *timing)
{
    if (timing->gpus > MOST_GPUS || timing->bytes > MOST_TIMED_BYTES)
        return FAIL_AT(reader->error, timing->place,
                       "this is too large; give timings of up to %d GPUs and 1 TiB", MOST_GPUS);
    if (timing->nodes > 0 && timing->gpus % timing->nodes != 0)
        return FAIL_AT(reader->error, timing->place,
                       "the GPUs are not spread evenly over the nodes; give runs with as many on each");
    if (!(timing->time_s >= SHORTEST_S && timing->time_s <= LONGEST_S))
        return FAIL_AT(reader->error, timing->place, "no collective takes %g s; correct or remove the row",
                       timing->time_s);
    if (timing->gpus > 1 && reader->timings->count == MOST_TIMINGS)
        return FAIL_AT(reader->error, timing->place, "too many timings; give at most %d", MOST_TIMINGS);
    if (timing->gpus > 1)
        PUSH(reader->arena, reader->timings, *timing);
    return true;
}

struct table_row {
    struct collective_timing timing;
    const char *collective, *gpu;
};

static const struct csv_column columns[] = {
    {"collective|op name|operation|op", COLUMN_TEXT, offsetof(struct table_row, collective),
     .required = true},
    {"gpus|num gpus|ranks", COLUMN_COUNT, offsetof(struct table_row, timing.gpus), .required = true},
    {"bytes|size bytes|size B|size", COLUMN_WHOLE, offsetof(struct table_row, timing.bytes),
     .required = true},
    {"time|latency", COLUMN_TIME, offsetof(struct table_row, timing.time_s), .required = true},
    {"nodes|servers", COLUMN_COUNT, offsetof(struct table_row, timing.nodes)},
    {"gpu|device", COLUMN_TEXT, offsetof(struct table_row, gpu)},
    {"algbw|algbw GBps|busbw|busbw GBps|dtype|nccl|system|source", COLUMN_IGNORED},
    {0},
};

static bool read_table(const struct timing_reader *reader, const char *text)
{
    const struct csv_table *table = csv_read_text(text, reader->path, columns, reader->arena, reader->error);
    if (!table)
        return false;
    notes_add_all(reader->notes, table->notes, reader->arena);
    EACH (row, table->rows) {
        struct table_row fields = {{row->place}, .gpu = ""};
        if (!csv_read_row(table, row, &fields, reader->error))
            return false;
        if (row_is_of(fields.gpu, reader->wanted) &&
            (!name_kind(reader, fields.collective, &fields.timing) || !timing_add(reader, &fields.timing)))
            return false;
    }
    return true;
}

/* The zero bytes of UTF-16, as PowerShell saves a log, are dropped. */
static bool is_log(struct file_text start, struct arena *scratch)
{
    text_builder text = {0};
    for (int64_t i = 0; i < start.size; i++)
        if (start.bytes[i] != '\0')
            PUSH(scratch, &text, start.bytes[i]);
    const char *letters = text_finish(&text, scratch);
    return strstr(letters, "minBytes") || strstr(letters, "Using devices") || strstr(letters, "out-of-place");
}

/* With one heading amiss, the table's reader says which. */
static bool is_table(struct file_text start, struct arena *scratch)
{
    return csv_count_headings(start, columns, scratch) >= 3;
}

bool collective_timings_read(const char *path, const char *wanted, collective_timing_list *timings,
                             name_list *notes, struct arena *arena, struct error *error)
{
    const struct timing_reader reader = {path, wanted, timings, notes, arena, error};
    const int count_before = timings->count;
    struct file_text text;
    if (!file_read_text(path, &text, arena, error) ||
        !(is_log(text, arena) ? nccl_log_read : read_table)(&reader, text.bytes))
        return false;
    return timings->count > count_before ||
           FAIL_AT(error, (struct place){path},
                   "there is no timing on two GPUs or more of \"%s\"; name the GPU with " OPTION("rows"),
                   wanted);
}

const struct timing_kind collective_table_kind = {"a table of collectives (collective, gpus, bytes, time)",
                                                  is_table, calibrate_collectives};
const struct timing_kind nccl_log_kind = {"a log of nccl-tests", is_log, calibrate_collectives};
