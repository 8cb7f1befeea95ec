/* Looks up what the collective library pays on a class of links. There are few classes, so it scans them. */
#include "sim/platform/library.h"

#include <string.h>

const struct class_costs *library_find_class(const struct library *library, const char *class_name)
{
    EACH (costs, library->classes)
        if (strcmp(costs->class_name, class_name) == 0)
            return costs;
    return NULL;
}

struct class_costs library_class(const struct library *library, const char *class_name)
{
    const struct class_costs *costs = library_find_class(library, class_name);
    return costs ? *costs : (struct class_costs){class_name, .efficiency = 1};
}
