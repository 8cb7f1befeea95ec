/* marsim merge: reports a sweep from the results files of its shards. */
#include "cli/commands/sweep.h"
#include "cli/outputs.h"
#include "study/sweep/file.h"

static bool run_merge(struct call *call, struct error *error)
{
    struct sweep sweep;
    struct front_choice front;
    if (!front_choose(call->request.front, &front, call->arena, error) ||
        !outputs_check(&call->request, (name_list){0}, call->arena, error) ||
        !sweep_files_merge(call->request.operands, &sweep, call->arena, error) ||
        !front_check_points(&sweep, &front, call->arena, error))
        return false;
    const bool is_written = report_sweep(call, &sweep, front, (name_list){0}, error);
    call_print(call);
    return is_written;
}

static const struct option_use options[] = {
    {"target"}, {"front"}, {"csv"}, {"plot"}, {"html", .summary = SWEEP_PAGE_SUMMARY},
    {"json"},   {"help"},  {0}};

static const char *const description[] = {
    "Reports a sweep from the results files of its shards, or from the one file of a whole sweep.",
    "It refuses shards that are missing, unfinished, repeated or of another sweep.",
    NULL,
};

static const char *const examples[] = {
    "marsim sweep -p f1 -w alexnet --method baseline --vary batch=1..4 --shard 1/2 -o 1.jsonl",
    "marsim sweep -p f1 -w alexnet --method baseline --vary batch=1..4 --shard 2/2 -o 2.jsonl",
    "marsim merge 1.jsonl 2.jsonl --csv batches.csv",
    NULL,
};

const struct command merge_command = {
    .syntax = {"merge", options, .operand = "FILES...", .operand_repeats = true},
    .summary = "join the shards of a sweep",
    .description = description,
    .examples = examples,
    .run = run_merge,
};
