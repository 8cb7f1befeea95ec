/* Bad values and input past the limits. Each bad value is one change to a sound sample, and must be refused
 * with the file and the line of that change. */
#include "sim/base/text.h"
#include "tests/formats/samples.h"

static const struct reading {
    const char *file, *line;
} readings[] = {
    {"platform.cfg", "describe -p platform.cfg"},
    {"design.cfg", "describe -p pair.cfg"},
    {"workload.cfg", "describe -w workload.cfg"},
    {"transformer.cfg", "describe -w transformer.cfg"},
    {"parallel.cfg", "simulate -p platform.cfg -w transformer.cfg --batch 4 -m parallel.cfg"},
    {"mapping.cfg", "simulate -p platform.cfg -w workload.cfg -m mapping.cfg"},
    {"scenario.cfg", "simulate -p platform.cfg -s scenario.cfg"},
    {"times.csv", "describe -p platform.cfg"},
    {"runs.csv", "validate runs.csv"},
};

enum { PLATFORM, DESIGN, WORKLOAD, TRANSFORMER, PARALLEL, MAPPING, SCENARIO, TIMES, RUNS };

static const struct change {
    int reading;
    const char *sound, *bad;
} changes[] = {
    {PLATFORM, "\"2GFLOP/s\"", "\"nanGFLOP/s\""},
    {PLATFORM, "\"64KiB\"", "\"0B\""},
    {PLATFORM, "kernel_columns = 3", "kernel_columns = 0"},
    {PLATFORM, "\"9us\"", "\"-9us\""},
    {PLATFORM, "name = \"pulse\"", "name = \"lip\""},
    {PLATFORM, "name = \"dram\"; count = 1", "name = \"dram\"; count = -1"},
    {PLATFORM, "name = \"dram\"; count = 1", "name = \"hub0\""},
    {PLATFORM, "group = 2; switches", "group = 0; switches"},
    {PLATFORM, "switches = \"nic[0-1]\"", "switches = [\"nic0\", \"nic1\", \"nic0\"]"},
    {PLATFORM, "\"4GB/s\"; switch_cost", "\"0GB/s\"; switch_cost"},
    {PLATFORM, "oversubscription = 1", "oversubscription = 1e999"},
    {PLATFORM, "shape = [2, 2]", "shape = [4294967296, 4294967296]"},
    {PLATFORM, "stride = 2", "stride = 0"},
    {PLATFORM, "\"10us\"", "\"infus\""},
    {PLATFORM, "efficiency = 0.8", "efficiency = 0"},
    {PLATFORM, "in_switch = 0.9; }", "in_switch = 0.9; }, { class = \"inner\"; }"},
    {PLATFORM, "name = \"sample\";", "@include \"platform.cfg\""},
    {DESIGN, "multiprocessors = 4", "multiprocessors = 0"},
    {DESIGN, "dispatch = \"1us\"", "dispatch = \"-1us\""},
    {DESIGN, "\"1ms\"", "\"1e999s\""},
    {DESIGN, "tensor_efficiency = 0.8", "tensor_efficiency = nan"},
    {DESIGN, "product_factor = 1.1", "product_factor = -1.1"},
    {WORKLOAD, "[4, 8, 8, 8]", "[4, 4294967296, 4294967296, 8]"},
    {WORKLOAD, "name = \"act\"", "name = \"fc\""},
    {TRANSFORMER, "heads = 4", "heads = 0"},
    {TRANSFORMER, "layers = 4", "layers = 4097"},
    {TRANSFORMER, "hidden = 32", "hidden = 4611686018427387904"},
    {PARALLEL, "tensor = 2", "tensor = 0"},
    {PARALLEL, "data = 1", "data = 4611686018427387904"},
    {PARALLEL, "micro_batch = 2", "micro_batch = -2"},
    {MAPPING, "[3, 1]", "[3, -1]"},
    {MAPPING, "overlap = false", "microbatches = 100001"},
    {SCENARIO, "factor = 0.5", "factor = 0"},
    {SCENARIO, "\"50us\"", "\"1e13s\""},
    {SCENARIO, "batch = 2", "batch = 4611686018427387904"},
    {SCENARIO, "name = \"backup\"", "name = \"copy\""},
    {TIMES, "41", "nan"},
    {RUNS, "0.002", "-0.002"},
    {RUNS, "0.002", "0"},
    {RUNS, "0.002", "1e20"},
};

TEST_LOOP(a_bad_value_is_refused_at_its_line, LENGTH(changes))
{
    const struct change *change = &changes[_i];
    const struct reading *reading = &readings[change->reading];
    samples_copy();
    const char *text = test_file_text(reading->file);
    const char *found = strstr(text, change->sound);
    ck_assert_ptr_nonnull(found);
    int line = 1;
    for (const char *at = text; at < found; at++)
        line += *at == '\n';
    test_file(reading->file, arena_printf(test_arena(), "%.*s%s%s", (int)(found - text), text, change->bad,
                                          found + strlen(change->sound)));
    program_refuses(reading->line, 2, arena_printf(test_arena(), "%s:%d: ", reading->file, line));
}
END_TEST

static void write_cluster(void)
{
    test_file("cluster.cfg", "accelerators = ({ name = \"g\"; count = 2048; design = \"a100\"; });\n"
                             "fabrics = ({ kind = \"switch\"; over = \"g\"; bandwidth = \"1GB/s\"; });\n");
}

TEST(a_mapping_of_too_many_shards_is_refused)
{
    /* 2,048 data ranks run each of 256 blocks of more than 8 layers: over 4,194,304 shards. */
    write_cluster();
    test_file("deep.cfg",
              "transformer = { layers = 256; hidden = 8; heads = 1; vocabulary = 8; positions = 8; };");
    test_file("data.cfg", "parallel = { data = 2048; };");
    program_refuses("simulate -p cluster.cfg -w deep.cfg --batch 2048 -m data.cfg", 2,
                    "over 4,000,000 shards");
}
END_TEST

TEST(the_phases_of_shared_shards_count_toward_the_limit)
{
    /* 2,048 shards in 2,048 phases are 4,194,304. */
    write_cluster();
    test_file("wide.cfg", "inputs = ({ name = \"x\"; shape = [2048, 8]; });\n"
                          "layers = ({ name = \"fc\"; op = \"linear\"; out = 2048; });\n");
    test_file("ring.cfg", "sets = ({ accelerators = \"g[0-2047]\";\n"
                          "  layers = ({ name = \"fc\"; es = { N = 2048; }; ss = \"Cout\"; }); });\n");
    program_refuses("simulate -p cluster.cfg -w wide.cfg -m ring.cfg", 2, "over 4,000,000 shards");
}
END_TEST

TEST(transfers_count_toward_the_limit)
{
    /* The first layer leaves room for 4,000,000 - 1,999 x 1,999 - 1,999 = 2,000 transfers, and each of the
     * second layer's 1,999 shards needs 1,998. */
    write_cluster();
    test_file("wide.cfg", "inputs = ({ name = \"x\"; shape = [1999, 8]; });\n"
                          "layers = ({ name = \"a\"; op = \"linear\"; out = 1999; },\n"
                          "          { name = \"b\"; op = \"linear\"; out = 1999; });\n");
    test_file("turn.cfg", "sets = ({ accelerators = \"g[0-1998]\";\n"
                          "  layers = ({ name = \"a\"; es = { N = 1999; }; ss = \"Cout\"; },\n"
                          "            { name = \"b\"; es = { Cout = 1999; }; }); });\n");
    program_refuses("simulate -p cluster.cfg -w wide.cfg -m turn.cfg", 2, "shards and transfers");
}
END_TEST

TEST(too_many_open_instances_are_refused)
{
    test_file("many.json", "{\"blocks\": [{\"name\": \"b\", \"repeat\": 2000001}],\n"
                           " \"tasks\": [{\"name\": \"t\", \"block\": \"b\"}]}");
    program_refuses("replay -p f1 many.json", 2, "2,000,000 instances");
}
END_TEST

TEST(the_rows_of_an_experiment_are_counted_before_any_is_loaded)
{
    /* 45 cases in each of 45 groups are 2,025 rows. Loading the first would fail on its workload. */
    const char *entries = "{}";
    for (int i = 1; i < 45; i++)
        entries = arena_printf(test_arena(), "%s, {}", entries);
    test_file("wide.cfg",
              arena_printf(test_arena(),
                           "platform = \"f1\"; workload = \"absent\"; cases = (%s);\ngroups = (%s);\n"
                           "references = ({ method = \"baseline\"; }); methods = ({ method = \"mars\"; });\n",
                           entries, entries));
    program_refuses("reproduce wide.cfg", 2, "wide.cfg:2: too many rows");
}
END_TEST

/* `count` copies of `entry`, one a line, from line 2. */
static void write_long_list(const char *name, const char *opening, const char *entry, int count,
                            const char *closing)
{
    text_builder text = {0};
    text_add(&text, test_arena(), opening);
    for (int i = 0; i < count; i++)
        text_printf(&text, test_arena(), "\n%s", entry);
    text_add(&text, test_arena(), closing);
    test_file(name, text_finish(&text, test_arena()));
}

TEST(jobs_slowdowns_and_runs_are_counted_before_any_is_loaded)
{
    /* Loading the first entry of each would fail on the name "absent". */
    samples_copy();
    write_long_list("jobs.cfg", "jobs = (", "{ name = \"j\"; workload = \"absent\"; },", 1025, ");");
    program_refuses("simulate -p f1 -s jobs.cfg", 2, "jobs.cfg:1026: too many jobs");
    write_long_list("slow.cfg", "jobs = { name = \"j\"; tasks = \"tasks.json\"; }; slowdowns = (",
                    "{ class = \"absent\"; },", 10001, ");");
    program_refuses("simulate -p platform.cfg -s slow.cfg", 2, "slow.cfg:10002: too many slowdowns");
    write_long_list("many.csv",
                    "platform,gpus,layers,hidden,heads,seq,vocab,batch,tp,pp,dp,micro_batch,recompute",
                    "absent,1,1,1,1,1,1,1,1,1,1,1,none", 100001, "\n");
    program_refuses("validate many.csv", 2, "many.csv:100002: there are more than 100000 runs");
}
END_TEST

TEST(slowdowns_of_too_many_links_are_refused)
{
    /* 1,024 entries of 2,048 links each are just 2^21. */
    write_cluster();
    test_file("t.json", "{\"tasks\": [{\"name\": \"t\"}]}");
    write_long_list("slow.cfg", "jobs = { name = \"j\"; tasks = \"t.json\"; }; slowdowns = (",
                    "{ class = \"link\"; factor = 0.5; },", 1025, ");");
    program_refuses("simulate -p cluster.cfg -s slow.cfg", 2,
                    "slow.cfg:1026: the slowdowns change over 2,097,152 speeds");
}
END_TEST

TEST(calibrate_refuses_the_options_of_the_other_kind_of_timings)
{
    samples_copy();
    program_refuses("calibrate kernels.csv --gpu design.cfg --hold-out 2", 2,
                    "--hold-out is for timings of collectives");
    program_refuses("calibrate collectives.csv -p pair.cfg --gpu a100", 2, "names its own designs");
}
END_TEST

TEST(a_run_that_the_replay_refuses_is_named)
{
    /* A product of 16 x 65,536 x 65,536 MACs takes over 10^12 s at 0.1 FLOP/s. */
    test_file("slow.cfg", "designs = { name = \"d\"; model = \"roofline\"; peak = \"0.1FLOP/s\"; };\n"
                          "accelerators = { name = \"g\"; count = 1; memory = \"1TB\"; design = \"d\"; };");
    test_file("runs.csv", "platform,gpus,layers,hidden,heads,seq,vocab,batch,tp,pp,dp,micro_batch,recompute\n"
                          "slow.cfg,1,1,65536,1,16,128,1,1,1,1,1,none\n");
    ASSERT_CONTAINS(program_run("validate runs.csv").err, "marsim: runs.csv:2: ");
}
END_TEST

TEST(the_tasks_of_a_scenario_are_counted_over_all_its_jobs)
{
    /* A run is 5 tasks and its end, so 6 jobs have 3,600,000 and the seventh passes the limit. */
    samples_copy();
    text_builder text = {0};
    for (int job = 0; job < 7; job++)
        text_printf(&text, test_arena(), "{ name = \"j%d\"; tasks = \"tasks.json\"; repeat = 100000; },\n",
                    job);
    test_file("long.cfg", arena_printf(test_arena(), "jobs = (%s);", text_finish(&text, test_arena())));
    program_refuses("simulate -p platform.cfg -s long.cfg", 2,
                    "long.cfg:7: \"j6\" would take the scenario past");
}
END_TEST
