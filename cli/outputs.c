/* Files are compared by device and inode, which sees through links and other spellings. One that does not
 * exist yet is known by its folder and its name. */
#include "cli/outputs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "study/report/formats/plot.h"

static bool is_same_node(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* A terminal or a pipe may well be used twice. */
static bool is_same_regular_file(const char *path, const char *other)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_same_node(path, other);
}

static bool is_same_output(const char *path, const char *other, struct arena *arena)
{
    if (access(path, F_OK) == 0)
        return is_same_regular_file(path, other);
    return strcmp(basename(path), basename(other)) == 0 &&
           is_same_node(file_beside(path, ".", arena), file_beside(other, ".", arena));
}

static name_list all_inputs(const struct arguments *arguments, name_list more, struct arena *arena)
{
    name_list paths = {0};
    EACH (path, more)
        PUSH(arena, &paths, *path);
    EACH (operand, arguments->operands)
        PUSH(arena, &paths, *operand);
    for (enum option_id option = OPTION_LAST + 1; option < OPTION_COUNT; option++)
        EACH (value, arguments->values[option])
            if (option_rows[option].kind == VALUE_INPUT)
                PUSH(arena, &paths, *value);
    return paths;
}

static const char *output_path(const struct arguments *arguments, enum option_id option)
{
    return option_rows[option].kind == VALUE_OUTPUT ? argument_text(arguments, option) : NULL;
}

static bool check_output(const struct arguments *arguments, enum option_id option, name_list inputs,
                         struct arena *arena, struct error *error)
{
    const char *path = output_path(arguments, option);
    EACH (input, inputs)
        if (is_same_regular_file(path, *input))
            return FAIL(error, ERROR_INPUT, "%s %s would overwrite the input %s; name another file",
                        option_flag(option, arena), path, *input);
    for (enum option_id earlier = OPTION_LAST + 1; earlier < option; earlier++)
        if (output_path(arguments, earlier) && is_same_output(path, output_path(arguments, earlier), arena))
            return FAIL(error, ERROR_INPUT, "%s %s would overwrite the output of %s; name another file",
                        option_flag(option, arena), path, option_flag(earlier, arena));
    return option == OPTION_PLOT ? plot_check_path(path, error) : file_check_writable(path, error);
}

bool outputs_check(const struct arguments *arguments, name_list more_inputs, struct arena *arena,
                   struct error *error)
{
    const name_list inputs = all_inputs(arguments, more_inputs, arena);
    for (enum option_id option = OPTION_LAST + 1; option < OPTION_COUNT; option++)
        if (output_path(arguments, option) && !check_output(arguments, option, inputs, arena, error))
            return false;
    return true;
}
