/* The cost of reading a platform and of routing from each accelerator to the one SHIFT further on:
 *
 *     make bench-routes ARGUMENTS="platforms/dgx-a100.cfg 1 gpu.count=3072"
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "sim/platform/routing/route.h"
#include "tests/support/platform_file.h"

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int count, const char **arguments)
{
    if (count < 3) {
        fputs("usage: bench-routes PLATFORM SHIFT [TARGET.KEY=VALUE ...]\n", stderr);
        return ERROR_INPUT;
    }
    struct arena arena = {0};
    struct error error = {0};
    const double start_s = cpu_s();
    const struct platform *platform =
        platform_read(arguments[1], (name_list){&arguments[3], count - 3}, &arena, &error);
    if (!platform) {
        fprintf(stderr, "%s\n", error_message(&error).text);
        return (int)error.kind;
    }
    const double read_s = cpu_s();
    const int size = platform->accelerator_count;
    const int shift = (int)(strtoul(arguments[2], NULL, 10) % (unsigned long)size);
    for (int from = 0; from < size; from++)
        platform_route(platform, from, (from + shift) % size);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d accelerators: %.0f ms to read, %.0f ms to route, %ld MiB at the peak\n", size,
           1e3 * (read_s - start_s), 1e3 * (cpu_s() - read_s), usage.ru_maxrss / 1024);
    arena_free(&arena);
    return 0;
}
