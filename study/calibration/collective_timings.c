/* A table names each row's collective. Older logs of nccl-tests do not, so there it is told from the columns,
 * from the ratio of bus bandwidth to algorithm bandwidth, and last from the file's name. Of a log's two
 * times, the first is taken: the one out of place. */
#include "study/calibration/collective_timings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/csv.h"

enum { MOST_TIMINGS = 10000, MOST_GPUS = 16384, MOST_WORDS = 32, LONGEST_NAME = 64 };
#define MOST_BYTES (INT64_C(1) << 40)
#define SHORTEST_S 1e-9
#define LONGEST_S 1e6

struct reader {
    const char *path, *wanted;
    collective_timing_list *timings;
    struct arena *arena;
    struct error *error;
};

/* In small letters, with nothing else, so that "AllReduce", "all_reduce" and "all-reduce" are one. */
static void keep_letters(const char *text, char letters[LONGEST_NAME])
{
    int count = 0;
    for (; *text && count + 1 < LONGEST_NAME; text++)
        if (isalpha((unsigned char)*text))
            letters[count++] = (char)tolower((unsigned char)*text);
    letters[count] = '\0';
}

/* The first kind that `text` mentions, or NONE. A name that holds another comes before it in their list. */
static int kind_in(const char *text)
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

static bool name_kind(const struct reader *reader, const char *name, struct collective_timing *timing)
{
    const int kind = kind_in(name);
    timing->kind = kind == NONE ? COLLECTIVE_ALL_REDUCE : (enum collective_kind)kind;
    return kind != NONE ||
           FAIL_AT(reader->error, timing->place,
                   "\"%s\" is no collective; write one such as all_reduce or all_gather", name);
}

static bool add_timing(const struct reader *reader, const struct collective_timing *timing)
{
    if (timing->gpus > MOST_GPUS || timing->bytes > MOST_BYTES)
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
    {0},
};

static bool read_table(const struct reader *reader, const char *text)
{
    const struct csv_table *table = csv_read_text(text, reader->path, columns, reader->arena, reader->error);
    if (!table)
        return false;
    EACH (row, table->rows) {
        struct table_row fields = {{row->place}, .gpu = ""};
        if (!csv_read_row(table, row, &fields, reader->error))
            return false;
        if (row_is_of(fields.gpu, reader->wanted) &&
            (!name_kind(reader, fields.collective, &fields.timing) || !add_timing(reader, &fields.timing)))
            return false;
    }
    return true;
}

struct words {
    const char *items[MOST_WORDS];
    int count;
};

/* Turns the spaces that documents put in, and a terminal's colour codes, into plain spaces. */
static void blank_out(char *line)
{
    while (*line) {
        const char *end = line;
        if (text_skip(&end, "\033[")) {
            end += strspn(end, "0123456789;");
            end += *end != '\0';
        }
        text_skip_spaces(&end);
        memset(line, ' ', (size_t)(end - line));
        line += end > line ? end - line : 1;
    }
}

static struct words split(char *line)
{
    struct words words = {0};
    char *rest = NULL;
    blank_out(line);
    for (char *word = strtok_r(line, " ", &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest))
        words.items[words.count++] = word;
    return words;
}

static int find_word(const struct words *words, const char *wanted)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->items[i], wanted) == 0)
            return i;
    return NONE;
}

/* NAN unless the whole word is a number. */
static double number_at(const struct words *words, int index)
{
    if (index >= words->count)
        return NAN;
    char *end = NULL;
    const double number = strtod(words->items[index], &end);
    return *end == '\0' && isfinite(number) ? number : NAN;
}

/* One run of a test. A log may hold several. */
struct section {
    const char *name; /* where the log states it */
    int gpus, nodes;
    const char *host; /* of the last rank */
    bool is_unwanted;
    bool has_headings, has_operation, has_root;
    collective_timing_list rows;
    /* These are of the last row, which is the largest and so has the most digits. */
    const char *operation;
    bool is_rooted;
    double bus_ratio;
};

/* "#  Rank  0 [Group  0] Pid 112 on HOST device  0 [0x07] A100-SXM4-40GB" */
static void read_rank(const struct reader *reader, struct section *section, const struct words *words)
{
    const int host = find_word(words, "on") + 1;
    if (host == 0 || host == words->count)
        return;
    section->gpus++;
    section->nodes += !section->host || strcmp(section->host, words->items[host]) != 0;
    section->host = words->items[host];
    text_builder device = {0};
    for (int i = host + 1; i < words->count; i++)
        text_printf(&device, reader->arena, " %s", words->items[i]);
    section->is_unwanted |= !row_is_of(text_finish(&device, reader->arena), reader->wanted);
}

/* "size count type [operation] [root] time algbw busbw ..."; other lines are the library's own messages. */
static bool read_row(const struct reader *reader, struct section *section, const struct words *words,
                     struct place place)
{
    const double bytes = number_at(words, 0);
    if (!section->has_headings || !(bytes > 0) || isnan(number_at(words, 1)))
        return true;
    const bool has_operation = words->count > 3 && isalpha((unsigned char)words->items[3][0]);
    const int time = 3 + has_operation + section->has_root;
    const double bus = number_at(words, time + 2);
    if (isnan(number_at(words, time)) || isnan(bus))
        return FAIL_AT(reader->error, place, "the row is cut short or broken; remove it");
    section->operation = has_operation ? words->items[3] : NULL;
    section->is_rooted = section->has_root && number_at(words, time - 1) >= 0;
    section->bus_ratio = bus / number_at(words, time + 1);
    PUSH(reader->arena, &section->rows,
         (struct collective_timing){place, .gpus = section->gpus, .nodes = section->nodes,
                                    .bytes = (int64_t)fmin(bytes, 2.0 * MOST_BYTES),
                                    .time_s = number_at(words, time) * 1e-6});
    return true;
}

static int kind_by_content(const struct section *section)
{
    const bool adds = section->operation && strcmp(section->operation, "none") != 0;
    if (section->is_rooted)
        return adds ? COLLECTIVE_REDUCE : NONE;
    const double laps = section->bus_ratio * section->gpus / (section->gpus - 1);
    if (adds && fabs(laps - 2) < 0.1)
        return COLLECTIVE_ALL_REDUCE;
    if (!(fabs(laps - 1) < 0.05))
        return NONE;
    if (adds)
        return COLLECTIVE_REDUCE_SCATTER;
    if (section->has_root) /* then all-gather and all-to-all print the same */
        return NONE;
    return section->has_operation ? COLLECTIVE_ALL_TO_ALL : COLLECTIVE_ALL_GATHER;
}

static bool finish_section(const struct reader *reader, struct section *section)
{
    if (section->rows.count == 0)
        return true;
    const struct section done = *section;
    *section = (struct section){0};
    const struct place place = done.rows.items[0].place;
    if (done.gpus == 0)
        return FAIL_AT(reader->error, place, "no \"Rank\" lines come before these rows; give the whole log");
    if (done.is_unwanted || done.gpus == 1)
        return true;
    int kind = done.name ? kind_in(done.name) : kind_by_content(&done);
    if (kind == NONE && !done.name)
        kind = kind_in(file_stem(reader->path, reader->arena));
    if (kind == NONE)
        return FAIL_AT(reader->error, place,
                       "the log does not show which collective it times; name the file as in all_gather.log");
    EACH (timing, done.rows) {
        timing->kind = (enum collective_kind)kind;
        if (!add_timing(reader, timing))
            return false;
    }
    return true;
}

static bool read_line(const struct reader *reader, struct section *section, char *line, struct place place)
{
    const struct words words = split(line);
    if (words.count < 2 || strcmp(words.items[0], "#") != 0)
        return read_row(reader, section, &words, place);
    const bool is_rank = strcmp(words.items[1], "Rank") == 0;
    const bool is_start = find_word(&words, "starting:") != NONE;
    if ((is_rank || is_start) && !finish_section(reader, section))
        return false;
    if (is_rank)
        read_rank(reader, section, &words);
    if (is_start)
        *section = (struct section){words.items[words.count - 1]};
    if (find_word(&words, "busbw") != NONE) {
        section->has_headings = true;
        section->has_operation = find_word(&words, "redop") != NONE;
        section->has_root = find_word(&words, "root") != NONE;
    }
    return true;
}

static bool read_log(const struct reader *reader, const char *text)
{
    struct section section = {0};
    char *rest = arena_text(reader->arena, text);
    for (struct place place = {reader->path, 1}; rest; place.line++)
        if (!read_line(reader, &section, strsep(&rest, "\n"), place))
            return false;
    return finish_section(reader, &section);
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
                             struct arena *arena, struct error *error)
{
    const struct reader reader = {path, wanted, timings, arena, error};
    const int count_before = timings->count;
    struct file_text text;
    if (!file_read_text(path, &text, arena, error) ||
        !(is_log(text, arena) ? read_log : read_table)(&reader, text.bytes))
        return false;
    return timings->count > count_before ||
           FAIL_AT(error, (struct place){path},
                   "there is no timing on two GPUs or more of \"%s\"; name the GPU with " OPTION("rows"),
                   wanted);
}

const struct timing_kind collective_table_kind = {"a table of collectives (collective, gpus, bytes, time)",
                                                  is_table, calibrate_collectives};
const struct timing_kind nccl_log_kind = {"a log of nccl-tests", is_log, calibrate_collectives};
