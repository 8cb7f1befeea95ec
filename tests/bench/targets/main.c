/* make bench: runs each row's command in the current folder, and prints a Markdown table of its costs beside
 * its target. It fails only if a command does. ROWS, REPEATS and ASTRA_SIM come from the environment; the
 * argument is the floor's program. Each command's output stays in ROW.out. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/base/workers.h"
#include "tests/bench/targets/inputs.h"
#include "tests/bench/targets/measure.h"
#include "tests/bench/targets/traces.h"

enum { DEFAULT_REPEATS = 3, MOST_REPEATS = 1000, FLOOR_MESSAGES = 2 * RING_MESSAGES };

enum tool { MARSIM, FLOOR, PEER, TOOL_COUNT };

struct figures {
    bool was_measured;
    struct cost cost;
    double latency_s; /* simulated; 0 if the command gives none */
    double message_s; /* processor time; 0 if the row counts no messages */
};

typedef const char *comparison(const struct figures *own, const struct figures *other, struct arena *arena);

static const char *against_peer(const struct figures *own, const struct figures *peer, struct arena *arena)
{
    return arena_printf(arena, "%.3gx less CPU, %.2fx the memory, result %+.2f%%",
                        peer->cost.processor_s / own->cost.processor_s,
                        own->cost.peak_bytes / peer->cost.peak_bytes,
                        100 * (own->latency_s / peer->latency_s - 1));
}

static const char *against_floor(const struct figures *own, const struct figures *bare, struct arena *arena)
{
    return arena_printf(arena, "%.2fx the floor", own->message_s / bare->message_s);
}

static const char *against_one_worker(const struct figures *own, const struct figures *one,
                                      struct arena *arena)
{
    return arena_printf(arena, "%.2fx as fast, %s output", one->cost.wall_s / own->cost.wall_s,
                        strcmp(own->cost.output, one->cost.output) == 0 ? "same" : "other");
}

static const char *against_base(const struct figures *own, const struct figures *base, struct arena *arena)
{
    return arena_printf(arena, "%.1fx the CPU, %.1fx the memory",
                        own->cost.processor_s / base->cost.processor_s,
                        own->cost.peak_bytes / base->cost.peak_bytes);
}

#define TRACE "replay -p ring.yml --astra-system system.json "
#define PEER_TRACE(trace, network)                                        \
    "--workload-configuration=" trace " --network-configuration=" network \
    " --system-configuration=system.json --remote-memory-configuration=memory.json"
#define STEP "simulate -p dgx-a100 --attention plain "
#define STEP_1T "--set gpu.count=3072 -w gpt-1t.cfg --batch 3072 -m plan-3072.cfg"
#define SCENARIO "simulate -p f1 --set fpga.memory=16GB -s "
#define SEARCH "search -p f1 -w resnet101 "
#define SWEEP "sweep -p f1 -w resnet34 --vary link.bandwidth=1Gbps..64Gbps:4log "

static const struct row {
    const char *name, *work, *arguments, *target;
    const char *other; /* the earlier row that it is compared with */
    comparison *compare;
    int messages;
    enum tool tool;
} rows[] = {
    {"floor", "Bare SimGrid loop, ring of 256",
     "--log=root.thres:critical --cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
     "--cfg=network/TCP-gamma:0 floor.xml 1020",
     .messages = FLOOR_MESSAGES, .tool = FLOOR},
    {"peer", "ASTRA-sim: Chakra trace, 50 layers, ring of 256", PEER_TRACE("long", "ring.yml"),
     .messages = LONG_TRACE_LAYERS * RING_MESSAGES, .tool = PEER},
    {"chakra", "The same trace in marsim", TRACE "long", "200x less CPU, no more memory, within 1%", "peer",
     against_peer},
    {"steps", "With `--detail steps`", TRACE "--detail steps long", "1.3x the floor", "floor", against_floor,
     LONG_TRACE_LAYERS *RING_MESSAGES},
    {"plain", "With `--detail steps --plain`, 5 layers", TRACE "--detail steps --plain short", NULL, "floor",
     against_floor, SHORT_TRACE_LAYERS *RING_MESSAGES},
    {"peer-exchange", "ASTRA-sim: 20 all-to-alls, ring of 64", PEER_TRACE("exchange", "ring-64.yml"),
     .tool = PEER},
    {"exchange", "The same in marsim, with `--brief`",
     "replay -p ring-64.yml --astra-system system.json --brief exchange", "10x less CPU", "peer-exchange",
     against_peer},
    {"peer-sends", "ASTRA-sim: 100 rounds of sends, ring of 256", PEER_TRACE("sends", "ring.yml"),
     .tool = PEER},
    {"sends", "The same in marsim, with `--brief`", TRACE "--brief sends", "less CPU", "peer-sends",
     against_peer},
    {"uneven", "All-to-all of unequal sizes, fat tree of 64, `--brief`",
     "replay -p fat-tree-64.cfg --brief uneven.json"},
    {"all-to-all-512", "One all-to-all on 512 GPUs",
     "replay -p dgx-a100 --set gpu.count=512 all-to-all-512.json", "2 s, 1 GB"},
    {"all-to-all-1024", "On 1,024 GPUs", "replay -p dgx-a100 --set gpu.count=1024 all-to-all-1024.json",
     "5 s, 1 GB"},
    {"1t", "Training step, 1T parameters, 3,072 GPUs", STEP STEP_1T, "5 s, 1 GB"},
    {"1t-4nic", "The same on `a100-4nic`", "simulate -p a100-4nic --attention plain " STEP_1T, "5 s, 1 GB"},
    {"experts", "Training step: DeepSeek-V3, 1,024 GPUs, 64 expert ranks, 16 stages",
     "simulate -p dgx-h100 --set gpu.count=1024 -w deepseek-v3.json --seq 4096 --batch 8192 -m "
     "plan-experts.cfg",
     "10 s, 1 GB"},
    {"experts-flat", "The same with one stage and ZeRO 3",
     "simulate -p dgx-h100 --set gpu.count=1024 -w deepseek-v3.json --seq 4096 --batch 8192 -m "
     "plan-experts-flat.cfg",
     "10 s, 1 GB"},
    {"page", "`--html` of Llama-3-70B training, 512 GPUs",
     "simulate -p dgx-a100 --set gpu.count=512 -w llama-3-70b --batch 1024 -m plan-512.cfg --html page.html",
     "10 s, 1 GB"},
    {"scenario-mapping", "Search: ResNet-34 on `f1`", "search -p f1 -w resnet34 -o resnet34.cfg"},
    {"scenario-20", "20 such jobs, 100 us apart", SCENARIO "jobs-20.cfg"},
    {"scenario-200", "200 such jobs", SCENARIO "jobs-200.cfg", "13x", "scenario-20", against_base},
    {"fat-tree", "All-reduce of 1 GiB, fat tree of 16,384", "replay -p fat-tree.cfg all-reduce.json",
     "2 s, 1 GB"},
    {"search-resnet", "Search: ResNet-101 on `f1`", "search -p f1 -w resnet101", "2 s"},
    {"search-dense", "Search: DenseNet-121 on `f1`", "search -p f1 -w densenet121", "5 s"},
    {"search-contended",
     "Search: ResNet-50 streamed to `chiplets` of 1 MiB; two thirds of its latency is contention",
     "search -p chiplets --set chiplet.memory=1MiB -w resnet50"},
    {"one-block", "Search: 120 layers in one dense block on `f1`", "search -p f1 -w dense.cfg"},
    {"search-llama", "Search: Llama-3-70B training, 512 GPUs",
     "search -p dgx-a100 --set gpu.count=512 -w llama-3-70b --train --batch 1024", "30 s"},
    {"search-experts", "Search: Mixtral 8x7B training, 64 GPUs",
     "search -p dgx-h100 --set gpu.count=64 -w mixtral.cfg --train --batch 256", "30 s"},
    {"search-context", "Search: Llama-3-70B training at 128k tokens, 512 GPUs",
     "search -p dgx-h100 --set gpu.count=512 -w llama-3-70b --seq 131072 --train --batch 128", "30 s"},
    {"large-8b", "Search: Llama-3-8B on `tpu-torus`, `-j1`", "search -p tpu-torus -w llama-3-8b -j1",
     "10 s, 1 GB"},
    {"large-70b", "Search: Llama-3-70B on `tpu-torus`, `-j1`", "search -p tpu-torus -w llama-3-70b -j1",
     "20 s, 1 GB"},
    {"large-gpus", "Search: Llama-3-8B on 512 GPUs, `-j1`",
     "search -p dgx-a100 --set gpu.count=512 -w llama-3-8b -j1", "10 s, 1 GB"},
    {"large-chiplets", "Search: ResNet-50 on 256 chiplets, `-j1`",
     "search -p chiplets --set chiplet.count=256 --set mesh.shape=16x16 -w resnet50 -j1", "20 s, 1 GB"},
    {"jobs-search-1", "ResNet-101 search, `-j1`", SEARCH "-j1"},
    {"jobs-search-2", "With `-j2`", SEARCH "-j2", "1.7x", "jobs-search-1", against_one_worker},
    {"jobs-sweep-1", "Sweep of 4 ResNet-34 searches, `-j1`", SWEEP "-j1"},
    {"jobs-sweep-2", "With `-j2`", SWEEP "-j2", "1.7x", "jobs-sweep-1", against_one_worker},
    {"scale-base", "Training step: 32 layers, 128 GPUs, 32 micro-batches",
     STEP "--set gpu.count=128 -w gpt-32.cfg --batch 128 -m plan-128.cfg"},
    {"scale-layers", "With 320 layers", STEP "--set gpu.count=128 -w gpt-320.cfg --batch 128 -m plan-128.cfg",
     "13x", "scale-base", against_base},
    {"scale-accelerators", "With 1,280 GPUs",
     STEP "--set gpu.count=1280 -w gpt-32.cfg --batch 1280 -m plan-1280.cfg", "13x", "scale-base",
     against_base},
    {"scale-microbatches", "With 320 micro-batches",
     STEP "--set gpu.count=128 -w gpt-32.cfg --batch 1280 -m plan-128.cfg", "13x", "scale-base",
     against_base},
};

struct bench {
    const char *programs[TOOL_COUNT]; /* the peer's may be NULL */
    int repeats;
    bool is_wanted[LENGTH(rows)];
    struct figures figures[LENGTH(rows)];
    struct arena *arena;
};

static int row_named(const char *name)
{
    for (int i = 0; name && i < LENGTH(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return i;
    return NONE;
}

/* A word chooses the rows whose names start with it, and those that they are compared with. */
static bool choose_rows(struct bench *bench, const char *word, struct error *error)
{
    bool found = false;
    text_builder names = {0};
    for (int i = 0; i < LENGTH(rows); i++) {
        text_printf(&names, bench->arena, " %s", rows[i].name);
        if (strncmp(rows[i].name, word, strlen(word)) != 0)
            continue;
        found = bench->is_wanted[i] = true;
        if (rows[i].other)
            bench->is_wanted[row_named(rows[i].other)] = true;
    }
    return found || FAIL(error, ERROR_INPUT, "ROWS: no row starts with \"%s\"; choose from%s", word,
                         text_finish(&names, bench->arena));
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_environment(struct bench *bench, struct error *error)
{
    const char *repeats_text = variable("REPEATS");
    const long repeats = repeats_text ? strtol(repeats_text, NULL, 10) : DEFAULT_REPEATS;
    if (repeats < 1 || repeats > MOST_REPEATS)
        return FAIL(error, ERROR_INPUT, "REPEATS: write a number from 1 to %d", MOST_REPEATS);
    bench->repeats = (int)repeats;
    bench->programs[PEER] = variable("ASTRA_SIM");
    bench->is_wanted[row_named("floor")] = true;
    const char *words = variable("ROWS");
    for (char *rest = arena_text(bench->arena, words ? words : ""); rest;)
        if (!choose_rows(bench, strsep(&rest, ","), error))
            return false;
    return true;
}

/* From a line such as "Latency  39.48 ms". */
static double reported_latency_s(const char *output)
{
    static const struct {
        const char *name;
        double size_s;
    } units[] = {{" ns", 1e-9}, {" us", 1e-6}, {" ms", 1e-3}, {" s", 1}, {" min", 60}, {" h", 3600}};
    const char *line = strstr(output, "Latency  ");
    if (!line)
        return 0;
    char *unit = NULL;
    const double number = strtod(line + strlen("Latency"), &unit);
    for (int i = 0; i < LENGTH(units); i++)
        if (strncmp(unit, units[i].name, strlen(units[i].name)) == 0)
            return number * units[i].size_s;
    return 0;
}

/* ASTRA-sim prints "finished, N cycles" for each rank, and a cycle is a nanosecond. */
static double peer_latency_s(const char *output)
{
    static const char mark[] = "finished, ";
    double latency_s = 0;
    for (const char *at = strstr(output, mark); at; at = strstr(at + 1, mark))
        latency_s = fmax(latency_s, 1e-9 * strtod(at + strlen(mark), NULL));
    return latency_s;
}

static bool run_row(const struct bench *bench, const struct row *row, struct figures *figures,
                    struct error *error)
{
    if (!measure(bench->programs[row->tool], row->arguments, arena_printf(bench->arena, "%s.out", row->name),
                 bench->repeats, &figures->cost, bench->arena, error))
        return false;
    figures->latency_s = (row->tool == PEER ? peer_latency_s : reported_latency_s)(figures->cost.output);
    figures->message_s = row->messages > 0 ? figures->cost.processor_s / row->messages : 0;
    figures->was_measured = true;
    return true;
}

static const char *result_text(double latency_s, struct arena *arena)
{
    if (latency_s == 0)
        return "";
    return latency_s < 1 ? arena_printf(arena, "%.4g ms", 1e3 * latency_s)
                         : arena_printf(arena, "%.4g s", latency_s);
}

static void print_row(const struct bench *bench, const struct row *row, const struct figures *own)
{
    const int other = row_named(row->other);
    const bool is_compared = other != NONE && bench->figures[other].was_measured;
    printf("| `%s` | %s | %.3f s | %.3f s | %.0f MB | %s | ", row->name, row->work, own->cost.wall_s,
           own->cost.processor_s, own->cost.peak_bytes / 1e6, result_text(own->latency_s, bench->arena));
    if (row->messages > 0)
        printf("%.3g us a message%s", 1e6 * own->message_s, is_compared ? ", " : "");
    printf("%s | %s |\n", is_compared ? row->compare(own, &bench->figures[other], bench->arena) : "",
           row->target ? row->target : "");
}

static bool run_rows(struct bench *bench)
{
    bool all_ran = true;
    printf("| Row | Work | Wall | CPU | Memory | Result | Compared | Target "
           "|\n|---|---|--:|--:|--:|--:|---|---|\n");
    for (int i = 0; i < LENGTH(rows); i++) {
        if (!bench->is_wanted[i] || !bench->programs[rows[i].tool])
            continue;
        (void)fflush(stdout);
        struct error error = {0};
        if (run_row(bench, &rows[i], &bench->figures[i], &error)) {
            print_row(bench, &rows[i], &bench->figures[i]);
        } else {
            printf("| `%s` | %s | | | | failed: %s | | |\n", rows[i].name, rows[i].work,
                   error_message(&error).text);
            all_ran = false;
        }
    }
    return all_ran;
}

static bool write_all(void *context, int item, struct message *message, struct arena *arena,
                      struct error *error)
{
    (void)context;
    (void)item;
    (void)message;
    (void)arena;
    return write_inputs(error);
}

/* The memory that this process has used would count in the peak of every command that it starts. */
static bool write_inputs_in_worker(struct arena *arena, struct error *error)
{
    return workers_run(&(struct worker_batch){1, 1, .run = write_all}, arena, error) != NULL;
}

int main(int count, char **arguments)
{
    if (count != 2) {
        (void)fputs("usage: bench-targets FLOOR; run it with make bench\n", stderr);
        return 2;
    }
    struct arena arena = {0};
    struct error error = {0};
    struct bench bench = {{[MARSIM] = TEST_PROGRAM, [FLOOR] = arguments[1]}, .arena = &arena};
    const bool is_ready = read_environment(&bench, &error) && write_inputs_in_worker(&arena, &error);
    if (!is_ready)
        (void)fprintf(stderr, "%s\n", error_message(&error).text);
    const bool all_ran = is_ready && run_rows(&bench);
    arena_free(&arena);
    return all_ran ? 0 : 1;
}
