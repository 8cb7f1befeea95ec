/* marsim describe: shows a workload, a platform or both as they were read. */
#include <string.h>

#include "cli/commands/command.h"
#include "sim/io/file.h"
#include "sim/platform/file/override.h"
#include "sim/workload/file/write.h"
#include "study/report/views/platform.h"
#include "study/report/views/routes.h"
#include "study/report/views/workload.h"

static bool find_route_end(const struct platform *platform, const char *name, int *node, struct error *error)
{
    if (!locate_node(platform, name, (struct place){"--route"}, node, error))
        return false;
    if (platform->nodes.items[*node].kind == NODE_SWITCH)
        return FAIL(error, ERROR_INPUT, "--route: \"%s\" is a switch; name an accelerator or the host", name);
    return true;
}

static bool add_route(const struct call *call, const char *ends, struct route_list *routes,
                      struct error *error)
{
    const struct platform *platform = call->inputs.platform;
    const char *comma = strchr(ends, ',');
    if (!comma)
        return FAIL(error, ERROR_INPUT, "--route %s names one end; write both, as in --route A,B", ends);
    int from = NONE;
    int to = NONE;
    if (!find_route_end(platform, arena_printf(call->arena, "%.*s", (int)(comma - ends), ends), &from,
                        error) ||
        !find_route_end(platform, comma + 1 + strspn(comma + 1, " "), &to, error))
        return false;
    PUSH(call->arena, routes, platform_route(platform, from, to));
    return true;
}

static bool choose_routes(const struct call *call, struct route_list *routes, struct error *error)
{
    if (!argument_given(&call->arguments, OPTION_ROUTE)) {
        *routes = routes_overview(call->inputs.platform, call->arena);
        return true;
    }
    *routes = (struct route_list){.choice = ROUTES_ASKED};
    EACH (ends, call->arguments.values[OPTION_ROUTE])
        if (!add_route(call, *ends, routes, error))
            return false;
    return true;
}

static void print_json(const struct call *call, const struct route_list *routes)
{
    struct record root = record_create(call->arena);
    if (call->inputs.workload)
        record_workload(root, call->inputs.workload);
    if (call->inputs.platform) {
        record_platform(root, call->inputs.platform);
        record_routes(root, call->inputs.platform, routes);
    }
    record_print(root, call->page);
}

static void print_text(const struct call *call, const struct route_list *routes)
{
    if (call->inputs.workload)
        report_workload(call->page, call->inputs.workload);
    if (call->inputs.workload && call->inputs.platform)
        page_blank_line(call->page);
    if (call->inputs.platform) {
        report_platform(call->page, call->inputs.platform);
        report_routes(call->page, call->inputs.platform, routes);
    }
}

static const char *platform_text(const struct call *call, struct error *error)
{
    const struct setting *root = overrides_apply(call->inputs.platform_settings,
                                                 call->arguments.values[OPTION_SET], call->arena, error);
    return root ? setting_format(root, call->arena) : NULL;
}

static bool save(const struct call *call, const char *path, struct error *error)
{
    if (call->inputs.workload && call->inputs.platform)
        return FAIL(error, ERROR_INPUT, "-o saves one file; give -w or -p, not both");
    const char *text = call->inputs.workload ? workload_text(call->inputs.workload, call->arena, error)
                                             : platform_text(call, error);
    return text && file_replace(path, text, (int64_t)strlen(text), error);
}

static bool run_describe(const struct call *call, struct error *error)
{
    if (!call->inputs.workload && !call->inputs.platform)
        return FAIL(error, ERROR_INPUT, "there is nothing to describe; add -w WORKLOAD or -p PLATFORM");
    struct route_list routes = {0};
    if (call->inputs.platform && !choose_routes(call, &routes, error))
        return false;
    const char *path = argument_text(&call->arguments, OPTION_CONVERTED);
    if (path && !save(call, path, error))
        return false;
    if (argument_given(&call->arguments, OPTION_JSON))
        print_json(call, &routes);
    else
        print_text(call, &routes);
    return true;
}

static const struct option_use options[] = {
    {OPTION_WORKLOAD},
    WORKLOAD_OPTIONS,
    {OPTION_PLATFORM},
    PLATFORM_OPTIONS,
    {OPTION_ROUTE, .repeats = true},
    {OPTION_CONVERTED},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_LAST},
};

static const char *const description[] = {
    "Shows what was read. With -w: each layer, and the dimensions that a mapping can cut.",
    "With -p: the designs, the accelerators, the links by class, and the routes.",
    "-o saves either, whatever format it came in, as a file of marsim's own to edit.",
    NULL,
};

static const char *const examples[] = {
    "marsim describe -w resnet34",
    "marsim describe -w vgg16 --batch 8 --dtype int8 --json",
    "marsim describe -p f1 --route fpga0,fpga7",
    "marsim describe -w alexnet --batch 8 -o mine.cfg",
    NULL,
};

const struct command describe_command = {
    .syntax = {"describe", options},
    .summary = "show a workload's layers, or a platform's links and routes",
    .description = description,
    .examples = examples,
    .run = run_describe,
};
