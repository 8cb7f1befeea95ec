/* marsim merge: reports a sweep from the results files of its shards. */
#include "cli/commands/sweep.h"
#include "study/report/views/sweep_file.h"

static bool run_merge(const struct call *call, struct error *error)
{
    struct sweep_outputs outputs;
    struct sweep sweep;
    return sweep_outputs_read(call, (name_list){0}, &outputs, error) &&
           sweep_files_merge(call->arguments.operands, &sweep, call->arena, error) &&
           report_sweep(call->page, &sweep, &outputs, error);
}

static const struct option_use options[] = {
    {OPTION_TARGET}, {OPTION_CSV}, {OPTION_PLOT}, {OPTION_JSON}, {OPTION_HELP}, {OPTION_LAST},
};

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
    .reads_own_inputs = true,
};
