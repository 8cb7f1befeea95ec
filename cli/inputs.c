#include "cli/inputs.h"

#include <assert.h>
#include <string.h>

#include "cli/asked.h"
#include "cli/outputs.h"
#include "mapping/file/file.h"
#include "study/shipped.h"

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

static bool read_platform(struct reader *reader)
{
    if (!argument_given(reader->arguments, OPTION_PLATFORM))
        return true;
    const char *path = find_file(reader, OPTION_PLATFORM);
    const struct platform_options options = asked_platform_options(reader->arguments, reader->arena);
    const struct setting *root =
        path ? platform_translate(path, &options, reader->arena, reader->error) : NULL;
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
    const struct workload_options options = asked_workload_options(reader->arguments);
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
    inputs->mapping = mapping_read(path, inputs->workload, inputs->platform, reader->arena, reader->error);
    return inputs->mapping != NULL;
}

bool inputs_read(const struct arguments *arguments, struct inputs *inputs, struct arena *arena,
                 struct error *error)
{
    *inputs = (struct inputs){0};
    struct reader reader = {.arguments = arguments, .inputs = inputs, .arena = arena, .error = error};
    if (!read_platform(&reader) || !read_workload(&reader) || !read_mapping(&reader) ||
        !read_scenario(&reader))
        return false;

    return outputs_check(arguments, reader.paths, arena, error);
}
