#include "cli/asked.h"

#include <string.h>

#include "sim/base/workers.h"
#include "study/shipped.h"

enum { DEFAULT_SEED = 1 };

int asked_worker_count(const struct arguments *arguments)
{
    return (int)argument_number(arguments, OPTION_JOBS, workers_available());
}

struct platform_options asked_platform_options(const struct arguments *arguments, struct arena *arena)
{
    const enum option_id gpu = argument_given(arguments, OPTION_GPU) ? OPTION_GPU : OPTION_FITTED_GPU;
    return (struct platform_options){argument_text(arguments, gpu), shipped_design_folder(arena)};
}

struct workload_options asked_workload_options(const struct arguments *arguments)
{
    return (struct workload_options){
        .batch = argument_number(arguments, OPTION_BATCH, 0),
        .dtype = argument_text(arguments, OPTION_DTYPE),
        .until = argument_text(arguments, OPTION_UNTIL),
        .profile_batch = argument_number(arguments, OPTION_PROFILE_BATCH, 0),
        .sizes = arguments->values[OPTION_DIM],
        .sequence = argument_number(arguments, OPTION_SEQUENCE, 0),
        .decodes = argument_given(arguments, OPTION_DECODE),
        .attention = (enum attention)(argument_number(arguments, OPTION_ATTENTION, NONE) + ATTENTION_FUSED),
    };
}

struct replay_options asked_replay_options(const struct arguments *arguments)
{
    return (struct replay_options){
        .detail = (enum detail)argument_number(arguments, OPTION_DETAIL, DETAIL_AUTO),
        .is_plain = argument_given(arguments, OPTION_PLAIN),
    };
}

struct search_options asked_search_options(const struct arguments *arguments)
{
    const struct replay_options replay_options = asked_replay_options(arguments);
    struct search_options options = {
        .method = argument_text(arguments, OPTION_METHOD),
        .seed = argument_number(arguments, OPTION_SEED, DEFAULT_SEED),
        .budget = argument_number(arguments, OPTION_BUDGET, 0),
        .worker_count = asked_worker_count(arguments),
        .replay = replay_options,
        .trains = argument_given(arguments, OPTION_TRAIN),
        .objective = argument_text(arguments, OPTION_OBJECTIVE),
    };
    EACH (name, arguments->values[OPTION_WITHOUT])
        for (int feature = 0; feature < FEATURE_COUNT; feature++)
            options.without[feature] |= strcmp(*name, feature_names[feature]) == 0;
    return options;
}
