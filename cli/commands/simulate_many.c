/* An optimiser waits for each answer before it asks again, so each is flushed at once. */
#include "cli/commands/simulate_many.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "cli/evaluator.h"
#include "sim/base/text.h"
#include "sim/io/setting_json.h"
#include "study/printable.h"
#include "study/report/formats/formats.h"
#include "study/summary.h"

enum { MOST_LINE_BYTES = 16 << 20 };

/* Having no answer is a result. Any other failure ends the command. */
static bool compare_files(const struct call *call, struct evaluator *evaluator, name_list paths,
                          struct error *error)
{
    compared_list mappings = {0};
    struct basis basis = {0};
    EACH (path, paths) {
        struct arena scratch = {0};
        const struct setting *settings = request_read_settings(&call->request, *path, &scratch, error);
        struct compared_mapping mapping = evaluator_time(evaluator, settings, &basis, &scratch, error);
        arena_free(&scratch);
        if (mapping.error && error->kind != ERROR_NO_ANSWER)
            return false;
        mapping.name = *path;
        mapping.error = mapping.error ? COPY_ARRAY(call->arena, struct error, error, 1) : NULL;
        PUSH(call->arena, &mappings, mapping);
    }
    view_comparison(call->report, evaluator->has_training ? &evaluator->training : &evaluator->plain,
                    mappings, &basis);
    call_print(call);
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

static void answer_line(struct evaluator *evaluator, struct file_text line, int number, struct arena *scratch)
{
    const struct place place = {"stdin", number};
    const struct setting *settings = NULL;
    struct error error = {0};
    if (line.size > MOST_LINE_BYTES)
        error_set_at(&error, place, "the line is too long; keep it under %d MiB", MOST_LINE_BYTES >> 20);
    else
        settings = setting_read_json(line, place, scratch, &error);
    struct report *answer = report_create(true, scratch);
    record_integer(answer->data, "line", NULL, number);
    evaluator_answer(evaluator, settings, answer, &error);
    fputs(json_line(json_of(answer->data), scratch), stdout);
    fflush(stdout);
}

/* A failed write ends the loop and stays in the stream, for main to report. */
static bool answer_lines(const struct call *call, struct evaluator *evaluator, struct error *error)
{
    struct arena scratch = {0};
    struct file_text line;
    const name_list notes = problem_notes(&evaluator->plain, call->arena);
    EACH (note, notes)
        fprintf(stderr, "Note: %s\n", text_printable(request_spell(*note, call->arena), call->arena));
    for (int number = 0; !ferror(stdout) && read_line(&line, &scratch); arena_clear(&scratch)) {
        number += number < INT_MAX;
        if ((int64_t)strspn(line.bytes, " \t\r") < line.size)
            answer_line(evaluator, line, number, &scratch);
    }
    arena_free(&scratch);
    return !ferror(stdin) || FAIL(error, ERROR_SYSTEM, "cannot read standard input: %s", strerror(errno));
}

bool simulate_many(struct call *call, name_list mappings, struct error *error)
{
    struct evaluator evaluator;
    if (!evaluator_open(&evaluator, call, error))
        return false;
    if (mappings.count > 1)
        return compare_files(call, &evaluator, mappings, error);
    return call->is_for_library
               ? FAIL(error, ERROR_INPUT,
                      "the library has no standard input; load a problem, and evaluate its mappings")
               : answer_lines(call, &evaluator, error);
}
