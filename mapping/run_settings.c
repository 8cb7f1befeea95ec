/* The names and defaults of the run settings. */
#include "mapping/run_settings.h"

#include "mapping/schedule/schedule.h"

const char *const mode_names[] = {"inference", "training", NULL};
const char *const optimizer_names[] = {"adam", "momentum", "sgd", NULL};

enum { DEFAULT_BUCKET_BYTES = 25000000 };

struct run_settings run_settings_default(void)
{
    return (struct run_settings){MODE_INFERENCE, 1, .schedule = &schedules[0],
                                 .bucket_bytes = DEFAULT_BUCKET_BYTES};
}
