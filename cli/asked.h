/* What a command line asks of the libraries, as their own options. One that is not given has its default. */
#pragma once

#include "cli/arguments.h"
#include "mapping/search/search.h"
#include "sim/platform/readers/readers.h"

int asked_worker_count(const struct arguments *arguments);
struct platform_options asked_platform_options(const struct arguments *arguments, struct arena *arena);
struct workload_options asked_workload_options(const struct arguments *arguments);
struct replay_options asked_replay_options(const struct arguments *arguments);

/* All but the files of --pin and --start. */
struct search_options asked_search_options(const struct arguments *arguments);
