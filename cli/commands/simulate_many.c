/* Each mapping is simulated in an arena that is cleared for the next, so memory does not grow with their
 * number. An optimiser waits for each answer before it asks again, so each is flushed at once. */
#include "cli/commands/simulate_many.h"

#include <errno.h>
#include <string.h>

#include "cli/asked.h"
#include "mapping/file/file.h"
#include "sim/base/text.h"
#include "sim/io/setting_json.h"
#include "study/report/views/comparison.h"

enum { MOST_LINE_BYTES = 16 << 20 };

static bool simulate_one(const struct call *call, const struct mapping *mapping, struct digest *digest,
                         struct arena *scratch, struct error *error)
{
    const struct replay_options options = asked_replay_options(&call->arguments);
    struct evaluation simulation;
    if (!mapping_evaluate(mapping, &(struct evaluation_options){EVALUATE_ALL, options}, &simulation, scratch,
                          error))
        return false;
    *digest = digest_of(digest->name, &simulation);
    return true;
}

/* Having no answer is a result; any other failure ends the command. */
static bool add_digest(const struct call *call, const char *path, digest_list *digests, struct error *error)
{
    struct arena scratch = {0};
    struct digest digest = {path};
    const struct mapping *mapping =
        mapping_read(path, call->inputs.workload, call->inputs.platform, &scratch, error);
    if (!mapping || !simulate_one(call, mapping, &digest, &scratch, error))
        digest.error = COPY_ARRAY(call->arena, struct error, error, 1);
    arena_free(&scratch);
    PUSH(call->arena, digests, digest);
    return !digest.error || error->kind == ERROR_NO_ANSWER;
}

static bool compare_files(const struct call *call, struct error *error)
{
    digest_list digests = {0};
    EACH (path, call->arguments.values[OPTION_MAPPING]) {
        if (strcmp(*path, "-") == 0)
            return FAIL(error, ERROR_INPUT, "-m - takes all mappings from standard input; give no other -m");
        if (!add_digest(call, *path, &digests, error))
            return false;
    }
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_comparison(root, call->inputs.workload, call->inputs.platform, digests);
        record_print(root, call->page);
    } else {
        report_comparison(call->page, call->inputs.workload, call->inputs.platform, digests);
    }
    return true;
}

/* Of a line that is too long, one byte more than the limit is kept. False at the end of the input. */
static bool read_line(struct file_text *line, struct arena *arena)
{
    text_builder text = {0};
    int byte = 0;
    while ((byte = getchar()) != EOF && byte != '\n')
        if (text.count <= MOST_LINE_BYTES)
            PUSH(arena, &text, (char)byte);
    const int size = text.count;
    const char *start = text_finish(&text, arena);
    line->bytes = start;
    if (size <= MOST_LINE_BYTES)
        text_skip(&line->bytes, "\xEF\xBB\xBF"); /* a byte-order mark */
    line->size = size - (line->bytes - start);
    return byte != EOF || size > 0;
}

static bool simulate_line(const struct call *call, struct file_text line, struct place place,
                          struct digest *digest, struct arena *scratch, struct error *error)
{
    if (line.size > MOST_LINE_BYTES)
        return FAIL_AT(error, place, "the line is too long; keep it under %d MiB", MOST_LINE_BYTES >> 20);
    const struct setting *root = setting_read_json(line, place, scratch, error);
    const struct mapping *mapping =
        root ? mapping_from_settings(root, call->inputs.workload, call->inputs.platform, scratch, error)
             : NULL;
    return mapping && simulate_one(call, mapping, digest, scratch, error);
}

static void answer_line(const struct call *call, struct file_text line, int number, struct arena *scratch)
{
    struct error error = {0};
    struct digest digest = {0};
    if (!simulate_line(call, line, (struct place){"stdin", number}, &digest, scratch, &error))
        digest.error = &error;
    struct record root = record_create(scratch);
    record_integer(root, "line", number);
    record_digest(root, &digest);
    fputs(record_line(root), call->page->stream);
    fflush(call->page->stream);
}

/* A failed write ends the loop and stays in the stream, for main to report. */
static bool answer_lines(const struct call *call, struct error *error)
{
    struct arena scratch = {0};
    struct file_text line;
    for (int number = 0; !ferror(call->page->stream) && read_line(&line, &scratch); arena_clear(&scratch)) {
        number += number < INT_MAX;
        if ((int64_t)strspn(line.bytes, " \t\r") < line.size)
            answer_line(call, line, number, &scratch);
    }
    arena_free(&scratch);
    return !ferror(stdin) || FAIL(error, ERROR_SYSTEM, "cannot read standard input: %s", strerror(errno));
}

bool simulate_many(const struct call *call, struct error *error)
{
    static const enum option_id files[] = {OPTION_TASKS, OPTION_TRACE, OPTION_HTML};
    for (int i = 0; i < LENGTH(files); i++)
        if (argument_given(&call->arguments, files[i]))
            return FAIL(error, ERROR_INPUT, "%s is of one mapping; give one file with -m",
                        option_flag(files[i], call->arena));
    return (call->arguments.values[OPTION_MAPPING].count > 1 ? compare_files : answer_lines)(call, error);
}
