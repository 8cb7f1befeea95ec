/* Tables as people save them, and the messages for those that cannot be read. */
#include "sim/io/csv.h"
#include "tests/support/test.h"

struct sample {
    const char *name;
    int64_t bytes;
    double time_s;
    int64_t spare;
};

static const struct csv_column columns[] = {
    {"name", COLUMN_TEXT, offsetof(struct sample, name)},
    {"bytes|message size", COLUMN_COUNT, offsetof(struct sample, bytes), .required = true},
    {"time", COLUMN_TIME, offsetof(struct sample, time_s), .required = true},
    {"spare", COLUMN_WHOLE, offsetof(struct sample, spare)},
    {0},
};

/* Leaves the last row in `sample`. */
static const struct csv_table *read_all(const char *text, struct sample *sample, struct error *error)
{
    const struct csv_table *table = csv_read_file(test_file("t.csv", text), columns, test_arena(), error);
    for (int i = 0; table && i < table->rows.count; i++)
        if (!csv_read_row(table, &table->rows.items[i], sample, error))
            return NULL;
    return table;
}

TEST(faults_of_cells_and_of_rows_keep_their_remedies_apart)
{
    struct sample sample;
    struct error error = {0};
    ck_assert_ptr_null(read_all("bytes,time\n0,1s\n", &sample, &error));
    ck_assert_str_eq(error.remedy, "write a whole number, 1 or more");
    ck_assert_ptr_null(read_all("bytes,time\n\"1,1s\n", &sample, &error));
    ck_assert_str_eq(error.cause, "a quote in this row is never closed");
    ck_assert_int_eq(error.line, 2);
}

TEST(untidy_tables_read_as_the_clean_one)
{
    static const char *const texts[] = {
        "name,bytes,time_ms\na,1,2\nb c,2000,1.125\n",
        "\uFEFFname,bytes,time_ms\r\na,1,2\r\nb c,2000,1.125",
        "My run, \"May\"\n\n# bytes,time\n Name , BYTES ,Time (ms),\n,,,\na,1,2,\nPart 2\n b\u00A0c , 2000 "
        ",1.125,,\n",
        "sep=;\nname;Message_Size;time [ms]\na;1;0,5\nb c;2000;1,125\n",
        "time\tnote\tbytes\tname\n2ms\t\"two\nlines\"\t1\ta\n1125 us\t\t2E+03\tb c\n",
        "\"name\",\"bytes\",\"time_us\"\n\"a,\"\"\",1,2\nname,bytes,time_us\n\"b c\",2000.0,\"1125,0\", # "
        "last\n",
    };
    for (int i = 0; i < LENGTH(texts); i++) {
        struct error error = {0};
        struct sample sample = {.spare = 7};
        const struct csv_table *table = read_all(texts[i], &sample, &error);
        ASSERT_OK(table, error);
        ck_assert_int_eq(table->rows.count, 2);
        ck_assert_str_eq(sample.name, "b c");
        ck_assert_int_eq(sample.bytes, 2000);
        ASSERT_NEAR(sample.time_s, 1.125e-3);
        ck_assert_int_eq(sample.spare, 7);
    }
}

TEST(a_refusal_names_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"", "t.csv:1: the table has no headings"},
        {"title\nbytes,speed\n1,2\n", "t.csv:2: the column \"time\" is missing"},
        {"bytes,time_s\n", "t.csv:1: the table has no rows"},
        {"bytes,time_s,Bytes\n1,2,3\n", "t.csv:1: two columns are called \"bytes\""},
        {"bytes,time_s\n\n# c\nB,2\n", "t.csv:4: \"B\" in the column \"bytes\" is not a count"},
        {"#,bytes,time_s\n#N/A,#REF!,2\n", "t.csv:2: \"#REF!\" in the column \"bytes\""},
        {"bytes,time_s\n0,2\n", "is not a count"},
        {"bytes,time_s\n1.5,2\n", "is not a count"},
        {"bytes,time_s\n1e30,2\n", "is too large"},
        {"bytes,time_s\n1\n", "t.csv:2: the column \"time_s\" is empty"},
        {"bytes,time\n1,2\n", "has no unit"},
        {"bytes,time_s\n1,-2\n", "is negative"},
        {"bytes,time_s,spare\n1,2,nan\n", "is not a whole number"},
        {"bytes,time_s\n1,2,5\n", "t.csv:2: this row has 3 cells under 2 headings"},
        {"bytes;time_s\n1;1,250\n", "could have decimals or thousands"},
        {"bytes;time_s\n1;0,5\n1;1.250\n", "t.csv:3: \"1.250\" in the column \"time_s\" could have"},
        {"bytes;time_s\n1.000;2\n", "could have decimals or thousands"},
        {"bytes,time_s\n1,2\n\"1,2\n3,4\n", "t.csv:3: a quote in this row is never closed"},
        {"name,bytes,time_s\n\"a,1,2\n\"b\",3,4\n", "runs over several lines"},
        {"name,bytes,time_s\na,1,2\nb;3;4\n", "t.csv:3: the column \"bytes\" is empty"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error = {0};
        struct sample sample = {0};
        ck_assert_msg(!read_all(cases[i][0], &sample, &error), "%s", cases[i][0]);
        ASSERT_CONTAINS(message_of(&error), cases[i][1]);
    }
}

TEST(headings_are_counted_in_bytes_as_saved)
{
    static const char wide[] = "\xFF\xFEt\0i\0m\0e\0;\0b\0y\0t\0e\0s\0\r\0\n\0";
    ck_assert_int_eq(csv_count_headings((struct file_text){wide, sizeof wide - 1}, columns, test_arena()), 2);
    ck_assert_int_eq(csv_count_headings((struct file_text){"time = 1;", 9}, columns, test_arena()), 0);
}

static const struct {
    const char *rows;
    int row_count;
    const char *note;
} totals[] = {
    {"a,1,2\nb,3,4\nTotal:,4,6\n", 2, "t.csv:4: the row \"Total:\" is a total"},
    {"a,1,2\nSubtotal,1,2\nb,3,4\n", 2, "t.csv:3: the row \"Subtotal\" is a total"},
    {"a,1,2\nb,3,4\nSumme,4,6\n", 2, "\"Summe\" is a total"},
    {"a,1,2\nb,3,4\nsum,4,7\n", 3, ""},
    {"a,1,2\nb,3,4\nconv3,4,6\n", 3, ""},
};

TEST_LOOP(a_total_is_no_row, LENGTH(totals))
{
    struct sample sample;
    struct error error = {0};
    const struct csv_table *table =
        read_all(arena_printf(test_arena(), "name,bytes,time_ms\n%s", totals[_i].rows), &sample, &error);
    ASSERT_OK(table, error);
    ck_assert_int_eq(table->rows.count, totals[_i].row_count);
    ck_assert_int_eq(table->notes.count, *totals[_i].note != '\0');
    ASSERT_CONTAINS(notes_text(table->notes), totals[_i].note);
}

TEST(columns_that_are_not_used_are_named)
{
    struct sample sample;
    struct error error = {0};
    const struct csv_table *table = read_all("bytes,Sparsity,time_s,Who\n1,2:4,3,me\n", &sample, &error);
    ASSERT_OK(table, error);
    ASSERT_CONTAINS(notes_text(table->notes), "the columns \"Sparsity\", \"Who\" are not used");
}
