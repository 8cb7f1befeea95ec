/* Each trial is a request: its row's, with its contender's keys and its seed. Requests that read the same as
 * command lines are the same search, and are solved once, in a worker. */
#include "study/experiment/trials.h"

#include <inttypes.h>
#include <string.h>

#include "sim/base/workers.h"

struct distinct_search {
    const struct experiment_row *row;
    const struct contender *contender;
    int64_t seed;
    const struct summary *summary; /* NULL until it has ended */
};

struct runner {
    bool is_quick;
    LIST(struct distinct_search) searches;
    struct table known; /* searches, by their command lines */
    int_list trials;    /* the search of each, in the order of experiments, rows, contenders and seeds */
    int ended_count;
    struct arena *arena;
};

static void set_number(struct request *request, const char *key, int64_t number, struct arena *arena)
{
    const struct request_value value = {request_key(key), arena_printf(arena, "%" PRId64, number)};
    request_set(request, value, arena, &(struct error){0}); /* it was checked as it was read */
}

static struct request request_of(const struct runner *runner, const struct distinct_search *search,
                                 struct arena *arena)
{
    struct request request = contender_request(search->contender, search->row, arena);
    set_number(&request, "seed", search->seed, arena);
    if (runner->is_quick && search->contender->quick_budget > 0)
        set_number(&request, "budget", search->contender->quick_budget, arena);
    request.worker_count = 1;
    return request;
}

static int seed_count(const struct runner *runner, const struct contender *contender)
{
    return runner->is_quick ? 1 : contender->seeds.count;
}

static void add_trials(struct runner *runner, const struct experiment_row *row,
                       const struct contender *contender)
{
    struct arena scratch = {0};
    for (int i = 0; i < seed_count(runner, contender); i++) {
        const struct distinct_search search = {row, contender, contender->seeds.items[i]};
        const struct request request = request_of(runner, &search, &scratch);
        const char *line = names_join(request_words(&request, ~0U, &scratch), "\n", &scratch);
        if (table_get_text(&runner->known, line) == NONE) {
            table_put_text(&runner->known, runner->arena, line, runner->searches.count);
            PUSH(runner->arena, &runner->searches, search);
        }
        PUSH(runner->arena, &runner->trials, table_get_text(&runner->known, line));
    }
    arena_free(&scratch);
}

/* That a method finds nothing that fits is a result of the experiment, and no failure. */
static bool solve_search(void *context, int item, struct message *message, struct arena *arena,
                         struct error *error)
{
    const struct runner *runner = context;
    const struct distinct_search *search = &runner->searches.items[item];
    const struct request request = request_of(runner, search, arena);
    struct result result;
    const bool solved = request_solve(&request, &search->row->problem, &result, arena, error);
    const struct summary summary = solved ? summary_of(&result, arena) : summary_of_failure(error, arena);
    const char *line = summary_line(&summary, item, arena);
    *message = (struct message){line, (int64_t)strlen(line) + 1};
    return solved || error->kind == ERROR_NO_ANSWER;
}

static bool keep_summary(void *context, int item, const struct worker_result *result, struct error *error)
{
    struct runner *runner = context;
    struct distinct_search *search = &runner->searches.items[item];
    if (result->error) {
        *error = *result->error;
        error_add_subject(error, search->contender->place, "on \"%s\" with seed %" PRId64, search->row->name,
                          search->seed);
        return false;
    }
    struct summary *summary = NEW(runner->arena, struct summary);
    summary_read_line(result->message.bytes, summary, &item, runner->arena);
    search->summary = summary;
    runner->ended_count++;
    return true;
}

/* `next` is where the experiment's trials begin in the runner's, and is moved past them. */
static void gather(const struct runner *runner, const struct experiment *experiment, int *next,
                   struct experiment_results *results)
{
    const int count = experiment->rows.count * experiment->contenders.count;
    trial_list *trials = NEW_ARRAY(runner->arena, trial_list, count);
    bool is_finished = true;
    for (int i = 0; i < count; i++) {
        const struct contender *contender = &experiment->contenders.items[i % experiment->contenders.count];
        for (int seed = 0; seed < seed_count(runner, contender); seed++) {
            const struct distinct_search *search = &runner->searches.items[runner->trials.items[(*next)++]];
            is_finished = is_finished && search->summary;
            if (is_finished)
                PUSH(runner->arena, &trials[i], (struct trial){search->seed, *search->summary});
        }
    }
    if (is_finished)
        PUSH(runner->arena, &results->finished,
             (struct experiment_result){experiment, trials, runner->is_quick});
}

bool trials_run(experiment_list experiments, const struct request *request,
                struct experiment_results *results, struct arena *arena, struct error *error)
{
    struct runner runner = {request->is_quick, .arena = arena};
    EACH (experiment, experiments)
        EACH (row, experiment->rows)
            EACH (contender, experiment->contenders)
                add_trials(&runner, row, contender);
    const struct worker_batch batch = {
        runner.searches.count, (int)request->worker_count, &runner,       solve_search,
        keep_summary,          request->search.monitor,    "Reproducing", "searches"};
    const bool ran = workers_run(&batch, arena, error) != NULL;
    *results = (struct experiment_results){.search_count = runner.ended_count};
    int next = 0;
    EACH (experiment, experiments)
        gather(&runner, experiment, &next, results);
    return ran;
}
