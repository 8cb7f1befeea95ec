#include "tests/mapping/problem.h"

#include <string.h>

#include "mapping/bound/bound.h"
#include "mapping/file/file.h"
#include "mapping/sharding.h"
#include "sim/base/text.h"
#include "tests/support/platform_file.h"
#include "tests/support/shuffle.h"

struct setting *problem_settings(const char *text)
{
    char *quoted = arena_text(test_arena(), text);
    for (char *at = strchr(quoted, '\''); at; at = strchr(at, '\''))
        *at = '"';
    return test_settings(quoted);
}

const struct platform *problem_platform(const char *text)
{
    struct error error = {0};
    const struct platform *platform =
        platform_from_settings(problem_settings(text), (name_list){0}, test_arena(), &error);
    ck_assert_msg(platform, "%s, in:\n%s", message_of(&error), text);
    return platform;
}

const struct workload *problem_workload(const char *text)
{
    struct error error = {0};
    const struct workload *workload =
        workload_from_settings(problem_settings(text), NULL, test_arena(), &error);
    ck_assert_msg(workload, "%s, in:\n%s", message_of(&error), text);
    return workload;
}

struct mapping *problem_try(const char *platform, const char *workload, const char *mapping,
                            struct error *error)
{
    return mapping_from_settings(
        problem_settings(mapping), problem_workload(workload),
        platform_with_stack(problem_platform(platform), strstr(mapping, "'training'") != NULL, test_arena()),
        test_arena(), error);
}

struct mapping *problem_mapping(const char *platform, const char *workload, const char *mapping)
{
    struct error error = {0};
    struct mapping *read = problem_try(platform, workload, mapping, &error);
    ASSERT_OK(read, error);
    return read;
}

struct evaluation evaluation_of(const struct mapping *mapping)
{
    struct error error = {0};
    struct evaluation evaluation;
    const struct evaluation_options options = {EVALUATE_ALL, {.keep_runs = true}};
    ck_assert_msg(mapping_evaluate(mapping, &options, &evaluation, test_arena(), &error), "%s, in:\n%.2000s",
                  message_of(&error),
                  setting_format(mapping_to_settings(mapping, test_arena()), test_arena()));
    return evaluation;
}

struct lowered *lowered_of(const struct mapping *mapping, enum naming naming)
{
    struct error error = {0};
    const struct plan *plan = plan_create(mapping, test_arena(), &error);
    ASSERT_OK(plan, error);
    return plan_lower(plan, naming, test_arena());
}

struct evaluation problem_evaluate(const char *platform, const char *workload, const char *mapping)
{
    return evaluation_of(problem_mapping(platform, workload, mapping));
}

double untiled_bound_s(const struct workload *workload, const struct platform *platform)
{
    return bounds_of(&(struct bound_scope){workload, platform}).untiled_s;
}

const struct platform *shipped_platform(const char *name)
{
    struct error error = {0};
    const char *path = arena_printf(test_arena(), "%s/platforms/%s.cfg", TEST_ROOT, name);
    const struct platform *platform = platform_read(path, (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

const struct workload *shipped_workload(const char *name)
{
    struct error error = {0};
    const char *path = arena_printf(test_arena(), "%s/workloads/%s.cfg", TEST_ROOT, name);
    const struct workload *workload = workload_read(path, NULL, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

struct search_result search_of(const struct workload *workload, const struct platform *platform,
                               struct search_options options)
{
    struct error error = {0};
    struct search_result result;
    options.worker_count += options.worker_count == 0;
    ASSERT_OK(search_run(workload, platform, &options, &result, test_arena(), &error), error);
    return result;
}

/* Every step keeps the shape [4, 4, 6, 6], so any earlier step can feed any later one. `#` is the step's
 * number, and `<` and `>` are two earlier steps. */
static const char *const steps[] = {
    "{ name = 's#'; op = 'conv'; from = '<'; out = 4; kernel = 3; pad = 1; bias = true; }",
    ("{ name = 's#'; op = 'conv'; from = '<'; out = 4; kernel = [3, 1]; pad = [2, 0]; "
     "dilation = 2; groups = 2; }"),
    "{ name = 's#'; op = 'conv'; from = '<'; out = 4; kernel = 1; stride = 2; pad = 3; groups = 4; }",
    "{ name = 's#'; op = 'add'; from = ['<', '>']; }",
    "{ name = 's#'; op = 'relu'; from = '<'; }",
    "{ name = 's#'; op = 'norm'; from = '<'; kind = 'layer'; axis = 2; }",
    "{ name = 's#'; op = 'softmax'; from = '<'; axis = 1; }",
    "{ name = 's#'; op = 'maxpool'; from = '<'; kernel = 3; stride = 1; pad = 1; }",
    "{ name = 's#'; op = 'matmul'; from = ['<', '>']; }",
    "{ name = 's#'; op = 'transpose'; from = '<'; order = [0, 1, 3, 2]; }",
    ("{ name = 'j#'; op = 'concat'; from = ['<', '>']; },"
     "{ name = 's#'; op = 'slice'; axis = 1; begin = 1; step = 2; }"),
    ("{ name = 'g#'; op = 'global_avgpool'; from = '<'; }, { name = 'e#'; op = 'conv'; out = 4; kernel = 1; "
     "},"
     "{ name = 's#'; op = 'mul'; from = ['<', 'e#']; }"),
    ("{ name = 'f#'; op = 'flatten'; from = '<'; }, { name = 'r#'; op = 'relu'; },"
     "{ name = 'l#'; op = 'linear'; out = 144; }, { name = 's#'; op = 'reshape'; shape = [0, 4, 6, 6]; }"),
};

static const char *random_earlier(struct random *random, int step)
{
    const int earlier = random_chance(random, 0.6) ? step - 1 : random_between(random, -1, step - 1);
    return earlier < 0 ? "x" : arena_printf(test_arena(), "s%d", earlier);
}

const struct workload *random_workload(struct random *random)
{
    text_builder text = {0};
    text_printf(&text, test_arena(), "inputs = ({ name = 'x'; shape = [4, 4, 6, 6]; });\nlayers = (\n");
    const int count = random_between(random, 2, 7);
    for (int step = 0; step < count; step++) {
        const char *first = random_earlier(random, step);
        const char *second = random_earlier(random, step);
        for (const char *at = steps[random_below(random, step == 1 ? 3 : LENGTH(steps))]; *at; at++) {
            if (*at == '#')
                text_printf(&text, test_arena(), "%d", step);
            else if (*at == '<' || *at == '>')
                text_printf(&text, test_arena(), "%s", *at == '<' ? first : second);
            else
                text_printf(&text, test_arena(), "%c", *at);
        }
        text_printf(&text, test_arena(), ",\n");
    }
    text_printf(&text, test_arena(), ");\n");
    return problem_workload(text_finish(&text, test_arena()));
}

static void add_link(text_builder *text, struct random *random, const char *from, int to)
{
    const int megabytes_per_s = 100 << random_below(random, 5);
    const int latency_ns = 100 * random_below(random, 4);
    text_printf(text, test_arena(),
                "{ ends = ['%s', 'a%d']; bandwidth = '%dMB/s'; latency = '%dns'; duplex = '%s'; },\n", from,
                to, megabytes_per_s, latency_ns, random_chance(random, 0.1) ? "half" : "full");
}

const struct platform *random_platform(struct random *random)
{
    static const char *const designs[] = {"'slow'", "'fast'", "'array'", "'slow', 'array'"};
    text_builder text = {0};
    text_printf(
        &text, test_arena(),
        "designs = ({ name = 'slow'; model = 'roofline'; peak = '2GFLOP/s'; },\n"
        "{ name = 'fast'; model = 'roofline'; peak = '6GFLOP/s'; memory_bandwidth = '4GB/s'; },\n"
        "{ name = 'array'; model = 'systolic'; rows = 2; columns = 3; lanes = 2; });\naccelerators = (");
    const int count = random_between(random, 2, 6);
    for (int a = 0; a < count; a++)
        text_printf(&text, test_arena(), "{ name = 'a%d'; memory = '1GB'; designs = [%s]; },\n", a,
                    designs[random_below(random, LENGTH(designs))]);
    const bool has_host = random_chance(random, 0.5);
    text_printf(&text, test_arena(), ");\n%slinks = (", has_host ? "host = 'cpu';\n" : "");
    for (int a = 0; a < count; a++) {
        for (int links = a == 0 ? 0 : random_between(random, 1, 2); links > 0; links--)
            add_link(&text, random, arena_printf(test_arena(), "a%d", random_below(random, a)), a);
        if (has_host && (a == 0 || random_chance(random, 0.7)))
            add_link(&text, random, "cpu", a);
    }
    text_printf(&text, test_arena(), ");\n");
    return problem_platform(text_finish(&text, test_arena()));
}

static struct cut random_cut(struct random *random, int dimension, int parts)
{
    int64_t *proportions = random_chance(random, 0.25) ? NEW_ARRAY(test_arena(), int64_t, parts) : NULL;
    for (int p = 0; proportions && p < parts; p++)
        proportions[p] = random_between(random, 1, 3);
    return (struct cut){dimension, parts, proportions};
}

static struct sharding draw_sharding(struct random *random, const struct layer *layer, int room,
                                     bool has_host)
{
    struct sharding sharding = sharding_whole();
    int order[MAX_DIMENSIONS];
    for (int d = 0; d < MAX_DIMENSIONS; d++)
        order[d] = d;
    random_shuffle(random, order, layer->dimension_count);
    for (int d = 0; d < layer->dimension_count && room > 1 && random_chance(random, 0.85); d++) {
        const int parts = random_between(random, 2, room);
        sharding.cuts[sharding.cut_count++] = random_cut(random, order[d], parts);
        room /= parts;
    }
    sharding.replicas = random_between(random, 1, room);
    if (random_chance(random, 0.5))
        sharding.shared_dimension = random_below(random, layer->dimension_count);
    if (random_chance(random, 0.4)) {
        sharding.reduction = REDUCTION_SCATTER;
        sharding.scatter_dimension = random_between(random, NONE, layer->dimension_count - 1);
    }
    sharding.gathering = random_chance(random, 0.3) ? GATHERING_RING : GATHERING_DIRECT;
    sharding.weights = has_host && random_chance(random, 0.3) ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT;
    sharding.activations = sharding.weights == WEIGHTS_STREAMED && sharding.cut_count % 2 == 1
                               ? ACTIVATIONS_SPILLED
                               : ACTIVATIONS_RESIDENT;
    return sharding;
}

struct mapping *random_mapping(struct random *random, const struct workload *workload,
                               const struct platform *platform)
{
    struct mapping *mapping = mapping_create(workload, platform, test_arena());
    mapping->overlap = random_chance(random, 0.5);
    int_list set = {NEW_ARRAY(test_arena(), int, platform->accelerator_count), platform->accelerator_count};
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list offered = platform->nodes.items[a].designs;
        mapping->designs[a] = offered.items[random_below(random, offered.count)];
        set.items[a] = a;
    }
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        if (!layer_needs_assignment(layer) && random_chance(random, 0.75))
            continue;
        if (random_chance(random, 0.4)) {
            random_shuffle(random, set.items, platform->accelerator_count);
            set.count = platform->accelerator_count - random_below(random, 2);
        }
        struct sharding sharding;
        do
            sharding = draw_sharding(random, layer, set.count, platform->host != NONE);
        while (!sharding_check(workload, layer, &sharding, (struct place){0}, NULL));
        mapping_assign(mapping, l, set, &sharding, test_arena());
    }
    return mapping;
}

void randomise_run_settings(struct random *random, struct mapping *mapping)
{
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.microbatches = random_between(random, 1, 4);
    if (random_chance(random, 0.8)) {
        run_settings.mode = MODE_TRAINING;
        run_settings.schedule = &schedules[random_below(random, 3)];
        run_settings.zero = (enum zero)random_below(random, 4);
        run_settings.bucket_bytes = random_below(random, 400);
    }
    struct error error = {0};
    ASSERT_OK(mapping_set_run_settings(mapping, &run_settings, test_arena(), &error), error);
    const struct workload *smallest =
        mapping->microbatch_groups[mapping->microbatch_groups[1].count > 0].workload;
    const double recompute_chance = run_settings.mode == MODE_TRAINING ? 0.5 * random_below(random, 3) : 0;
    for (int l = 0; l < smallest->layers.count; l++) {
        struct assignment *assignment = &mapping->layers[l];
        if (assignment->set == NONE)
            continue;
        while (!sharding_check(smallest, &smallest->layers.items[l], &assignment->sharding, (struct place){0},
                               NULL))
            assignment->sharding = draw_sharding(random, &smallest->layers.items[l],
                                                 mapping->sets.items[assignment->set].count, false);
        if (run_settings.mode == MODE_TRAINING)
            assignment->sharding.weights = WEIGHTS_RESIDENT;
        assignment->sharding.activations = ACTIVATIONS_RESIDENT;
        assignment->recompute = random_chance(random, recompute_chance);
        assignment->checkpoint = assignment->recompute && random_chance(random, 0.3);
    }
}

static struct sharding draw_tiles(struct random *random, const struct layer *layer, struct sharding sharding)
{
    const int first = random_below(random, layer->dimension_count);
    for (int d = 0; d < layer->dimension_count; d++)
        if (random_chance(random, 0.3))
            sharding.tiles[sharding.tile_cut_count++] =
                random_cut(random, (first + d) % layer->dimension_count, random_between(random, 2, 3));
    if (sharding.tile_cut_count > 0) {
        sharding.shared_dimension = NONE;
        sharding.gathering = GATHERING_DIRECT;
    }
    sharding.is_depth_first = random_chance(random, 0.6);
    return sharding;
}

void randomise_tiles(struct random *random, struct mapping *mapping)
{
    const bool has_host = mapping->platform->host != NONE;
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.microbatches = random_chance(random, 0.3) ? random_between(random, 2, 4) : 1;
    struct error error = {0};
    ASSERT_OK(mapping_set_run_settings(mapping, &run_settings, test_arena(), &error), error);
    mapping->prefetch = has_host && mapping->overlap && random_chance(random, 0.5);
    mapping->weights = has_host && random_chance(random, 0.5) ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT;
    const struct workload *smallest = mapping_smallest_workload(mapping);
    for (int l = 0; l < smallest->layers.count; l++) {
        struct assignment *assignment = &mapping->layers[l];
        const struct layer *layer = &smallest->layers.items[l];
        if (assignment->set == NONE)
            continue;
        do
            assignment->sharding = draw_tiles(
                random, layer,
                draw_sharding(random, layer, mapping->sets.items[assignment->set].count, has_host));
        while (!sharding_is_legal(smallest, layer, &assignment->sharding));
    }
}
