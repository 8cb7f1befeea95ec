/* The records of one rank's file, plain or gzipped, one at a time. They are numbered from 1. */
#pragma once

#include "sim/base/list.h"

/* Bytes of the record that is being read, with no NUL after them. */
struct slice {
    const char *bytes;
    size_t size;
};

struct record_visitor {
    bool (*visit)(void *context, struct slice record, int64_t number, struct error *error);
    void *context;
};

/* A file without a record is refused. The caller puts the file's name in front of an error. */
bool records_read(const char *path, struct record_visitor visitor, struct arena *scratch,
                  struct error *error);

/* Returns false. */
bool record_fail_as_damaged(int64_t number, struct error *error);
