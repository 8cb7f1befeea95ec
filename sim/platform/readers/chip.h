/* Reads a chip's file, such as platforms/designs/a100.cfg. It holds a design, and the chip's memory and
 * links. */
#pragma once

#include "sim/io/setting.h"

struct chip {
    const struct setting *root;   /* the whole file */
    const char *name;             /* the design's name */
    const struct setting *design; /* an entry for `designs`, which the platform's reader checks */
    const struct setting *memory;
    /* The rates are for each direction. The next three fields are 0 where the file does not give them. */
    double nvlink_bytes_per_s; /* the rate of one link */
    int64_t nvlink_count;
    double pcie_bytes_per_s;
};

/* Reads the chip `name`, which is a design in `folder` or the path of a file. */
const struct chip *chip_read(const char *name, const char *folder, struct arena *arena, struct error *error);
const struct chip *chip_from_settings(const struct setting *root, struct arena *arena, struct error *error);

/* Copies into a platform's tree each design of `folder` that its accelerators name and it does not define. An
 * entry of `designs` with no `model` is merged over the design of its name, or the one in the file `from`. An
 * entry of accelerators with one such design and no `memory` gets the chip's memory. */
bool chips_supply(struct setting *root, const char *folder, struct arena *arena, struct error *error);
