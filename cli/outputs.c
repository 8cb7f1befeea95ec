/* Files are compared by device and inode, which sees through links and other spellings. One that does not
 * exist yet is known by its folder and its name. */
#include "cli/outputs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "study/report/formats/chart.h"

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

static bool check_output(const struct request *request, const struct request_value *output, name_list inputs,
                         struct arena *arena, struct error *error)
{
    const char *key = output->key->name;
    const char *path = output->text;
    EACH (input, inputs)
        if (is_same_regular_file(path, *input))
            return FAIL(error, ERROR_INPUT,
                        OPTION("%s") " %s would overwrite the input %s; name another file", key, path,
                        *input);
    EACH (other, request->values)
        if (other->key < output->key && other->key->file == FILE_WRITTEN &&
            is_same_output(path, other->text, arena))
            return FAIL(error, ERROR_INPUT,
                        OPTION("%s") " %s would overwrite the output of " OPTION("%s") "; name another file",
                        key, path, other->key->name);
    return path == request->plot_path ? chart_check_path(path, error) : file_check_writable(path, error);
}

bool outputs_check(const struct request *request, name_list more_inputs, struct arena *arena,
                   struct error *error)
{
    name_list inputs = {0};
    EACH (path, more_inputs)
        PUSH(arena, &inputs, *path);
    EACH (operand, request->operands)
        PUSH(arena, &inputs, *operand);
    EACH (value, request->values)
        if (value->key->file == FILE_READ)
            PUSH(arena, &inputs, value->text);
    EACH (value, request->values)
        if (value->key->file == FILE_WRITTEN && !check_output(request, value, inputs, arena, error))
            return false;
    return true;
}
