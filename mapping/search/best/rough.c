/* Sets up as much of the default search as its outlines need. */
#include "mapping/search/best/rough.h"

#include "mapping/search/best/subproblem.h"

struct rough_model {
    struct search_options options;
    struct search search;
    struct subproblem *subproblem;
    double *energies_j; /* by design */
};

static double whole_energy_j(const struct workload *workload, const struct design *design)
{
    struct arena scratch = {0};
    double energy_j = 0;
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        const struct work work = tile_work(workload, layer, &whole, &scratch);
        if (design_runs(design, layer))
            energy_j += design_energy_j(design, &work) + design_busy_w(design) * design_time_s(design, &work);
    }
    arena_free(&scratch);
    return energy_j;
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
    model->energies_j = NEW_ARRAY(arena, double, platform->designs.count);
    for (int d = 0; d < platform->designs.count; d++)
        model->energies_j[d] = whole_energy_j(workload, &platform->designs.items[d]);
    return model;
}

void rough_model_free(struct rough_model *model)
{
    estimator_free(model->search.estimator);
}

struct rough_figures rough_figures_of(struct rough_model *model, int_list pool, const int *designs)
{
    const double least_s = 1e-12;
    const struct pricing pricing = subproblem_pricing(model->subproblem, designs);
    double speed = 0;
    double power_w = 0;
    EACH (accelerator, pool) {
        const double time_s = fmax(least_s, network_time_s(model->search.estimator, designs[*accelerator]));
        speed += 1 / time_s;
        power_w += model->energies_j[designs[*accelerator]] / time_s;
    }
    return (struct rough_figures){
        fmax(least_s, shortlister_outline(model->subproblem->shortlister, pool, &pricing).time_s), 1 / speed,
        power_w / speed};
}
