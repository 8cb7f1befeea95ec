/* Sets up as much of the default search as its outlines need. */
#include "mapping/search/best/rough.h"

#include "mapping/search/best/subproblem.h"

static const double least_s = 1e-12;

struct rough_model {
    struct search_options options;
    struct search search;
    struct subproblem *subproblem;
    double *energies_j; /* by design */
    double *layer_s;    /* by layer, then design: for the whole layer; infinite if the design cannot run it */
};

static void measure_layers(struct rough_model *model, struct arena *arena)
{
    const struct workload *workload = model->search.workload;
    const int design_count = model->search.platform->designs.count;
    model->energies_j = NEW_ARRAY(arena, double, design_count);
    model->layer_s = NEW_ARRAY(arena, double, (int64_t)workload->layers.count *design_count);
    struct arena scratch = {0};
    double *time_s = model->layer_s;
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        const struct work work = tile_work(workload, layer, &whole, &scratch);
        for (int d = 0; d < design_count; d++, time_s++) {
            const struct design *design = &model->search.platform->designs.items[d];
            *time_s = design_runs(design, layer) ? design_time_s(design, &work) : INFINITY;
            if (isfinite(*time_s))
                model->energies_j[d] += design_energy_j(design, &work) + design_busy_w(design) * *time_s;
        }
    }
    arena_free(&scratch);
}

/* Each layer is divided among the whole pool by speed, so a mix of designs gains where their strengths
 * differ. */
static double divided_s(const struct rough_model *model, int_list pool, const int *designs)
{
    const int64_t design_count = model->search.platform->designs.count;
    double time_s = 0;
    for (int layer = 0; layer < model->search.workload->layers.count; layer++) {
        double speed = 0;
        EACH (accelerator, pool)
            speed += 1 / fmax(least_s, model->layer_s[layer * design_count + designs[*accelerator]]);
        time_s += speed > 0 ? 1 / speed : PROHIBITIVE_S;
    }
    return time_s;
}

struct rough_model *rough_model_create(const struct workload *workload, const struct platform *platform,
                                       struct arena *arena)
{
    struct rough_model *model = NEW(arena, struct rough_model);
    model->options.without[FEATURE_MICROBATCHES] = true;
    model->search = (struct search){workload,
                                    platform,
                                    &model->options,
                                    unit_graph_create(workload, NULL, arena),
                                    .evaluator = evaluator_create(&model->options, 0, arena),
                                    .arena = arena};
    model->search.estimator = search_estimator(&model->search, model->search.graph);
    model->subproblem = subproblems_of(&model->search).items[0];
    measure_layers(model, arena);
    return model;
}

void rough_model_free(struct rough_model *model)
{
    estimator_free(model->search.estimator);
}

struct rough_figures rough_figures_of(struct rough_model *model, int_list pool, const int *designs)
{
    const struct pricing pricing = subproblem_pricing(model->subproblem, designs);
    double speed = 0;
    double power_w = 0;
    EACH (accelerator, pool) {
        const double time_s = fmax(least_s, network_time_s(model->search.estimator, designs[*accelerator]));
        speed += 1 / time_s;
        power_w += model->energies_j[designs[*accelerator]] / time_s;
    }
    return (struct rough_figures){
        fmax(least_s, shortlister_outline(model->subproblem->shortlister, pool, &pricing).time_s),
        divided_s(model, pool, designs), power_w / speed};
}
