/* Gives SimGrid its options and platform. Its C interface can only load a platform from XML, and bad XML
 * aborts the process. So the XML, which is written to memory, holds nothing of the user's but numbers. */
#include "sim/engine/simgrid/setup.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/link.h>
#include <simgrid/version.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/io/quantity.h"

static const char *const settings[] = {
    "marsim",
    "--log=root.thres:critical",
    /* These give plain max-min sharing. The defaults model TCP. */
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
#if SIMGRID_VERSION >= 33500
    "--cfg=precision/timing:1e-12",
    "--cfg=precision/work-amount:1e-12",
#else
    "--cfg=surf/precision:1e-12",
    "--cfg=maxmin/precision:1e-12",
#endif
#ifdef UNDER_ASAN
    /* The sanitizer cannot follow SimGrid's own switches of stack. */
    "--cfg=contexts/factory:thread",
    "--cfg=contexts/stack-size:512",
#else
    /* The size is in KiB, and an actor uses about 4. A guard page would cost each actor two memory mappings,
     * of which a process has 65,530. */
    "--cfg=contexts/stack-size:24",
    "--cfg=contexts/guard-size:0",
#endif
};

/* Keeps the unused part of actors' stacks out of memory. SimGrid takes each from calloc, which touches all of
 * it unless it is freshly mapped, so malloc is told to map them. Adjacent mappings merge, so they do not
 * count against the system's limit. */
static void spare_unused_stack(void)
{
#ifdef M_MMAP_THRESHOLD
    const int under_a_stack = 20 * 1024;
    mallopt(M_MMAP_THRESHOLD, under_a_stack);
    mallopt(M_TOP_PAD, under_a_stack - 4096);
    mallopt(M_MMAP_MAX, INT_MAX);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

static void start_engine(enum update update, struct arena *arena)
{
    /* SimGrid installs a handler that would end the process; Ctrl-C is the parent's business. */
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);

    int count = LENGTH(settings);
    char **arguments = NEW_ARRAY(arena, char *, count + 2);
    for (int i = 0; i < count; i++)
        arguments[i] = arena_text(arena, settings[i]);
    if (update == UPDATE_WHOLE)
        arguments[count++] = arena_text(arena, "--cfg=network/optim:Full");
    simgrid_init(&count, arguments);
}

static void use_route(struct hosts *hosts, const struct route *route, int64_t bytes, struct arena *arena)
{
    const uintptr_t key = (uintptr_t)route;
    if (route->hop_count > 0 && bytes > 0 && table_add(&hosts->route_indices, arena, &key, sizeof key))
        PUSH(arena, &hosts->routes, route);
}

static void list_routes(const struct program *program, struct hosts *hosts, struct arena *arena)
{
    for (int task = 0; task < program->graph->tasks.count; task++)
        if (program->graph->tasks.items[task].kind == TASK_TRANSFER)
            use_route(hosts, program->facts[task].route, program->graph->tasks.items[task].transfer.bytes,
                      arena);
    EACH (routed, program->scripts)
        EACH (stream, routed->script.streams)
            use_route(hosts, routed->routes[stream - routed->script.streams.items],
                      stream_bytes(stream, stream->message_count), arena);
}

struct host_pair hosts_of_route(const struct hosts *hosts, const struct route *route)
{
    const uintptr_t key = (uintptr_t)route;
    const int index = table_get(&hosts->route_indices, &key, sizeof key);
    const int from = index % hosts->count;
    return (struct host_pair){from, (from + 1 + index / hosts->count) % hosts->count};
}

/* Links get no latency, as SimGrid would share them in inverse proportion to it. Activities pay it first. */
static void write_links(FILE *xml, const struct program *program, route_list routes, double units_per_byte,
                        struct arena *arena)
{
    bool *written = NEW_ARRAY(arena, bool, platform_channel_count(program->platform));
    EACH (route, routes) {
        for (int hop = 0; hop < (*route)->hop_count; hop++) {
            const int channel = (*route)->channels[hop];
            if (!written[channel])
                (void)fprintf(xml, "<link id=\"c%d\" bandwidth=\"%.17gBps\" latency=\"0s\"/>\n", channel,
                              channel_link(program->platform, channel)->bytes_per_s * units_per_byte);
            written[channel] = true;
        }
    }
}

/* A route with a window gets one more link. It is a fat pipe, which limits each flow and not their sum. */
static void write_windows(FILE *xml, const struct hosts *hosts, double units_per_byte)
{
    EACH (route, hosts->routes) {
        if (isinf((*route)->window_bytes_per_s))
            continue;
        const struct host_pair ends = hosts_of_route(hosts, *route);
        (void)fprintf(
            xml, "<link id=\"w%d-%d\" bandwidth=\"%.17gBps\" latency=\"0s\" sharing_policy=\"FATPIPE\"/>\n",
            ends.from, ends.to, (*route)->window_bytes_per_s * units_per_byte);
    }
}

static void write_route(FILE *xml, const struct route *route, struct host_pair ends)
{
    (void)fprintf(xml, "<bypassRoute src=\"n%d\" dst=\"n%d\">", ends.from, ends.to);
    for (int hop = 0; hop < route->hop_count; hop++)
        (void)fprintf(xml, "<link_ctn id=\"c%d\"/>", route->channels[hop]);
    if (isfinite(route->window_bytes_per_s))
        (void)fprintf(xml, "<link_ctn id=\"w%d-%d\"/>", ends.from, ends.to);
    (void)fputs("</bypassRoute>\n", xml);
}

/* The zone has no routing of its own, as that would keep a table of all pairs of hosts. */
static bool write_platform(FILE *xml, const struct program *program, double units_per_byte,
                           const struct hosts *hosts, struct arena *arena)
{
    (void)fputs("<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                "<platform version=\"4.1\"><zone id=\"machine\" routing=\"None\">\n",
                xml);
    for (int host = 0; host < hosts->count; host++)
        (void)fprintf(xml, "<host id=\"n%d\" speed=\"1f\"/>\n", host);
    write_links(xml, program, hosts->routes, units_per_byte, arena);
    write_windows(xml, hosts, units_per_byte);
    EACH (route, hosts->routes)
        write_route(xml, *route, hosts_of_route(hosts, *route));
    (void)fputs("</zone></platform>\n", xml);
    return fflush(xml) == 0 && !ferror(xml);
}

static bool load_platform(const struct program *program, double units_per_byte, const struct hosts *hosts,
                          struct arena *arena, struct error *error)
{
    const int descriptor = memfd_create("platform", MFD_CLOEXEC);
    FILE *xml = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    const char *path = arena_printf(arena, "/proc/self/fd/%d", descriptor);
    const bool written =
        xml && write_platform(xml, program, units_per_byte, hosts, arena) && access(path, R_OK) == 0;
    if (written)
        simgrid_load_platform(path);
    else
        error_set(error, ERROR_SYSTEM, "cannot hand the platform to SimGrid through /proc: %s",
                  strerror(errno));
    if (xml)
        (void)fclose(xml);
    return written;
}

bool simgrid_setup(const struct program *program, enum update update, double units_per_byte,
                   struct hosts *hosts, struct arena *arena, struct error *error)
{
    *hosts = (struct hosts){.count = 1};
    list_routes(program, hosts, arena);
    while ((int64_t)hosts->count * (hosts->count - 1) < hosts->routes.count)
        hosts->count++;
    start_engine(update, arena);
    if (!load_platform(program, units_per_byte, hosts, arena, error))
        return false;
    hosts->items = NEW_ARRAY(arena, sg_host_t, hosts->count);
    for (int host = 0; host < hosts->count; host++)
        hosts->items[host] = sg_host_by_name(arena_printf(arena, "n%d", host));
    spare_unused_stack();
    return true;
}

sg_link_t simgrid_link(int channel, struct arena *arena)
{
    return sg_link_by_name(arena_printf(arena, "c%d", channel));
}

void simgrid_start_actor(sg_host_t host, void (*code)(int, char **), void *data)
{
    sg_actor_t actor = sg_actor_init("actor", host);
    sg_actor_set_data(actor, data);
    sg_actor_start_(actor, code, 0, NULL);
}

bool simgrid_check_end(const struct program *program, bool has_overflowed, int activities_under_way,
                       struct error *error)
{
    if (has_overflowed)
        return FAIL(error, ERROR_INPUT,
                    "more than %s transfers and messages of collectives are under way at once; %s",
                    count_text(MOST_ACTORS).text,
                    program->options.is_plain
                        ? "leave out " OPTION("plain") ", so that symmetric ones count once"
                        : "cut a large collective into groups, or make some tasks wait for others");
    return activities_under_way == 0 ||
           FAIL(error, ERROR_INPUT, "some transfers never end; check the links' bandwidths and latencies");
}

const char *replay_simgrid_version(struct arena *arena)
{
    int major = 0;
    int minor = 0;
    int patch = 0;
    sg_version_get(&major, &minor, &patch);
    return arena_printf(arena, "%d.%d.%d", major, minor, patch);
}
