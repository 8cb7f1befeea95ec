/* The floor of `make bench`: a bare SimGrid loop, with nothing of ours. Each host of a ring has one actor,
 * which sends to the next host again and again. Its arguments are a platform file with the hosts n0, n1 and
 * so on, and the number of messages that each sends. */
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGE_BYTES = 65536 };

struct sender {
    sg_host_t from, to;
    long messages;
};

static void send_all(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    const struct sender *sender = sg_actor_self_get_data();
    for (long i = 0; i < sender->messages; i++)
        sg_host_sendto(sender->from, sender->to, MESSAGE_BYTES);
}

static sg_host_t host_at(size_t index)
{
    char name[32];
    (void)snprintf(name, sizeof name, "n%zu", index);
    return sg_host_by_name(name);
}

int main(int count, char **arguments)
{
    simgrid_init(&count, arguments);
    if (count != 3) {
        (void)fputs("usage: bench-floor PLATFORM.xml MESSAGES\n", stderr);
        return 2;
    }
    simgrid_load_platform(arguments[1]);
    const size_t hosts = sg_host_count();
    struct sender *senders = calloc(hosts, sizeof *senders);
    if (!senders)
        return 3;
    for (size_t i = 0; i < hosts; i++) {
        senders[i] = (struct sender){host_at(i), host_at((i + 1) % hosts), strtol(arguments[2], NULL, 10)};
        sg_actor_t actor = sg_actor_init("sender", senders[i].from);
        sg_actor_set_data(actor, &senders[i]);
        sg_actor_start_(actor, send_all, 0, NULL);
    }
    simgrid_run();
    printf("Latency  %.4g ms\n", 1e3 * simgrid_get_clock());
    free(senders);
    return 0;
}
