/* An input is saved as a file and read as a command would read it, so that decoding and the choice of a
 * format are fuzzed too. Formats that share a call differ in their seeds. */
#include "tests/fuzz/readers.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "mapping/file/file.h"
#include "sim/io/file.h"
#include "sim/platform/readers/readers.h"
#include "sim/tasks/chakra/trace.h"
#include "sim/tasks/json.h"
#include "study/calibration/collective_timings.h"
#include "study/calibration/kernels.h"
#include "study/experiment/experiment.h"
#include "study/scenario/scenario.h"
#include "study/sweep/file.h"
#include "study/validation/runs.h"
#include "tests/support/platform_file.h"

#define DESIGN_FOLDER TEST_ROOT "/platforms/designs"

static bool read_workload(const struct fuzz_input *input)
{
    return workload_read(input->path, NULL, input->arena, input->error) != NULL;
}

static bool read_machine(const struct fuzz_input *input, const char *path, const char *gpu)
{
    const struct platform_options options = {gpu, DESIGN_FOLDER};
    const struct setting *root = platform_translate(path, &options, input->arena, input->error);
    return root && platform_from_settings(root, (name_list){0}, input->arena, input->error);
}

static bool read_platform(const struct fuzz_input *input)
{
    return read_machine(input, input->path, NULL);
}

static bool read_gpu_platform(const struct fuzz_input *input)
{
    return read_machine(input, input->path, "a100");
}

static bool read_design_table(const struct fuzz_input *input)
{
    return read_machine(input, file_beside(input->path, "board.cfg", input->arena), NULL);
}

static bool read_mapping(const struct fuzz_input *input)
{
    const struct fuzz_ground *ground = input->ground;
    return mapping_read(input->path, ground->network, ground->platform, input->arena, input->error) != NULL;
}

static bool read_parallel(const struct fuzz_input *input)
{
    const struct fuzz_ground *ground = input->ground;
    return mapping_read(input->path, ground->transformer, ground->platform, input->arena, input->error) !=
           NULL;
}

static bool read_pins(const struct fuzz_input *input)
{
    const struct fuzz_ground *ground = input->ground;
    return pins_read(input->path, ground->network, ground->platform, input->arena, input->error) != NULL;
}

static bool read_tasks(const struct fuzz_input *input)
{
    return task_graph_read(input->path, input->ground->platform, input->arena, input->error) != NULL;
}

static bool read_ranks(const struct fuzz_input *input, const char *first_rank, struct trace_options options)
{
    return trace_read(file_beside(input->path, first_rank, input->arena), &options, input->ground->platform,
                      input->arena, input->error) != NULL;
}

static bool read_trace(const struct fuzz_input *input)
{
    return trace_recognise(input->path) ? read_ranks(input, "input.0.et", (struct trace_options){0})
                                        : read_tasks(input);
}

static bool read_system(const struct fuzz_input *input)
{
    return read_ranks(input, "step.0.et", (struct trace_options){.system_path = input->path});
}

static bool read_groups(const struct fuzz_input *input)
{
    return read_ranks(input, "step.0.et", (struct trace_options){.groups_path = input->path});
}

static bool read_scenario(const struct fuzz_input *input)
{
    return scenario_read(input->path, input->ground->platform, (name_list){0}, input->arena, input->error) !=
           NULL;
}

static bool read_experiment(const struct fuzz_input *input)
{
    experiment_list experiments = {0};
    return experiments_read(input->path, NULL, &experiments, input->arena, input->error);
}

static bool read_sweep(const struct fuzz_input *input)
{
    name_list paths = {0};
    PUSH(input->arena, &paths, input->path);
    struct sweep sweep = {0};
    return sweep_files_merge(paths, &sweep, input->arena, input->error);
}

static bool read_kernels(const struct fuzz_input *input)
{
    kernel_list kernels = {0};
    name_list notes = {0};
    return kernels_read(input->path, "a100", &kernels, &notes, input->arena, input->error);
}

static bool read_collectives(const struct fuzz_input *input)
{
    collective_timing_list timings = {0};
    return collective_timings_read(input->path, "a100", &timings, &(name_list){0}, input->arena,
                                   input->error);
}

static bool read_runs(const struct fuzz_input *input)
{
    run_list runs = {0};
    return runs_read(input->path, &runs, &(name_list){0}, input->arena, input->error);
}

const struct fuzz_reader fuzz_readers[] = {
    {"workload", "input.cfg", read_workload},
    {"onnx", "input.onnx", read_workload},
    {"huggingface", "input.json", read_workload},
    {"scalesim", "input.csv", read_workload},
    {"pipedream", "input.txt", read_workload},
    {"platform", "input.cfg", read_platform},
    {"astra-network", "input.yml", read_platform},
    {"nvidia-smi", "input.txt", read_gpu_platform},
    {"design-table", "input.csv", read_design_table},
    {"mapping", "input.cfg", read_mapping},
    {"parallel", "input.cfg", read_parallel},
    {"pins", "input.cfg", read_pins},
    {"tasks", "input.json", read_tasks},
    {"chakra", "input.0.et", read_trace},
    {"astra-system", "input.json", read_system},
    {"astra-groups", "input.json", read_groups},
    {"scenario", "input.cfg", read_scenario},
    {"experiment", "input.cfg", read_experiment},
    {"sweep", "input.jsonl", read_sweep},
    {"kernels", "input.csv", read_kernels},
    {"collectives", "input.log", read_collectives},
    {"runs", "input.csv", read_runs},
};

name_list fuzz_files(const char *folder, struct arena *arena)
{
    name_list paths = {0};
    glob_t found;
    if (glob(arena_printf(arena, "%s/tests/fuzz/%s/*", TEST_ROOT, folder), 0, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(arena, &paths, arena_text(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

bool fuzz_prepare(const char *folder, struct fuzz_ground *ground, struct arena *arena, struct error *error)
{
    const name_list neighbours = fuzz_files("neighbours", arena);
    EACH (path, neighbours)
        if (symlink(*path, arena_printf(arena, "%s%s", folder, strrchr(*path, '/'))) != 0 && errno != EEXIST)
            return FAIL(error, ERROR_SYSTEM, "cannot write in %s: %s", folder, strerror(errno));
    *ground = (struct fuzz_ground){
        folder,
        platform_read(arena_printf(arena, "%s/machine.cfg", folder), (name_list){0}, arena, error),
        workload_read(arena_printf(arena, "%s/network.cfg", folder), NULL, arena, error),
        workload_read(arena_printf(arena, "%s/transformer.cfg", folder), NULL, arena, error),
    };
    return ground->platform && ground->network && ground->transformer;
}

/* What other files hold would make a finding depend on the machine. */
static bool leaves_folder(const char *bytes, size_t size)
{
    static const char *const starts[] = {"\"/", "=/", "../"};
    for (int i = 0; i < LENGTH(starts); i++)
        if (memmem(bytes, size, starts[i], strlen(starts[i])))
            return true;
    return false;
}

/* Some file systems go to the disk for a file that is written over, and not for a new one. */
static bool save(const char *path, const char *bytes, size_t size, struct error *error)
{
    unlink(path);
    FILE *stream = fopen(path, "wbe");
    const bool is_written = stream && fwrite(bytes, 1, size, stream) == size;
    return (stream && fclose(stream) == 0 && is_written) ||
           FAIL(error, ERROR_SYSTEM, "cannot write %s", path);
}

enum fuzz_verdict fuzz_read(const struct fuzz_reader *reader, const struct fuzz_ground *ground,
                            const char *bytes, size_t size, struct error *error)
{
    *error = (struct error){0};
    if (leaves_folder(bytes, size))
        return FUZZ_SKIPPED;
    struct arena arena = {0};
    const struct fuzz_input input = {ground, arena_printf(&arena, "%s/%s", ground->folder, reader->file_name),
                                     &arena, error};
    const bool is_read = save(input.path, bytes, size, error) && reader->read(&input);
    arena_free(&arena);
    if (is_read)
        return FUZZ_READ;
    const bool is_users = error->kind == ERROR_INPUT || error->kind == ERROR_NO_ANSWER;
    return is_users && error_message(error).text[0] ? FUZZ_REFUSED : FUZZ_FAULT;
}
