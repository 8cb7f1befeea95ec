/* Dynamic programming over the borders between units, each of which is spilled or not. The units of a run all
 * have the same number of tiles along the samples, the rows or the columns, and hold all their weights. */
#include "mapping/search/best/tiling/segments.h"

#include <math.h>

#include "mapping/sharding.h"
#include "sim/base/number.h"

enum { LONGEST_RUN = 24, COUNTS = 7 }; /* a run has 2, 4 and so on up to 128 tiles */

static const enum role run_roles[] = {ROLE_BATCH, ROLE_ROW, ROLE_COLUMN};

/* What one unit, or a run of them, is like with some number of tiles along a role. */
struct run_cost {
    int count;       /* of tiles, at least; 0 if it cannot have them */
    int shard_parts; /* into which the role is cut among the members */
    double added_s;
    double halo_bytes; /* of tiles that wait for their neighbours */
    double peak_bytes; /* of one tile */
    double weight_bytes;
};

struct segment_choice {
    double total_s; /* with all the segments before */
    int first;
    bool is_entry_spilled;
    int role, doublings;    /* of a run */
    struct sharding single; /* or of one unit */
};

struct divider {
    const struct untiled_unit *units;
    int count;
    struct segment_rules rules;
    struct run_cost (*run_costs)[LENGTH(run_roles)][COUNTS]; /* by unit */
    struct segment_choice (*best)[2]; /* by the border that ends it, and whether that is spilled */
};

/* Returns the dimension with the role, if every activation that the layer reads is cut along with it. */
static int run_dimension(const struct untiled_unit *unit, enum role role)
{
    const struct layer *layer = unit->layer;
    for (int d = 0; d < layer->dimension_count && !unit->is_fixed; d++) {
        bool suits = layer->dimensions[d].role == role && unit->needs->followed >> d & 1U;
        EACH (input, layer->inputs)
            suits = suits && (unit->workload->tensors.items[input->tensor].kind == TENSOR_WEIGHT) !=
                                 operand_follows(input, d);
        if (suits)
            return d;
    }
    return NONE;
}

static struct sharding run_sharding(const struct untiled_unit *unit, int role, int doublings)
{
    struct sharding sharding = unit->sharding;
    const int dimension = run_dimension(unit, run_roles[role]);
    if (dimension != NONE)
        set_tile_cut(unit->layer, &sharding, dimension, 2 << doublings);
    return sharding;
}

static struct run_cost unit_run_cost(const struct untiled_unit *unit, int role, int doublings,
                                     struct arena *scratch)
{
    const struct sharding sharding = run_sharding(unit, role, doublings);
    if (unit->is_fixed || sharding.tile_cut_count == 0)
        return (struct run_cost){0};
    const struct device_mesh mesh = mesh_of_sharding(&sharding);
    const struct work tile = sharding_first_work(unit->workload, unit->layer, &sharding, scratch);
    const int count = sharding.tiles[0].parts;
    const enum role kernel = run_roles[role] == ROLE_ROW ? ROLE_KERNEL_ROW : ROLE_KERNEL_COLUMN;
    const bool has_halo = run_roles[role] != ROLE_BATCH && unit->work.extents[kernel] > 1;
    const double share = (double)tile.points / (double)unit->work.points;
    return (struct run_cost){count,
                             mesh_team_size(&mesh, 1U << sharding.tiles[0].dimension),
                             tiles_added_s(unit, &sharding, &tile),
                             has_halo ? 2 * share * (double)unit->needs->entry_bytes : 0,
                             1.5 * share * (double)unit->needs->peak_bytes,
                             sharding.weights == WEIGHTS_STREAMED ? (double)unit->work.weight_bytes : 0};
}

static double spill_s(const struct divider *divider, int border)
{
    const struct untiled_unit *unit = &divider->units[border - 1];
    return (double)(unit->needs[1].entry_bytes - unit->needs[1].fixed_bytes) * unit->store_s_per_byte;
}

static bool may_be_spilled(const struct divider *divider, int border)
{
    return border > 0 && border < divider->count ? divider->rules.may_spill : divider->rules.loads_inputs;
}

static void offer(const struct divider *divider, int end, bool is_exit_spilled, struct segment_choice choice)
{
    choice.total_s += divider->best[choice.first][choice.is_entry_spilled].total_s +
                      (is_exit_spilled && end < divider->count ? spill_s(divider, end) : 0);
    if (choice.total_s < divider->best[end][is_exit_spilled].total_s)
        divider->best[end][is_exit_spilled] = choice;
}

static void offer_single(const struct divider *divider, int unit, bool is_entry_spilled, bool is_exit_spilled)
{
    const struct unit_tiles tiles =
        choose_unit_tiles(&divider->units[unit], is_entry_spilled, is_exit_spilled);
    offer(
        divider, unit + 1, is_exit_spilled,
        (struct segment_choice){tiles.added_s + (tiles.over_bytes > 0 ? PROHIBITIVE_S + tiles.over_bytes : 0),
                                unit, is_entry_spilled, .single = tiles.sharding});
}

/* What enters a run is used up as what leaves it grows. */
static void offer_run(const struct divider *divider, int end, struct segment_choice choice,
                      const struct run_cost *run, double room_bytes)
{
    const struct unit_needs *entry = divider->units[choice.first].needs;
    const struct unit_needs *exit = divider->units[end - 1].needs + 1;
    for (int kinds = 0; kinds < 4; kinds++) {
        const bool is_exit_spilled = kinds / 2 == 1;
        choice.is_entry_spilled = kinds % 2 == 1;
        if (is_exit_spilled && !may_be_spilled(divider, end))
            continue;
        const int64_t border_bytes =
            max_int64(choice.is_entry_spilled ? entry->fixed_bytes : entry->entry_bytes,
                      is_exit_spilled ? exit->fixed_bytes : exit->entry_bytes);
        choice.total_s =
            run->added_s + (choice.is_entry_spilled && choice.first > 0 ? spill_s(divider, choice.first) : 0);
        if ((double)border_bytes + run->halo_bytes + run->peak_bytes + run->weight_bytes <= room_bytes)
            offer(divider, end, is_exit_spilled, choice);
    }
}

static void offer_runs(const struct divider *divider, int first, int role, int doublings)
{
    struct run_cost run = divider->run_costs[first][role][doublings];
    double room_bytes = (double)divider->units[first].room_bytes;
    for (int last = first + 1; run.count > 0 && last < divider->count && last < first + LONGEST_RUN; last++) {
        const struct run_cost *next = &divider->run_costs[last][role][doublings];
        if (next->count == 0 || next->shard_parts != run.shard_parts)
            return;
        run.added_s += next->added_s;
        run.halo_bytes += next->halo_bytes;
        run.peak_bytes = fmax(run.peak_bytes, next->peak_bytes);
        run.weight_bytes += next->weight_bytes;
        room_bytes = fmin(room_bytes, (double)divider->units[last].room_bytes);
        offer_run(divider, last + 1,
                  (struct segment_choice){.first = first, .role = role, .doublings = doublings}, &run,
                  room_bytes);
    }
}

static void offer_segments(const struct divider *divider, int first)
{
    for (int kinds = 0; kinds < 4; kinds++)
        if (isfinite(divider->best[first][kinds % 2].total_s) &&
            (kinds / 2 == 0 || may_be_spilled(divider, first + 1)))
            offer_single(divider, first, kinds % 2 == 1, kinds / 2 == 1);
    for (int role = 0; divider->rules.may_run_depth_first && role < LENGTH(run_roles); role++)
        for (int doublings = 0; doublings < COUNTS; doublings++)
            offer_runs(divider, first, role, doublings);
}

/* A unit without tiles that feeds a run takes the run's, or else its output would be freed only as a whole.
 */
static void trace_back(const struct divider *divider, bool is_exit_spilled, struct sharding *shardings,
                       bool *is_spilled)
{
    const struct segment_choice *fed = NULL;
    for (int end = divider->count; end > 0;) {
        const struct segment_choice *choice = &divider->best[end][is_exit_spilled];
        const bool is_run = end - choice->first > 1;
        for (int unit = choice->first; is_run && unit < end; unit++) {
            shardings[unit] = run_sharding(&divider->units[unit], choice->role, choice->doublings);
            shardings[unit].is_depth_first = unit > choice->first;
        }
        if (!is_run)
            shardings[choice->first] =
                fed && !is_exit_spilled && choice->single.tile_cut_count == 0
                    ? run_sharding(&divider->units[choice->first], fed->role, fed->doublings)
                    : choice->single;
        fed = is_run ? choice : NULL;
        end = choice->first;
        is_exit_spilled = choice->is_entry_spilled;
        is_spilled[end] = is_exit_spilled && end > 0;
    }
}

/* A sum may follow one branch and run after the other. It can only keep pace with the later branch's tiles if
 * the earlier has them too. */
static void match_branches(const struct untiled_unit *units, int count, struct sharding *shardings)
{
    for (int unit = 1; unit < count; unit++) {
        const struct untiled_unit *earlier = &units[unit - 1];
        if (units[unit].needs->fixed_bytes == 0 || earlier->is_fixed ||
            shardings[unit - 1].tile_cut_count > 0)
            continue;
        for (int c = 0; c < shardings[unit].tile_cut_count; c++) {
            const struct cut *cut = &shardings[unit].tiles[c];
            const int dimension =
                layer_find_dimension(earlier->layer, units[unit].layer->dimensions[cut->dimension].name);
            if (dimension != NONE && earlier->needs->followed >> dimension & 1U)
                set_tile_cut(earlier->layer, &shardings[unit - 1], dimension, cut->parts);
        }
    }
}

double divide_into_segments(const struct untiled_unit *units, int count, struct segment_rules rules,
                            struct sharding *shardings, bool *is_spilled)
{
    struct arena arena = {0};
    struct divider divider = {units, count, rules, arena_allocate(&arena, count, sizeof *divider.run_costs),
                              arena_allocate(&arena, count + 1, sizeof *divider.best)};
    for (int unit = 0; rules.may_run_depth_first && unit < count; unit++)
        for (int role = 0; role < LENGTH(run_roles); role++)
            for (int doublings = 0; doublings < COUNTS; doublings++)
                divider.run_costs[unit][role][doublings] =
                    unit_run_cost(&units[unit], role, doublings, &arena);
    for (int border = 0; border <= count; border++)
        divider.best[border][0].total_s = divider.best[border][1].total_s = INFINITY;
    divider.best[0][rules.loads_inputs].total_s = 0;
    for (int first = 0; first < count; first++)
        offer_segments(&divider, first);
    trace_back(&divider, rules.loads_inputs, shardings, is_spilled);
    match_branches(units, count, shardings);
    const double total_s = divider.best[count][rules.loads_inputs].total_s;
    arena_free(&arena);
    return total_s;
}
