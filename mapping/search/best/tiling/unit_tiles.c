/* A greedy search. Each step takes the doubling that saves most bytes for the time that it adds. Cuts of
 * summed dimensions change fastest, so that partial sums are soon complete. The others are tried in two
 * orders: one keeps each piece of the weights while the activations pass, and the other does the reverse. */
#include "mapping/search/best/tiling/unit_tiles.h"

#include <math.h>

#include "mapping/sharding.h"
#include "sim/base/number.h"

/* The first tile's weights, with half its other loads, take at most this share of the room. They arrive while
 * the unit before still runs. */
static const double piece_share = 1.0 / 3;

/* A step must save this share of the excess. If none does, what is left is not for tiles to save. */
static const double least_saving = 0.1;

struct tiler {
    const struct untiled_unit *unit;
    const struct operand *weight; /* NULL unless it is streamed */
    bool loads_inputs, spills_output;
    struct arena scratch;
};

void set_tile_cut(const struct layer *layer, struct sharding *sharding, int dimension, int parts)
{
    const int count = (int)min_int64(parts, sharding_smallest_part(layer, sharding, dimension));
    int at = 0;
    while (at < sharding->tile_cut_count && sharding->tiles[at].dimension != dimension)
        at++;
    sharding->tile_cut_count += at == sharding->tile_cut_count;
    sharding->tiles[at] = (struct cut){dimension, count};
    if (count > 1)
        return;
    for (sharding->tile_cut_count--; at < sharding->tile_cut_count; at++)
        sharding->tiles[at] = sharding->tiles[at + 1];
}

double tiles_added_s(const struct untiled_unit *unit, const struct sharding *sharding,
                     const struct work *tile)
{
    const double tiles_s =
        design_time_s(unit->design, tile) * (double)unit->work.points / (double)tile->points;
    return fmax(0, tiles_s - design_time_s(unit->design, &unit->work)) +
           unit->turn_s * (sharding_tile_count(sharding) - 1);
}

/* The loads of a unit's activations. */
struct input_loads {
    double first_bytes, held_bytes, moved_bytes;
};

static struct input_loads input_loads(struct tiler *tiler, const struct sharding *sharding)
{
    const struct untiled_unit *unit = tiler->unit;
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    const struct tile tile = mesh_first_tile(&mesh, unit->layer);
    struct input_loads loads = {0};
    EACH (input, unit->layer->inputs) {
        const struct tensor *tensor = &unit->workload->tensors.items[input->tensor];
        if (tensor->kind == TENSOR_WEIGHT)
            continue;
        const int count = sharding_operand_tiling(sharding, input).loads;
        const double bytes = (double)tensor_bytes(
            tensor, region_volume(operand_region(unit->workload, input, &tile, &tiler->scratch)));
        loads.first_bytes += bytes;
        loads.held_bytes += (count > 1 ? 2 : 1) * bytes;
        loads.moved_bytes += count * bytes;
    }
    return loads;
}

/* Returns the share of its output that the unit makes before its followers can take that up. */
static double followed_share(const struct untiled_unit *unit, const struct sharding *sharding)
{
    double share = 1;
    for (int c = 0;
         c < sharding->tile_cut_count && unit->needs->followed >> sharding->tiles[c].dimension & 1U; c++)
        share /= sharding->tiles[c].parts;
    return share;
}

/* What is neither loaded nor spilled stays whole, and a tile's own buffers come on top. */
static double activation_bytes(const struct tiler *tiler, const struct sharding *sharding,
                               const struct work *tile, double loaded_bytes)
{
    const struct untiled_unit *unit = tiler->unit;
    const struct unit_needs *own = unit->needs;
    const struct unit_needs *next = unit->needs + 1;
    const double entry_bytes =
        tiler->loads_inputs ? (double)own->fixed_bytes + loaded_bytes : (double)own->entry_bytes;
    const bool sums_in_turns =
        sharding_operand_tiling(sharding, &unit->layer->output).pieces < sharding_tile_count(sharding);
    const double partial_bytes =
        sums_in_turns ? (double)design_partial_bytes(unit->design, unit->workload, unit->layer,
                                                     tile->output_bytes * 8 / tile->element_bits)
                      : 0;
    const double made_bytes =
        fmin(1, 2 * followed_share(unit, sharding)) * (double)own->made_bytes + partial_bytes;
    if (tiler->spills_output)
        return entry_bytes + made_bytes + (double)next->fixed_bytes;
    return entry_bytes + fmin((double)(own->peak_bytes - own->entry_bytes) + partial_bytes,
                              (double)next->entry_bytes + made_bytes);
}

static struct unit_tiles assess(struct tiler *tiler, const struct sharding *sharding)
{
    const struct untiled_unit *unit = tiler->unit;
    arena_clear(&tiler->scratch);
    const struct work tile = sharding_first_work(unit->workload, unit->layer, sharding, &tiler->scratch);
    const struct operand_tiling weights = sharding_operand_tiling(sharding, tiler->weight);
    const double piece_bytes = tiler->weight ? (double)tile.weight_bytes : 0;
    const double reloaded_bytes = piece_bytes * (weights.loads - weights.pieces);
    const struct input_loads inputs =
        tiler->loads_inputs ? input_loads(tiler, sharding) : (struct input_loads){0};
    const double room_bytes = (double)unit->room_bytes;
    return (struct unit_tiles){
        *sharding,
        tiles_added_s(unit, sharding, &tile) + (reloaded_bytes + inputs.moved_bytes) * unit->store_s_per_byte,
        fmax(0, activation_bytes(tiler, sharding, &tile, inputs.held_bytes) + 2 * piece_bytes - room_bytes) +
            fmax(0, piece_bytes + inputs.first_bytes / 2 - piece_share * room_bytes)};
}

static struct unit_tiles assess_parts(struct tiler *tiler, const int *parts, bool keeps_weights)
{
    const struct layer *layer = tiler->unit->layer;
    struct sharding sharding = tiler->unit->sharding;
    for (int pass = 0; pass < 3; pass++) {
        for (int d = 0; d < layer->dimension_count; d++) {
            const bool is_of_weights = layer->dimensions[d].role == ROLE_OUT_CHANNEL;
            const int own_pass =
                layer->dimensions[d].kind == DIMENSION_REDUCED ? 2 : is_of_weights != keeps_weights;
            if (parts[d] > 1 && own_pass == pass)
                set_tile_cut(layer, &sharding, d, parts[d]);
        }
    }
    return assess(tiler, &sharding);
}

static bool may_cut_further(const struct untiled_unit *unit, const struct sharding *sharding, int dimension,
                            int parts, int factor)
{
    const enum dimension_kind kind = unit->layer->dimensions[dimension].kind;
    return (kind == DIMENSION_PARALLEL || kind == DIMENSION_REDUCED) &&
           parts < sharding_smallest_part(unit->layer, sharding, dimension) &&
           factor * sharding_tile_count(sharding) <= MOST_TILES;
}

/* Says whether so many times more tiles along some dimension help, and takes the best. */
static bool multiply_tiles(struct tiler *tiler, int factor, int *parts, struct unit_tiles *tiles)
{
    const struct unit_tiles before = *tiles;
    double best_rate = 0;
    int chosen = NONE;
    for (int d = 0; d < tiler->unit->layer->dimension_count; d++) {
        if (!may_cut_further(tiler->unit, &before.sharding, d, parts[d], factor))
            continue;
        parts[d] *= factor;
        for (int order = 0; order < 2; order++) {
            const struct unit_tiles trial = assess_parts(tiler, parts, order == 0);
            const double rate = (before.over_bytes - trial.over_bytes) /
                                fmax(tiler->unit->turn_s, trial.added_s - before.added_s);
            if (rate > best_rate && trial.over_bytes <= (1 - least_saving) * before.over_bytes) {
                best_rate = rate;
                chosen = d;
                *tiles = trial;
            }
        }
        parts[d] /= factor;
    }
    if (chosen != NONE)
        parts[chosen] *= factor;
    return chosen != NONE;
}

/* A later step may have made an earlier one needless. Says whether fewer tiles fit too and are faster. */
static bool halve_tiles(struct tiler *tiler, int *parts, struct unit_tiles *tiles)
{
    bool is_halved = false;
    for (int d = 0; d < tiler->unit->layer->dimension_count; d++) {
        const int before = parts[d];
        parts[d] = (before + 1) / 2;
        bool is_better = false;
        for (int order = 0; before > 1 && order < 2; order++) {
            const struct unit_tiles trial = assess_parts(tiler, parts, order == 0);
            if (trial.over_bytes <= tiles->over_bytes && trial.added_s <= tiles->added_s) {
                *tiles = trial;
                is_better = is_halved = true;
            }
        }
        parts[d] = is_better ? parts[d] : before;
    }
    return is_halved;
}

/* Two tiles need as much room as one, since two are buffered. So a doubling that saves nothing is looked
 * past. */
struct unit_tiles choose_unit_tiles(const struct untiled_unit *unit, bool loads_inputs, bool spills_output)
{
    const bool streams = unit->sharding.weights == WEIGHTS_STREAMED;
    struct tiler tiler = {unit, streams ? layer_largest_weight(unit->workload, unit->layer) : NULL,
                          loads_inputs, spills_output};
    int parts[MAX_DIMENSIONS];
    for (int d = 0; d < MAX_DIMENSIONS; d++)
        parts[d] = 1;
    struct unit_tiles tiles = assess(&tiler, &unit->sharding);
    for (bool helps = !unit->is_fixed; helps && tiles.over_bytes > 0;)
        helps = multiply_tiles(&tiler, 2, parts, &tiles) || multiply_tiles(&tiler, 4, parts, &tiles) ||
                multiply_tiles(&tiler, 16, parts, &tiles);
    while (halve_tiles(&tiler, parts, &tiles))
        continue;
    arena_free(&tiler.scratch);
    return tiles;
}
