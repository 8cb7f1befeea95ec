/* Each mapping is simulated in an arena that is cleared for the next, so memory does not grow with their
 * number. An optimiser waits for each answer before it asks again, so each is flushed at once. */
#include "cli/commands/simulate_many.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/setting_json.h"
#include "study/printable.h"
#include "study/report/formats/formats.h"
#include "study/report/views/comparison.h"
#include "study/report/views/result/result.h"
#include "study/scenario/scenario.h"
#include "study/summary.h"

enum { MOST_LINE_BYTES = 16 << 20 };

/* The problem for mappings that train is read when the first one comes. */
struct problems {
    struct problem plain, training;
    bool has_training;
};

/* Returns NULL on failure. */
static const struct problem *problem_for(const struct call *call, struct problems *problems,
                                         const struct setting *settings, struct error *error)
{
    if (!mapping_settings_train(settings))
        return settings ? &problems->plain : NULL;
    problems->has_training =
        problems->has_training ||
        problem_for_training(&call->request, &problems->plain, &problems->training, call->arena, error);
    return problems->has_training ? &problems->training : NULL;
}

/* `settings` is NULL where the mapping could not be read, and `error` then says why. The answer borrows
 * `error`. What it rests on is added to `basis`, unless that is NULL. */
static struct compared_mapping simulate_one(const struct call *call, struct problems *problems,
                                            const struct setting *settings, struct basis *basis,
                                            struct arena *scratch, struct error *error)
{
    struct result result;
    const struct problem *shared = problem_for(call, problems, settings, error);
    struct problem problem = shared ? *shared : (struct problem){0};
    problem.mapping_settings = settings;
    if (!shared || !problem_read_work(&call->request, &problem, scratch, error) ||
        !request_solve(&call->request, &problem, &result, scratch, error))
        return (struct compared_mapping){.metrics = metrics_unknown(), .error = error};
    if (basis)
        basis_add_mapping(basis, result.evaluation->mapping, call->arena);
    return (struct compared_mapping){.metrics = result.metrics};
}

/* The same for the mappings of a scenario's jobs. It adds the figures or the error to `answer`, and the jobs.
 */
static void simulate_jobs(const struct call *call, struct problem problem, const struct setting *settings,
                          struct report *answer, struct error *error)
{
    struct result result;
    problem.scenario = settings ? scenario_remap(problem.scenario, settings, answer->arena, error) : NULL;
    if (!problem.scenario || !request_solve(&call->request, &problem, &result, answer->arena, error)) {
        record_compared(answer->data,
                        &(struct compared_mapping){.metrics = metrics_unknown(), .error = error});
        return;
    }
    record_compared(answer->data, &(struct compared_mapping){.metrics = result.metrics});
    view_jobs(answer, &result);
}

/* Having no answer is a result. Any other failure ends the command. */
static bool compare_files(const struct call *call, struct problems *problems, name_list paths,
                          struct error *error)
{
    compared_list mappings = {0};
    struct basis basis = {0};
    EACH (path, paths) {
        struct arena scratch = {0};
        struct compared_mapping mapping = simulate_one(
            call, problems, setting_read_file_or_json(*path, &scratch, error), &basis, &scratch, error);
        arena_free(&scratch);
        if (mapping.error && error->kind != ERROR_NO_ANSWER)
            return false;
        mapping.name = *path;
        mapping.error = mapping.error ? COPY_ARRAY(call->arena, struct error, error, 1) : NULL;
        PUSH(call->arena, &mappings, mapping);
    }
    view_comparison(call->report, problems->has_training ? &problems->training : &problems->plain, mappings,
                    &basis);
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

static void answer_line(const struct call *call, struct problems *problems, struct file_text line, int number,
                        struct arena *scratch)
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
    if (problems->plain.scenario) {
        simulate_jobs(call, problems->plain, settings, answer, &error);
    } else {
        const struct compared_mapping mapping = simulate_one(call, problems, settings, NULL, scratch, &error);
        record_compared(answer->data, &mapping);
    }
    fputs(json_line(json_of(answer->data), scratch), stdout);
    fflush(stdout);
}

/* A failed write ends the loop and stays in the stream, for main to report. */
static bool answer_lines(const struct call *call, struct problems *problems, struct error *error)
{
    struct arena scratch = {0};
    struct file_text line;
    const name_list notes = problem_notes(&problems->plain, call->arena);
    EACH (note, notes)
        fprintf(stderr, "Note: %s\n", text_printable(request_spell(*note, call->arena), call->arena));
    for (int number = 0; !ferror(stdout) && read_line(&line, &scratch); arena_clear(&scratch)) {
        number += number < INT_MAX;
        if ((int64_t)strspn(line.bytes, " \t\r") < line.size)
            answer_line(call, problems, line, number, &scratch);
    }
    arena_free(&scratch);
    return !ferror(stdin) || FAIL(error, ERROR_SYSTEM, "cannot read standard input: %s", strerror(errno));
}

bool simulate_many(struct call *call, name_list mappings, struct error *error)
{
    EACH (value, call->request.values)
        if (value->key->file == FILE_WRITTEN)
            return FAIL(error, ERROR_INPUT, OPTION("%s") " is of one mapping; give one file with -m",
                        value->key->name);
    if (mappings.count > 1 && names_contain(mappings, "-"))
        return FAIL(error, ERROR_INPUT, "-m - takes all mappings from standard input; give no other -m");
    struct problems problems = {0};
    request_forget(&call->request, request_key("mapping"));
    if (!call_read_problem(call, &problems.plain, error))
        return false;
    return mappings.count > 1 ? compare_files(call, &problems, mappings, error)
                              : answer_lines(call, &problems, error);
}
