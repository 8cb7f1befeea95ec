/* Reads the records of one rank's file, plain or gzipped, one at a time. They are numbered from 1. */
#pragma once

#include "sim/base/list.h"

/* A slice points into the record that is being read. No NUL follows its bytes. */
struct slice {
    const char *bytes;
    size_t size;
};

struct record_visitor {
    bool (*visit)(void *context, struct slice record, int64_t number, struct error *error);
    void *context;
};

/* Calls the visitor for each record, and refuses a file with none. The caller adds the file's name to
 * errors. */
bool records_read(const char *path, struct record_visitor visitor, struct arena *scratch,
                  struct error *error);

/* Sets the error for a damaged record, and returns false. */
bool record_fail_as_damaged(int64_t number, struct error *error);
