/* Holds the table of design models, reads a design, and passes each question about time or energy on to its
 * model. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/platform/designs/model.h"
#include "sim/platform/figures.h"
#include "sim/workload/gradient.h"

static const struct design_model *const models[] = {
    &roofline_model, &superlip_model, &systolic_model, &winograd_model, &array_model,
    &scalesim_model, &table_model,    &gpu_model,      &h2h_model,      &dpu_model,
};

enum { MOST_THROTTLE = 10 };

struct design_entry {
    struct design design;
    const char *model, *accumulator;
    name_list kinds;
    const struct setting *calibrated;
};

static const struct key entry_keys[] = {
    {"model", KEY_TEXT, offsetof(struct design_entry, model), .required = true},
    {"name", KEY_TEXT, offsetof(struct design_entry, design.name), .required = true},
    {"runs", KEY_NAMES, offsetof(struct design_entry, kinds)},
    {"accumulator", KEY_TEXT, offsetof(struct design_entry, accumulator)},
    {"calibrated", KEY_GROUP, offsetof(struct design_entry, calibrated)},
    {"throttle", KEY_NUMBER, offsetof(struct design_entry, design.throttle), .fallback = "1"},
    {"cost", KEY_NUMBER, offsetof(struct design_entry, design.cost)},
    {"area", KEY_AREA, offsetof(struct design_entry, design.area_mm2)},
    {"power", KEY_POWER, offsetof(struct design_entry, design.power_w)},
    {"idle_power", KEY_POWER, offsetof(struct design_entry, design.idle_power_w)},
    {"energy_per_mac", KEY_ENERGY, offsetof(struct design_entry, design.joules_per_mac)},
    {"energy_per_byte", KEY_ENERGY, offsetof(struct design_entry, design.joules_per_byte)},
    {0},
};

static const struct design_model *find_model(const char *name, struct place place, struct error *error)
{
    const char *known[LENGTH(models)];
    for (int i = 0; i < LENGTH(models); i++)
        known[i] = models[i]->name;
    const int index = names_find((name_list){known, LENGTH(known)}, name, "design model", place, error);
    return index == NONE ? NULL : models[index];
}

static bool read_kinds(name_list kinds, struct place place, struct design *design, struct error *error)
{
    const char *known[PRODUCT_KIND_COUNT];
    memcpy((void *)known, (const void *)product_kind_names, sizeof known);
    design->lacked_kinds = kinds.count > 0 ? (1U << PRODUCT_KIND_COUNT) - 1 : 0;
    EACH (name, kinds) {
        const int kind = names_find((name_list){known, LENGTH(known)}, *name, "kind of layer", place, error);
        if (kind == NONE)
            return false;
        design->lacked_kinds &= ~(1U << kind);
    }
    return true;
}

bool design_read(const struct setting *entry, struct design *design, name_list *notes, struct arena *arena,
                 struct error *error)
{
    struct design_entry fields = {.design = {.software = software_none(),
                                             .cost = NAN,
                                             .area_mm2 = NAN,
                                             .power_w = NAN,
                                             .idle_power_w = NAN,
                                             .joules_per_mac = NAN,
                                             .joules_per_byte = NAN}};
    if (!keys_read_one(entry, &entry_keys[0], &fields, arena, error))
        return false;
    const struct design_model *model = find_model(fields.model, setting_place(entry, "model"), error);
    if (!model)
        return false;

    void *parameters = arena_allocate(arena, 1, model->parameters_size);
    const struct key_target targets[] = {{entry_keys, &fields},
                                         {software_keys, &fields.design.software},
                                         {model->keys, parameters},
                                         {model->family ? model->family->keys : NULL, parameters}};
    if (!figures_read(entry, targets, LENGTH(targets), arena, error) ||
        !software_finish_reading(&fields.design.software, entry, error))
        return false;
    *design = fields.design;
    design->model = model;
    design->parameters = parameters;
    if (!read_kinds(fields.kinds, setting_place(entry, "runs"), design, error))
        return false;
    if (fields.accumulator &&
        !(design->accumulator = dtype_find(fields.accumulator, setting_place(entry, "accumulator"), error)))
        return false;
    if (fields.calibrated &&
        !(design->calibration = design_calibration_read(fields.calibrated, arena, error)))
        return false;
    if (design->throttle < 1 || design->throttle > MOST_THROTTLE)
        return FAIL_AT(error, setting_place(entry, "throttle"), "throttle is %g; write a number from 1 to %d",
                       design->throttle, MOST_THROTTLE);
    if (!isnan(design->idle_power_w) && isnan(design->power_w))
        return FAIL_AT(
            error, setting_place(entry, "idle_power"),
            "idle_power needs power; add what the design draws while it computes, as power = \"75W\"");
    if (model->load && !model->load(parameters, entry, notes, arena, error))
        return false;
    design->states_work_energy = !isnan(design->joules_per_mac) || !isnan(design->joules_per_byte) ||
                                 (model->has_energies && model->has_energies(parameters));
    return !model->check || model->check(parameters, entry, error);
}

bool design_runs(const struct design *design, const struct layer *layer)
{
    return design->lacked_kinds == 0 || layer->work != WORK_MACS ||
           !(design->lacked_kinds >> layer_product_kind(layer) & 1U);
}

static bool needs_model(const struct design *design, const struct work *work)
{
    return work->kind != WORK_VIEW && work->kind != WORK_MEASURED &&
           (!work->layer || design_runs(design, work->layer));
}

static double fixed_time_s(const struct work *work)
{
    return work->kind == WORK_MEASURED ? work->stated_s : work->kind == WORK_VIEW ? 0 : PROHIBITIVE_S;
}

double design_time_s(const struct design *design, const struct work *work)
{
    return needs_model(design, work) ? software_time_s(design, work) : fixed_time_s(work);
}

double design_backward_s(const struct design *design, const struct workload *workload,
                         const struct work *forward)
{
    const struct gradient_work backward = work_backward(workload, forward);
    double time_s = 0;
    for (int part = 0; part < backward.count; part++)
        time_s += design_time_s(design, &backward.parts[part]);
    return time_s;
}

double design_energy_j(const struct design *design, const struct work *work)
{
    if (!design->states_work_energy || design_time_s(design, work) == 0)
        return 0;
    const double own_j = design->model->energy_j && needs_model(design, work)
                             ? design->model->energy_j(design->parameters, work)
                             : 0;
    return add_stated(add_stated(own_j, design->joules_per_mac * (double)work->macs),
                      design->joules_per_byte * touched_bytes(work));
}

double design_backward_j(const struct design *design, const struct workload *workload,
                         const struct work *forward)
{
    if (!design->states_work_energy)
        return 0;
    const struct gradient_work backward = work_backward(workload, forward);
    double energy_j = 0;
    for (int part = 0; part < backward.count; part++)
        energy_j += design_energy_j(design, &backward.parts[part]);
    return energy_j;
}

double design_standing_w(const struct design *design)
{
    return fmin(add_stated(0, design->power_w), add_stated(0, design->idle_power_w));
}

double design_busy_w(const struct design *design)
{
    return add_stated(0, design->power_w) - design_standing_w(design);
}

bool design_states_energy(const struct design *design)
{
    return !isnan(design->power_w) || design->states_work_energy;
}

int64_t design_partial_bytes(const struct design *design, const struct workload *workload,
                             const struct layer *layer, int64_t elements)
{
    const int64_t bytes = tensor_bytes(&workload->tensors.items[layer->output.tensor], elements);
    if (!design->accumulator || layer->work != WORK_MACS)
        return bytes;
    const int bits = design->accumulator->bits;
    return max_int64(bytes, elements / CHAR_BIT * bits + divide_up(elements % CHAR_BIT * bits, CHAR_BIT));
}

double design_least_time_s(const struct design *design, const struct work *work)
{
    return needs_model(design, work)
               ? software_least_s(design, work, design->model->least_time_s(design->parameters, work))
               : fixed_time_s(work);
}

double design_least_share_s(const struct design *design, const struct work *work, int uncut_role)
{
    const struct design_family *family = design->model->family;
    return family && needs_model(design, work)
               ? software_least_s(design, work, family->least_share_s(design, work, uncut_role))
               : design_least_time_s(design, work);
}

double design_peak_time_s(const struct design *design, const struct work *work)
{
    if (!needs_model(design, work))
        return fixed_time_s(work);
    if (design->model->peak_time_s)
        return design->model->peak_time_s(design->parameters, work);
    struct work arithmetic = *work;
    arithmetic.input_bytes = arithmetic.weight_bytes = arithmetic.output_bytes = 0;
    return design->model->least_time_s(design->parameters, &arithmetic);
}

bool design_can_extrapolate(const struct design *design)
{
    return design->model->extrapolates != NULL;
}

bool design_extrapolates(const struct design *design, const struct work *work)
{
    return design_can_extrapolate(design) && work->macs > 0 &&
           design->model->extrapolates(design->parameters, work);
}

const char *design_model_name(const struct design *design)
{
    return design->model->name;
}
