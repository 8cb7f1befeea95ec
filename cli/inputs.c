/* Outputs are compared with inputs by device and inode, which sees through links and other spellings. */
#include "cli/inputs.h"

#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/shipped.h"
#include "mapping/file.h"
#include "sim/base/file.h"
#include "sim/platform/readers/readers.h"

struct reader {
    const struct arguments *arguments;
    struct inputs *inputs;
    name_list paths; /* of the files read */
    struct arena *arena;
    struct error *error;
};

static const char *find_file(struct reader *reader, enum option_id option)
{
    const char *name = argument_text(reader->arguments, option);
    const char *path = shipped_resolve(option_rows[option].name, name, reader->arena, reader->error);
    if (path)
        PUSH(reader->arena, &reader->paths, path);
    return path;
}

/* The arguments of --set that are the scenario's, or the others. */
static name_list overrides_of(const struct reader *reader, bool scenario)
{
    name_list overrides = {0};
    EACH (override, reader->arguments->values[OPTION_SET])
        if ((argument_given(reader->arguments, OPTION_SCENARIO) && scenario_takes_override(*override)) ==
            scenario)
            PUSH(reader->arena, &overrides, *override);
    return overrides;
}

static bool read_scenario(struct reader *reader)
{
    const char *path = argument_text(reader->arguments, OPTION_SCENARIO);
    if (!path)
        return true;
    struct inputs *inputs = reader->inputs;
    inputs->scenario = scenario_read(path, inputs->platform, overrides_of(reader, true), shipped_resolve,
                                     reader->arena, reader->error);
    for (int f = 0; inputs->scenario && f < inputs->scenario->files.count; f++)
        PUSH(reader->arena, &reader->paths, inputs->scenario->files.items[f]);
    return inputs->scenario != NULL;
}

const struct setting *inputs_platform_settings(const struct arguments *arguments, const char *path,
                                               struct arena *arena, struct error *error)
{
    const struct platform_options options = {argument_text(arguments, OPTION_GPU),
                                             shipped_design_folder(arena)};
    return platform_translate(path, &options, arena, error);
}

static bool read_platform(struct reader *reader)
{
    if (!argument_given(reader->arguments, OPTION_PLATFORM))
        return true;
    const char *path = find_file(reader, OPTION_PLATFORM);
    const struct setting *root =
        path ? inputs_platform_settings(reader->arguments, path, reader->arena, reader->error) : NULL;
    if (!root)
        return false;
    reader->inputs->platform_settings = root;
    reader->inputs->platform =
        platform_from_settings(root, overrides_of(reader, false), reader->arena, reader->error);
    return reader->inputs->platform != NULL;
}

static bool read_workload(struct reader *reader)
{
    if (!argument_given(reader->arguments, OPTION_WORKLOAD))
        return true;
    const char *path = find_file(reader, OPTION_WORKLOAD);
    if (!path)
        return false;
    const struct arguments *arguments = reader->arguments;
    const struct workload_options options = {
        .batch = argument_number(arguments, OPTION_BATCH, 0),
        .dtype = argument_text(arguments, OPTION_DTYPE),
        .until = argument_text(arguments, OPTION_UNTIL),
        .profile_batch = argument_number(arguments, OPTION_PROFILE_BATCH, 0),
        .sizes = arguments->values[OPTION_DIM],
        .sequence = argument_number(arguments, OPTION_SEQUENCE, 0),
        .decodes = argument_given(arguments, OPTION_DECODE),
        .attention = (enum attention)(argument_number(arguments, OPTION_ATTENTION, NONE) + ATTENTION_FUSED),
    };
    reader->inputs->workload = workload_read(path, &options, reader->arena, reader->error);
    return reader->inputs->workload != NULL;
}

static bool read_mapping(struct reader *reader)
{
    const char *path = argument_text(reader->arguments, OPTION_MAPPING);
    if (!path || reader->arguments->values[OPTION_MAPPING].count > 1 || strcmp(path, "-") == 0)
        return true;
    struct inputs *inputs = reader->inputs;
    assert(inputs->workload && inputs->platform);
    PUSH(reader->arena, &reader->paths, path);
    inputs->mapping = mapping_read(path, inputs->workload, inputs->platform, reader->arena, reader->error);
    return inputs->mapping != NULL;
}

/* A terminal may well be both read and written. */
static bool is_same_regular_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool check_output(const struct reader *reader, enum option_id option)
{
    const char *path = argument_text(reader->arguments, option);
    if (!path)
        return true;
    EACH (input, reader->paths)
        if (is_same_regular_file(path, *input))
            return FAIL(reader->error, ERROR_INPUT, "%s %s would overwrite the input %s; name another file",
                        option_flag(option, reader->arena), path, *input);
    return file_check_writable(path, reader->error);
}

bool inputs_read(const struct arguments *arguments, struct inputs *inputs, struct arena *arena,
                 struct error *error)
{
    *inputs = (struct inputs){0};
    struct reader reader = {.arguments = arguments, .inputs = inputs, .arena = arena, .error = error};
    if (!read_platform(&reader) || !read_workload(&reader) || !read_mapping(&reader) ||
        !read_scenario(&reader))
        return false;
    if (arguments->operand)
        PUSH(arena, &reader.paths, arguments->operand);
    return outputs_check(arguments, reader.paths, arena, error);
}

bool outputs_check(const struct arguments *arguments, name_list paths, struct arena *arena,
                   struct error *error)
{
    const struct reader reader = {.arguments = arguments, .paths = paths, .arena = arena, .error = error};
    for (enum option_id option = OPTION_END + 1; option < OPTION_COUNT; option++)
        if (option_rows[option].kind == VALUE_OUTPUT && !check_output(&reader, option))
            return false;
    return true;
}
