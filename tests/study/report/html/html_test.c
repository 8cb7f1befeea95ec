/* The data in the page of --html. What a browser makes of it is tested in tests/browser. */
#include "mapping/metrics.h"
#include "sim/base/text.h"
#include "study/report/terms.h"
#include "tests/support/program.h"

static const json_t *whole_page(const char *line)
{
    const char opening[] = "<script id=\"data\" type=\"application/json\">";
    program_text(arena_printf(test_arena(), "%s --html page.html", line));
    const char *start = strstr(test_file_text("page.html"), opening);
    ck_assert_ptr_nonnull(start);
    char *data = arena_text(test_arena(), start + strlen(opening));
    data[strcspn(data, "<")] = '\0';
    return json_parsed(data);
}

static const json_t *page_data(const char *line)
{
    return json_at(whole_page(line), "pictures");
}

static const json_t *table_of(const json_t *page, const char *topic)
{
    size_t i = 0;
    const json_t *paragraph = NULL;
    json_array_foreach(json_at(page, "paragraphs"), i, paragraph)
    {
        const char *own = json_string_value(json_object_get(paragraph, "topic"));
        if (own && strcmp(own, topic) == 0)
            return paragraph;
    }
    ck_abort_msg("no table of %s", topic);
    return NULL;
}

static size_t length_at(const json_t *root, const char *path)
{
    return json_array_size(json_at(root, path));
}

TEST(flows_that_overlap_on_a_link_are_one_bar)
{
    program_write_samples();
    test_file("both.json",
              "{\"tasks\": [{\"name\": \"one\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000},\n"
              " {\"name\": \"two\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000},\n"
              " {\"name\": \"aside\", \"on\": \"right\", \"time_s\": 1e-6},\n"
              " {\"name\": \"use\", \"on\": \"left\", \"time_s\": 5e-6, \"after\": [\"one\", \"two\"]}]}");
    /* 5 us of latency, 190 us for both flows or 95 us for either alone, 5 us of work. */
    const json_t *data = page_data("replay -p duo.cfg both.json");
    ASSERT_NEAR(number_at(data, "path.contention_s"), 95e-6);
    ck_assert_uint_eq(length_at(data, "timeline.links"), 1);
    ck_assert_uint_eq(length_at(data, "timeline.links.right → left.bars"), 1);
    ASSERT_NEAR(number_at(data, "timeline.links.0.bars.0.1"), 195e-6);
    ck_assert_double_eq(number_at(data, "timeline.links.0.bars.0.5"), 2);
    ck_assert_uint_eq(length_at(data, "timeline.accelerators.left.arrivals"), 2);
    ASSERT_NEAR(number_at(data, "timeline.accelerators.left.arrivals.1.1"), 195e-6);
    ASSERT_NEAR(number_at(data, "timeline.accelerators.left.bars.0.0"), 195e-6);
    ck_assert_double_eq(number_at(data, "timeline.accelerators.left.bars.0.4"), 1);
    ck_assert_double_eq(number_at(data, "timeline.accelerators.right.bars.0.4"), 0);
    /* 190 us of 200 us, in ten-thousandths. */
    ck_assert_double_eq(number_at(data, "topology.links.0.3"), 9500);
}
END_TEST

TEST(a_collective_is_on_the_links_that_it_crosses)
{
    program_write_samples();
    test_file("sum.json", "{\"tasks\": [{\"name\": \"sum\", \"collective\": \"all-reduce\",\n"
                          " \"over\": [\"left\", \"right\"], \"bytes\": 190000}]}");
    /* Two steps, each of 5 us and 95 kB at 1 GB/s, in both directions. */
    const json_t *data = page_data("replay -p duo.cfg sum.json");
    ASSERT_NEAR(number_at(data, "timeline.links.left → right.bars.0.1"), 200e-6);
    ASSERT_NEAR(number_at(data, "timeline.links.right → left.bars.0.1"), 200e-6);
}
END_TEST

TEST(many_runs_are_merged_and_none_is_lost)
{
    program_write_samples();
    test_file("many.json",
              "{\"blocks\": [{\"name\": \"loop\", \"repeat\": 200000}], \"tasks\": [{\"name\": \"step\",\n"
              " \"block\": \"loop\", \"on\": \"left\", \"time_s\": 1, \"after\": [{\"task\": \"step\", "
              "\"lag\": 1}]}]}");
    const json_t *data = page_data("replay -p duo.cfg many.json");
    const json_t *bars = json_at(data, "timeline.accelerators.left.bars");
    ck_assert_double_gt(number_at(data, "timeline.grain_s"), 0);
    ck_assert_uint_lt(strlen(test_file_text("page.html")), 5000000);
    json_int_t run_count = 0;
    for (size_t i = 0; i < json_array_size(bars); i++) {
        const json_t *count = json_array_get(json_array_get(bars, i), 5);
        run_count += count ? json_integer_value(count) : 1;
    }
    ck_assert_int_eq(run_count, 200000);
}
END_TEST

TEST(no_name_can_end_the_data)
{
    program_write_samples();
    test_file("odd.json",
              "{\"tasks\": [{\"name\": \"</script><!-- `é` \\\"@DATA@\", \"on\": \"left\", \"time_s\": 1}]}");
    ck_assert_str_eq(text_at(page_data("replay -p duo.cfg odd.json"), "timeline.tasks.0.0"),
                     "</script><!-- `é` \"@DATA@");
}
END_TEST

TEST(long_names_do_not_swell_the_page)
{
    program_write_samples();
    text_builder text = {0};
    for (int i = 0; i < 15000; i++) {
        text_printf(&text, test_arena(), "%s{\"on\": \"left\", \"time_s\": 1, \"name\": \"%d",
                    i > 0 ? "," : "{\"tasks\": [", i);
        for (int letter = 0; letter < 100; letter++)
            text_add(&text, test_arena(), "<");
        text_add(&text, test_arena(), "\"}");
    }
    text_add(&text, test_arena(), "]}");
    test_file("long.json", text_finish(&text, test_arena()));
    program_text("replay -p duo.cfg long.json --html page.html");
    ck_assert_uint_lt(strlen(test_file_text("page.html")), 5000000);
}
END_TEST

TEST(the_layers_share_out_the_whole_latency)
{
    program_write_samples();
    const json_t *page = whole_page("simulate -p duo.cfg -w chain.cfg -m rows.cfg");
    const json_t *layers = table_of(page, "layers");
    double sum_s = 0;
    for (size_t i = 0; i < length_at(layers, "rows"); i++)
        sum_s += number_at(json_array_get(json_at(layers, "rows"), i), "cells.1.1");
    ck_assert_double_eq_tol(sum_s / number_at(page, "pictures.latency_s"), 1, 1e-8);
    ck_assert_str_eq(text_at(layers, "rows.0.cells.8"), "H/2");
    /* Two layers of 8 x 8 x 3 x 3 weights of 2 bytes. */
    ck_assert_double_eq(number_at(table_of(page, "accelerators"), "rows.0.data.weight_bytes"), 2304);
}
END_TEST

TEST(a_stage_receives_the_activations_of_the_whole_batch)
{
    test_file("plan.cfg", "mode = \"training\"; parallel = { data = 1; tensor = 1; pipeline = 2; };");
    const json_t *page =
        whole_page("simulate -p dgx-a100 -w gpt2 --batch 4 --seq 128 --dtype fp16 -m plan.cfg");
    /* 4 samples of 128 tokens of 768 values of 2 bytes. */
    ck_assert_double_eq(number_at(table_of(page, "stages"), "rows.1.cells.5.1"), 786432);
    ck_assert_double_eq(number_at(table_of(page, "stages"), "rows.0.cells.5.1"), 0);
}
END_TEST

TEST(a_slowed_link_is_loaded_by_what_it_could_carry)
{
    program_write_samples();
    test_file("send.json", "{\"tasks\": [{\"from\": \"left\", \"to\": \"right\", \"bytes\": 145000}]}");
    test_file("slow.cfg", "jobs = ( { name = \"send\"; tasks = \"send.json\"; } );\n"
                          "slowdowns = ( { link = [\"left\", \"right\"]; factor = 0.5; at = \"100us\"; } );");
    /* After 5 us of latency, 95 kB go at 1 GB/s and 50 kB at half that. In those 200 us 150 kB could have. */
    const json_t *links = table_of(whole_page("simulate -p duo.cfg -s slow.cfg"), "links");
    ASSERT_NEAR(number_at(links, "rows.0.data.mean_speed"), 0.75);
    ck_assert_double_eq_tol(number_at(links, "rows.0.data.utilisation"), 145.0 / 150, 1e-9);
}
END_TEST

TEST(every_figure_of_a_summary_is_explained)
{
    static const char *const lines[] = {"search -p set-4x4 -w chain.cfg --objective edp --budget 10",
                                        "search -p f1 -w alexnet --train --batch 8 --budget 10"};
    program_write_samples();
    for (size_t line = 0; line < sizeof lines / sizeof *lines; line++) {
        const json_t *page = whole_page(lines[line]);
        const json_t *rows = json_at(table_of(page, "summary"), "rows");
        ck_assert_uint_gt(json_array_size(rows), 8);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const char *label = text_at(json_array_get(rows, i), "cells.0");
            ck_assert_msg(json_object_get(json_at(page, "terms"), label), "%s has no meaning", label);
        }
    }
    for (const struct metric_field *field = metric_fields; field->key; field++) {
        const struct explained_term *term = explained_terms;
        while (field->remark && term->name && strcmp(term->name, field->label) != 0)
            term++;
        ck_assert_msg(term->name, "%s has no meaning", field->label);
    }
}
END_TEST

TEST(a_large_replay_shows_one_of_each_class_or_the_named_ranks)
{
    /* 8 accelerators run 150,000 instances each, which is too many to draw. The first is slower than the
     * others. */
    const char *tasks = "";
    for (int i = 0; i < 8; i++)
        tasks = arena_printf(
            test_arena(), "%s%s{\"name\": \"w%d\", \"on\": \"gpu%d\", \"time_s\": %de-6, \"block\": \"b\"}",
            tasks, i > 0 ? "," : "", i, i, i == 0 ? 2 : 1);
    test_file("many.json",
              arena_printf(test_arena(),
                           "{\"blocks\": [{\"name\": \"b\", \"repeat\": 150000}], \"tasks\": [%s]}", tasks));
    const json_t *data = page_data("replay -p dgx-a100 many.json");
    ck_assert_uint_eq(length_at(data, "timeline.accelerators"), 2);
    ck_assert_str_eq(text_at(data, "timeline.accelerators.1.name"), "gpu1 and 6 like it");
    data = page_data("replay -p dgx-a100 many.json --ranks 5");
    ck_assert_uint_eq(length_at(data, "timeline.accelerators"), 1);
    ck_assert_uint_gt(length_at(data, "timeline.accelerators.gpu5.bars"), 0);
}
END_TEST
