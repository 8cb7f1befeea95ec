/* Fits a model to files of timings. A kind of file is a row of the table in calibration.c. */
#pragma once

#include "sim/io/file.h"
#include "study/problem.h"

struct fitted_parameter {
    const char *key;
    const char *text; /* as the file has it */
    double value;     /* in seconds, bytes and the like */
};

struct timing {
    const char *set; /* timings with the same text here are reported together */
    struct place place;
    bool is_held_out;
    double measured_s, predicted_s;
};

struct calibration {
    const struct setting *fitted; /* the root of the file to write */
    LIST(struct fitted_parameter) parameters;
    LIST(struct timing) timings;
    name_list notes; /* sentences */
};

/* Reads all of the request's files, each of which is of a kind that names this function. */
typedef bool calibrator(const struct request *request, const struct problem *problem,
                        struct calibration *calibration, struct arena *arena, struct error *error);

struct timing_kind {
    const char *name; /* with what marks it, for the message on a file of no kind */
    bool (*recognises)(struct file_text start, struct arena *scratch); /* the first bytes, as saved */
    calibrator *calibrate;
};

/* NULL, with an error, for a file of no kind. */
const struct timing_kind *timing_kind_of(const char *path, struct arena *arena, struct error *error);

bool calibrate(const struct request *request, const struct problem *problem, struct calibration *calibration,
               struct arena *arena, struct error *error);

/* Whether a row's `gpu` cell holds `wanted`, in any case and with no digit after it. An empty cell does. */
bool row_is_of(const char *cell, const char *wanted);

/* Of |predicted - measured| / measured. The figures are NAN where the count is 0. */
struct error_summary {
    int count;
    double mean, worst;
    double bias; /* the mean with its sign: above 0 where the model is slow */
};

/* With a `set` of NULL, over all timings. */
struct error_summary calibration_errors(const struct calibration *calibration, const char *set,
                                        bool held_out);

/* In the order of their first timings. */
name_list calibration_sets(const struct calibration *calibration, struct arena *arena);
