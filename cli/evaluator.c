/* Each mapping is simulated in an arena of the caller's, so memory does not grow with their number. */
#include "cli/evaluator.h"

#include "study/report/views/result/result.h"
#include "study/scenario/scenario.h"

bool evaluator_open(struct evaluator *evaluator, struct call *call, struct error *error)
{
    EACH (value, call->request.values)
        if (value->key->file == FILE_WRITTEN)
            return FAIL(error, ERROR_INPUT, OPTION("%s") " is of one mapping; give one file with -m",
                        value->key->name);
    const name_list mappings = request_texts(&call->request, "mapping", call->arena);
    if (mappings.count > 1 && names_contain(mappings, "-"))
        return call->is_for_library
                   ? FAIL(error, ERROR_INPUT,
                          "a problem takes its mappings one by one; leave them out of its request")
                   : FAIL(error, ERROR_INPUT,
                          "-m - takes all mappings from standard input; give no other -m");
    *evaluator = (struct evaluator){call};
    request_forget(&call->request, request_key("mapping"));
    return call_read_problem(call, &evaluator->plain, error);
}

/* Returns NULL on failure. */
static const struct problem *problem_for(struct evaluator *evaluator, const struct setting *settings,
                                         struct error *error)
{
    const struct call *call = evaluator->call;
    if (!mapping_settings_train(settings))
        return settings ? &evaluator->plain : NULL;
    evaluator->has_training =
        evaluator->has_training ||
        problem_for_training(&call->request, &evaluator->plain, &evaluator->training, call->arena, error);
    return evaluator->has_training ? &evaluator->training : NULL;
}

struct compared_mapping evaluator_time(struct evaluator *evaluator, const struct setting *settings,
                                       struct basis *basis, struct arena *scratch, struct error *error)
{
    const struct call *call = evaluator->call;
    struct result result;
    const struct problem *shared = problem_for(evaluator, settings, error);
    struct problem problem = shared ? *shared : (struct problem){0};
    problem.mapping_settings = settings;
    if (!shared || !problem_read_work(&call->request, &problem, scratch, error) ||
        !request_solve(&call->request, &problem, &result, scratch, error))
        return (struct compared_mapping){.metrics = metrics_unknown(), .error = error};
    if (basis)
        basis_add_mapping(basis, result.evaluation->mapping, call->arena);
    return (struct compared_mapping){.metrics = result.metrics};
}

bool evaluator_answer(struct evaluator *evaluator, const struct setting *settings, struct report *answer,
                      struct error *error)
{
    struct problem problem = evaluator->plain;
    if (!problem.scenario) {
        const struct compared_mapping mapping =
            evaluator_time(evaluator, settings, NULL, answer->arena, error);
        record_compared(answer->data, &mapping);
        return !mapping.error;
    }
    struct result result;
    problem.scenario = settings ? scenario_remap(problem.scenario, settings, answer->arena, error) : NULL;
    if (!problem.scenario ||
        !request_solve(&evaluator->call->request, &problem, &result, answer->arena, error)) {
        record_compared(answer->data,
                        &(struct compared_mapping){.metrics = metrics_unknown(), .error = error});
        return false;
    }
    record_compared(answer->data, &(struct compared_mapping){.metrics = result.metrics});
    view_jobs(answer, &result);
    return true;
}
