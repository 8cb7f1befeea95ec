/* The files that a request names, read and checked. */
#pragma once

#include "study/request.h"

struct scenario;

/* Zero-initialise it. What the request does not name stays NULL. */
struct problem {
    const struct setting *platform_settings; /* before the overrides */
    const struct platform *platform;
    const struct workload *workload;
    const struct setting *mapping_settings;
    const struct mapping *mapping;
    const struct pins *pins;
    const struct mapping *start;
    struct scenario *scenario;
    const struct task_graph *graph; /* of a JSON file or a trace */
    const struct trace *trace;
    const bool *is_shown; /* by accelerator, if the request names ranks */
    name_list files;      /* the paths of all that was read */
};

bool problem_read(const struct request *request, struct problem *problem, struct arena *arena,
                  struct error *error);

/* The three steps of problem_read, for a sweep: it takes the first once, and the others at each point.
 *   1. Reads the platform's settings, the workload and the mapping's settings, unless `problem` has them.
 *   2. Builds the platform with the request's overrides, and the workload at the request's batch.
 *   3. Reads all that refers to those two: the mapping, the pins and the start, or the scenario. */
bool problem_read_files(const struct request *request, struct problem *problem, struct arena *arena,
                        struct error *error);
bool problem_build(const struct request *request, struct problem *problem, struct arena *arena,
                   struct error *error);
bool problem_read_work(const struct request *request, struct problem *problem, struct arena *arena,
                       struct error *error);

/* Adds a task graph, or a Chakra trace, to a problem that has its platform. */
bool problem_read_tasks(const struct request *request, const char *path, struct problem *problem,
                        struct arena *arena, struct error *error);

/* Returns the notes of all that was read. */
name_list problem_notes(const struct problem *problem, struct arena *arena);

/* The node that a user named at `place`. */
bool locate_node(const struct platform *platform, const char *name, struct place place, int *node,
                 struct error *error);

bool mapping_settings_train(const struct setting *root);

/* Reads again, for mappings that train, a problem that was read without a mapping. Its stack then applies,
 * and its workload may differ. */
bool problem_for_training(const struct request *request, const struct problem *problem,
                          struct problem *training, struct arena *arena, struct error *error);
