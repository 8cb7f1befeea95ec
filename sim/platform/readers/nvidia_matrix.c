/* Picks the matrix out of pasted text. Pasting ruins the alignment, so a line is read as a list of words. A
 * row is a device's name followed by cells, and its X says which column is its own. Prompts, legends and the
 * columns of affinities are skipped. The header serves only to notice missing rows. */
#include "sim/platform/readers/nvidia_matrix.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/text.h"
#include "sim/io/names.h"

enum { MOST_DEVICES = 256, MOST_LINE_WORDS = 2 * MOST_DEVICES, MOST_NUMBER_DIGITS = 4 };

/* Besides spaces, tables in Markdown, spreadsheets and quoted mail put these between cells. */
static const char separators[] = "|,;\">";

struct row {
    name_list words; /* the name, then the cells, then the rest */
    int cell_count;
    struct place place;
};

struct listing {
    LIST(struct row) rows;
    int header_gpus; /* 0 without a header */
    int column_count;
};

/* Skips a terminal's code for underlining, whose escape character may be lost or spelt out. */
static bool skip_style(const char **cursor)
{
    const char *code = *cursor;
    (void)(text_skip(&code, "\x1b") || text_skip(&code, "^[") || text_skip(&code, "\uFFFD"));
    if (!text_skip(&code, "["))
        return false;
    code += strspn(code, "0123456789;");
    if (!text_skip(&code, "m"))
        return false;
    *cursor = code;
    return true;
}

static bool skip_gap(const char **cursor)
{
    if (**cursor == '\0' || !strchr(separators, **cursor))
        return text_skip_spaces(cursor) || skip_style(cursor);
    ++*cursor;
    return true;
}

/* Returns the words of a line, and moves the cursor to the next line. */
static name_list split_line(const char **cursor, struct arena *arena)
{
    name_list words = {0};
    const char *end = *cursor + strcspn(*cursor, "\n");
    for (const char *next = *cursor; next < end && words.count < MOST_LINE_WORDS;) {
        const char *start = next;
        const char *stop = next;
        while (next < end && !skip_gap(&next))
            stop = ++next;
        if (stop > start)
            PUSH(arena, &words, arena_printf(arena, "%.*s", (int)(stop - start), start));
    }
    *cursor = end + (*end == '\n');
    return words;
}

/* Returns 7 for the word "GPU7" and the prefix "GPU", or NONE for a word of another form. */
static int number_after(const char *word, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncasecmp(word, prefix, length) != 0)
        return NONE;
    size_t digits = text_count_digits(word + length);
    bool is_number = digits > 0 && digits <= MOST_NUMBER_DIGITS && word[length + digits] == '\0';
    return is_number ? (int)strtol(word + length, NULL, 10) : NONE;
}

static bool parse_cell(const char *word, struct matrix_cell *cell)
{
    static const struct {
        const char *word;
        enum pcie_distance distance;
    } names[] = {{"X", PCIE_UNKNOWN}, {"PIX", PCIE_PIX}, {"PXB", PCIE_PXB}, {"PHB", PCIE_PHB},
                 {"NODE", PCIE_NODE}, {"SYS", PCIE_SYS}, {"SOC", PCIE_SYS}};
    for (int i = 0; i < LENGTH(names); i++)
        if (strcasecmp(word, names[i].word) == 0) {
            *cell = (struct matrix_cell){.distance = names[i].distance};
            return true;
        }
    *cell = (struct matrix_cell){.nvlinks = number_after(word, "NV")};
    return cell->nvlinks > 0;
}

static bool is_gpu(const char *word)
{
    return number_after(word, "GPU") != NONE;
}

/* Returns the number of cells after the device's name, or 0 for a line that is no row. */
static int count_cells(name_list words)
{
    struct matrix_cell cell;
    int count = 0;
    if (words.count == 0 || parse_cell(words.items[0], &cell))
        return 0;
    while (count + 1 < words.count && parse_cell(words.items[count + 1], &cell))
        count++;
    return count;
}

/* A file of our own format may quote a matrix in a comment, so that is ruled out first. */
bool matrix_recognise(const char *text, struct arena *scratch)
{
    if (strstr(text, "accelerators =") || strstr(text, "accelerators="))
        return false;
    while (*text) {
        arena_clear(scratch);
        name_list words = split_line(&text, scratch);
        if (count_cells(words) > 0 && is_gpu(words.items[0]))
            return true;
    }
    return false;
}

static int count_gpus(name_list words)
{
    int count = 0;
    while (count < words.count && is_gpu(words.items[count]))
        count++;
    return count;
}

static void keep_row(struct listing *listing, struct row row, struct arena *arena)
{
    name_list words = {0};
    EACH (word, row.words)
        PUSH(arena, &words, arena_text(arena, *word));
    row.words = words;
    PUSH(arena, &listing->rows, row);
    if (row.cell_count > listing->column_count)
        listing->column_count = row.cell_count;
    /* A row that starts badly still stands for a column, whose bad cells can then be named. */
    if (row.cell_count == 0 && listing->column_count < listing->rows.count)
        listing->column_count = listing->rows.count;
}

/* Once the matrix has begun, a GPU's line with an X is a row even if it starts badly, so that it is
 * refused. */
static bool is_row(const struct row *row, bool has_begun)
{
    if (row->words.count == 0 || !is_gpu(row->words.items[0]))
        return has_begun && row->cell_count > 0;
    bool has_x = false;
    EACH (word, row->words)
        has_x |= strcasecmp(*word, "X") == 0;
    return row->cell_count > 0 || (has_begun && has_x);
}

/* Collects the rows of the matrix. It stops one row past the limit. */
static struct listing find_rows(const struct platform_source *source)
{
    struct listing listing = {0};
    struct arena scratch = {0};
    const char *text = source->text;
    for (int line = 1; *text && listing.rows.count <= MOST_DEVICES; line++) {
        arena_clear(&scratch);
        name_list words = split_line(&text, &scratch);
        struct row row = {words, count_cells(words), {source->path, line}};
        int gpus = count_gpus(words);
        if (is_row(&row, listing.rows.count > 0))
            keep_row(&listing, row, source->arena);
        else if (gpus > 0 && listing.rows.count == 0)
            listing.header_gpus = gpus;
    }
    arena_free(&scratch);
    return listing;
}

static bool check_row(const struct row *row, int index, int column_count, struct error *error)
{
    const char *name = row->words.items[0];
    if (row->cell_count < column_count && row->cell_count + 1 < row->words.count)
        return FAIL_AT(error, row->place,
                       "%s has \"%s\" for cell %d of %d; write X, NV1 and up, PIX, PXB, PHB, NODE or SYS",
                       name, row->words.items[row->cell_count + 1], row->cell_count + 1, column_count);
    if (row->cell_count < column_count)
        return FAIL_AT(error, row->place, "%s stops at cell %d of %d; paste each row whole, on one line",
                       name, row->cell_count, column_count);
    bool in_place = index < column_count;
    for (int column = 0; column < column_count; column++)
        in_place &= (strcasecmp(row->words.items[column + 1], "X") == 0) == (column == index);
    return in_place ||
           FAIL_AT(error, row->place,
                   "%s is row %d, and its X is not cell %d alone; paste one whole matrix, in order", name,
                   index + 1, index + 1);
}

static bool fill_row(const struct row *row, int index, struct matrix *matrix, struct error *error)
{
    for (int column = 0; column < matrix->device_count; column++) {
        struct matrix_cell cell;
        struct matrix_cell *mirror = matrix_at(matrix, column, index);
        parse_cell(row->words.items[column + 1], &cell);
        if (column < index && (cell.distance != mirror->distance || cell.nvlinks != mirror->nvlinks))
            return FAIL_AT(error, row->place,
                           "%s has %s for cell %d, and row %d says otherwise of that pair; make them agree",
                           row->words.items[0], row->words.items[column + 1], column + 1, column + 1);
        *matrix_at(matrix, index, column) = *mirror = cell;
    }
    return true;
}

/* The rows of NICs add little, so they may be missing if the header shows that every GPU has its row. */
static bool check_whole(const struct listing *listing, const struct matrix *matrix, struct error *error)
{
    bool has_all_gpus = listing->rows.count > matrix->gpu_count || listing->header_gpus > 0;
    if (matrix->gpu_count >= listing->header_gpus &&
        (has_all_gpus || matrix->gpu_count == matrix->device_count))
        return true;
    return FAIL_AT(error, matrix->gpu_places[matrix->gpu_count - 1],
                   "the matrix stops after GPU%d, and has columns for more; paste all of it",
                   matrix->gpu_count - 1);
}

bool matrix_read(const struct platform_source *source, struct matrix *matrix)
{
    struct listing listing = find_rows(source);
    int count = listing.column_count;
    if (count > MOST_DEVICES)
        return FAIL_AT(source->error, listing.rows.items[0].place,
                       "the matrix has more than %d devices; describe the machine with fabrics",
                       MOST_DEVICES);
    *matrix = (struct matrix){.device_count = count,
                              .cells = NEW_ARRAY(source->arena, struct matrix_cell, (int64_t)count * count),
                              .gpu_places = NEW_ARRAY(source->arena, struct place, count)};
    for (int i = 0; i < listing.rows.count; i++) {
        const struct row *row = &listing.rows.items[i];
        if (!check_row(row, i, count, source->error) || !fill_row(row, i, matrix, source->error))
            return false;
        if (!is_gpu(row->words.items[0]))
            continue;
        if (matrix->gpu_count < i)
            return FAIL_AT(source->error, row->place, "%s comes after another device; list the GPUs first",
                           row->words.items[0]);
        matrix->gpu_places[matrix->gpu_count++] = row->place;
    }
    return check_whole(&listing, matrix, source->error);
}
