/* The nodes of one rank's file, one at a time. The format is that of mlcommons/chakra (et_def.proto). */
#pragma once

#include "sim/base/list.h"

enum trace_node_type {
    TRACE_INVALID,
    TRACE_METADATA,
    TRACE_LOAD,
    TRACE_STORE,
    TRACE_COMPUTE,
    TRACE_SEND,
    TRACE_RECEIVE,
    TRACE_COLLECTIVE,
};

/* The attributes that are numbers. */
enum attribute {
    IS_CPU_OP,
    COMM_TYPE,
    COMM_SIZE,
    COMM_SRC,
    COMM_DST,
    COMM_TAG,
    NUM_OPS,
    TENSOR_SIZE,
    ATTRIBUTE_COUNT,
};

extern const char *const attribute_names[ATTRIBUTE_COUNT];

/* Bytes of the record that is being read, with no NUL after them. */
struct slice {
    const char *bytes;
    size_t size;
};

struct node_wait {
    uint64_t id;
    bool is_control;
};

/* Good until the next node is read. */
struct trace_node {
    uint64_t id, type, duration_us;
    struct slice name, group, input_values;
    int64_t numbers[ATTRIBUTE_COUNT]; /* 0 where absent */
    bool has[ATTRIBUTE_COUNT];
    LIST(struct node_wait) waits;
};

struct node_visitor {
    bool (*visit)(void *context, const struct trace_node *node, struct error *error);
    void *context;
};

/* Reads plain and gzipped files. The caller puts the file's name in front of an error. */
bool nodes_read(const char *path, struct node_visitor visitor, struct arena *scratch, struct error *error);
