/* Reads and writes mapping files. A mapping that is written and read back replays to the very same times. */
#pragma once

#include "mapping/mapping.h"

struct mapping *mapping_read(const char *path, const struct workload *workload,
                             const struct platform *platform, struct arena *arena, struct error *error);
struct mapping *mapping_from_settings(const struct setting *root, const struct workload *workload,
                                      const struct platform *platform, struct arena *arena,
                                      struct error *error);

/* Reads a mapping that may leave layers and designs out. An entry with only a name pins the layer to its set
 * and leaves its cut open; `es = { };` pins it whole. */
struct pins *pins_read(const char *path, const struct workload *workload, const struct platform *platform,
                       struct arena *arena, struct error *error);
struct pins *pins_from_settings(const struct setting *root, const struct workload *workload,
                                const struct platform *platform, struct arena *arena, struct error *error);

/* Layers of a set that are cut alike share one entry. */
struct setting *mapping_to_settings(const struct mapping *mapping, struct arena *arena);

/* Replaces the file whole or not at all. */
bool mapping_write(const struct mapping *mapping, const char *path, struct error *error);
