/* Fits a platform's `collectives`. Each trial writes its values into the platform's settings and reads them
 * as a user's file would be. Trials use the estimate; the errors that are reported come from a replay.
 *
 * Every fit starts from the same values, never the file's, so that timings which are held out cannot reach
 * it through an earlier calibration. Afterwards each parameter is put back to the file's value, if the others
 * can then fit the timings as well. So timings change only what they can tell. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/engine/replay.h"
#include "sim/tasks/collectives/script.h"
#include "study/calibration/collective_samples.h"
#include "study/fit.h"

enum { LARGE_BYTES = 1 << 20, MOST_COUNTS_IN_TURN = 8 };
enum { LAST_TURN = 4 };
enum { TRIAL_DIGITS = 15, WRITTEN_DIGITS = 4 };
static const double SMALL_WEIGHT = 0.3; /* small buffers settle the launch cost, and matter little else */

struct parameter_kind {
    const char *key, *unit;
    size_t offset; /* in the library, or in the costs of a class */
    double unit_size;
    struct fit_parameter range; /* in that unit */
    int turn; /* in which it is put back. Of two that the timings cannot tell apart, the later one changes */
    bool only_if_stated;
};

static const struct parameter_kind library_parameters[] = {
    {"launch", "us", offsetof(struct library, launch_s), 1e-6, {10, 0.01, 9999}, 2},
    {"copy_bandwidth", "GB/s", offsetof(struct library, copy_bytes_per_s), 1e9, {500, 1, 9999}, 0},
};

static const struct parameter_kind class_parameters[] = {
    {"efficiency", "", offsetof(struct class_costs, efficiency), 1, {0.8, 0.01, 1}, 4},
    {"step", "us", offsetof(struct class_costs, step_s), 1e-6, {1, 0.001, 9999}, 3},
    {"ramp", "us", offsetof(struct class_costs, ramp_s), 1e-6, {10, 0.001, 9999}, 1},
    {"in_switch", "", offsetof(struct class_costs, in_switch), 1, {0.9, 0.1, 1}, 1, .only_if_stated = true},
};

struct parameter {
    const struct parameter_kind *kind;
    const char *class_name; /* or NULL */
};

typedef LIST(struct parameter) parameter_list;

struct fitter {
    struct sample_set set;
    parameter_list parameters;
    int_list held_out; /* counts of GPUs */
    struct arena *arena;
    struct error *error;
};

static void choose_parameters(struct fitter *fitter)
{
    for (int i = 0; i < LENGTH(library_parameters); i++)
        PUSH(fitter->arena, &fitter->parameters, (struct parameter){&library_parameters[i]});
    EACH (name, fitter->set.classes)
        for (int i = 0; i < LENGTH(class_parameters); i++)
            if (!class_parameters[i].only_if_stated ||
                library_class(fitter->set.platform->library, *name).in_switch > 0)
                PUSH(fitter->arena, &fitter->parameters, (struct parameter){&class_parameters[i], *name});
}

/* The group that holds the parameter, which is made if need be. A new class between servers takes trees. */
static struct setting *group_of(const struct fitter *fitter, struct setting *root,
                                const struct parameter *parameter, struct arena *arena)
{
    struct setting *library = setting_find(root, "collectives");
    library = library ? library : setting_add(root, "collectives", SETTING_GROUP, arena);
    if (!parameter->class_name)
        return library;
    struct setting *links = setting_find(library, "links");
    if (!links || links->type != SETTING_LIST) {
        const struct setting *lone = links;
        links = setting_add(library, "links", SETTING_LIST, arena);
        if (lone)
            setting_add_copy(links, NULL, lone, arena);
    }
    EACH (entry, links->children)
        if (strcmp(setting_find(*entry, "class")->text, parameter->class_name) == 0)
            return *entry;
    struct setting *entry = setting_add(links, NULL, SETTING_GROUP, arena);
    setting_add_text(entry, "class", parameter->class_name, arena);
    if (strcmp(parameter->class_name, fitter->set.inner_class) != 0)
        setting_add_bool(entry, "trees", true, arena);
    return entry;
}

static const char *parameter_text(const struct parameter *parameter, double value, int digits,
                                  struct arena *arena)
{
    return arena_printf(arena, "%.*g%s", digits, value, parameter->kind->unit);
}

static const struct setting *settings_with(const struct fitter *fitter, const double *values, int digits,
                                           struct arena *arena)
{
    struct setting *root = setting_add_copy(NULL, NULL, fitter->set.given, arena);
    EACH (parameter, fitter->parameters)
        setting_add_typed(group_of(fitter, root, parameter, arena), parameter->kind->key,
                          parameter_text(parameter, *values++, digits, arena), root->place, arena);
    return root;
}

static const struct platform *platform_with(const struct fitter *fitter, const double *values, int digits,
                                            struct arena *arena)
{
    const struct platform *platform = platform_from_settings(settings_with(fitter, values, digits, arena),
                                                             fitter->set.overrides, arena, fitter->error);
    assert(platform); /* it was read before, and every range lies within what its key takes */
    return platform;
}

static bool is_held_out(const struct fitter *fitter, const struct sample *sample)
{
    return int_list_find(fitter->held_out, sample->collective.member_count) != NONE;
}

static void find_errors(const void *context, const double *values, double *errors)
{
    const struct fitter *fitter = context;
    struct arena arena = {0};
    struct arena scratch = {0};
    const struct platform *platform = platform_with(fitter, values, TRIAL_DIGITS, &arena);
    EACH (sample, fitter->set.samples) {
        const double weight = sample->timing.bytes < LARGE_BYTES ? SMALL_WEIGHT : 1;
        *errors++ = is_held_out(fitter, sample)
                        ? 0
                        : weight * log(collective_estimate_s(&sample->collective, platform, &scratch) /
                                       sample->timing.time_s);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
}

/* Starts from `values`, and leaves the result there. Returns the loss. */
static double fit_from(const struct fitter *fitter, double *values)
{
    const int count = fitter->parameters.count;
    struct fit_parameter *parameters = NEW_ARRAY(fitter->arena, struct fit_parameter, count);
    for (int i = 0; i < count; i++) {
        parameters[i] = fitter->parameters.items[i].kind->range;
        parameters[i].value = values[i];
    }
    const double loss = fit_run(
        &(struct fit){parameters, count, fitter->set.samples.count, find_errors, fitter}, fitter->arena);
    for (int i = 0; i < count; i++)
        values[i] = parameters[i].value;
    return loss;
}

static double *first_values(const struct fitter *fitter)
{
    double *values = NEW_ARRAY(fitter->arena, double, fitter->parameters.count);
    for (int i = 0; i < fitter->parameters.count; i++)
        values[i] = fitter->parameters.items[i].kind->range.value;
    return values;
}

static const double *fit_values(const struct fitter *fitter)
{
    double *values = first_values(fitter);
    fit_from(fitter, values);
    return values;
}

static const char *parameter_name(const struct parameter *parameter, struct arena *arena)
{
    return parameter->class_name ? arena_printf(arena, "%s.%s", parameter->class_name, parameter->kind->key)
                                 : parameter->kind->key;
}

/* Returns the fitter without one parameter, and removes its value from a copy of `values`. */
static struct fitter without(struct fitter fitter, int index, double **values)
{
    const parameter_list all = fitter.parameters;
    const double *before = *values;
    fitter.parameters = (parameter_list){0};
    *values = NEW_ARRAY(fitter.arena, double, all.count);
    for (int i = 0; i < all.count; i++) {
        if (i == index)
            continue;
        (*values)[fitter.parameters.count] = before[i];
        PUSH(fitter.arena, &fitter.parameters, all.items[i]);
    }
    return fitter;
}

/* Fits all parameters, and then leaves in the fitter only those that the timings need changed. */
static const double *fit_what_is_needed(struct fitter *fitter, name_list *notes)
{
    const double slack = 1.001, least_loss = 1e-7;
    double *values = first_values(fitter);
    const double tolerated = slack * fit_from(fitter, values) + least_loss * fitter->set.samples.count;
    name_list kept = {0};
    for (int turn = 0; turn <= LAST_TURN; turn++) {
        for (int i = fitter->parameters.count - 1; i >= 0 && fitter->parameters.count > 1; i--) {
            if (fitter->parameters.items[i].kind->turn != turn)
                continue;
            double *fewer_values = values;
            const struct fitter fewer = without(*fitter, i, &fewer_values);
            if (fit_from(&fewer, fewer_values) > tolerated)
                continue;
            PUSH(fitter->arena, &kept, parameter_name(&fitter->parameters.items[i], fitter->arena));
            *fitter = fewer;
            values = fewer_values;
        }
    }
    if (kept.count > 0)
        notes_add(notes, fitter->arena,
                  "The timings give no reason to change these, which stay as in the platform: %s.",
                  names_join(kept, ", ", fitter->arena));
    return values;
}

/* A class that only held-out timings cross, or NULL. */
static const char *class_without_timings(const struct fitter *fitter)
{
    EACH (name, fitter->set.classes) {
        bool is_crossed = false;
        EACH (sample, fitter->set.samples)
            is_crossed =
                is_crossed || (!is_held_out(fitter, sample) && names_contain(sample->classes, *name));
        if (!is_crossed)
            return *name;
    }
    return NULL;
}

/* Replays the collectives one after another, with the values as they are written. */
static bool add_predictions(const struct fitter *fitter, const double *values, bool only_held_out,
                            struct calibration *calibration)
{
    struct arena *arena = fitter->arena;
    struct task_graph *graph = task_graph_create(arena);
    task_graph_add_block(graph, "timings", 1);
    for (int i = 0; i < fitter->set.samples.count; i++) {
        if (only_held_out && !is_held_out(fitter, &fitter->set.samples.items[i]))
            continue;
        const int task =
            task_graph_add_task(graph, &(struct task){TASK_COLLECTIVE, .origin = i,
                                                      .collective = fitter->set.samples.items[i].collective});
        if (task > 0)
            task_graph_depend(graph, task - 1, task, 0);
    }
    struct timeline timeline;
    if (!replay(graph, platform_with(fitter, values, WRITTEN_DIGITS, arena),
                &(struct replay_options){.keep_runs = true}, &timeline, arena, fitter->error))
        return false;
    for (const struct run *run = timeline.runs; run < timeline.runs + timeline.run_count; run++) {
        const struct sample *sample = &fitter->set.samples.items[graph->tasks.items[run->task].origin];
        const char *set = sample->timing.bytes < LARGE_BYTES
                              ? "below 1 MiB"
                              : arena_printf(arena, "from 1 MiB on %d GPUs", sample->collective.member_count);
        PUSH(arena, &calibration->timings,
             (struct timing){set, sample->timing.place, is_held_out(fitter, sample), sample->timing.time_s,
                             run->end_s - run->start_s});
    }
    return true;
}

static int_list counts_of(const struct fitter *fitter)
{
    int_list counts = {0};
    EACH (sample, fitter->set.samples)
        if (int_list_find(counts, sample->collective.member_count) == NONE)
            PUSH(fitter->arena, &counts, sample->collective.member_count);
    return counts;
}

static bool hold_out_in_turn(struct fitter fitter, struct calibration *calibration)
{
    const int_list counts = counts_of(&fitter);
    if (counts.count > MOST_COUNTS_IN_TURN) {
        PUSH(fitter.arena, &calibration->notes,
             "There are too many counts of GPUs to hold out each; use " OPTION("hold_out") ".");
        return true;
    }
    PUSH(fitter.arena, &calibration->notes,
         "The parameters fit all timings. A count of GPUs that is held out is predicted by a fit on the "
         "others.");
    EACH (count, counts) {
        fitter.held_out = (int_list){.items = count, .count = 1};
        const char *unfitted = class_without_timings(&fitter);
        if (unfitted)
            PUSH(fitter.arena, &calibration->notes,
                 arena_printf(fitter.arena, "%d GPUs are not held out, as no other count crosses \"%s\".",
                              *count, unfitted));
        else if (!add_predictions(&fitter, fit_values(&fitter), true, calibration))
            return false;
    }
    return true;
}

static bool read_held_out(struct fitter *fitter, const char *text)
{
    const int_list counts = counts_of(fitter);
    assert(counts.items);
    const struct place place = {arena_printf(fitter->arena, OPTION("hold_out") " %s", text)};
    for (char *rest = arena_text(fitter->arena, text); rest;) {
        const char *word = strsep(&rest, ",");
        char *end = NULL;
        const long count = strtol(word, &end, 10);
        if (*end != '\0' || count < 0 || count > INT32_MAX || int_list_find(counts, (int)count) == NONE)
            return FAIL_AT(fitter->error, place,
                           "no timing is on \"%s\" GPUs; list counts such as %d, with commas", word,
                           counts.items[0]);
        PUSH(fitter->arena, &fitter->held_out, (int)count);
    }
    const char *unfitted = class_without_timings(fitter);
    return !unfitted || FAIL_AT(fitter->error, place,
                                "no timing is left to fit the class \"%s\"; hold out less", unfitted);
}

/* Lists all the parameters, changed or not, as the saved platform has them. */
static void add_parameters(const struct fitter *fitter, parameter_list all, const double *values,
                           struct calibration *calibration)
{
    struct arena *arena = fitter->arena;
    calibration->fitted = settings_with(fitter, values, WRITTEN_DIGITS, arena);
    const struct library *library = platform_with(fitter, values, WRITTEN_DIGITS, arena)->library;
    EACH (parameter, all) {
        const struct class_costs costs =
            library_class(library, parameter->class_name ? parameter->class_name : "");
        const char *fields = parameter->class_name ? (const char *)&costs : (const char *)library;
        const double value = *(const double *)(fields + parameter->kind->offset);
        PUSH(arena, &calibration->parameters,
             (struct fitted_parameter){
                 parameter_name(parameter, arena),
                 parameter_text(parameter, value / parameter->kind->unit_size, WRITTEN_DIGITS, arena),
                 value});
    }
}

bool calibrate_collectives(const struct request *request, const struct problem *problem,
                           struct calibration *calibration, struct arena *arena, struct error *error)
{
    struct fitter fitter = {.arena = arena, .error = error};
    if (!samples_read(request, problem, &fitter.set, arena, error) ||
        (request->hold_out && !read_held_out(&fitter, request->hold_out)))
        return false;
    calibration->notes = fitter.set.notes;
    choose_parameters(&fitter);
    struct fitter needed = fitter;
    const double *values = fit_what_is_needed(&needed, &calibration->notes);
    add_parameters(&needed, fitter.parameters, values, calibration);
    return add_predictions(&needed, values, false, calibration) &&
           (request->hold_out || hold_out_in_turn(fitter, calibration));
}
