/* For each stage size, the solver shards the whole network once, on the first devices. A stage's cost is then
 * a difference of prefix sums over the sections, with its traffic scaled to its own devices' links. */
#include "mapping/search/efftra/stage_model.h"

#include <math.h>

#include "mapping/estimate/probe.h"
#include "mapping/memory/rules.h"
#include "mapping/search/cuts.h"
#include "mapping/search/solver.h"
#include "sim/base/number.h"

enum { MOST_SECTIONS = 64, MOST_SIZES = 16, MOST_WAYS = 16, PROBE_BYTES = 1 << 30 };

/* Far above any link's time for a byte, so that memory comes first. */
static const double memory_first_price = 1e-6;

/* In choosing cuts, this much of a reduction of gradients is taken to outlast the backward pass. */
static const double exposed_share = 0.5;

/* Totals for one device, over the units before a section. */
struct sums {
    double compute_s, forward_s, traffic_s, sync_s;
    double weight_bytes, repeated_bytes, kept_bytes;
};

/* Seconds for a byte that each device of a run sends or receives. */
struct link_rates {
    double within, ring, inward, outward;
    double memory_bytes;
};

/* The network on `devices` devices of one design. */
struct cost_table {
    const struct choice **choices;
    struct sums *sums;        /* by section, and one more */
    double *working_bytes;    /* by section */
    struct link_rates rates;  /* of the devices that it was solved on */
    double update_s_per_byte; /* of weights */
};

struct stage_model {
    struct search search; /* of one micro-batch */
    struct stage_settings settings;
    struct mapping *blank; /* an empty mapping with the run settings */
    struct solver *solver;
    struct load *load;
    int_list starts;        /* by section, and one more: its first unit */
    double *crossing_bytes; /* by section: what is handed over at its start */
    int design_variants;
    int_list order;
    struct table known_tables;
    LIST(const struct cost_table *) tables;
    struct table known_rates;
    LIST(struct link_rates) rates;
};

static bool trains(const struct stage_model *model)
{
    return model->settings.run_settings.mode == MODE_TRAINING;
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

/* Where there are too many possible cuts, each run of them keeps the one that hands over fewest bytes. */
static void form_sections(struct stage_model *model)
{
    const struct unit_graph *graph = model->search.graph;
    struct arena *arena = model->search.arena;
    bool *is_barred = NEW_ARRAY(arena, bool, graph->units.count + 1);
    const double *bytes = measure_cuts(graph, is_barred, arena);
    int_list cuts = {0};
    for (int unit = 1; unit < graph->units.count; unit++)
        if (!is_barred[unit])
            PUSH(arena, &cuts, unit);
    const int stretches = (int)min_int64(cuts.count, MOST_SECTIONS - 1);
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

struct stage_model *stage_model_create(const struct search *search, const struct stage_settings *settings,
                                       struct arena *arena)
{
    struct stage_model *model = NEW(arena, struct stage_model);
    *model = (struct stage_model){*search, *settings,
                                  mapping_create(search->workload, search->platform, search->arena)};
    struct error ignored;
    if (!mapping_set_run_settings(model->blank, &settings->run_settings, search->arena, &ignored))
        return NULL;
    model->search.arena = arena;
    model->search.workload = mapping_smallest_workload(model->blank);
    model->search.graph = unit_graph_create(model->search.workload, NULL, arena);
    model->search.estimator =
        estimator_create(model->search.graph, search->platform, settings->run_settings.mode, true, arena);
    model->solver = solver_create(&model->search, false);
    model->load = load_create(search->platform, arena);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        model->design_variants =
            (int)max_int64(model->design_variants, search->platform->nodes.items[a].designs.count);
    form_sections(model);
    return model;
}

void stage_model_free(struct stage_model *model)
{
    estimator_free(model->search.estimator);
}

static double shift_s_per_byte(const struct stage_model *model, struct shift shift)
{
    return probe_s_per_byte(model->load, &shift, 1, PROBE_BYTES);
}

static struct link_rates rates_of(struct stage_model *model, int offset, int devices)
{
    const int index = IDENTIFY(&model->known_rates, model->search.arena, offset, devices);
    if (index == model->rates.count) {
        struct estimator *estimator = model->search.estimator;
        const int_list run = {model->order.items + offset, devices};
        const int set = estimator_add_set(estimator, run);
        const struct link_rates rates = {
            estimator_set_traits(estimator, set).s_per_byte,
            shift_s_per_byte(model, (struct shift){run, 0, devices, 1, true}),
            shift_s_per_byte(model, (struct shift){model->order, offset, devices, -devices}),
            shift_s_per_byte(model, (struct shift){model->order, offset, devices, devices}),
            (double)(estimator_set_traits(estimator, set).memory_bytes - model->settings.reserve_bytes)};
        PUSH(model->search.arena, &model->rates, rates);
    }
    return model->rates.items[index];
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

/* The options cut the batch, one other dimension, or both. They use fewer devices only if the layer is too
 * small. Many parts along that other dimension make many transfers to estimate, and are a last resort. */
static const struct unit_options *stage_options(struct stage_model *model, int unit, int devices)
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
    const struct unit_options *options = solver_options(model->solver, choices);
    arena_free(&scratch);
    return options;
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

static void add_unit(const struct stage_model *model, const struct cost_table *table, int unit,
                     const int *designs, struct sums *sums)
{
    const struct search *search = &model->search;
    const struct choice *choice = table->choices[unit];
    double traffic_s = 0;
    for (int slot = 0; slot < search->graph->units.items[unit].layers.count; slot++)
        traffic_s += choice->traffic_s[slot];
    const double compute_s = choice_time_s(search->estimator, unit, choice, designs) - traffic_s;
    EACH (index, search->graph->units.items[unit].edges) {
        const struct edge *edge = &search->graph->edges.items[*index];
        if (edge_other_end(edge, unit) < unit)
            traffic_s +=
                edge_time_s(search->estimator, edge, table->choices[edge->from], table->choices[edge->to]);
    }
    sums->compute_s += compute_s;
    sums->forward_s += compute_s * forward_share(model, unit, designs[0]);
    sums->traffic_s += traffic_s;
    sums->weight_bytes += (double)choice->weight_bytes;
    sums->sync_s += choice->sync_s;
    sums->repeated_bytes += (double)choice->repeated_bytes;
    sums->kept_bytes += (double)choice->kept_bytes;
}

static const struct cost_table *make_table(struct stage_model *model, int devices, int design,
                                           bool saves_memory)
{
    const struct search *search = &model->search;
    const int section_count = model->starts.count - 1;
    const struct link_rates rates = rates_of(model, 0, devices);
    int *designs = NEW_ARRAY(search->arena, int, search->platform->accelerator_count);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        designs[a] = design;
    const struct unit_options **options =
        NEW_ARRAY(search->arena, const struct unit_options *, search->graph->units.count);
    for (int unit = 0; unit < search->graph->units.count; unit++)
        options[unit] = stage_options(model, unit, devices);
    struct cost_table *table = NEW(search->arena, struct cost_table);
    *table = (struct cost_table){NEW_ARRAY(search->arena, const struct choice *, search->graph->units.count),
                                 NEW_ARRAY(search->arena, struct sums, section_count + 1),
                                 NEW_ARRAY(search->arena, double, section_count), rates,
                                 training_update_s(&model->settings.run_settings, search->workload,
                                                   &search->platform->designs.items[design], PROBE_BYTES) /
                                     PROBE_BYTES};
    const struct pricing pricing = {designs, saves_memory ? memory_first_price : 0,
                                    .sync_share = exposed_share / model->settings.run_settings.microbatches};
    solver_solve(model->solver, options, &pricing, table->choices);
    for (int section = 0; section < section_count; section++) {
        table->sums[section + 1] = table->sums[section];
        for (int unit = model->starts.items[section]; unit < model->starts.items[section + 1]; unit++) {
            add_unit(model, table, unit, designs, &table->sums[section + 1]);
            const struct choice *choice = table->choices[unit];
            const int64_t zero_bytes =
                training_zero_buffer_bytes(&model->settings.run_settings, search->workload,
                                           choice->repeated_bytes > 0 ? choice->weight_bytes : 0);
            table->working_bytes[section] =
                fmax(table->working_bytes[section], (double)(choice->buffer_bytes + zero_bytes));
        }
    }
    return table;
}

static const struct cost_table *table_of(struct stage_model *model, int devices, int design,
                                         bool saves_memory)
{
    const int index = IDENTIFY(&model->known_tables, model->search.arena, devices, design, saves_memory);
    if (index == model->tables.count)
        PUSH(model->search.arena, &model->tables, make_table(model, devices, design, saves_memory));
    return model->tables.items[index];
}

/* A variant is a design among those on offer, how the stage is cut, and whether it recomputes. */
struct variant {
    int design;
    bool saves_memory, recomputes;
};

static struct variant variant_of(const struct stage_model *model, int number)
{
    const int style = number / model->design_variants;
    const int cut_styles = model->settings.may_cut_weights ? 2 : 1;
    return (struct variant){number % model->design_variants, style % cut_styles == 1,
                            model->settings.recomputation == RECOMPUTE_ALWAYS || style / cut_styles == 1};
}

static int design_at(const struct stage_model *model, int position, struct variant variant)
{
    const int_list offered = model->search.platform->nodes.items[model->order.items[position]].designs;
    return offered.items[variant.design % offered.count];
}

/* A stage of mixed designs is timed as if all were the slowest. */
static const struct cost_table *slowest_table(struct stage_model *model, struct stage_spec stage,
                                              struct variant variant)
{
    const struct cost_table *slowest =
        table_of(model, stage.devices, design_at(model, stage.offset, variant), variant.saves_memory);
    for (int position = stage.offset + 1;
         model->search.platform->designs.count > 1 && position < stage.offset + stage.devices; position++) {
        if (design_at(model, position, variant) == design_at(model, position - 1, variant))
            continue;
        const struct cost_table *table =
            table_of(model, stage.devices, design_at(model, position, variant), variant.saves_memory);
        if (table->sums[stage.end].compute_s - table->sums[stage.first].compute_s >
            slowest->sums[stage.end].compute_s - slowest->sums[stage.first].compute_s)
            slowest = table;
    }
    return slowest;
}

static int most_in_flight(const struct stage_model *model, const struct cost_table *table,
                          struct stage_spec stage, bool recomputes, double room_bytes)
{
    const struct run_settings *run_settings = &model->settings.run_settings;
    const struct sums *first = &table->sums[stage.first];
    const struct sums *end = &table->sums[stage.end];
    double working_bytes = 0;
    for (int section = stage.first; section < stage.end; section++)
        working_bytes = fmax(working_bytes, table->working_bytes[section]);
    const int64_t whole = (int64_t)(end->weight_bytes - first->weight_bytes);
    const int64_t share = max_int64(0, whole - (int64_t)(end->repeated_bytes - first->repeated_bytes));
    if (!trains(model))
        return room_bytes >= working_bytes + (double)whole ? INT32_MAX : 0;
    room_bytes -= working_bytes +
                  (double)training_model_state(run_settings, model->search.workload, whole, share).peak_bytes;
    const double made_bytes = end->kept_bytes - first->kept_bytes;
    const double each_bytes =
        model->crossing_bytes[stage.first] / stage.devices + (recomputes ? 0 : made_bytes);
    return (int)fmin(INT32_MAX, fmax(0, (room_bytes - (recomputes ? made_bytes : 0)) / fmax(1, each_bytes)));
}

/* A section's gradients are reduced during the backward pass of earlier ones. Returns the time not hidden. */
static double exposed_s(const struct cost_table *table, struct stage_spec stage, double slowdown)
{
    const struct sums *first = &table->sums[stage.first];
    double most_s = 0;
    for (const struct sums *section = first; section < table->sums + stage.end; section++)
        most_s =
            fmax(most_s, (section[1].sync_s - first->sync_s) * slowdown -
                             (section->compute_s - section->forward_s - first->compute_s + first->forward_s));
    return most_s;
}

static double update_s(const struct stage_model *model, const struct cost_table *table,
                       struct stage_spec stage)
{
    const struct run_settings *run_settings = &model->settings.run_settings;
    const struct sums *first = &table->sums[stage.first];
    const struct sums *end = &table->sums[stage.end];
    const double shared_bytes =
        run_settings->zero >= ZERO_OPTIMIZER ? end->repeated_bytes - first->repeated_bytes : 0;
    return trains(model)
               ? fmax(0, end->weight_bytes - first->weight_bytes - shared_bytes) * table->update_s_per_byte
               : 0;
}

/* Under 1F1B a stage is only one micro-batch ahead of the next, so every two micro-batches wait for a
 * hand-over there and back. */
static double period_s(const struct stage_model *model, double work_s, double forward_s, double handover_s)
{
    if (trains(model) && model->settings.run_settings.schedule->flushes)
        return fmax(forward_s, handover_s) + fmax(work_s - forward_s, handover_s);
    return trains(model) ? work_s + handover_s : fmax(work_s, handover_s);
}

static struct stage_cost cost_of(void *context, struct stage_spec stage)
{
    struct stage_model *model = context;
    const struct variant variant = variant_of(model, stage.variant);
    const struct cost_table *table = slowest_table(model, stage, variant);
    const struct link_rates rates = rates_of(model, stage.offset, stage.devices);
    const struct sums *first = &table->sums[stage.first];
    const struct sums *end = &table->sums[stage.end];

    const double traffic_s =
        (end->traffic_s - first->traffic_s) * (stage.devices > 1 ? rates.within / table->rates.within : 0);
    const double forward_s = end->forward_s - first->forward_s + traffic_s / 2;
    const double slowdown = stage.devices > 1 ? rates.ring / table->rates.ring : 0;
    const double sync_s = (end->sync_s - first->sync_s) * slowdown;
    const double work_s = end->compute_s - first->compute_s + traffic_s +
                          (variant.recomputes ? forward_s : 0) +
                          (model->settings.run_settings.zero == ZERO_WEIGHTS ? 1.5 * sync_s : 0);
    const double inward_s = model->crossing_bytes[stage.first] / stage.devices * rates.inward;
    const double outward_s = model->crossing_bytes[stage.end] / stage.devices * rates.outward;
    const double one_way_s = (inward_s + outward_s) / 2; /* the stages at its two ends share each hand-over */
    return (struct stage_cost){
        .work_s = work_s,
        .latency_s = work_s + (trains(model) ? 2 : 1) * one_way_s,
        .period_s = period_s(model, work_s, forward_s, fmax(inward_s, outward_s)),
        .backward_s = work_s - forward_s + one_way_s,
        .exposed_s = (sync_s > 0 ? exposed_s(table, stage, slowdown) : 0) + update_s(model, table, stage),
        .most_in_flight = most_in_flight(model, table, stage, variant.recomputes, rates.memory_bytes),
    };
}

/* Cutting never saves device-seconds, so the fastest design on one device gives the least. */
static const double *least_work(struct stage_model *model)
{
    const int section_count = model->starts.count - 1;
    double *least_s = NEW_ARRAY(model->search.arena, double, section_count + 1);
    for (int section = 0; section < section_count; section++) {
        double fastest_s = INFINITY;
        for (int design = 0; design < model->search.platform->designs.count; design++)
            fastest_s =
                fmin(fastest_s, units_time_s(model->search.estimator, design, model->starts.items[section],
                                             model->starts.items[section + 1]));
        least_s[section + 1] = least_s[section] + fastest_s;
    }
    return least_s;
}

struct chain stage_model_chain(struct stage_model *model, int_list order)
{
    model->order = order;
    model->known_tables = model->known_rates = (struct table){0};
    model->tables.count = model->rates.count = 0;
    struct chain chain = {
        .length = model->starts.count - 1,
        .device_count = order.count,
        .variant_count = model->design_variants * (model->settings.may_cut_weights ? 2 : 1) *
                         (model->settings.recomputation == RECOMPUTE_IF_NEEDED ? 2 : 1),
        .microbatches = model->settings.run_settings.microbatches,
        .schedule = model->settings.run_settings.schedule,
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

struct mapping *stage_model_mapping(struct stage_model *model, const struct partition *partition,
                                    struct arena *arena)
{
    struct mapping *mapping = mapping_copy(model->blank, arena);
    EACH (stage, partition->stages) {
        const struct variant variant = variant_of(model, stage->variant);
        const struct cost_table *table = slowest_table(model, *stage, variant);
        for (int position = stage->offset; position < stage->offset + stage->devices; position++)
            mapping->designs[model->order.items[position]] = design_at(model, position, variant);
        for (int unit = model->starts.items[stage->first]; unit < model->starts.items[stage->end]; unit++) {
            const int layer = unit_head(model->search.graph, unit);
            mapping_assign(mapping, layer, (int_list){model->order.items + stage->offset, stage->devices},
                           &table->choices[unit]->sharding, arena);
            mapping->layers[layer].recompute = variant.recomputes;
        }
    }
    return mapping;
}
