/* Writes an experiment's folder. The mappings go first, as they cost the most to get. */
#include "study/report/formats/folder.h"
#include "study/report/formats/formats.h"
#include "study/report/views/experiment/parts.h"

static const char *median_mapping(const struct experiment_result *result, int index)
{
    const int width = result->experiment->contenders.count;
    return seeds_of(result, index / width, index % width).median->summary.mapping_text;
}

/* Names that differ only in what a file name drops are told apart by a number. */
struct experiment_folder experiment_folder_of(const struct experiment_result *result, const char *path,
                                              struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    const int width = experiment->contenders.count;
    const int count = experiment->rows.count * width;
    const struct experiment_folder folder = {result, path, NEW_ARRAY(arena, const char *, count),
                                             .arena = arena};
    struct table taken = {0};
    for (int i = 0; i < count; i++) {
        const char *stem =
            arena_printf(arena, "%s.%s", folder_safe_name(experiment->rows.items[i / width].name, arena),
                         folder_safe_name(contender_name(experiment, i % width), arena));
        if (table_get_text(&taken, stem) != NONE)
            stem = arena_printf(arena, "%s.%d", stem, i);
        table_put_text(&taken, arena, stem, i);
        if (median_mapping(result, i))
            folder.mapping_files[i] = arena_printf(arena, "%s/mappings/%s.cfg", path, stem);
    }
    return folder;
}

static bool save_mappings(const struct experiment_folder *folder, struct error *error)
{
    const struct experiment *experiment = folder->result->experiment;
    if (!folder_create(arena_printf(folder->arena, "%s/mappings", folder->path), folder->arena, error))
        return false;
    for (int i = 0; i < experiment->rows.count * experiment->contenders.count; i++)
        if (folder->mapping_files[i] &&
            !text_write(folder->mapping_files[i], median_mapping(folder->result, i), error))
            return false;
    return true;
}

bool experiment_folder_save(struct experiment_folder *folder, struct error *error)
{
    struct arena *arena = folder->arena;
    const struct chart chart = experiment_chart(folder->result, arena);
    struct record *means = table_create(arena);
    struct report *page = report_create(false, arena);
    record_means(means, folder->result);
    return save_mappings(folder, error) &&
           folder_write(folder->path, "rows.csv", csv_of(comparison_table(folder)), arena, error) &&
           folder_write(folder->path, "means.csv", csv_of(means), arena, error) &&
           chart_save(&chart, folder->path, "chart", &folder->chart_note, arena, error) &&
           save_verdicts(folder, error) && view_experiment(page, folder, error) &&
           folder_write(folder->path, "README.md", markdown_of(page), arena, error);
}
