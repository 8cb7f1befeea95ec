/* Measured training runs of GPT-style models, and the prediction of one. */
#pragma once

#include "sim/io/names.h"
#include "study/request.h"

/* All that a prediction may know. */
struct run_setup {
    struct place place;
    const char *platform, *platform_path;
    int64_t gpus;
    int64_t hidden, ffn, layers, heads, sequence, vocabulary;
    int64_t tensor, pipeline, data, micro_batch, batch, interleave;
    const char *recompute; /* "none", "selective" or "full" */
    bool is_sequence_parallel;
};

struct measured_run {
    struct run_setup setup;
    double measured_s; /* NAN where it is not given */
};

typedef LIST(struct measured_run) run_list;

/* Adds the file's rows to `runs`, and its notes to `notes`. */
bool runs_read(const char *path, run_list *runs, name_list *notes, struct arena *arena, struct error *error);

bool runs_share_model(const struct run_setup *a, const struct run_setup *b);

/* As "96 x 12288": layers and hidden size. */
const char *run_model_name(const struct run_setup *setup, struct arena *arena);

struct prediction {
    double step_s;
    int64_t excess_bytes; /* of the fullest GPU over its memory; the step is timed all the same */
};

/* The request gives overrides for the run's platform, and the options of the replay. */
bool run_predict(const struct run_setup *setup, const struct request *request, struct prediction *prediction,
                 struct arena *arena, struct error *error);
