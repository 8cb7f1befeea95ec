/* Layer tables in SCALE-Sim's form, made up for these tests. */
#include "sim/workload/workload.h"
#include "tests/support/test.h"

#define HEADINGS \
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n"

static const struct workload *table_of(const char *text, int64_t batch)
{
    struct error error = {0};
    const struct workload *workload =
        workload_read(test_file("net.csv", text), &(struct workload_options){batch}, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

static const struct layer *layer_called(const struct workload *workload, const char *name)
{
    const int index = workload_find_layer(workload, name);
    ck_assert_msg(index != NONE, "no layer %s", name);
    return &workload->layers.items[index];
}

/* The row or the input that a row reads, through any views. */
static const char *origin_of(const struct workload *workload, const char *name)
{
    const struct tensor *tensors = workload->tensors.items;
    const struct tensor *tensor = &tensors[layer_called(workload, name)->inputs.items[0].tensor];
    while (tensor->producer != NONE && workload->layers.items[tensor->producer].work == WORK_VIEW)
        tensor = &tensors[workload->layers.items[tensor->producer].inputs.items[0].tensor];
    return tensor->name;
}

TEST(rows_keep_their_work_and_read_the_latest_row_that_fits)
{
    const struct workload *workload = table_of(HEADINGS "stem, 20, 20, 3, 3, 3, 8, 2,\n"
                                                        "pooled, 5, 5, 3, 3, 8, 8, 1,\n"
                                                        "padded, 5, 5, 1, 1, 8, 16, 1,\n"
                                                        "branch, 5, 5, 1, 1, 8, 4, 1,\n"
                                                        "flat, 1, 1, 1, 1, 100, 7, 1,\n"
                                                        "apart, 6, 9, 1, 9, 1, 11, 1,\n"
                                                        "turned, 6, 11, 1, 11, 1, 2, 1,\n",
                                               2);
    /* The stem's side is (20 - 3) / 2 rounded up, plus 1: 10. MACs are outputs x window x filters. */
    static const struct {
        const char *name, *origin;
        int macs;
    } rows[] = {
        {"stem", "stem_input", 100 * 27 * 8}, {"pooled", "stem", 9 * 72 * 8},
        {"padded", "pooled", 25 * 8 * 16},    {"branch", "pooled", 25 * 8 * 4},
        {"flat", "branch", 100 * 7},          {"apart", "apart_input", 6 * 9 * 11},
        {"turned", "apart", 6 * 11 * 2},
    };
    for (int i = 0; i < LENGTH(rows); i++) {
        ck_assert_int_eq(layer_called(workload, rows[i].name)->macs, 2 * (int64_t)rows[i].macs);
        ck_assert_str_eq(origin_of(workload, rows[i].name), rows[i].origin);
    }
    EACH (layer, workload->layers)
        ck_assert(layer->work == WORK_MACS || layer->work == WORK_VIEW);
}

TEST(a_depthwise_row_runs_its_filters_on_each_channel)
{
    /* 6 channels, each with 4 x 4 outputs of 9 MACs, for 1 filter and for 2. */
    const struct workload *workload = table_of(HEADINGS "a_DP,6,6,3,3,6,1,1,\nb_DP,6,6,3,3,6,2,1,\n", 0);
    ck_assert_int_eq(layer_called(workload, "a_DP")->macs, 864);
    ck_assert_int_eq(layer_called(workload, "b_DP")->macs, 1728);
    ck_assert_int_eq(workload->parameters, 54 + 108);
}

TEST(gemms_chain_where_they_match_and_names_become_unique)
{
    const struct workload *workload =
        table_of("Part one\r\nlayer;m;n;k;\r\nq[0];4;5;6;\r\nq[0];4;7;5;\r\nq[0];3;2;7;\r\n", 0);
    ck_assert_int_eq((int64_t)workload->macs, 120 + 140 + 42);
    ck_assert_str_eq(origin_of(workload, "q_0__2"), "q_0_");
    ck_assert_str_eq(origin_of(workload, "q_0__3"), "q_0__3_input");
}

TEST(two_widths_are_height_and_width_and_strides_may_differ)
{
    const struct workload *workload =
        table_of("Layer,IFMAP Width,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Stride height,"
                 "Stride width\nc,9,5,3,1,1,1,3,1\n",
                 0);
    /* 3 x 5 outputs of 3 MACs. */
    ck_assert_int_eq((int64_t)workload->macs, 45);
}

TEST(a_bad_row_is_refused_at_its_line)
{
    static const char *const cases[][2] = {
        {HEADINGS "gate, 1, B, 1, 1, H, H, 1,\n", "net.csv:2: \"B\" in the column \"IFMAP Width\""},
        {HEADINGS "\nc, 2, 2, 3, 3, 1, 1, 1,\n", "net.csv:3: the filter's height of 3 exceeds"},
        {HEADINGS "c, 2, 2, 1, 1, 1, 1, 0,\n", "\"0\" in the column \"Strides\""},
        {HEADINGS "c, 9999999999, 2, 1, 1, 1, 1, 1,\n", "net.csv:2: the size 9999999999 is too large"},
        {"IFMAP Height,IFMAP Width,Filter Height,Filter Width\n", "the column \"Channels\" is missing"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error = {0};
        ck_assert(!workload_read(test_file("net.csv", cases[i][0]), NULL, test_arena(), &error));
        ASSERT_CONTAINS(message_of(&error), cases[i][1]);
    }
}
