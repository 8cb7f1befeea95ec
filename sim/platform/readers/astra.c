/* Reads ASTRA-sim's network YAML. It has four lists with an entry for each dimension, of which the first
 * changes fastest in a rank. Each dimension becomes one fabric, whose stride is the product of the sizes
 * before it. The YAML is read event by event, and nothing deeper than a list of values is followed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "sim/io/quantity.h"
#include "sim/platform/builder.h"
#include "sim/platform/readers/format.h"

enum { MOST_NETWORK_DIMENSIONS = 32 };
enum column { TOPOLOGY, COUNT, BANDWIDTH, LATENCY, COLUMN_COUNT };

static const char *const column_names[] = {"topology", "npus_count", "bandwidth", "latency"};
static const char *const topology_names[] = {"Ring", "Switch", "FullyConnected"};
static const char *const fabric_kinds[] = {"ring", "switch", "full"};

/* The file says nothing of the accelerators, and a trace brings its own times, so any design will do. */
static const char placeholder[] = "design = { name = \"placeholder\"; model = \"roofline\";"
                                  " peak = \"100TFLOP/s\"; }; memory = \"10TB\";";

struct event {
    yaml_event_type_t type;
    const char *text; /* the value of a scalar */
    struct place place;
};

struct network {
    const struct platform_source *source;
    yaml_parser_t parser;
    struct event event; /* the one read last */
    LIST(struct event) columns[COLUMN_COUNT];
};

static bool recognise_astra(const char *text, struct arena *scratch)
{
    (void)scratch;
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\n\"'");
        for (int i = TOPOLOGY; i <= COUNT; i++) {
            size_t length = strlen(column_names[i]);
            if (strncasecmp(line, column_names[i], length) == 0 &&
                line[length + strspn(line + length, " \t\"'")] == ':')
                return true;
        }
    }
    return false;
}

static bool advance(struct network *network)
{
    const struct platform_source *source = network->source;
    yaml_event_t event;
    if (!yaml_parser_parse(&network->parser, &event))
        return FAIL_AT(source->error,
                       (struct place){source->path, (int)network->parser.problem_mark.line + 1},
                       "this is not valid YAML (%s); write lines such as npus_count: [ 8 ]",
                       network->parser.problem ? network->parser.problem : "unreadable");
    network->event = (struct event){event.type, "", {source->path, (int)event.start_mark.line + 1}};
    if (event.type == YAML_SCALAR_EVENT)
        network->event.text = arena_text(source->arena, (const char *)event.data.scalar.value);
    yaml_event_delete(&event);
    return true;
}

static bool take_value(struct network *network, int column)
{
    struct error *error = network->source->error;
    if (network->event.type != YAML_SCALAR_EVENT)
        return FAIL_AT(error, network->event.place, "%s must list plain values; write one for each dimension",
                       column_names[column]);
    if (network->columns[column].count == MOST_NETWORK_DIMENSIONS)
        return FAIL_AT(error, network->event.place, "%s has too many dimensions; write %d or fewer",
                       column_names[column], MOST_NETWORK_DIMENSIONS);
    PUSH(network->source->arena, &network->columns[column], network->event);
    return true;
}

/* Returns the index of the scalar among `names`, in any letter case; or NONE, with an error. */
static int find_word(const struct event *word, const char *what, const char *const *names, int count,
                     struct error *error)
{
    for (int i = 0; i < count; i++)
        if (strcasecmp(word->text, names[i]) == 0)
            return i;
    error_set_at(error, word->place, "unknown %s \"%s\"", what, word->text);
    names_suggest(error, word->text, names, count);
    return NONE;
}

static bool read_column(struct network *network)
{
    struct error *error = network->source->error;
    int column = find_word(&network->event, "key", column_names, COLUMN_COUNT, error);
    if (column == NONE)
        return false;
    if (network->columns[column].count > 0)
        return FAIL_AT(error, network->event.place, "%s is given twice; keep one", column_names[column]);
    if (!advance(network))
        return false;
    if (network->event.type != YAML_SEQUENCE_START_EVENT)
        return take_value(network, column);
    while (advance(network)) {
        if (network->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!take_value(network, column))
            return false;
    }
    return false;
}

static bool read_columns(struct network *network)
{
    do {
        if (!advance(network))
            return false;
    } while (network->event.type == YAML_STREAM_START_EVENT ||
             network->event.type == YAML_DOCUMENT_START_EVENT);
    if (network->event.type != YAML_MAPPING_START_EVENT)
        return FAIL_AT(network->source->error, network->event.place,
                       "this is no key of a network; write lines such as npus_count: [ 8 ]");
    while (advance(network)) {
        if (network->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!read_column(network))
            return false;
    }
    return false;
}

static bool check_columns(const struct network *network)
{
    const struct platform_source *source = network->source;
    int dimension_count = network->columns[TOPOLOGY].count;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        int count = network->columns[i].count;
        if (count == 0)
            return FAIL_AT(source->error, (struct place){source->path},
                           "%s is missing or empty; list a value for each dimension", column_names[i]);
        if (count != dimension_count)
            return FAIL_AT(source->error, network->columns[i].items[0].place,
                           "%s lists %d and topology %d; give each one value for each dimension",
                           column_names[i], count, dimension_count);
    }
    return true;
}

static bool read_number(const struct network *network, enum column column, int dimension, double *number)
{
    static const char *const advice[] = {[COUNT] = "a whole number, 1 or more",
                                         [BANDWIDTH] = "a number of GiB/s above 0, with no unit",
                                         [LATENCY] = "a number of nanoseconds, with no unit"};
    const struct event *value = &network->columns[column].items[dimension];
    char *end = NULL;
    *number = strtod(value->text, &end);
    bool sound = end != value->text && *end == '\0' && isfinite(*number) && !signbit(*number) &&
                 (column == LATENCY || *number > 0) && (column != COUNT || *number == floor(*number));
    return sound || FAIL_AT(network->source->error, value->place, "%s cannot be \"%s\"; write %s",
                            column_names[column], value->text, advice[column]);
}

/* Adds the fabric of one dimension, and multiplies `*stride` by the dimension's size. */
static bool add_dimension(const struct network *network, int dimension, int64_t *stride, struct setting *root)
{
    struct arena *arena = network->source->arena;
    struct error *error = network->source->error;
    const struct event *topology = &network->columns[TOPOLOGY].items[dimension];
    int kind = find_word(topology, "topology", topology_names, LENGTH(topology_names), error);
    double numbers[COLUMN_COUNT] = {0};
    if (kind == NONE)
        return false;
    for (enum column column = COUNT; column < COLUMN_COUNT; column++)
        if (!read_number(network, column, dimension, &numbers[column]))
            return false;
    if (numbers[COUNT] * (double)*stride > MOST_PLATFORM_NODES)
        return FAIL_AT(error, network->columns[COUNT].items[dimension].place,
                       "npus_count makes more than %s accelerators; describe a part of the machine",
                       count_text(MOST_PLATFORM_NODES).text);
    struct setting *fabric = machine_add_entry(root, "fabrics", arena);
    fabric->place = topology->place;
    setting_add_text(fabric, "kind", fabric_kinds[kind], arena);
    setting_add_text(fabric, "over", "npu", arena);
    if (network->columns[TOPOLOGY].count > 1)
        setting_add_integer(fabric, "group", (int64_t)numbers[COUNT], arena);
    if (*stride > 1)
        setting_add_integer(fabric, "stride", *stride, arena);
    setting_add_text(fabric, "class", arena_printf(arena, "dim%d", dimension), arena);
    setting_add_text(fabric, "bandwidth", arena_printf(arena, "%.15gGiB/s", numbers[BANDWIDTH]), arena)
        ->place = network->columns[BANDWIDTH].items[dimension].place;
    setting_add_text(fabric, "latency", arena_printf(arena, "%.15gns", numbers[LATENCY]), arena)->place =
        network->columns[LATENCY].items[dimension].place;
    *stride *= (int64_t)numbers[COUNT];
    setting_add_integer(setting_find(root, "dimensions"), NULL, (int64_t)numbers[COUNT], arena);
    return true;
}

static struct setting *build_tree(const struct network *network)
{
    const struct platform_source *source = network->source;
    const struct chip *chip = source->chip;
    if (!chip) {
        const struct setting *file =
            setting_read_text(placeholder, source->path, source->arena, source->error);
        chip = file ? chip_from_settings(file, source->arena, source->error) : NULL;
    }
    if (!chip)
        return NULL;
    struct setting *root = machine_start(source, chip, "npu", 1);
    struct setting *count = setting_find(setting_find(root, "accelerators")->children.items[0], "count");
    setting_add(root, "dimensions", SETTING_LIST, source->arena);
    for (int dimension = 0; dimension < network->columns[TOPOLOGY].count; dimension++)
        if (!add_dimension(network, dimension, &count->integer, root))
            return NULL;
    return root;
}

static struct setting *translate_astra(const struct platform_source *source)
{
    struct network network = {.source = source};
    if (!yaml_parser_initialize(&network.parser)) {
        error_set(source->error, ERROR_SYSTEM, "no memory is left to read it");
        error_add_place(source->error, (struct place){source->path});
        return NULL;
    }
    yaml_parser_set_input_string(&network.parser, (const unsigned char *)source->text, strlen(source->text));
    bool read = read_columns(&network);
    yaml_parser_delete(&network.parser);
    return read && check_columns(&network) ? build_tree(&network) : NULL;
}

const struct platform_format astra_format = {
    .recognise = recognise_astra, .translate = translate_astra, .takes_gpu = true};
