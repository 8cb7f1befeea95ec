/* Each point is solved in a worker, which answers with the point's line of the results file. The report is
 * made from those lines, so it is the same whether they are fresh or were read back. */
#include "study/sweep/run.h"

#include <string.h>

#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "study/sweep/line.h"
#include "study/sweep/offers.h"

struct runner {
    struct sweep_setup *setup;
    const struct sweep_file *file;
    int_list points; /* still to do */
    struct arena *arena;
    struct offerer offerer; /* each worker changes its own copy */
};

/* Names the limits that the figures miss, as the user wrote them; or returns NULL. */
static const char *missed_limits(const struct limits *limits, const struct metrics *metrics,
                                 struct arena *arena)
{
    name_list missed = {0};
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        struct limits one = {0};
        one.of[kind] = limits->of[kind];
        if (limits_overshoot(&one, metrics) > 0)
            PUSH(arena, &missed, request_spell(one.of[kind].place.file, arena));
    }
    return missed.count > 0 ? arena_printf(arena, "misses %s", names_join(missed, " and ", arena)) : NULL;
}

/* Only a failure of the system fails the sweep. Any other is the point's answer. */
static bool solve_point(void *context, int item, struct message *message, struct arena *arena,
                        struct error *error)
{
    struct runner *runner = context;
    const int point = runner->points.items[item];
    struct request request;
    struct problem problem;
    struct result result;
    bool solved = sweep_build_point(runner->setup, point, &request, &problem, arena, error) &&
                  problem_read_work(&request, &problem, arena, error);
    request.worker_count = max_int64(1, request.worker_count / runner->points.count);
    request.search.monitor = (struct monitor){0};
    solved = solved && request_solve(&request, &problem, &result, arena, error);
    if (!solved && error->kind == ERROR_SYSTEM)
        return false;
    struct summary summary = solved ? summary_of(&result, arena) : summary_of_failure(error, arena);
    if (!solved && problem.mapping) /* a machine has its cost even where the mapping does not fit */
        metrics_add_machine(&summary.metrics, problem.platform,
                            mapping_built_designs(problem.mapping, arena));
    if (solved)
        summary.error = missed_limits(&request.search.limits, &summary.metrics, arena);
    json_t *root = summary_json(&summary, point, arena);
    const struct basis basis = solved ? basis_of(&result, arena) : (struct basis){0};
    json_object_set_new(root, BASIS_KEY, basis_json(&basis, arena));
    json_t *offers = json_array();
    json_object_set_new(root, OFFERS_KEY, offers);
    const bool made = !summary.mapping_text ||
                      offers_make(&runner->offerer, point, summary.mapping_text, offers, arena, error);
    const char *line = json_line(root, arena);
    *message = (struct message){line, (int64_t)strlen(line) + 1};
    return made;
}

static bool keep_point(void *context, int item, const struct worker_result *result, struct error *error)
{
    const struct runner *runner = context;
    if (result->error) {
        *error = *result->error;
        error_add_subject(error, (struct place){0}, "at point %d", runner->points.items[item]);
        return false;
    }
    json_t *root = json_loads(result->message.bytes, 0, NULL);
    const bool is_taken = sweep_take_line(&runner->setup->sweep, runner->setup->shard, root,
                                          (struct place){0}, runner->arena, error);
    struct arena scratch = {0};
    const char *line = json_line(root, &scratch);
    const bool is_kept = is_taken
                             ? sweep_file_append(runner->file, line, error)
                             : FAIL(error, ERROR_SYSTEM, "point %d has no finite latency; please report this",
                                    runner->points.items[item]);
    arena_free(&scratch);
    return is_kept;
}

bool sweep_run(struct sweep_setup *setup, const struct sweep_file *file, struct arena *arena,
               struct error *error)
{
    struct runner runner = {
        setup, file, sweep_points_to_do(&setup->sweep, setup->shard, arena), arena, {setup, .arena = arena}};
    const struct worker_batch batch = {runner.points.count,
                                       (int)setup->request.worker_count,
                                       &runner,
                                       solve_point,
                                       keep_point,
                                       setup->request.search.monitor,
                                       "Sweeping",
                                       "points",
                                       .drops_messages = true};
    return workers_run(&batch, arena, error) != NULL;
}
