/* Finds a table's headings, and keeps its rows. Each separator is tried on the first rows, and the one that
 * finds the headings reads the rest. */
#include "sim/io/csv.h"

#include <ctype.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/csv_cell.h"
#include "sim/io/csv_scanner.h"
#include "sim/io/csv_totals.h"

enum { MOST_TITLE_ROWS = 200, MOST_ROWS = 1000000 };

static const char *skip_filler(const char *text)
{
    return text + strspn(text, " \n_-()[]");
}

/* Returns the rest of `heading` after `name`, or NULL if it does not start with that. A | ends `name`. */
static const char *after_name(const char *heading, const char *name)
{
    heading = skip_filler(heading);
    for (name = skip_filler(name); *name && *name != '|'; name = skip_filler(name + 1)) {
        if (tolower((unsigned char)*heading) != tolower((unsigned char)*name))
            return NULL;
        heading = skip_filler(heading + 1);
    }
    return heading;
}

/* Returns the unit that the heading states, "" if it states none, or NULL if it does not match `name`. */
static const char *match_heading(const char *heading, const char *name, enum column_type type)
{
    static const struct unit {
        enum column_type type;
        const char *written, *meant;
    } units[] = {
        {COLUMN_TIME, "s", "s"},     {COLUMN_TIME, "sec", "s"},        {COLUMN_TIME, "ms", "ms"},
        {COLUMN_TIME, "us", "us"},   {COLUMN_TIME, "\u00B5s", "us"},   {COLUMN_TIME, "\u03BCs", "us"},
        {COLUMN_TIME, "ns", "ns"},   {COLUMN_ENERGY, "J", "J"},        {COLUMN_ENERGY, "mJ", "mJ"},
        {COLUMN_ENERGY, "uJ", "uJ"}, {COLUMN_ENERGY, "\u00B5J", "uJ"}, {COLUMN_ENERGY, "\u03BCJ", "uJ"},
        {COLUMN_ENERGY, "nJ", "nJ"}, {COLUMN_ENERGY, "pJ", "pJ"},
    };
    const char *rest = after_name(heading, name);
    if (!rest || !*rest)
        return rest ? "" : NULL;
    for (const struct unit *unit = units; unit < units + LENGTH(units); unit++) {
        const char *end = unit->type == type ? after_name(rest, unit->written) : NULL;
        if (end && !*end)
            return unit->meant;
    }
    return NULL;
}

static bool is_claimed(const struct csv_table *table, int column_count, int position)
{
    for (int i = 0; i < column_count; i++)
        if (table->headings[i].position == position)
            return true;
    return false;
}

static struct csv_heading find_heading(const struct csv_table *table, int index, name_list cells)
{
    const struct csv_column *column = &table->columns[index];
    for (const char *name = column->type == COLUMN_IGNORED ? "" : column->names; *name;
         name += *name == '|') {
        for (int position = 0; position < cells.count; position++) {
            const char *unit = match_heading(cells.items[position], name, column->type);
            if (unit && !is_claimed(table, index, position))
                return (struct csv_heading){cells.items[position], unit, position};
        }
        name = strchrnul(name, '|');
    }
    return (struct csv_heading){NULL, "", NONE};
}

/* A match measures how well a row would serve as the headings. */
struct match {
    unsigned char separator;
    int line;
    int found;   /* how many required columns it names */
    int missing; /* the first required column that it lacks, or NONE */
};

static struct match match_row(struct csv_table *table, const struct csv_scanner *scanner)
{
    struct match match = {scanner->separator, scanner->first_line, 0, NONE};
    for (int i = 0; i < table->column_count; i++) {
        table->headings[i] = find_heading(table, i, scanner->cells);
        if (table->columns[i].required && table->headings[i].text)
            match.found++;
        else if (table->columns[i].required && match.missing == NONE)
            match.missing = i;
    }
    return match;
}

static struct match best_match(struct csv_table *table, const char *text)
{
    static const unsigned char separators[] = {',', ';', '\t'};
    struct match best = {.found = NONE, .missing = NONE};
    for (int i = 0; i < LENGTH(separators); i++) {
        struct csv_scanner scanner = {.rest = text, .separator = separators[i]};
        for (int row = 0; row < MOST_TITLE_ROWS && csv_next_row(&scanner); row++) {
            const struct match match = match_row(table, &scanner);
            best = match.found > best.found ? match : best;
        }
        arena_free(&scanner.arena);
    }
    return best;
}

static struct csv_table *create_table(const struct csv_column *columns, struct arena *arena)
{
    struct csv_table *table = NEW(arena, struct csv_table);
    table->columns = columns;
    while (columns[table->column_count].names)
        table->column_count++;
    table->headings = NEW_ARRAY(arena, struct csv_heading, table->column_count);
    return table;
}

int csv_count_headings(struct file_text start, const struct csv_column *columns, struct arena *scratch)
{
    const int found = best_match(create_table(columns, scratch), file_ascii(start, scratch)).found;
    return found == NONE ? 0 : found;
}

static bool refuse_headings(const struct csv_table *table, struct match match, struct arena *arena,
                            struct error *error)
{
    name_list required = {0};
    const char *missing = NULL;
    for (int i = 0; i < table->column_count; i++) {
        const char *names = table->columns[i].names;
        const char *name = arena_printf(arena, "%.*s", (int)strcspn(names, "|"), names);
        missing = i == match.missing ? name : missing;
        if (table->columns[i].required)
            PUSH(arena, &required, name);
    }
    const char *all = names_join(required, ", ", arena);
    if (match.found > 0 && missing)
        return FAIL_AT(error, table->place, "the column \"%s\" is missing; the headings must include %s",
                       missing, all);
    return FAIL_AT(error, (struct place){table->place.file, 1},
                   "the table has no headings; start it with a row that names the columns %s", all);
}

static bool keep_headings(struct csv_table *table, name_list cells, struct arena *arena, struct error *error)
{
    for (int i = 0; i < table->column_count; i++) {
        struct csv_heading *heading = &table->headings[i];
        if (!heading->text)
            continue;
        heading->text = arena_text(arena, heading->text);
        for (int position = 0; position < cells.count; position++)
            if (match_heading(cells.items[position], heading->text, COLUMN_TEXT) &&
                !is_claimed(table, table->column_count, position))
                return FAIL_AT(error, table->place, "two columns are called \"%.80s\"; rename or remove one",
                               heading->text);
    }
    return true;
}

static bool is_ignored(const struct csv_table *table, const char *heading)
{
    for (const struct csv_column *column = table->columns; column->names; column++)
        for (const char *name = column->names; column->type == COLUMN_IGNORED && *name;
             name += *name == '|') {
            if (match_heading(heading, name, COLUMN_TEXT))
                return true;
            name = strchrnul(name, '|');
        }
    return false;
}

static void note_unused_columns(struct csv_table *table, name_list cells, struct arena *arena)
{
    struct unused unused = {0};
    for (int position = 0; position < cells.count; position++)
        if (*cells.items[position] && !is_claimed(table, table->column_count, position) &&
            !is_ignored(table, cells.items[position]))
            unused_add(&unused, cells.items[position], arena);
    notes_add_unused(&table->notes, table->place.file, "column", &unused, arena);
}

static const char *cell_under(const struct csv_heading *heading, name_list cells)
{
    return heading->text && heading->position < cells.count ? cells.items[heading->position] : "";
}

/* The headings come again in the middle of a table where files were joined end to end. */
static bool repeats_headings(const struct csv_table *table, name_list cells)
{
    for (const struct csv_heading *heading = table->headings; heading < table->headings + table->column_count;
         heading++)
        if (heading->text && strcmp(cell_under(heading, cells), heading->text) != 0)
            return false;
    return true;
}

/* A single cell with digits and a separator is no title but a row with the wrong separator, to be refused. */
static bool is_title(name_list cells, int width)
{
    const char *text = cells.items[0];
    return cells.count == 1 && width > 1 && !isdigit((unsigned char)text[0]) &&
           !(strpbrk(text, ",;") && strpbrk(text, "0123456789"));
}

static void keep_row(struct csv_table *table, name_list cells, struct place place, struct arena *arena)
{
    const struct csv_row row = {place, NEW_ARRAY(arena, const char *, table->column_count)};
    for (int i = 0; i < table->column_count; i++) {
        const char *cell = cell_under(&table->headings[i], cells);
        row.cells[i] = cell[0] ? arena_text(arena, cell) : "";
        table->has_decimal_commas |= table->columns[i].type != COLUMN_TEXT && cell_has_decimal_comma(cell);
    }
    PUSH(arena, &table->rows, row);
}

static bool read_rows(struct csv_table *table, struct csv_scanner *scanner, struct arena *arena,
                      struct error *error)
{
    const int width = scanner->cells.count;
    int_list titles = {0};
    struct csv_totals totals = csv_totals_create(table, arena);
    while (csv_next_row(scanner)) {
        const name_list cells = scanner->cells;
        const struct place place = {table->place.file, scanner->first_line};
        if (cells.count > width && !csv_is_comment(cells.items[width]))
            return FAIL_AT(error, place,
                           "this row has %d cells under %d headings; give each column a heading, and write "
                           "decimals with a point",
                           cells.count, width);
        if (table->rows.count + titles.count == MOST_ROWS)
            return FAIL_AT(error, place, "the table has too many rows; keep it to 1,000,000");
        if (is_title(cells, width))
            PUSH(arena, &titles, place.line);
        else if (!repeats_headings(table, cells) && !csv_totals_take(&totals, cells, place))
            keep_row(table, cells, place, arena);
    }
    csv_totals_finish(&totals);
    if (titles.count > 0)
        notes_add(&table->notes, arena, "%s: rows skipped as titles: %d, from line %d.", table->place.file,
                  titles.count, titles.items[0]);
    if (scanner->fault.cause)
        return FAIL_AT(error, (struct place){table->place.file, scanner->first_line}, "%s; %s",
                       scanner->fault.cause, scanner->fault.remedy);
    return table->rows.count > 0 ||
           FAIL_AT(error, table->place, "the table has no rows; write one below the headings");
}

struct csv_table *csv_read_text(const char *text, const char *file_name, const struct csv_column *columns,
                                struct arena *arena, struct error *error)
{
    struct csv_table *table = create_table(columns, arena);
    const struct match match = best_match(table, text);
    table->place = (struct place){arena_text(arena, file_name), match.line};
    if (match.found == NONE || match.missing != NONE) {
        refuse_headings(table, match, arena, error);
        return NULL;
    }
    struct csv_scanner scanner = {.rest = text, .separator = match.separator};
    while (scanner.first_line < match.line)
        csv_next_row(&scanner);
    match_row(table, &scanner);
    note_unused_columns(table, scanner.cells, arena);
    const bool is_read =
        keep_headings(table, scanner.cells, arena, error) && read_rows(table, &scanner, arena, error);
    arena_free(&scanner.arena);
    return is_read ? table : NULL;
}

struct csv_table *csv_read_file(const char *path, const struct csv_column *columns, struct arena *arena,
                                struct error *error)
{
    struct arena scratch = {0};
    struct file_text text;
    struct csv_table *table = file_read_text(path, &text, &scratch, error)
                                  ? csv_read_text(text.bytes, path, columns, arena, error)
                                  : NULL;
    arena_free(&scratch);
    return table;
}
