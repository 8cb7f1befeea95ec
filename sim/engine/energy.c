/* Sums power x time for accelerators and links, the energy that compute tasks state, and energy per bit x
 * bits for the traffic. */
#include "sim/engine/energy.h"

#include <limits.h>
#include <math.h>

#include "sim/base/number.h"

static struct energy design_energy(const struct design *design, double compute_s, double latency_s)
{
    const double compute_j = add_stated(0, design->power_w) * compute_s;
    const double idle_j = add_stated(0, design->idle_power_w) * fmax(0, latency_s - compute_s);
    return (struct energy){compute_j, idle_j, 0, compute_j + idle_j, design_states_energy(design)};
}

static struct energy accelerator_energy(const struct platform *platform, int accelerator, int chosen,
                                        const struct timeline *timeline)
{
    const double compute_s = timeline->accelerators[accelerator].compute_s;
    if (chosen == UNBUILT)
        return (struct energy){0};
    if (chosen != NONE)
        return design_energy(&platform->designs.items[chosen], compute_s, timeline->latency_s);
    struct energy least = {.total_j = INFINITY};
    EACH (design, platform->nodes.items[accelerator].designs) {
        const struct energy energy =
            design_energy(&platform->designs.items[*design], compute_s, timeline->latency_s);
        if (energy.total_j < least.total_j)
            least = energy;
    }
    return least;
}

static double links_energy_j(const struct platform *platform, const int *designs,
                             const struct timeline *timeline)
{
    double energy_j = NAN;
    struct arena scratch = {0};
    const bool *is_left_out = platform_unbuilt_links(platform, designs, &scratch);
    for (int l = 0; l < platform->links.count; l++)
        energy_j = add_stated(energy_j, platform->links.items[l].power_w *
                                            (is_left_out && is_left_out[l] ? 0 : timeline->latency_s));
    arena_free(&scratch);
    for (int channel = 0; channel < platform_channel_count(platform); channel++) {
        const double bits = CHAR_BIT * (double)timeline->channels[channel].bytes;
        energy_j = add_stated(energy_j, channel_link(platform, channel)->joules_per_bit * bits);
    }
    return energy_j;
}

static double task_energy_j(const struct task *task)
{
    return task->kind == TASK_COMPUTE ? task->compute.energy_j : 0;
}

/* Of a replay that was cut short, only the runs that ended count. It must have kept them all. */
static double work_energy_j(const struct task_graph *graph, const struct timeline *timeline)
{
    double energy_j = 0;
    if (timeline->was_cut_short)
        for (int run = 0; run < timeline->run_count; run++)
            energy_j += task_energy_j(&graph->tasks.items[timeline->runs[run].task]);
    else
        for (int task = 0; task < graph->tasks.count; task++)
            energy_j += task_energy_j(&graph->tasks.items[task]) * task_repeats(graph, task);
    return energy_j;
}

struct energy energy_of(const struct platform *platform, const int *designs, const struct task_graph *graph,
                        const struct timeline *timeline)
{
    const double link_j = links_energy_j(platform, designs, timeline);
    const double work_j = work_energy_j(graph, timeline);
    struct energy sum = {
        .compute_j = work_j, .link_j = add_stated(0, link_j), .is_known = !isnan(link_j) || work_j > 0};
    for (int i = 0; i < platform->accelerator_count; i++) {
        const struct energy part = accelerator_energy(platform, i, designs ? designs[i] : NONE, timeline);
        sum.compute_j += part.compute_j;
        sum.idle_j += part.idle_j;
        sum.is_known |= part.is_known;
    }
    sum.total_j = sum.compute_j + sum.idle_j + sum.link_j;
    return sum;
}
