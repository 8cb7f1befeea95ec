/* Measured runs, and the prediction of one. A table holds runs of one kind: training steps of
 * transformers, or copies of a network that infer side by side. */
#pragma once

#include "mapping/parallel/parallel.h"
#include "sim/io/names.h"
#include "sim/workload/readers/transformer/transformer.h"
#include "study/request.h"

enum run_kind { RUN_TRAINING, RUN_INFERENCE };

struct training_setup {
    int64_t gpus, batch, sequence;
    struct transformer model; /* its sizes, and whether it is gated and tied */
    struct parallel parallel;
    enum attention attention;
    const char *dtype;
    const char *stack; /* NULL for the platform's */
};

struct inference_setup {
    const char *workload, *workload_path;
    const char *dtype; /* NULL for the workload's own */
    int64_t copies;
};

/* All that a prediction may know. */
struct run_setup {
    enum run_kind kind;
    struct place place;
    const char *platform, *platform_path;
    union {
        struct training_setup training;
        struct inference_setup inference;
    };
};

enum run_status { STATUS_OK, STATUS_OUT_OF_MEMORY, STATUS_UNKNOWN };

/* A figure is NAN where it is not given. */
struct measured_run {
    struct run_setup setup;
    double measured_s;
    double peak_memory_gib;
    enum run_status status;
};

typedef LIST(struct measured_run) run_list;

/* Adds the file's rows to `runs`, and its notes to `notes`. They must be of the kind that `runs` holds. */
bool runs_read(const char *path, run_list *runs, name_list *notes, struct arena *arena, struct error *error);

/* Drops the runs whose platform does not have `text` in its name, and fails if that leaves none. */
bool runs_keep_platform(run_list *runs, const char *text, struct error *error);

bool runs_share_model(const struct run_setup *a, const struct run_setup *b);

/* As "96 x 12288", which is layers and hidden size; or the workload's name. */
const char *run_model_name(const struct run_setup *setup, struct arena *arena);

struct prediction {
    double step_s; /* of a training step, or of one image on one accelerator */
    int64_t
        excess_bytes; /* in training, of the fullest GPU over its memory; the step is timed all the same */
    int64_t peak_memory_bytes; /* of that GPU */
    char stack[64];            /* the name of the one in force */
};

/* Each predicts a run of its kind. The request gives overrides for the run's platform, and the options of the
 * replay. */
bool training_predict(const struct run_setup *setup, const struct request *request,
                      struct prediction *prediction, struct arena *arena, struct error *error);
bool inference_predict(const struct run_setup *setup, const struct request *request,
                       struct prediction *prediction, struct arena *arena, struct error *error);
