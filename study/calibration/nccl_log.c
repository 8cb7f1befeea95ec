/* Reads the output of nccl-tests. Older logs do not name their test, so there it is told from the columns,
 * from the ratio of bus bandwidth to algorithm bandwidth, and last from the file's name. Of a row's two
 * times, the first is taken: the one out of place. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/calibration/nccl_ranks.h"

enum { MOST_LINES = 200000, OTHER_TEST = -2 };

/* One run of a test, or several whose lines are mixed. A log may hold several sections. */
struct section {
    const char *name; /* where the log states it */
    bool has_two_names;
    nccl_rank_list ranks;
    bool is_unwanted;
    bool has_headings, has_operation, has_root;
    collective_timing_list rows;
    struct words unfinished; /* a row whose times are still to come */
    struct place unfinished_place;
    /* These are of the last row, which is the largest and so has the most digits. */
    const char *operation;
    bool is_rooted;
    double algorithm_rate, bus_rate, element_bytes;
};

struct log {
    const struct timing_reader *reader;
    struct section section;
    struct place other_test; /* the first row of one that was left out */
    int line_count;          /* of ranks and rows */
};

/* "Rank  0 [Group  0] Pid 112 on HOST device  0 [0x07] A100-SXM4-40GB" */
static void read_rank(const struct timing_reader *reader, struct section *section, const struct words *words)
{
    const int host = words_find(words, "on") + 1;
    const int group = words_find(words, "Group") + 1;
    if (host == 0 || host == words->count)
        return;
    PUSH(reader->arena, &section->ranks,
         (struct nccl_rank){words_number(words, 1), group > 0 ? words_number(words, group) : 0,
                            words->items[host]});
    text_builder device = {0};
    for (int i = host + 1; i < words->count; i++)
        text_printf(&device, reader->arena, " %s", words->items[i]);
    section->is_unwanted |= !row_is_of(text_finish(&device, reader->arena), reader->wanted);
}

/* "size count type [operation] [root] time algbw busbw ...". It stays unfinished until it has all those. */
static void finish_row(const struct timing_reader *reader, struct section *section)
{
    const struct words words = section->unfinished;
    const bool has_operation = words.count > 3 && isalpha((unsigned char)words.items[3][0]);
    const int time = 3 + has_operation + section->has_root;
    const double bytes = words_number(&words, 0);
    if (isnan(words_number(&words, time)) || isnan(words_number(&words, time + 2)))
        return;
    section->unfinished.count = 0;
    if (!(bytes > 0))
        return;
    section->operation = has_operation ? words.items[3] : NULL;
    section->is_rooted = section->has_root && words_number(&words, time - 1) >= 0;
    section->algorithm_rate = words_number(&words, time + 1);
    section->bus_rate = words_number(&words, time + 2);
    section->element_bytes = bytes / words_number(&words, 1);
    PUSH(reader->arena, &section->rows,
         (struct collective_timing){section->unfinished_place,
                                    .bytes = (int64_t)fmin(bytes, 2.0 * MOST_TIMED_BYTES),
                                    .time_s = words_number(&words, time) * 1e-6});
}

static bool check_row_is_finished(const struct log *log)
{
    return log->section.unfinished.count == 0 || FAIL_AT(log->reader->error, log->section.unfinished_place,
                                                         "the row is cut short or broken; remove it");
}

/* Both rates are printed to two decimals. */
static bool has_bus_factor(const struct section *section, double factor)
{
    return fabs(section->bus_rate - factor * section->algorithm_rate) <=
           0.006 * (1 + factor) + 1e-3 * section->bus_rate;
}

/* On many GPUs, the factor (n - 1) / n looks like sendrecv's 1. But a collective with that factor counts only
 * one GPU's part of the elements. */
static int kind_by_content(const struct section *section, int gpus)
{
    enum { WIDEST_ELEMENT = 8 };
    const bool adds = section->operation && !words_include("none*", section->operation);
    if (section->is_rooted)
        return adds ? COLLECTIVE_REDUCE : NONE;
    const double lap = (gpus - 1.0) / gpus;
    const bool has_one_lap = has_bus_factor(section, lap);
    if (adds && has_bus_factor(section, 2 * lap))
        return has_one_lap ? NONE : COLLECTIVE_ALL_REDUCE;
    if (has_bus_factor(section, 1) &&
        !(has_one_lap && (gpus <= WIDEST_ELEMENT || section->element_bytes >= gpus)))
        return section->has_root && section->algorithm_rate > 1 ? OTHER_TEST : NONE;
    if (!has_one_lap)
        return NONE;
    if (adds)
        return COLLECTIVE_REDUCE_SCATTER;
    if (section->has_root) /* then all-gather and all-to-all print the same */
        return NONE;
    return section->has_operation ? COLLECTIVE_ALL_TO_ALL : COLLECTIVE_ALL_GATHER;
}

static int kind_of(const struct timing_reader *reader, const struct section *section, int gpus)
{
    const char *name = section->name ? section->name : file_stem(reader->path, reader->arena);
    if (collective_is_other_test(name))
        return OTHER_TEST;
    const int kind = section->name ? NONE : kind_by_content(section, gpus);
    return kind == NONE ? collective_kind_in(name) : kind;
}

static bool add_rows(struct log *log, const struct section *section, struct nccl_layout layout)
{
    const struct timing_reader *reader = log->reader;
    const struct place place = section->rows.items[0].place;
    const int kind = kind_of(reader, section, layout.gpus);
    if (kind == NONE)
        return FAIL_AT(reader->error, place,
                       "the log does not show which collective it times; name the file as in all_gather.log");
    if (kind == OTHER_TEST) {
        log->other_test = log->other_test.file ? log->other_test : place;
        notes_add(reader->notes, reader->arena,
                  "%s:%d: this test is no collective that marsim fits, and is left out.", place.file,
                  place.line);
        return true;
    }
    if (layout.group_count > 1)
        notes_add(
            reader->notes, reader->arena,
            "%s:%d: %d groups ran side by side. The times are taken as those of one group alone, on %d GPUs.",
            place.file, place.line, layout.group_count, layout.gpus);
    if (layout.run_count > 1)
        notes_add(reader->notes, reader->arena,
                  "%s:%d: the ranks repeat, so these are %d runs on %d GPUs each.", place.file, place.line,
                  layout.run_count, layout.gpus);
    EACH (timing, section->rows) {
        timing->kind = (enum collective_kind)kind;
        timing->gpus = layout.gpus;
        timing->nodes = layout.nodes;
        if (!timing_add(reader, timing))
            return false;
    }
    return true;
}

static bool finish_section(struct log *log)
{
    struct error *error = log->reader->error;
    if (!check_row_is_finished(log))
        return false;
    if (log->section.rows.count == 0)
        return true;
    const struct section section = log->section;
    const struct place place = section.rows.items[0].place;
    log->section = (struct section){0};
    struct nccl_layout layout;
    if (section.ranks.count == 0)
        return FAIL_AT(error, place, "no \"Rank\" lines come before these rows; give the whole log");
    if (!nccl_ranks_lay_out(section.ranks, place, &layout, error))
        return false;
    if (section.has_two_names && layout.run_count > 1)
        return FAIL_AT(error, place,
                       "runs of different tests are mixed before this row; give each a log of its own");
    return section.is_unwanted || layout.gpus == 1 || add_rows(log, &section, layout);
}

static bool read_comment(struct log *log, const struct words *words, struct place place)
{
    struct section *section = &log->section;
    const bool is_rank = words_find(words, "Rank") == 0;
    const bool is_start = words_find(words, "starting:") != NONE;
    const int aggregated = words_find(words, "agg");
    if ((is_rank || is_start) && !finish_section(log))
        return false;
    if (is_rank)
        read_rank(log->reader, section, words);
    if (is_start) {
        const char *name = words->items[words->count - 1];
        section->has_two_names |= section->name && strcmp(section->name, name) != 0;
        section->name = name;
    }
    if (aggregated != NONE && words_number(words, aggregated + 2) > 1)
        notes_add(
            log->reader->notes, log->reader->arena,
            "%s:%d: several collectives were launched as one (agg iters), and each is taken as if alone.",
            place.file, place.line);
    if (words_find(words, "busbw") == NONE)
        return true;
    section->has_headings = true;
    section->has_operation = words_find(words, "redop") != NONE;
    section->has_root = words_find(words, "root") != NONE;
    return words_find(words, "cputime") == NONE ||
           FAIL_AT(log->reader->error, place,
                   "cputime is the time to launch a collective, and not to run it; run the test without -C");
}

static bool read_line(struct log *log, char *line, struct place place)
{
    struct section *section = &log->section;
    struct words words;
    const enum nccl_line_kind kind = nccl_line_read(line, &words);
    if (kind != NCCL_OTHER && ++log->line_count > MOST_LINES)
        return FAIL_AT(log->reader->error, place, "the log is too long; keep it to %d ranks and rows",
                       MOST_LINES);
    if (kind == NCCL_COMMENT)
        return read_comment(log, &words, place);
    if (kind == NCCL_ROW && section->has_headings) {
        if (!check_row_is_finished(log))
            return false;
        section->unfinished = words;
        section->unfinished_place = place;
    }
    for (int i = 0; kind == NCCL_NUMBERS && section->unfinished.count > 0 && i < words.count; i++)
        if (section->unfinished.count < MOST_WORDS)
            section->unfinished.items[section->unfinished.count++] = words.items[i];
    if (section->unfinished.count > 0)
        finish_row(log->reader, section);
    return true;
}

bool nccl_log_read(const struct timing_reader *reader, const char *text)
{
    struct log log = {reader};
    const int count_before = reader->timings->count;
    char *rest = arena_text(reader->arena, text);
    for (struct place place = {reader->path, 1}; rest; place.line++)
        if (!read_line(&log, strsep(&rest, "\n"), place))
            return false;
    return finish_section(&log) && (reader->timings->count > count_before || !log.other_test.file ||
                                    FAIL_AT(reader->error, log.other_test,
                                            "this test, such as sendrecv, alltoallv or hypercube, times no "
                                            "collective that marsim fits; give a log of "
                                            "all_reduce_perf or the like"));
}
