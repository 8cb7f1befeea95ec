/* The headings are those that the `table` design reads. */
#include "study/report/views/missing_shapes.h"

#include "study/report/formats/formats.h"

static const char *const headings[ROLE_COUNT] = {
    [ROLE_BATCH] = "batch",
    [ROLE_GROUP] = "groups",
    [ROLE_OUT_CHANNEL] = "out_channels",
    [ROLE_IN_CHANNEL] = "in_channels",
    [ROLE_ROW] = "rows",
    [ROLE_COLUMN] = "columns",
    [ROLE_KERNEL_ROW] = "kernel_rows",
    [ROLE_KERNEL_COLUMN] = "kernel_columns",
};

const char *missing_shapes_csv(const struct missing_shapes *shapes, struct arena *arena)
{
    struct record *table = table_create(arena);
    EACH (shape, *shapes) {
        struct record *row = record_object(table, NULL);
        record_text(row, "design", NULL, shape->design->name);
        record_text(row, "layer", NULL, shape->layer);
        record_integer(row, "shards", NULL, shape->shard_count);
        for (enum role role = 0; role < ROLE_COUNT; role++)
            record_integer(row, headings[role], NULL, shape->work.extents[role]);
        record_text(row, "time_us", NULL, NULL);
    }
    return csv_of(table);
}
