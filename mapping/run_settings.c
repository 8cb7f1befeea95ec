/* The names and defaults of the run settings. */
#include "mapping/run_settings.h"

#include "mapping/schedule/schedule.h"
#include "sim/base/number.h"

const char *const mode_names[] = {"inference", "training", NULL};
const char *const optimizer_names[] = {"adam", "momentum", "sgd", NULL};

struct run_settings run_settings_default(const struct stack *stack)
{
    return (struct run_settings){MODE_INFERENCE, 1, .schedule = &schedules[0],
                                 .bucket_bytes = stack->bucket_bytes,
                                 .gradient_dtype = stack->gradient_dtype};
}

int zero_group_size(const struct run_settings *run_settings, int holders)
{
    return (int)greatest_divisor(holders, run_settings->zero_group);
}
