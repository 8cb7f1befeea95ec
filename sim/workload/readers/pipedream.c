/* Reads the graph.txt that PipeDream's profiler writes (Narayanan et al., SOSP 2019). It has a line for each
 * node, and then one for each edge.
 *
 *     node2 -- ReLU() -- forward_compute_time=0.5, backward_compute_time=0.2, activation_size=64.0, ...
 *     node1 -- node2
 *
 * Times are in ms and sizes in bytes of fp32, for a batch that the file does not state. An Input node becomes
 * an input, and its time, that of loading data, is dropped. Every other node becomes a measured layer. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/io/names.h"
#include "sim/workload/readers/entries.h"
#include "sim/workload/readers/readers.h"

enum { ELEMENT_BYTES = 4, COLOURS = 3, MOST_NODES = 100000, MOST_EDGES = 1000000 };
enum field { FIELD_FORWARD_MS, FIELD_BACKWARD_MS, FIELD_OUTPUT_BYTES, FIELD_WEIGHT_BYTES, FIELD_COUNT };

static const double most_value = 0x1p56;
static const char *const field_names[FIELD_COUNT] = {"forward_compute_time", "backward_compute_time",
                                                     "activation_size", "parameter_size"};

struct profile_node {
    const char *name, *description;
    struct place place;
    double fields[FIELD_COUNT];
    name_list from;
};

struct profile_edge {
    const char *ends[2];
    struct place place;
};

struct profile {
    LIST(struct profile_node) nodes;
    LIST(struct profile_edge) edges;
    int64_t batch;
    int64_t image_side; /* 0 unless the input's shape could be worked out */
    struct arena *arena;
    struct error *error;
};

/* Skips `mark` and the spaces around it. Returns whether the mark was there. */
static bool skip_mark(const char **cursor, const char *mark)
{
    text_skip_spaces(cursor);
    const bool is_there = text_skip(cursor, mark);
    text_skip_spaces(cursor);
    return is_there;
}

static const char *take_name(const char **cursor, struct arena *arena)
{
    text_skip_spaces(cursor);
    const char *start = *cursor;
    *cursor += strspn(start, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return *cursor > start ? arena_printf(arena, "%.*s", (int)(*cursor - start), start) : NULL;
}

static bool is_blank_or_comment(const char *line)
{
    text_skip_spaces(&line);
    return *line == '\0' || *line == '#';
}

/* No libconfig file starts with a name and "--". */
static bool recognise(struct file_text start, struct arena *scratch)
{
    char *plain = file_ascii(start, scratch);
    const char *line = strsep(&plain, "\n");
    while (line && is_blank_or_comment(line))
        line = strsep(&plain, "\n");
    return line && take_name(&line, scratch) && skip_mark(&line, "--");
}

static bool add_number(const char **cursor, double *sum)
{
    if (text_count_digits(*cursor + (**cursor == '.')) == 0)
        return false;
    char *end = NULL;
    *sum += strtod(*cursor, &end);
    *cursor = end;
    return *sum <= most_value;
}

/* A node with several outputs lists their sizes, as [8.0; 4.0]. They add up. */
static bool take_value(const char **cursor, double *value)
{
    if (!skip_mark(cursor, "["))
        return add_number(cursor, value);
    if (skip_mark(cursor, "]"))
        return true;
    do {
        if (!add_number(cursor, value))
            return false;
    } while (skip_mark(cursor, ";"));
    return skip_mark(cursor, "]");
}

/* PipeDream's optimizer appends the stage that it chose. That is ignored, as it belongs to a mapping. */
static bool is_at_end(const char *cursor)
{
    if (skip_mark(&cursor, "--"))
        return skip_mark(&cursor, "stage_id");
    return is_blank_or_comment(cursor);
}

static bool read_fields(const struct profile *profile, const char *cursor, struct profile_node *node)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        const char *name = field_names[field];
        if (!skip_mark(&cursor, name) || !skip_mark(&cursor, "="))
            return FAIL_AT(profile->error, node->place,
                           "%s lacks %s at \"%.24s\"; write the four figures in the profiler's order, with "
                           "decimal points",
                           node->name, name, cursor);
        const char *written = cursor;
        if (!take_value(&cursor, &node->fields[field]) ||
            !(field + 1 < FIELD_COUNT ? skip_mark(&cursor, ",") || is_at_end(cursor) : is_at_end(cursor)))
            return FAIL_AT(profile->error, node->place,
                           "%s has %s=%.*s; write a number from 0 to 2^56 with no unit, as 1.5", node->name,
                           name, (int)min_int64((int64_t)strcspn(written, "="), 40), written);
    }
    return true;
}

/* A description is PyTorch's own text, and may hold anything; it ends at the "--" before the first figure. */
static const char *find_fields(const char *text)
{
    for (const char *mark = strstr(text, "--"); mark; mark = strstr(mark + 1, "--")) {
        const char *cursor = mark;
        if (skip_mark(&cursor, "--") && text_skip(&cursor, field_names[0]))
            return mark;
    }
    return NULL;
}

static bool read_node(struct profile *profile, struct profile_node node, const char *description,
                      const char *fields)
{
    if (profile->nodes.count == MOST_NODES)
        return FAIL_AT(profile->error, node.place, "too many nodes; keep to %d", MOST_NODES);
    node.description = arena_printf(profile->arena, "%.*s", (int)(fields - description), description);
    skip_mark(&fields, "--");
    if (!read_fields(profile, fields, &node))
        return false;
    PUSH(profile->arena, &profile->nodes, node);
    return true;
}

static bool read_line(struct profile *profile, const char *line, struct place place)
{
    const char *name = take_name(&line, profile->arena);
    const bool is_joined = name && skip_mark(&line, "--");
    const char *fields = is_joined ? find_fields(line) : NULL;
    if (fields)
        return read_node(profile, (struct profile_node){.name = name, .place = place}, line, fields);
    const char *reader = is_joined ? take_name(&line, profile->arena) : NULL;
    if (!reader || !is_blank_or_comment(line))
        return FAIL_AT(profile->error, place,
                       "this is no line of a PipeDream profile; write a node, as node2 -- ReLU() -- "
                       "forward_compute_time=..., or an edge, as node1 -- node2");
    if (profile->edges.count == MOST_EDGES)
        return FAIL_AT(profile->error, place, "too many edges; keep to %d", MOST_EDGES);
    PUSH(profile->arena, &profile->edges, (struct profile_edge){{name, reader}, place});
    return true;
}

static bool read_lines(struct profile *profile, char *text, struct place place)
{
    for (place.line = 1; text; place.line++) {
        const char *line = strsep(&text, "\n");
        if (!is_blank_or_comment(line) && !read_line(profile, line, place))
            return false;
    }
    if (profile->nodes.count > 0 && profile->edges.count > 0)
        return true;
    return FAIL_AT(profile->error, (struct place){place.file, 1},
                   "the profile has no %s; give the whole graph.txt",
                   profile->nodes.count ? "edges" : "nodes");
}

static int compare_nodes(const void *left, const void *right)
{
    const struct profile_node *a = left;
    const struct profile_node *b = right;
    const int order = strverscmp(a->name, b->name);
    return order != 0 ? order : a->place.line - b->place.line;
}

/* The profiler numbers nodes as they run, but writes them in any order. */
static bool connect_nodes(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes.items;
    qsort(nodes, (size_t)profile->nodes.count, sizeof *nodes, compare_nodes);
    struct table indices = {0};
    for (int i = 0; i < profile->nodes.count; i++) {
        const int earlier = table_get_text(&indices, nodes[i].name);
        if (earlier != NONE)
            return FAIL_AT(profile->error, nodes[i].place, "%s also stands on line %d; remove one",
                           nodes[i].name, nodes[earlier].place.line);
        table_put_text(&indices, profile->arena, nodes[i].name, i);
    }
    EACH (edge, profile->edges) {
        for (int end = 0; end < LENGTH(edge->ends); end++)
            if (table_get_text(&indices, edge->ends[end]) == NONE)
                return FAIL_AT(profile->error, edge->place,
                               "there is no node \"%s\"; write its line, or remove this edge",
                               edge->ends[end]);
        PUSH(profile->arena, &nodes[table_get_text(&indices, edge->ends[1])].from, edge->ends[0]);
    }
    return true;
}

static bool is_input(const struct profile_node *node)
{
    const char *rest = node->description;
    return node->from.count == 0 && text_skip(&rest, "Input") &&
           is_blank_or_comment(rest + text_count_digits(rest));
}

static int64_t bytes_of(const struct profile_node *node, enum field field)
{
    return (int64_t)ceil(node->fields[field]);
}

/* Returns the number of rows of a Linear node's output, or 0 for any other node. */
static int64_t count_rows(const struct profile_node *node)
{
    const char *cursor = strstr(node->description, "out_features=");
    double width = 0;
    if (strncmp(node->description, "Linear(", strlen("Linear(")) != 0 || !cursor ||
        !text_skip(&cursor, "out_features=") || !add_number(&cursor, &width) || width < 1)
        return 0;
    const int64_t row_bytes = (int64_t)width * ELEMENT_BYTES;
    const int64_t bytes = bytes_of(node, FIELD_OUTPUT_BYTES);
    return bytes % row_bytes == 0 ? bytes / row_bytes : 0;
}

/* Returns the side of the images if the first node is an Input of `batch` square colour images, or else 0. */
static int64_t find_image_side(const struct profile *profile, int64_t batch)
{
    const struct profile_node *input = &profile->nodes.items[0];
    const int64_t bytes = bytes_of(input, FIELD_OUTPUT_BYTES);
    if (batch == 0 || !is_input(input) || bytes % batch != 0)
        return 0;
    const int64_t sample_bytes = bytes / batch;
    const int64_t side = llround(sqrt((double)sample_bytes / (COLOURS * ELEMENT_BYTES)));
    return side * side * COLOURS * ELEMENT_BYTES == sample_bytes ? side : 0;
}

/* A classifier's last Linear has a row for each sample, but a sequence model's has one for each token. So the
 * rows are taken for the batch only where a convolution reads the input, and the input's size agrees. */
static int64_t infer_batch(const struct profile *profile)
{
    int64_t rows = 0;
    bool reads_images = false;
    EACH (node, profile->nodes) {
        rows = count_rows(node) > 0 ? count_rows(node) : rows;
        reads_images |= strncmp(node->description, "Conv2d(3,", strlen("Conv2d(3,")) == 0;
    }
    return reads_images && find_image_side(profile, rows) > 0 ? rows : 0;
}

static bool choose_batch(struct profile *profile, struct translation *translation)
{
    const int64_t stated = translation->options.profile_batch;
    const int64_t inferred = infer_batch(profile);
    profile->batch = stated > 0 ? stated : max_int64(inferred, 1);
    profile->image_side = profile->batch == inferred ? find_image_side(profile, inferred) : 0;
    if (stated > 0)
        return true;
    if (inferred == 0 && translation->options.batch > 0)
        return FAIL_AT(profile->error, (struct place){translation->path, 0},
                       "the profile does not show its batch, so it cannot be scaled to another; add " OPTION(
                           "profile_batch") " N, the batch at which it was measured");
    if (inferred == 0)
        notes_add(&translation->notes, translation->arena,
                  "The profile does not show its batch, so all of it counts as one sample, which cannot be "
                  "cut; " OPTION("profile_batch") " N states it.");
    else
        notes_add(&translation->notes, translation->arena,
                  "The profile is taken to be of a batch of %" PRId64
                  ", from the sizes of its input and its last Linear; " OPTION(
                      "profile_batch") " N states another.",
                  inferred);
    return true;
}

/* A tensor needs at least one element for each sample, though the profiler gives some inputs no size. */
static void add_input(const struct profile *profile, const struct profile_node *node, struct setting *inputs,
                      struct arena *arena)
{
    const bool is_image = profile->image_side > 0 && node == profile->nodes.items;
    const int64_t elements = divide_up(bytes_of(node, FIELD_OUTPUT_BYTES), ELEMENT_BYTES);
    const int64_t images[] = {profile->batch, COLOURS, profile->image_side, profile->image_side};
    const int64_t rows[] = {profile->batch, max_int64(divide_up(elements, profile->batch), 1)};
    entry_add_integers(entry_add(inputs, node->name, node->place, arena), "shape", is_image ? images : rows,
                       is_image ? LENGTH(images) : LENGTH(rows), arena);
}

static void add_layer(const struct profile_node *node, struct setting *layers, struct arena *arena)
{
    struct setting *layer = entry_add(layers, node->name, node->place, arena);
    setting_add_text(layer, "op", "measured", arena);
    struct setting *from = setting_add(layer, "from", SETTING_LIST, arena);
    EACH (name, node->from)
        setting_add_text(from, NULL, *name, arena);
    setting_add_text(layer, "forward", arena_printf(arena, "%.9fms", node->fields[FIELD_FORWARD_MS]), arena);
    setting_add_text(layer, "backward", arena_printf(arena, "%.9fms", node->fields[FIELD_BACKWARD_MS]),
                     arena);
    setting_add_integer(layer, "output", bytes_of(node, FIELD_OUTPUT_BYTES), arena);
    setting_add_integer(layer, "weights", bytes_of(node, FIELD_WEIGHT_BYTES), arena);
}

static struct setting *build_settings(struct profile *profile, const char *file, struct arena *arena)
{
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = (struct place){file, 1};
    setting_add_text(root, "dtype", "fp32", arena);
    struct setting *inputs = setting_add(root, "inputs", SETTING_LIST, arena);
    struct setting *layers = setting_add(root, "layers", SETTING_LIST, arena);
    EACH (node, profile->nodes) {
        if (is_input(node)) {
            add_input(profile, node, inputs, arena);
            continue;
        }
        /* A layer must read something, so a node that does not, such as an RNN's first state, gets an
         * input. */
        if (node->from.count == 0) {
            const struct profile_node start = {.name = arena_printf(arena, "%s_input", node->name),
                                               .place = node->place};
            add_input(profile, &start, inputs, arena);
            PUSH(profile->arena, &node->from, start.name);
        }
        add_layer(node, layers, arena);
    }
    return root;
}

/* A profile is of fp32. Another type would change no time or size, and only miscount the parameters. */
static bool check_dtype(const struct translation *translation)
{
    if (!translation->options.dtype)
        return true;
    const struct dtype *dtype = dtype_find(translation->options.dtype, (struct place){0}, translation->error);
    return dtype && (dtype->bits == 8 * ELEMENT_BYTES ||
                     FAIL_AT(translation->error, (struct place){translation->path, 0},
                             "a profile's times and sizes are those of fp32; leave out " OPTION("dtype")));
}

static struct setting *translate(struct translation *translation)
{
    struct arena scratch = {0};
    struct profile profile = {.arena = &scratch, .error = translation->error};
    const char *file = arena_text(translation->arena, translation->path);
    const bool is_sound =
        check_dtype(translation) &&
        read_lines(&profile, arena_text(&scratch, translation->text.bytes), (struct place){file, 0}) &&
        connect_nodes(&profile) && choose_batch(&profile, translation);
    struct setting *root = is_sound ? build_settings(&profile, file, translation->arena) : NULL;
    arena_free(&scratch);
    return root;
}

const struct format pipedream_format = {recognise, translate, .is_text = true, .is_profile = true};
