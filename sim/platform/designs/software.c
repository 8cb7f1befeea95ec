/* Reads the costs of software, and adds them to the time of a kernel. They work on any design model, since
 * they ask it only how long it takes to stream bytes. */
#include "sim/platform/designs/software.h"

#include <math.h>

#include "sim/platform/designs/model.h"

#define FIELD(name) offsetof(struct software_costs, name)

/* Every field is a double. */
const struct key software_keys[] = {
    {"dispatch", KEY_TIME, FIELD(dispatch_s)},
    {"run_ahead", KEY_TIME, FIELD(run_ahead_s)},
    {"product_factor", KEY_NUMBER, FIELD(product_factor)},
    {"vector_factor", KEY_NUMBER, FIELD(vector_factor)},
    {"accumulation", KEY_NUMBER, FIELD(accumulation)},
    {"cast", KEY_NUMBER, FIELD(cast)},
    {"routing", KEY_NUMBER, FIELD(routing)},
    {"attention_intensity", KEY_NUMBER, FIELD(attention_intensity)},
    {0},
};

struct software_costs software_none(void)
{
    return (struct software_costs){.run_ahead_s = INFINITY, .product_factor = 1, .vector_factor = 1};
}

static double value_of(const struct software_costs *costs, const struct key *key)
{
    return *(const double *)((const char *)costs + key->offset);
}

/* The ranges are wide enough for any use, and narrow enough that every time is finite. */
bool software_finish_reading(struct software_costs *costs, const struct setting *group, struct error *error)
{
    for (const struct key *key = software_keys; key->name; key++) {
        if (!setting_find(group, key->name))
            continue;
        costs->stated_keys |= 1U << (key - software_keys);
        const bool is_factor = key->offset == FIELD(product_factor) || key->offset == FIELD(vector_factor);
        const double least = is_factor ? 0.001 : 0;
        const double most = 1000;
        const double value = value_of(costs, key);
        if (key->type == KEY_NUMBER && (value < least || value > most))
            return FAIL_AT(error, setting_place(group, key->name), "%s is %g; write a number from %g to %g",
                           key->name, value, least, most);
    }
    return true;
}

void software_fill(struct software_costs *costs, const struct software_costs *defaults)
{
    for (const struct key *key = software_keys; key->name; key++)
        if (!(costs->stated_keys >> (key - software_keys) & 1U))
            *(double *)((char *)costs + key->offset) = value_of(defaults, key);
}

static double stream_s(const struct design *design, int64_t bytes)
{
    const struct work work = work_streaming(1, bytes, 0, 8);
    return design->model->time_s(design->parameters, &work);
}

/* The difference of two long streams leaves out the launch and the cache. */
static double s_per_byte(const struct design *design)
{
    const int64_t bytes = INT64_C(1) << 50;
    return (stream_s(design, 2 * bytes) - stream_s(design, bytes)) / (double)bytes;
}

/* The vector factor does not apply to the launch, which is what the same kernel would take for no bytes. */
static double with_factors_s(const struct design *design, const struct work *work, double kernel_s)
{
    const struct software_costs *costs = &design->software;
    if (work->kind == WORK_MACS)
        return costs->product_factor * kernel_s;
    if (costs->vector_factor == 1)
        return kernel_s;
    struct work small = *work;
    small.points = small.input_bytes = 1;
    small.weight_bytes = small.output_bytes = 0;
    const double one_s = design->model->time_s(design->parameters, &small);
    small.points = small.input_bytes = 2;
    const double launch_s =
        fmin(kernel_s, fmax(0, 2 * one_s - design->model->time_s(design->parameters, &small)));
    return launch_s + costs->vector_factor * (kernel_s - launch_s);
}

/* An attention kernel with small tiles goes back to memory so often that the memory sets its rate. */
static double attention_s(const struct design *design, const struct work *work)
{
    const double intensity = design->software.attention_intensity;
    return intensity > 0 && work->layer && work->layer->fusion == FUSION_ATTENTION
               ? 2 * work_executed_macs(work) / intensity * s_per_byte(design)
               : 0;
}

double software_time_s(const struct design *design, const struct work *work)
{
    const struct software_costs *costs = &design->software;
    const double kernel_s = with_factors_s(design, work, design->model->time_s(design->parameters, work));
    const double bytes = costs->accumulation * (double)work->gradient_bytes +
                         costs->cast * (double)work->cast_bytes + costs->routing * (double)work->routed_bytes;
    return fmax(kernel_s, attention_s(design, work)) + (bytes > 0 ? bytes * s_per_byte(design) : 0);
}

/* A least time has no launch in it. */
double software_least_s(const struct design *design, const struct work *work, double kernel_s)
{
    const struct software_costs *costs = &design->software;
    return fmax(attention_s(design, work),
                kernel_s * (work->kind == WORK_MACS ? costs->product_factor : costs->vector_factor));
}
