/* make bench-flows: what a replay costs, plain and with shortcuts, from the small graphs of a search to many
 * flows at once. Time is processor time, with that of the replay's process. Cases run in the order of their
 * memory, as the system keeps only the highest peak. */
#include <stdio.h>
#include <sys/resource.h>

#include "sim/engine/replay.h"

static const struct trial {
    const char *algorithm;
    enum collective_kind kind;
    int members;
    enum detail detail;
    int replays;
} trials[] = {
    {"ring", COLLECTIVE_ALL_REDUCE, 8, DETAIL_STEPS, 300},
    {"direct", COLLECTIVE_ALL_REDUCE, 8, DETAIL_STEPS, 300},
    {"ring", COLLECTIVE_ALL_REDUCE, 64, DETAIL_STEPS, 10},
    {"ring", COLLECTIVE_ALL_REDUCE, 256, DETAIL_STEPS, 1},
    {"direct", COLLECTIVE_ALL_TO_ALL, 64, DETAIL_STEPS, 1},
    {"direct", COLLECTIVE_ALL_TO_ALL, 128, DETAIL_STEPS, 1},
    {"ring", COLLECTIVE_ALL_REDUCE, 16384, DETAIL_FOLDED, 1},
    {"direct", COLLECTIVE_ALL_TO_ALL, 256, DETAIL_STEPS, 1},
};

/* Keeping the runs leaves only the closed form. */
static const struct replay_options ways[] = {{.is_plain = true}, {.keep_runs = true}, {0}};

static double used_s(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static const struct platform *make_star(int members, struct arena *arena, struct error *error)
{
    const char *text = arena_printf(
        arena,
        "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"1TFLOP/s\"; });\n"
        "accelerators = ({ name = \"a\"; count = %d; memory = \"1GB\"; design = \"unit\"; });\n"
        "fabrics = ({ kind = \"switch\"; over = \"a\"; bandwidth = \"1GB/s\"; latency = \"1us\"; });\n",
        members);
    const struct setting *root = setting_read_text(text, "star", arena, error);
    return root ? platform_from_settings(root, (name_list){0}, arena, error) : NULL;
}

static bool measure(const struct trial *trial, struct arena *arena, struct error *error)
{
    const struct platform *platform = make_star(trial->members, arena, error);
    if (!platform)
        return false;
    int *members = NEW_ARRAY(arena, int, trial->members);
    for (int i = 0; i < trial->members; i++)
        members[i] = i;
    const struct collective collective = {trial->kind, collective_find_algorithm(trial->algorithm, error),
                                          members, trial->members, 1 << 26};
    struct task_graph *graph = task_graph_create(arena);
    task_graph_add_block(graph, "once", 1);
    task_graph_add_task(graph, &(struct task){TASK_COLLECTIVE, .collective = collective});
    struct timeline timeline = {0};
    printf("| %s %s on %d, %s ", trial->algorithm, collective_kind_names[trial->kind], trial->members,
           detail_names[trial->detail]);
    for (int way = 0; way < LENGTH(ways); way++) {
        struct replay_options options = ways[way];
        options.detail = trial->detail;
        const double before_s = used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN);
        for (int i = 0; i < trial->replays; i++)
            if (!replay(graph, platform, &options, &timeline, arena, error))
                return false;
        printf("| %.2f ms ",
               1e3 * (used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN) - before_s) / trial->replays);
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("| %ld MiB | %.15g s |\n", usage.ru_maxrss / 1024, timeline.latency_s);
    return fflush(stdout) == 0;
}

int main(void)
{
    struct arena arena = {0};
    struct error error = {0};
    printf("| Graph | Plain | Runs kept | Default | Peak memory | Latency |\n|---|---|---|---|---|---|\n");
    for (int i = 0; i < LENGTH(trials); i++) {
        const bool done = measure(&trials[i], &arena, &error);
        arena_free(&arena);
        if (!done) {
            (void)fprintf(stderr, "%s\n", error_message(&error).text);
            return 1;
        }
    }
    return 0;
}
