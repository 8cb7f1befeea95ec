/* Finds a mapping of AlexNet on eight FPGAs, and times it as the links to the host get slower.
 *
 *     cc bandwidth.c $(pkg-config --cflags --libs marsim) && ./a.out */
#include <marsim.h>
#include <stdio.h>
#include <stdlib.h>

static marsim_request *alexnet_on_f1(const char *command)
{
    marsim_request *request = marsim_request_new(command);
    marsim_request_add(request, "platform", "f1");
    marsim_request_add(request, "workload", "alexnet");
    return request;
}

/* Frees the request, and ends the program on an error. */
static marsim_result *run(marsim_request *request)
{
    marsim_result *result = marsim_run(request);
    marsim_request_free(request);
    const marsim_error *error = marsim_error_of(result);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit((int)error->status);
    }
    return result;
}

int main(void)
{
    marsim_result *found = run(alexnet_on_f1("search"));
    printf("found: %.3f ms\n", 1e3 * marsim_number(found, "latency_s"));
    const char *const changes[] = {"host.bandwidth=2Gbps", "host.bandwidth=1Gbps", "host.bandwidth=500Mbps"};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        marsim_request *request = alexnet_on_f1("simulate");
        marsim_request_add_json(request, "mapping", marsim_json(found, "mapping"));
        marsim_request_add(request, "set", changes[i]);
        marsim_result *result = run(request);
        printf("%s: %.3f ms\n", changes[i], 1e3 * marsim_number(result, "latency_s"));
        marsim_result_free(result);
    }
    marsim_result_free(found);
    return 0;
}
