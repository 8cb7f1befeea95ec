/* The data in the page of --html. What a browser makes of it is tested in tests/browser. */
#include "study/report/html/tracks.h"
#include "tests/support/program.h"

static const json_t *page_data(const char *line)
{
    const char opening[] = "<script id=\"data\" type=\"application/json\">";
    program_text(arena_printf(test_arena(), "%s --html page.html", line));
    const char *start = strstr(test_file_text("page.html"), opening);
    ck_assert_ptr_nonnull(start);
    char *data = arena_text(test_arena(), start + strlen(opening));
    data[strcspn(data, "<")] = '\0';
    return json_parsed(data);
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
    ASSERT_NEAR(number_at(data, "timeline.accelerators.left.waits.0.1"), 195e-6);
    ASSERT_NEAR(number_at(data, "timeline.accelerators.left.bars.0.0"), 195e-6);
    ck_assert_double_eq(number_at(data, "timeline.accelerators.left.bars.0.4"), 1);
    ck_assert_double_eq(number_at(data, "timeline.accelerators.right.bars.0.4"), 0);
    ck_assert_double_eq(number_at(data, "topology.links.0.4"), 190000);
    ck_assert_ptr_null(json_object_get(data, "mapping"));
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
    ck_assert_uint_le(json_array_size(bars) + length_at(data, "timeline.path"), MOST_BARS);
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

TEST(a_mapping_brings_its_cuts_and_memory)
{
    program_write_samples();
    const json_t *data = page_data("simulate -p duo.cfg -w chain.cfg -m rows.cfg");
    ck_assert_str_eq(text_at(data, "mapping.layers.second.cut"), "H/2");
    ASSERT_NEAR(number_at(data, "mapping.layers.second.share"), 0.5);
    /* Two layers of 8 x 8 x 3 x 3 weights of 2 bytes. */
    ck_assert_double_eq(number_at(data, "accelerators.left.weight_bytes"), 2304);
}
END_TEST

TEST(a_large_replay_shows_one_of_each_class_or_the_named_ranks)
{
    /* 8 accelerators run 150,000 instances each, which is over a million. The first is slower than the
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
