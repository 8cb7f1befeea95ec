/* A row's cells are its entries that have a label, in order. The first row shown gives the headings, and a
 * later row may end early. */
#include "study/report/formats/cells.h"

#include "study/printable.h"

/* The row's next entry with a label, from `*position` on; or NULL. */
static const struct entry *next_cell(const struct record *row, int *position)
{
    while (*position < row->entries.count)
        if (row->entries.items[(*position)++].label)
            return &row->entries.items[*position - 1];
    return NULL;
}

const struct record *row_shown(const struct table_view *view, int index)
{
    return view->table->entries.items[view->rows.count > 0 ? view->rows.items[index] : index].record;
}

struct cells cells_of(const struct table_view *view, struct arena *arena)
{
    const int count = view->rows.count > 0 ? view->rows.count : view->table->entries.count;
    struct cells cells = {.row_count = view->line_limit > 0 && count > view->line_limit ? view->line_limit - 1
                                                                                        : count};
    cells.left_out_count = count - cells.row_count;
    int *positions = NEW_ARRAY(arena, int, cells.row_count);
    int first_position = 0;
    for (const struct entry *first = NULL; (first = next_cell(row_shown(view, 0), &first_position));) {
        struct column column = {first->type != VALUE_TEXT,
                                .entries = NEW_ARRAY(arena, const struct entry *, cells.row_count)};
        bool is_needed = !first->is_optional;
        PUSH(arena, &column.cells, text_printable(first->label, arena));
        for (int row = 0; row < cells.row_count; row++) {
            const struct entry *cell = next_cell(row_shown(view, row), &positions[row]);
            column.entries[row] = cell;
            is_needed = is_needed || (cell && entry_is_known(cell));
            PUSH(arena, &column.cells, cell ? entry_text(cell, arena) : "");
        }
        if (is_needed)
            PUSH(arena, &cells.columns, column);
    }
    return cells;
}
