/* Runs the real program, in the test's own folder, so that a file from test_file is found by its bare name.
 * A command line is split at spaces; no shell sees it. All results live until the test ends. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "tests/support/test.h"

struct program_result {
    int exit_code; /* 128 plus the signal's number where one ended it, as in a shell */
    const char *out, *err;
};

struct program_result program_run(const char *line);

/* These fail the test unless the program exits with 0 and is silent on standard error. */
const char *program_text(const char *line);
const json_t *program_json(const char *line); /* adds --json */

/* Fails the test unless the program exits with `exit_code`, prints no result and says `message`. */
void program_refuses(const char *line, int exit_code, const char *message);

/* For tests that meddle with a run. Zero means the usual. */
struct program_setup {
    int out, err;            /* descriptors to write to, in place of capturing */
    int64_t file_size_limit; /* in bytes: a stand-in for a full disk */
};

pid_t program_start(const char *line, struct program_setup setup);
bool program_has_ended(pid_t program); /* without waiting */
struct program_result program_wait(pid_t program);

const json_t *json_parsed(const char *text);

/* Follows a path such as "tasks.send.end_s". An array is entered by position or by its items' names.
 * A path that leads nowhere, or to another type, fails the test. */
const json_t *json_at(const json_t *root, const char *path);
double number_at(const json_t *root, const char *path);
const char *text_at(const json_t *root, const char *path);

/* What a file in the test's folder holds. */
const char *test_file_text(const char *name);

/* Writes the files that most tests of the program use:
 *   duo.cfg    accelerators left and right, 1 MB and one MAC a nanosecond each; a link of 1 GB/s and 5 us
 *   chain.cfg  3x3 convolutions first and second, of 8 channels of 16 x 16 in fp16: 147,456 MACs each
 *   rows.cfg   both layers cut by rows over both accelerators
 *   send.json  the task "send": 500 kB from left to right */
void program_write_samples(void);
