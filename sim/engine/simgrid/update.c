/* The share of flows that a change reaches is sampled now and then, by union-find over their channels. */
#include "sim/engine/simgrid/update.h"

#include "sim/base/sets.h"

/* The whole way's costs, in those of the selective way, as measured on rings and fat trees. */
#define WHOLE_SOLUTION 0.55
#define WHOLE_STEP_A_FLOW 0.2

/* About 10 ms, which is what a new start costs. */
#define START_COST 5e5

enum { FIRST_SOLUTIONS_A_SAMPLE = 16, SOLUTIONS_A_SAMPLE = 256 };

/* The whole way settles an instant a picosecond late, which would delay a flow that has no latency to pay. */
static bool all_flows_have_latency(const struct program *program, route_list routes)
{
    EACH (route, routes)
        if ((*route)->latency_s <= 0)
            return false;
    EACH (task, program->graph->tasks)
        if (task->kind == TASK_TRANSFER && task->transfer.is_streamed)
            return false;
    return true;
}

struct update_tally update_tally_create(const struct program *program, route_list routes, enum update update,
                                        struct arena *arena)
{
    const int channels = platform_channel_count(program->platform);
    struct update_tally tally = {program,
                                 all_flows_have_latency(program, routes) ? update : UPDATE_SELECTIVE,
                                 arena,
                                 .planned_count = program_message_count(program),
                                 .leaders = NEW_ARRAY(arena, int, channels),
                                 .sizes = NEW_ARRAY(arena, double, channels)};
    for (int task = 0; task < program->graph->tasks.count; task++)
        if (program->graph->tasks.items[task].kind == TASK_TRANSFER)
            tally.planned_count += task_repeats(program->graph, task);
    return tally;
}

/* A channel that a reduced route lists several times is one link to SimGrid. */
static int size_of(const struct route *route)
{
    int size = 2;
    for (int hop = 1; hop < route->hop_count; hop++)
        size += route->channels[hop] != route->channels[hop - 1];
    return size;
}

void update_tally_set_flow(struct update_tally *tally, int slot, const struct route *route)
{
    if (slot == tally->routes.count)
        PUSH(tally->arena, &tally->routes, NULL);
    tally->flow_count += route ? 1 : -1;
    tally->ended_count += !route;
    tally->size += route ? size_of(route) : -size_of(tally->routes.items[slot]);
    tally->routes.items[slot] = route;
}

static void join_channels(struct update_tally *tally)
{
    EACH (route, tally->routes)
        for (int hop = 0; *route && hop < (*route)->hop_count; hop++) {
            tally->leaders[(*route)->channels[hop]] = (*route)->channels[hop];
            tally->sizes[(*route)->channels[hop]] = 0;
        }
    EACH (route, tally->routes)
        for (int hop = 1; *route && hop < (*route)->hop_count; hop++)
            sets_join(tally->leaders, (*route)->channels[0], (*route)->channels[hop]);
}

/* Returns the share of the size that is connected to a random flow. */
static double connected_share(struct update_tally *tally)
{
    join_channels(tally);
    EACH (route, tally->routes)
        if (*route)
            tally->sizes[sets_leader(tally->leaders, (*route)->channels[0])] += size_of(*route);
    double reached = 0;
    EACH (route, tally->routes)
        reached += *route ? tally->sizes[sets_leader(tally->leaders, (*route)->channels[0])] : 0;
    return reached / tally->flow_count / tally->size;
}

bool update_tally_add_step(struct update_tally *tally, bool has_changed, int64_t lone_flows)
{
    if (tally->update == UPDATE_SELECTIVE || tally->flow_count == 0)
        return false;
    tally->whole_cost += WHOLE_STEP_A_FLOW * tally->flow_count;
    if (!has_changed)
        return false;
    tally->whole_cost += WHOLE_SOLUTION * tally->size;
    tally->unsampled_cost += tally->size;
    const int solutions = tally->selective_cost < START_COST ? FIRST_SOLUTIONS_A_SAMPLE : SOLUTIONS_A_SAMPLE;
    if (tally->unsampled_cost < solutions * (tally->size + tally->routes.count))
        return false;
    tally->selective_cost += tally->unsampled_cost * connected_share(tally);
    tally->unsampled_cost = 0;
    if (tally->update == UPDATE_WHOLE)
        return tally->whole_cost > 2 * tally->selective_cost + 8 * START_COST;
    /* The rest of the replay is taken to be like the part so far. */
    const double share_done = (tally->ended_count + (double)lone_flows) / tally->planned_count;
    return tally->selective_cost > START_COST &&
           (tally->selective_cost - tally->whole_cost) * (1 - share_done) >
               2 * (tally->whole_cost + START_COST) * share_done;
}
