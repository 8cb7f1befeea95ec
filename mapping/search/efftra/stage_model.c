/* For each stage size, the solver shards the whole network once, on the first devices; a stage then costs a
 * difference of running sums, with its traffic scaled to the links that its own devices have. */
#include "mapping/search/efftra/stage_model.h"

#include <math.h>

#include "mapping/search/cuts.h"
#include "mapping/search/solver.h"
#include "sim/base/number.h"
#include "sim/platform/routing/load.h"

enum { MOST_LINKS = 64, MOST_SIZES = 16, MOST_WAYS = 16, PROBE_BYTES = 1 << 30 };

/* Far above any link's time for a byte, so that memory comes first. */
static const double lean_price = 1e-6;

/* In choosing cuts, this much of a reduction of gradients is taken to outlast the backward pass. */
static const double exposed_share = 0.5;

/* On each device, for the units before a link. */
struct sums {
    double compute_s, forward_s, traffic_s, sync_s;
    double weight_bytes, repeated_bytes, kept_bytes;
};

/* Seconds for a byte that each device of a run sends or receives. */
struct reach {
    double within, ring, inward, outward;
    double memory_bytes;
};

/* The network on `devices` devices of one design. */
struct row {
    const struct choice **choices;
    struct sums *sums;        /* by link, and one more */
    double *working_bytes;    /* by link */
    struct reach reach;       /* of the devices that it was solved on */
    double update_s_per_byte; /* of weights */
};

struct stage_model {
    struct search search; /* of one micro-batch */
    struct stage_terms terms;
    struct mapping *blank; /* with the run_settings set */
    struct solver *solver;
    struct load *load;
    int_list starts;        /* by link, and one more: its first unit */
    double *crossing_bytes; /* by link: what is handed over at its start */
    int design_variants;
    int_list order;
    struct table known_rows;
    LIST(const struct row *) rows;
    struct table known_reaches;
    LIST(struct reach) reaches;
};

static bool trains(const struct stage_model *model)
{
    return model->terms.run_settings.mode == MODE_TRAINING;
}

/* All forwards come before any backward, so neither hides the other's hand-overs. */
static bool is_flushed(const struct stage_model *model)
{
    return trains(model) && model->terms.run_settings.schedule == SCHEDULE_GPIPE;
}

/* A cut is barred where an edge runs backwards over it. Returns the bytes that cross before each unit. */
static const double *measure_cuts(const struct unit_graph *graph, bool *is_barred, struct arena *arena)
{
    double *bytes = NEW_ARRAY(arena, double, graph->units.count + 1);
    for (int l = 0; l < graph->workload->layers.count; l++) {
        const int from = graph->layer_units[l];
        int last = from;
        EACH (reader, graph->readers[l]) {
            last = graph->layer_units[*reader] > last ? graph->layer_units[*reader] : last;
            for (int unit = graph->layer_units[*reader] + 1; unit <= from; unit++)
                is_barred[unit] = true;
        }
        for (int unit = from + 1; unit <= last; unit++)
            bytes[unit] +=
                (double)graph->workload->tensors.items[graph->workload->layers.items[l].output.tensor].bytes;
    }
    return bytes;
}

/* Of many possible cuts, each stretch keeps the one that hands over least. */
static void form_links(struct stage_model *model)
{
    const struct unit_graph *graph = model->search.graph;
    struct arena *arena = model->search.arena;
    bool *is_barred = NEW_ARRAY(arena, bool, graph->units.count + 1);
    const double *bytes = measure_cuts(graph, is_barred, arena);
    int_list cuts = {0};
    for (int unit = 1; unit < graph->units.count; unit++)
        if (!is_barred[unit])
            PUSH(arena, &cuts, unit);
    const int stretches = (int)min_int64(cuts.count, MOST_LINKS - 1);
    model->crossing_bytes = NEW_ARRAY(arena, double, stretches + 2);
    PUSH(arena, &model->starts, 0);
    for (int stretch = 0; cuts.items && stretch < stretches; stretch++) {
        int least = cuts.items[even_cut(cuts.count, stretches, stretch)];
        for (int64_t c = even_cut(cuts.count, stretches, stretch);
             c < even_cut(cuts.count, stretches, stretch + 1); c++)
            least = bytes[cuts.items[c]] <= bytes[least] ? cuts.items[c] : least;
        model->crossing_bytes[model->starts.count] = bytes[least];
        PUSH(arena, &model->starts, least);
    }
    PUSH(arena, &model->starts, graph->units.count);
}

struct stage_model *stage_model_create(const struct search *search, const struct stage_terms *terms,
                                       struct arena *arena)
{
    struct stage_model *model = NEW(arena, struct stage_model);
    *model = (struct stage_model){*search, *terms,
                                  mapping_create(search->workload, search->platform, search->arena)};
    struct error ignored;
    if (!mapping_set_run_settings(model->blank, &terms->run_settings, search->arena, &ignored))
        return NULL;
    model->search.arena = arena;
    model->search.workload = mapping_smallest_workload(model->blank);
    model->search.graph = unit_graph_create(model->search.workload, NULL, arena);
    model->search.estimator = estimator_create(model->search.graph, search->platform, true, arena);
    if (trains(model))
        estimator_add_backward(model->search.estimator);
    model->solver = solver_create(&model->search, false);
    model->load = load_create(search->platform, arena);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        model->design_variants =
            (int)max_int64(model->design_variants, search->platform->nodes.items[a].designs.count);
    form_links(model);
    return model;
}

void stage_model_free(struct stage_model *model)
{
    estimator_free(model->search.estimator);
}

/* Seconds for a byte from each device of the run to the one `shift` places on in the order, or round the run.
 */
static double probe(struct stage_model *model, int offset, int devices, int shift, bool is_round)
{
    const int count = model->order.count;
    for (int d = 0; d < devices; d++) {
        const int other = is_round    ? offset + (d + shift) % devices
                          : shift > 0 ? (int)min_int64(offset + d + shift, count - 1)
                                      : (int)max_int64(offset + d + shift, 0);
        load_add(model->load, model->order.items[offset + d], model->order.items[other], PROBE_BYTES);
    }
    return load_drain_s(model->load) / PROBE_BYTES;
}

static struct reach reach_of(struct stage_model *model, int offset, int devices)
{
    const int key[] = {offset, devices};
    int index = table_get(&model->known_reaches, key, sizeof key);
    if (index == NONE) {
        struct estimator *estimator = model->search.estimator;
        const int set = estimator_add_set(estimator, (int_list){model->order.items + offset, devices});
        const struct reach reach = {
            estimator_set_s_per_byte(estimator, set), probe(model, offset, devices, 1, true),
            probe(model, offset, devices, -devices, false), probe(model, offset, devices, devices, false),
            (double)(estimator_set_memory_bytes(estimator, set) - model->terms.reserve_bytes)};
        index = model->reaches.count;
        table_put(&model->known_reaches, model->search.arena, key, sizeof key, index);
        PUSH(model->search.arena, &model->reaches, reach);
    }
    return model->reaches.items[index];
}

static bool is_sensible(const struct layer *layer, const struct sharding *sharding, int64_t samples)
{
    for (int c = 0; c < sharding->cut_count; c++) {
        const enum role role = layer->dimensions[sharding->cuts[c].dimension].role;
        if (role == ROLE_KERNEL_ROW || role == ROLE_KERNEL_COLUMN ||
            (samples > 1 && role == ROLE_COLUMN && layer_find_dimension(layer, "H") != NONE))
            return false;
    }
    return sharding->cut_count < 2 ||
           (sharding->cut_count == 2 && (samples == 1 || sharding->cuts[0].dimension == 0));
}

static int ways_besides_batch(const struct sharding *sharding)
{
    int ways = 1;
    for (int c = 0; c < sharding->cut_count; c++)
        ways *= sharding->cuts[c].dimension == 0 ? 1 : sharding->cuts[c].parts;
    return ways;
}

/* The batch, one other dimension, or both; on fewer devices only if the layer cannot be cut into as many.
 * The transfers to cost grow with the ways of that other cut, so a wide one is a last resort. */
static const struct menu *stage_menu(struct stage_model *model, int unit, int devices)
{
    const struct search *search = &model->search;
    const struct layer *layer = unit_layer(search->graph, unit);
    const int set = estimator_add_set(search->estimator, (int_list){model->order.items, devices});
    struct arena scratch = {0};
    choice_list choices = {0};
    for (int size = devices; choices.count == 0; size--) {
        const sharding_list even = even_shardings(layer, size, &scratch);
        int fewest_ways = size;
        EACH (sharding, even)
            if (is_sensible(layer, sharding, search->workload->batch))
                fewest_ways = (int)min_int64(fewest_ways, ways_besides_batch(sharding));
        EACH (sharding, even)
            if (is_sensible(layer, sharding, search->workload->batch) &&
                ways_besides_batch(sharding) <= max_int64(MOST_WAYS, fewest_ways))
                PUSH(&scratch, &choices, estimator_choice(search->estimator, unit, set, sharding));
    }
    const struct menu *menu = solver_menu(model->solver, choices);
    arena_free(&scratch);
    return menu;
}

static double forward_share(const struct stage_model *model, int unit, int design)
{
    const struct search *search = &model->search;
    const struct layer *layer = unit_layer(search->graph, unit);
    const struct tile whole = tile_whole(layer);
    const struct work work = tile_work(search->workload, layer, &whole, search->arena);
    const double forward_s = design_time_s(&search->platform->designs.items[design], &work);
    const double backward_s =
        trains(model) ? design_backward_s(&search->platform->designs.items[design], search->workload, &work)
                      : 0;
    return forward_s > 0 ? forward_s / (forward_s + backward_s) : 0;
}

static void add_unit(const struct stage_model *model, const struct row *row, int unit, const int *designs,
                     struct sums *sums)
{
    const struct search *search = &model->search;
    const struct choice *choice = row->choices[unit];
    double traffic_s = 0;
    for (int slot = 0; slot < search->graph->units.items[unit].layers.count; slot++)
        traffic_s += choice->traffic_s[slot];
    const double compute_s = choice_time_s(search->estimator, unit, choice, designs) - traffic_s;
    EACH (index, search->graph->units.items[unit].edges) {
        const struct edge *edge = &search->graph->edges.items[*index];
        if (edge_other_end(edge, unit) < unit)
            traffic_s +=
                edge_time_s(search->estimator, edge, row->choices[edge->from], row->choices[edge->to]);
    }
    sums->compute_s += compute_s;
    sums->forward_s += compute_s * forward_share(model, unit, designs[0]);
    sums->traffic_s += traffic_s;
    sums->weight_bytes += (double)choice->weight_bytes;
    sums->sync_s += choice->sync_s;
    sums->repeated_bytes += (double)choice->repeated_bytes;
    sums->kept_bytes += (double)choice->kept_bytes;
}

static const struct row *make_row(struct stage_model *model, int devices, int design, bool is_lean)
{
    const struct search *search = &model->search;
    const int link_count = model->starts.count - 1;
    const struct reach reach = reach_of(model, 0, devices);
    int *designs = NEW_ARRAY(search->arena, int, search->platform->accelerator_count);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        designs[a] = design;
    const struct menu **menus = NEW_ARRAY(search->arena, const struct menu *, search->graph->units.count);
    for (int unit = 0; unit < search->graph->units.count; unit++)
        menus[unit] = stage_menu(model, unit, devices);
    struct row *row = NEW(search->arena, struct row);
    *row = (struct row){NEW_ARRAY(search->arena, const struct choice *, search->graph->units.count),
                        NEW_ARRAY(search->arena, struct sums, link_count + 1),
                        NEW_ARRAY(search->arena, double, link_count), reach,
                        regime_update_s(&model->terms.run_settings, search->workload,
                                        &search->platform->designs.items[design], PROBE_BYTES) /
                            PROBE_BYTES};
    const struct pricing pricing = {designs, is_lean ? lean_price : 0,
                                    .sync_share = exposed_share / model->terms.run_settings.microbatches};
    solver_solve(model->solver, menus, &pricing, row->choices);
    for (int link = 0; link < link_count; link++) {
        row->sums[link + 1] = row->sums[link];
        for (int unit = model->starts.items[link]; unit < model->starts.items[link + 1]; unit++) {
            add_unit(model, row, unit, designs, &row->sums[link + 1]);
            row->working_bytes[link] =
                fmax(row->working_bytes[link], (double)row->choices[unit]->buffer_bytes);
        }
    }
    return row;
}

static const struct row *row_of(struct stage_model *model, int devices, int design, bool is_lean)
{
    const int key[] = {devices, design, is_lean};
    int index = table_get(&model->known_rows, key, sizeof key);
    if (index == NONE) {
        const struct row *row = make_row(model, devices, design, is_lean);
        index = model->rows.count;
        table_put(&model->known_rows, model->search.arena, key, sizeof key, index);
        PUSH(model->search.arena, &model->rows, row);
    }
    return model->rows.items[index];
}

/* A variant is a design among those on offer, how the stage is cut, and whether it recomputes. */
struct variant {
    int design;
    bool is_lean, recomputes;
};

static struct variant variant_of(const struct stage_model *model, int number)
{
    const int style = number / model->design_variants;
    const int cut_styles = model->terms.may_cut_weights ? 2 : 1;
    return (struct variant){number % model->design_variants, style % cut_styles == 1,
                            model->terms.recomputation == RECOMPUTE_ALWAYS || style / cut_styles == 1};
}

static int design_at(const struct stage_model *model, int position, struct variant variant)
{
    const int_list offered = model->search.platform->nodes.items[model->order.items[position]].designs;
    return offered.items[variant.design % offered.count];
}

/* Unlike devices wait for the slowest. */
static const struct row *slowest_row(struct stage_model *model, struct stage_spec stage,
                                     struct variant variant)
{
    const struct row *slowest =
        row_of(model, stage.devices, design_at(model, stage.offset, variant), variant.is_lean);
    for (int position = stage.offset + 1;
         model->search.platform->designs.count > 1 && position < stage.offset + stage.devices; position++) {
        if (design_at(model, position, variant) == design_at(model, position - 1, variant))
            continue;
        const struct row *row =
            row_of(model, stage.devices, design_at(model, position, variant), variant.is_lean);
        if (row->sums[stage.end].compute_s - row->sums[stage.first].compute_s >
            slowest->sums[stage.end].compute_s - slowest->sums[stage.first].compute_s)
            slowest = row;
    }
    return slowest;
}

static int most_in_flight(const struct stage_model *model, const struct row *row, struct stage_spec stage,
                          bool recomputes, double room_bytes)
{
    const struct run_settings *run_settings = &model->terms.run_settings;
    const struct sums *first = &row->sums[stage.first];
    const struct sums *end = &row->sums[stage.end];
    double working_bytes = 0;
    for (int link = stage.first; link < stage.end; link++)
        working_bytes = fmax(working_bytes, row->working_bytes[link]);
    const int64_t whole = (int64_t)(end->weight_bytes - first->weight_bytes);
    const int64_t held[] = {whole,
                            max_int64(0, whole - (int64_t)(end->repeated_bytes - first->repeated_bytes))};
    room_bytes -= working_bytes + (double)held[run_settings->zero >= ZERO_WEIGHTS];
    if (!trains(model))
        return room_bytes >= 0 ? INT32_MAX : 0;
    room_bytes -= (double)regime_gradient_bytes(run_settings, model->search.workload,
                                                held[run_settings->zero >= ZERO_GRADIENTS]) +
                  (double)regime_state_bytes(run_settings, model->search.workload,
                                             held[run_settings->zero >= ZERO_OPTIMIZER]);
    const double made_bytes = end->kept_bytes - first->kept_bytes;
    const double each_bytes =
        model->crossing_bytes[stage.first] / stage.devices + (recomputes ? 0 : made_bytes);
    return (int)fmin(INT32_MAX, fmax(0, (room_bytes - (recomputes ? made_bytes : 0)) / fmax(1, each_bytes)));
}

/* A link's gradients can start once the backward pass is through it, with the links before it still to go. */
static double overhang_s(const struct row *row, struct stage_spec stage, double slowdown)
{
    const struct sums *first = &row->sums[stage.first];
    double most_s = 0;
    for (const struct sums *link = first; link < row->sums + stage.end; link++)
        most_s = fmax(most_s, (link[1].sync_s - first->sync_s) * slowdown -
                                  (link->compute_s - link->forward_s - first->compute_s + first->forward_s));
    return most_s;
}

static double update_s(const struct stage_model *model, const struct row *row, struct stage_spec stage)
{
    const struct run_settings *run_settings = &model->terms.run_settings;
    const struct sums *first = &row->sums[stage.first];
    const struct sums *end = &row->sums[stage.end];
    const double shared_bytes =
        run_settings->zero >= ZERO_OPTIMIZER ? end->repeated_bytes - first->repeated_bytes : 0;
    return trains(model)
               ? fmax(0, end->weight_bytes - first->weight_bytes - shared_bytes) * row->update_s_per_byte
               : 0;
}

/* Under 1F1B a stage is only one micro-batch ahead of the next, so every two micro-batches wait for a
 * hand-over there and back. */
static double period_s(const struct stage_model *model, double work_s, double forward_s, double handover_s)
{
    if (is_flushed(model))
        return fmax(forward_s, handover_s) + fmax(work_s - forward_s, handover_s);
    return trains(model) ? work_s + handover_s : fmax(work_s, handover_s);
}

static struct stage_cost cost_of(void *context, struct stage_spec stage)
{
    struct stage_model *model = context;
    const struct variant variant = variant_of(model, stage.variant);
    const struct row *row = slowest_row(model, stage, variant);
    const struct reach reach = reach_of(model, stage.offset, stage.devices);
    const struct sums *first = &row->sums[stage.first];
    const struct sums *end = &row->sums[stage.end];

    const double traffic_s =
        (end->traffic_s - first->traffic_s) * (stage.devices > 1 ? reach.within / row->reach.within : 0);
    const double forward_s = end->forward_s - first->forward_s + traffic_s / 2;
    const double slowdown = stage.devices > 1 ? reach.ring / row->reach.ring : 0;
    const double sync_s = (end->sync_s - first->sync_s) * slowdown;
    const double work_s = end->compute_s - first->compute_s + traffic_s +
                          (variant.recomputes ? forward_s : 0) +
                          (model->terms.run_settings.zero == ZERO_WEIGHTS ? 1.5 * sync_s : 0);
    const double inward_s = model->crossing_bytes[stage.first] / stage.devices * reach.inward;
    const double outward_s = model->crossing_bytes[stage.end] / stage.devices * reach.outward;
    const double one_way_s = (inward_s + outward_s) / 2; /* the stages at its two ends share each hand-over */
    return (struct stage_cost){
        .work_s = work_s,
        .latency_s = work_s + (trains(model) ? 2 : 1) * one_way_s,
        .period_s = period_s(model, work_s, forward_s, fmax(inward_s, outward_s)),
        .backward_s = work_s - forward_s + one_way_s,
        .overhang_s = (sync_s > 0 ? overhang_s(row, stage, slowdown) : 0) + update_s(model, row, stage),
        .most_in_flight = most_in_flight(model, row, stage, variant.recomputes, reach.memory_bytes),
    };
}

/* Cutting never saves device-seconds, so the fastest design on one device gives the least. */
static const double *least_work(struct stage_model *model)
{
    const int link_count = model->starts.count - 1;
    double *least_s = NEW_ARRAY(model->search.arena, double, link_count + 1);
    for (int link = 0; link < link_count; link++) {
        double fastest_s = INFINITY;
        for (int design = 0; design < model->search.platform->designs.count; design++)
            fastest_s =
                fmin(fastest_s, units_time_s(model->search.estimator, design, model->starts.items[link],
                                             model->starts.items[link + 1]));
        least_s[link + 1] = least_s[link] + fastest_s;
    }
    return least_s;
}

struct chain stage_model_chain(struct stage_model *model, int_list order)
{
    model->order = order;
    model->known_rows = model->known_reaches = (struct table){0};
    struct chain chain = {
        .length = model->starts.count - 1,
        .device_count = order.count,
        .variant_count = model->design_variants * (model->terms.may_cut_weights ? 2 : 1) *
                         (model->terms.recomputation == RECOMPUTE_IF_NEEDED ? 2 : 1),
        .microbatches = model->terms.run_settings.microbatches,
        .holds_all = is_flushed(model),
        .least_work_s = least_work(model),
        .cost = cost_of,
        .context = model,
    };
    int grain = 1;
    while (order.count / grain > (order.count > MANY_DEVICES ? MOST_SIZES / 2 : MOST_SIZES))
        grain *= 2;
    for (int size = grain; size <= order.count; size += grain)
        PUSH(model->search.arena, &chain.sizes, size);
    return chain;
}

struct mapping *stage_model_mapping(struct stage_model *model, const struct chain_plan *plan,
                                    struct arena *arena)
{
    struct mapping *mapping = mapping_copy(model->blank, arena);
    EACH (stage, plan->stages) {
        const struct variant variant = variant_of(model, stage->variant);
        const struct row *row = slowest_row(model, *stage, variant);
        for (int position = stage->offset; position < stage->offset + stage->devices; position++)
            mapping->designs[model->order.items[position]] = design_at(model, position, variant);
        for (int unit = model->starts.items[stage->first]; unit < model->starts.items[stage->end]; unit++) {
            const int layer = model->search.graph->units.items[unit].layers.items[0];
            mapping_assign(mapping, layer, (int_list){model->order.items + stage->offset, stage->devices},
                           &row->choices[unit]->sharding, arena);
            mapping->layers[layer].recompute = variant.recomputes;
        }
    }
    return mapping;
}
