/* Holds this release to the files of format 1, in the folder 1/, and to the JSON that the first release
 * printed for them, in 1/outputs/. Here alone the program's output is the expected value, since that it stays
 * is the promise. Add to the samples; never change them. The models may improve, so their times are not held.
 */
#include <stdio.h>

#include "sim/base/table.h"
#include "tests/formats/samples.h"
#include "tests/support/chakra_writer.h"

#define SIMULATE "simulate -p platform.cfg "
#define MAPPED "workload dtype batch mode microbatches stages traffic_bytes"

static const struct sample {
    const char *output, *line;
    const char *held; /* the paths whose values follow from the files alone; NULL for all */
    int exit_code;
} samples[] = {
    {"describe-platform", "describe -p platform.cfg --route a0,b3 --route b0,b1"},
    {"describe-workload", "describe -w workload.cfg"},
    {"describe-transformer", "describe -w transformer.cfg --until block.0.add1"},
    {"simulate", SIMULATE "-w workload.cfg -m mapping.cfg", MAPPED " accelerators.b1.design"},
    {"simulate-tiled", SIMULATE "-w workload.cfg -m tiled.cfg", MAPPED " accelerators.a0.weight_bytes"},
    {"search-energy",
     "search -p platform.cfg -w workload.cfg --objective edp --weights stream --budget 4 -j1",
     "method mapping.weights"},
    {"simulate-training", SIMULATE "-w workload.cfg -m mapping.json",
     MAPPED " accelerators.a0.optimizer_bytes"},
    {"simulate-parallel", SIMULATE "-w transformer.cfg --batch 4 -m parallel.cfg",
     MAPPED " accelerators.a0.weight_bytes"},
    {"simulate-ranks",
     "simulate -p pair.cfg --set gpu.count=16 --stack stack.cfg -w experts.cfg --batch 4 -m ranks.cfg",
     "traffic_bytes accelerators.gpu0.weight_bytes"},
    {"simulate-routed", "simulate -p pair.cfg --set gpu.count=4 -w experts.cfg --batch 4 -m routed.cfg",
     "traffic_bytes accelerators.gpu0.optimizer_bytes"},
    {"validate-steps", "validate steps.csv", "runs.0.plan runs.0.stack runs.1.plan fits_right"},
    {"simulate-several", SIMULATE "-w workload.cfg -m mapping.cfg -m mapping.json",
     "mappings.1.traffic_bytes"},
    {"simulate-unfit",
     SIMULATE "-w workload.cfg -m mapping.cfg -m mapping.json --set accelerators.memory=1kB",
     "mappings.0.exit_code"},
    {"simulate-scenario", SIMULATE "-s scenario.cfg --offsets 2", "jobs.0.name jobs.1.name"},
    {"simulate-slowed", "simulate -p pair.cfg -s slowed.cfg --set send.batch=2",
     "links.0.mean_speed traffic_bytes"},
    {"describe-experts", "describe -w experts.cfg", "parameters active_parameters"},
    {"describe-built", "describe -p built.cfg", "designs"},
    {"merge-held", "merge held.jsonl", "axes points.1.latency_s"},
    {"simulate-periodic", "simulate -p pair.cfg -s periodic.cfg --offsets 2",
     "jobs.camera.runs jobs.camera.period_s jobs.camera.deadline_s jobs.camera.priority "
     "jobs.track.deadline_s"},
    {"search", "search -p platform.cfg -w workload.cfg --pin pins.cfg --budget 4 -j1", "method seed"},
    {"search-training",
     "search -p pair.cfg -w transformer.cfg --batch 2 --train --method megatron --budget 4 -j1",
     "method mode"},
    {"search-throughput", "search -p pair.cfg -w workload.cfg --objective throughput --method efftra -j1",
     "method mode"},
    {"search-scenario", "search -p pair.cfg -s open.cfg --method baseline -j1", "job method"},
    {"search-machine", "search -p built.cfg -w workload.cfg --objective cost --budget 4 -j1",
     "method mapping.build"},
    {"search-jobs", "search -p built.cfg -s jobs.cfg --budget 4 -j1",
     "method compared.2.name compared.3.name"},
    {"replay-trace", "replay -p pair.cfg step.0.et", "traffic_bytes ranks.1.rank"},
    {"replay", "replay -p platform.cfg tasks.json", "traffic_bytes tasks.forward tasks.send tasks.backward"},
    {"sweep",
     "sweep -p pair.cfg -w workload.cfg --method baseline --vary link.bandwidth=1Gbps,8Gbps --target 1s",
     "axes points.1.values points.1.cost"},
    {"sweep-scenario", "sweep -p platform.cfg -s scenario.cfg --vary copy.offset=0us,1us",
     "axes points.1.jobs.1.name"},
    {"sweep-unfit", "sweep -p pair.cfg -w workload.cfg --method baseline --vary accelerators.memory=1kB",
     "axes"},
    {"sweep-changes",
     "sweep -p pair.cfg -w workload.cfg --method baseline --vary accelerators.count=1,4 --batch 4096 "
     "--set link.bandwidth=10TB/s",
     "mapping_changes"},
    {"describe-mix", "describe -p mix.cfg", "accelerators links"},
    {"sweep-front",
     "sweep -p mix.cfg -w workload.cfg --method baseline --vary big.count=0,1 --vary limit.cost=1,20 --front "
     "throughput,cost",
     "axes front_figures"},
    {"merge", "merge shard-1.jsonl shard-2.jsonl"},
    {"merge", "merge sweep.jsonl"},
    {"merge-offers", "merge offers.jsonl"},
    {"validate", "validate runs.csv", "runs.0.model runs.0.plan runs.1.plan runs.1.measured_s"},
    {"validate-refused", "validate runs.csv --set accelerators.count=1", "runs.0.fits", 2},
    {"validate-fit", "validate runs.csv deeper.csv --fit graphics.dispatch=1us",
     "left_out.0.name left_out.1.name"},
    {"validate-inference", "validate networks.csv",
     "runs.0.model runs.0.copies runs.1.copies runs.1.measured_s"},
    {"calibrate-layers", "calibrate convolutions.csv operators.csv --gpu design.cfg",
     "timings.5.measured_s timings.23.measured_s timings.23.set"},
    {"calibrate-gpu", "calibrate kernels.csv --gpu design.cfg", "timings.23.measured_s"},
    {"calibrate-collectives", "calibrate -p pair.cfg collectives.csv --hold-out 2", "timings.11.measured_s"},
    {"reproduce", "reproduce experiment.cfg",
     "experiments.0.title experiments.0.measure rows.0.name rows.0.methods.1.name "
     "rows.0.methods.1.contention"},
    {"reproduce-list", "reproduce", ""},
    {"list", "list", ""},
};

static const char *type_name(const json_t *value)
{
    if (json_is_object(value) || json_is_array(value))
        return json_is_object(value) ? "an object" : "an array";
    return json_is_number(value) ? "a number" : json_is_string(value) ? "text" : "true or false";
}

typedef LIST(const char *) string_list;

/* Jansson walks only objects that it may change. */
static string_list keys_of(const json_t *value)
{
    string_list keys = {0};
    json_t *copy = json_is_object(value) ? json_deep_copy(value) : NULL;
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        PUSH(test_arena(), &keys, json_object_iter_key(at));
    return keys;
}

/* Such as ".links[].bytes as a number". A null states only its key. A mapping's keys are the search's choice.
 */
static void gather_facts(const json_t *value, const char *path, string_list *facts)
{
    struct arena *arena = test_arena();
    PUSH(arena, facts, path);
    if (!json_is_null(value))
        PUSH(arena, facts, arena_printf(arena, "%s as %s", path, type_name(value)));
    for (size_t i = 0; i < json_array_size(value); i++)
        gather_facts(json_array_get(value, i), arena_printf(arena, "%s[]", path), facts);
    if (strcmp(path, ".mapping") == 0)
        return;
    const string_list keys = keys_of(value);
    EACH (key, keys)
        gather_facts(json_object_get(value, *key), arena_printf(arena, "%s.%s", path, *key), facts);
}

static void assert_keys_stay(const json_t *stored, const json_t *present, const char *line)
{
    string_list promised = {0};
    string_list found = {0};
    gather_facts(stored, "", &promised);
    gather_facts(present, "", &found);
    struct table known = {0};
    EACH (fact, found)
        table_put(&known, test_arena(), *fact, strlen(*fact) + 1, 0);
    EACH (fact, promised)
        if (table_get(&known, *fact, strlen(*fact) + 1) == NONE)
            ck_abort_msg("%s no longer gives %s", line, *fact);
}

/* Objects may have gained keys. */
static void assert_values_stay(const json_t *stored, const json_t *present, const char *path)
{
    if (json_is_object(stored)) {
        const string_list keys = keys_of(stored);
        EACH (key, keys)
            assert_values_stay(json_object_get(stored, *key), json_object_get(present, *key),
                               arena_printf(test_arena(), "%s.%s", path, *key));
    } else if (json_is_array(stored) && json_array_size(stored) == json_array_size(present)) {
        for (size_t i = 0; i < json_array_size(stored); i++)
            assert_values_stay(json_array_get(stored, i), json_array_get(present, i),
                               arena_printf(test_arena(), "%s.%zu", path, i));
    } else if (json_is_number(stored) && json_is_number(present)) {
        if (fabs(json_number_value(present) - json_number_value(stored)) >
            1e-9 * fabs(json_number_value(stored)))
            ck_abort_msg("%s was %g, and is %g", path, json_number_value(stored), json_number_value(present));
    } else if (!json_equal(stored, present)) {
        ck_abort_msg("%s has changed", path);
    }
}

static const json_t *stored_json(const char *output)
{
    return json_parsed(sample_text(arena_printf(test_arena(), "outputs/%s.json", output)));
}

TEST_LOOP(files_keep_their_meaning_and_outputs_their_keys, LENGTH(samples))
{
    const struct sample *sample = &samples[_i];
    samples_copy();
    ck_assert(
        chakra_write_training(test_path("step"), (struct training_trace){2, 1, 10, 20, 1000}, test_arena()));
    const struct program_result result = program_run(arena_printf(test_arena(), "%s --json", sample->line));
    ck_assert_msg(result.exit_code == sample->exit_code, "%s: %s", sample->line, result.err);
    const json_t *present = json_parsed(result.out);
    const json_t *stored = stored_json(sample->output);
    assert_keys_stay(stored, present, sample->line);
    if (!sample->held)
        assert_values_stay(stored, present, sample->output);
    for (char *rest = sample->held ? arena_text(test_arena(), sample->held) : NULL; rest && *rest;) {
        const char *path = strsep(&rest, " ");
        assert_values_stay(json_at(stored, path), json_at(present, path), path);
    }
}
END_TEST

TEST(a_trace_keeps_its_keys)
{
    samples_copy();
    program_text("replay -p platform.cfg tasks.json --trace trace.json");
    assert_keys_stay(stored_json("trace"), json_parsed(test_file_text("trace.json")), "--trace");
}
END_TEST

TEST(an_answer_to_a_line_keeps_its_keys)
{
    samples_copy();
    char *line = arena_text(test_arena(), sample_text("mapping.json"));
    for (char *end = strchr(line, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    ck_assert_ptr_nonnull(freopen(test_file("line.json", line), "r", stdin));
    const struct program_result result = program_run(SIMULATE "-w workload.cfg -m - --json");
    ck_assert_int_eq(result.exit_code, 0);
    assert_keys_stay(stored_json("simulate-line"), json_parsed(result.out), "-m -");
}
END_TEST

static const struct table_sample {
    const char *output, *line, *file;
} tables[] = {
    {"sweep", "sweep -p platform.cfg -s scenario.cfg --vary link.bandwidth=1Gbps --csv out.csv", "out.csv"},
    {"validate", "validate runs.csv --csv out.csv", "out.csv"},
    {"validate-inference", "validate networks.csv --csv out.csv", "out.csv"},
    {"rows", "reproduce experiment.cfg --quick -o .", "experiment/rows.csv"},
    {"means", "reproduce experiment.cfg --quick -o .", "experiment/means.csv"},
};

TEST_LOOP(tables_keep_their_columns, LENGTH(tables))
{
    samples_copy();
    program_text(tables[_i].line);
    const char *text = test_file_text(tables[_i].file);
    const char *present = arena_printf(test_arena(), ",%.*s,", (int)strcspn(text, "\n"), text);
    const char *stored = sample_text(arena_printf(test_arena(), "outputs/%s.csv", tables[_i].output));
    for (char *rest = arena_printf(test_arena(), "%.*s", (int)strcspn(stored, "\n"), stored); rest;) {
        const char *column = arena_printf(test_arena(), ",%s,", strsep(&rest, ","));
        ASSERT_CONTAINS(present, column);
    }
}
END_TEST
