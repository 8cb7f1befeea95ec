/* marsim describe: shows a workload, a platform or both as they were read. */
#include <string.h>

#include "cli/commands/command.h"
#include "cli/report/platform.h"
#include "cli/report/routes.h"
#include "cli/report/workload.h"

static bool find_route_end(const struct platform *platform, const char *name, int *node, struct error *error)
{
    *node = platform_find_node(platform, name);
    if (*node == NONE) {
        error_set(error, ERROR_INPUT, "--route: %s has no node \"%s\"", platform->name, name);
        platform_suggest_node(platform, name, error);
        return false;
    }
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

static bool run_describe(const struct call *call, struct error *error)
{
    if (!call->inputs.workload && !call->inputs.platform)
        return FAIL(error, ERROR_INPUT, "there is nothing to describe; add -w WORKLOAD or -p PLATFORM");
    struct route_list routes = {0};
    if (call->inputs.platform && !choose_routes(call, &routes, error))
        return false;
    if (argument_given(&call->arguments, OPTION_JSON))
        print_json(call, &routes);
    else
        print_text(call, &routes);
    return true;
}

static const struct option_use options[] = {
    {OPTION_WORKLOAD}, WORKLOAD_OPTIONS, {OPTION_PLATFORM}, PLATFORM_OPTIONS, {OPTION_ROUTE, .repeats = true},
    {OPTION_JSON},     {OPTION_HELP},    {OPTION_END},
};

static const char *const description[] = {
    "Shows what was read. With -w: each layer, and the dimensions that a mapping can cut.",
    "With -p: the designs, the accelerators, the links by class, and the routes.",
    NULL,
};

static const char *const examples[] = {
    "marsim describe -w resnet34",
    "marsim describe -w vgg16 --batch 8 --dtype int8 --json",
    "marsim describe -p f1 --route fpga0,fpga7",
    NULL,
};

const struct command describe_command = {
    .syntax = {"describe", options},
    .summary = "show a workload's layers, or a platform's links and routes",
    .description = description,
    .examples = examples,
    .run = run_describe,
};
