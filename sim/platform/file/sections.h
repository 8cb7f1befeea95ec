/* The readers of the sections of a platform file. Each takes one entry of its section and adds what that
 * describes to the builder. They are listed in the order in which they run. */
#pragma once

#include "sim/platform/builder.h"

typedef bool entry_reader(struct platform_builder *builder, const struct setting *entry);

entry_reader accelerators_read, switches_read, memories_read, host_read, template_read, fabric_read,
    memory_ports_read, links_read, library_read, stated_route_read;

/* After all links are read: a host or a memory that has lost all its links to a count gets one back. */
bool links_reattach(struct platform_builder *builder);

/* Calls `read_entry` for each entry. A section may be absent (NULL), a single entry, or a list of entries. */
bool section_read(struct platform_builder *builder, const struct setting *section, entry_reader *read_entry);

/* Returns an entry of `memories` without the keys that memory_ports_read takes. Returns NULL if its keys do
 * not go together. */
const struct setting *memory_without_ports(const struct setting *entry, struct arena *arena,
                                           struct error *error);

/* Reads the keys that links and fabrics share, such as the bandwidth, together with the entry's `own`. */
bool link_style_read(struct platform_builder *builder, const struct setting *entry,
                     const struct key_target *own, int own_count, struct link_style *style);
