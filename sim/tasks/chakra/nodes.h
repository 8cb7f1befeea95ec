/* Decodes the nodes of one rank's file, one at a time. The format is et_def.proto of mlcommons/chakra. */
#pragma once

#include "sim/io/notes.h"
#include "sim/tasks/chakra/records.h"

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
    STREAM,
    INVOLVED_DIM, /* a list of truths, as a bit for each */
    ATTRIBUTE_COUNT,
};

extern const char *const attribute_names[ATTRIBUTE_COUNT];

struct node_wait {
    uint64_t id;
    bool is_control;
};

/* A decoded node is valid only until the next one is read. */
struct trace_node {
    uint64_t id, type, duration_us;
    struct slice name, group, input_values;
    int64_t numbers[ATTRIBUTE_COUNT]; /* 0 where absent */
    bool has[ATTRIBUTE_COUNT];
    bool involves_all; /* its involved_dim has no false value */
    LIST(struct node_wait) waits;
};

struct node_visitor {
    bool (*visit)(void *context, const struct trace_node *node, struct error *error);
    void *context;
    struct unused *unused; /* takes the names of attributes that are not known, in `arena` */
    struct arena *arena;
};

/* Calls the visitor for each node of the file. The caller adds the file's name to an error. */
bool nodes_read(const char *path, struct node_visitor visitor, struct arena *scratch, struct error *error);

enum { MOST_TRACE_NODES = 10000000, MOST_TRACE_WAITS = 100000000 };

struct trace_size {
    int64_t nodes, bytes, waits;
};

/* Record visitors that add to the struct trace_size in `context`, and fail once it is past a limit. The first
 * counts nodes and bytes. The second counts dependencies, which takes several times as long. */
bool trace_count_node(void *context, struct slice record, int64_t number, struct error *error);
bool trace_count_waits(void *context, struct slice record, int64_t number, struct error *error);
