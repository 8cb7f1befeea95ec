/* Every reader behind one call, for libFuzzer (main.c) and for the quick pass (mutation_test.c).
 * seeds/NAME/ holds sound inputs of the reader NAME, and neighbours/ the files that inputs may name. */
#pragma once

#include "sim/base/text.h"
#include "sim/platform/platform.h"
#include "sim/workload/workload.h"

/* A folder to write inputs in, and what mappings, traces and scenarios are read against. */
struct fuzz_ground {
    const char *folder;
    const struct platform *platform;
    const struct workload *network, *transformer;
};

struct fuzz_input {
    const struct fuzz_ground *ground;
    const char *path;
    struct arena *arena;
    struct error *error;
};

struct fuzz_reader {
    const char *name;
    const char *file_name;
    bool (*read)(const struct fuzz_input *input);
};

enum { FUZZ_READER_COUNT = 22 };

extern const struct fuzz_reader fuzz_readers[FUZZ_READER_COUNT];

/* The paths of the files in a folder of tests/fuzz/, in order. */
name_list fuzz_files(const char *folder, struct arena *arena);

/* Links the neighbours into `folder`, which must exist. */
bool fuzz_prepare(const char *folder, struct fuzz_ground *ground, struct arena *arena, struct error *error);

enum fuzz_verdict {
    FUZZ_READ,
    FUZZ_REFUSED, /* as the user's mistake, with a message */
    FUZZ_SKIPPED, /* it spells a path that leaves the folder */
    FUZZ_FAULT,   /* any other failure */
};

enum fuzz_verdict fuzz_read(const struct fuzz_reader *reader, const struct fuzz_ground *ground,
                            const char *bytes, size_t size, struct error *error);
