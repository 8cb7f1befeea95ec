/* Starts flows on SimGrid, which has two ways to do so. sg_host_sendto is the cheaper, but 3.32 keeps all
 * such flows in one list, which it walks whenever one ends. So only a few go that way at a time.
 *
 * The rest go through mailboxes. Each host has one, whose permanent receiver is an actor that only sleeps
 * there, so a message flows to that host as soon as it is put. The sender then gets the message itself, which
 * empties the mailbox and waits for the flow. Actors take turns in a fixed order and mailboxes are first in,
 * first out, so each sender gets its own message. */
#include "sim/engine/simgrid/network.h"

#include <assert.h>
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/comm.h>
#include <simgrid/host.h>
#include <simgrid/mailbox.h>
#include <simgrid/semaphore.h>

/* Walking a list of this length costs about as much as a mailbox adds. */
enum { MOST_DIRECT_FLOWS = 128 };

_Static_assert(sizeof(long) == sizeof(int64_t), "mailboxes take a message's size as a long");

struct inbox {
    const char *name;     /* NULL until it is first needed */
    sg_mailbox_t mailbox; /* NULL until it has its receiver */
};

static double largest_flow_bytes(const struct program *program)
{
    double largest = 1;
    EACH (task, program->graph->tasks)
        if (task->kind == TASK_TRANSFER)
            largest = fmax(largest, (double)task->transfer.bytes);
    EACH (routed, program->scripts)
        EACH (stream, routed->script.streams)
            largest = fmax(largest, (double)stream_bytes(stream, stream->message_count));
    return largest;
}

/* SimGrid takes whole sizes only, but a flow handed over in mid-course has a fraction of a byte left. So
 * sizes are counted in the smallest fraction of a byte that fits. A power of two changes no rounding. */
static double units_per_byte_for(const struct program *program)
{
    enum { SIZE_BITS = 61, MOST_FRACTION_BITS = 30 };
    if (program->options.is_plain || slows_links(program->options.slowdowns))
        return 1;
    const int spare_bits = SIZE_BITS - ilogb(largest_flow_bytes(program));
    return exp2(fmax(0, fmin(spare_bits, MOST_FRACTION_BITS)));
}

bool network_start(struct network *network, const struct program *program, enum update update,
                   struct arena *arena, struct error *error)
{
    *network = (struct network){program, arena, units_per_byte_for(program)};
    if (!simgrid_setup(program, update, network->units_per_byte, &network->hosts, arena, error))
        return false;
    network->inboxes = NEW_ARRAY(arena, struct inbox, network->hosts.count);
    network->speeds = speeds_start(program, &network->hosts, arena);
    return true;
}

static void receiver_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct inbox *inbox = sg_actor_self_get_data();
    sg_mailbox_set_receiver(inbox->name);
    inbox->mailbox = sg_mailbox_by_name(inbox->name);
    sg_sem_acquire(sg_sem_init(0));
}

static sg_mailbox_t open_inbox(struct network *network, int host)
{
    struct inbox *inbox = &network->inboxes[host];
    if (!inbox->name) {
        inbox->name = arena_printf(network->arena, "m%d", host);
        simgrid_start_actor(network->hosts.items[host], receiver_main, inbox);
    }
    while (!inbox->mailbox)
        sg_actor_yield();
    return inbox->mailbox;
}

static void send_by_mail(struct network *network, struct host_pair ends, int64_t units)
{
    sg_mailbox_t mailbox = open_inbox(network, ends.to);
    sg_actor_t self = sg_actor_self();
    sg_actor_set_host(self, network->hosts.items[ends.from]);
    sg_comm_t sending = sg_mailbox_put_async(mailbox, self, units);
    const void *received = sg_mailbox_get(mailbox);
    assert(received == self);
    (void)received;
    sg_comm_unref(sending);
}

void network_send(struct network *network, const struct route *route, double bytes)
{
    const double units = fmax(1, round(bytes * network->units_per_byte));
    const struct hosts *hosts = &network->hosts;
    const struct host_pair ends = hosts_of_route(hosts, route);
    if (network->speeds)
        speeds_before_flow(network->speeds, route);
    if (network->direct_flows == MOST_DIRECT_FLOWS) {
        send_by_mail(network, ends, (int64_t)units);
        return;
    }
    network->direct_flows++;
    sg_host_sendto(hosts->items[ends.from], hosts->items[ends.to], units);
    network->direct_flows--;
}
