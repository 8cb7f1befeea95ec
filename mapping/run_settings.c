#include "mapping/run_settings.h"

#include "mapping/schedule/schedule.h"
#include "sim/base/number.h"

const char *const mode_names[] = {"inference", "training", NULL};
const char *const optimizer_names[] = {"adam", "momentum", "sgd", NULL};

enum { DEFAULT_BUCKET_BYTES = 25000000, STATE_BITS = 32 };

struct run_settings run_settings_default(void)
{
    return (struct run_settings){MODE_INFERENCE, 1, .schedule = &schedules[0],
                                 .bucket_bytes = DEFAULT_BUCKET_BYTES};
}

/* `bits` for each weight; capped, so that sums of a few stay within 64 bits. */
static int64_t bytes_for(const struct workload *workload, int64_t weight_bytes, int bits)
{
    const int own_bits = workload->dtype->bits;
    int64_t bytes = 0;
    if (!checked_multiply(weight_bytes / own_bits, bits, &bytes) || bytes > INT64_MAX / 16)
        return INT64_MAX / 16;
    return bytes + divide_up(weight_bytes % own_bits * bits, own_bits);
}

int64_t training_gradient_bytes(const struct run_settings *run_settings, const struct workload *workload,
                                int64_t weight_bytes)
{
    return bytes_for(workload, weight_bytes,
                     (run_settings->gradient_dtype ? run_settings->gradient_dtype : workload->dtype)->bits);
}

/* Moments are kept in fp32, and so is a master copy of narrower weights. */
int64_t training_optimizer_bytes(const struct run_settings *run_settings, const struct workload *workload,
                                 int64_t weight_bytes)
{
    static const int moments[] = {[OPTIMIZER_ADAM] = 2, [OPTIMIZER_MOMENTUM] = 1, [OPTIMIZER_SGD] = 0};
    const int values = moments[run_settings->optimizer] + (workload->dtype->bits < STATE_BITS);
    return bytes_for(workload, weight_bytes, values * STATE_BITS);
}

/* It reads weights, gradients and state, and writes weights and state. */
double training_update_s(const struct run_settings *run_settings, const struct workload *workload,
                         const struct design *design, int64_t weight_bytes)
{
    const int64_t kept_bytes = weight_bytes + training_optimizer_bytes(run_settings, workload, weight_bytes);
    struct work work = {
        .kind = WORK_VECTOR,
        .row_stride = 1,
        .column_stride = 1,
        .points = bytes_for(workload, weight_bytes, 8),
        .input_bytes = kept_bytes + training_gradient_bytes(run_settings, workload, weight_bytes),
        .output_bytes = kept_bytes,
        .element_bits = workload->dtype->bits,
    };
    for (int role = 0; role < ROLE_COUNT; role++)
        work.extents[role] = role == ROLE_BATCH ? work.points : 1;
    return design_time_s(design, &work);
}
