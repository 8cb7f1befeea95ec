/* One result: a mapping has the same figures alone, in a comparison, in a sweep and on a line of -m -. */
#include <fcntl.h>
#include <unistd.h>

#include "mapping/metrics.h"
#include "tests/support/program.h"

#define PROBLEM "-p unlike.cfg -w chain.cfg"

/* `left` takes three quarters of the rows, and so more bytes. `right` is nearer to full. */
static void write_problem(void)
{
    program_write_samples();
    test_file("unlike.cfg", "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"2GFLOP/s\"; cost = "
                            "30; power = \"2W\"; idle_power = \"2W\"; });"
                            "accelerators = ({ name = \"left\"; memory = \"1MB\"; design = \"d\"; },"
                            "                { name = \"right\"; memory = \"20kB\"; design = \"d\"; });"
                            "links = ({ ends = [\"left\", \"right\"]; bandwidth = \"1GB/s\"; cost = 5; });");
    test_file("m.json", "{\"sets\": [{\"accelerators\": [\"left\", \"right\"], \"layers\": [{\"name\": "
                        "\"*\", \"es\": {\"H\": [3, 1]}}]}]}\n");
}

TEST(peak_memory_is_that_of_the_accelerator_nearest_to_full)
{
    write_problem();
    const json_t *result = program_json("simulate " PROBLEM " -m m.json");
    ck_assert_double_eq(number_at(result, "peak_memory_bytes"),
                        number_at(result, "accelerators.right.peak_memory_bytes"));
    ck_assert_double_lt(number_at(result, "peak_memory_bytes"),
                        number_at(result, "accelerators.left.peak_memory_bytes"));
}
END_TEST

TEST(every_output_has_the_same_figures)
{
    write_problem();
    const json_t *alone = program_json("simulate " PROBLEM " -m m.json");
    ASSERT_NEAR(number_at(alone, "cost"), 2 * 30 + 5.0);
    ASSERT_NEAR(number_at(alone, "energy_j"), 2 * 2 * number_at(alone, "latency_s"));
    ck_assert_int_eq(dup2(open(test_path("m.json"), O_RDONLY), STDIN_FILENO), STDIN_FILENO);
    const json_t *others[] = {
        json_parsed(program_text("simulate " PROBLEM " -m -")),
        json_at(program_json("simulate " PROBLEM " -m m.json -m m.json"), "mappings.1"),
        json_at(program_json("sweep " PROBLEM " -m m.json --vary link.bandwidth=2GB/s,1GB/s"), "points.1"),
    };
    for (int i = 0; i < LENGTH(others); i++) {
        for (const struct metric_field *field = metric_fields; field->key; field++) {
            const json_t *figure = json_object_get(alone, field->key);
            ck_assert_msg(!figure || json_equal(figure, json_object_get(others[i], field->key)),
                          "%s differs in output %d", field->key, i);
        }
    }
}
END_TEST

TEST(tables_for_people_show_energy_and_cost)
{
    write_problem();
    ASSERT_CONTAINS(program_text("simulate " PROBLEM " -m m.json -m m.json"), "Cost    Energy");
    ASSERT_CONTAINS(program_text("sweep " PROBLEM " -m m.json --vary batch=1,2 --csv s.csv"),
                    "Cost    Energy");
    ASSERT_CONTAINS(test_file_text("s.csv"), ",cost,energy_j,");
}
END_TEST
