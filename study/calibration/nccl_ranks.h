/* Works out, from the "Rank" lines of an nccl-tests log, on how many GPUs and hosts its collective ran. */
#pragma once

#include "study/calibration/nccl_line.h"
#include "study/calibration/timing_reader.h"

struct nccl_rank {
    double number, group;
    const char *host;
};

typedef LIST(struct nccl_rank) nccl_rank_list;

struct nccl_layout {
    int gpus, nodes; /* of one group */
    int group_count; /* that ran side by side */
    int run_count;   /* whose lines are mixed */
};

/* Fails, at `place`, unless all runs, groups and hosts are alike. There must be a rank. */
bool nccl_ranks_lay_out(nccl_rank_list ranks, struct place place, struct nccl_layout *layout,
                        struct error *error);
