/* Profiles as PipeDream writes them, made up for these tests. */
#include <stdio.h>
#include <unistd.h>

#include "tests/sim/workload/support.h"

#define NODE(name, description, forward, backward, output, weights)                                 \
    name " -- " description " -- forward_compute_time=" forward ", backward_compute_time=" backward \
         ", activation_size=" output ", parameter_size=" weights "\n"
#define INPUT NODE("node1", "Input", "500.000", "0.000", "384.000", "0.000")
#define EDGE "\tnode1 -- node2\n"

/* Eight images of 3 x 2 x 2 are 384 bytes, and eight rows of 5 scores 160. */
#define CLASSIFIER                                                                                  \
    NODE("node10", "Linear(in_features=8, out_features=5)", "1.000", "2.000", "160.000", "180.000") \
    INPUT NODE("node2", "Conv2d(3, 2, kernel_size=(1, 1))", "4.000", "6.500", "256.000",            \
               "24.000") "\tnode2 -- node10\n" EDGE

#define RECURRENT                                                                                            \
    NODE("node1", "Input0", "0.0", "0.0", "0.0", "0.0")                                                      \
    NODE("node2", "Input1", "0.0", "0.0", "0.0", "0.0")                                                      \
    NODE("node10", "__getitem__(0)", "0.0", "0.0", "64.0", "0.0")                                            \
    NODE("node9", "__getitem__(1)", "0.0", "0.0", "16.0", "0.0")                                             \
    NODE("node3", "hidden", "0.25", "0.0", "8.0", "0.0")                                                     \
    NODE("node4", "Cell(  (a -- b): LSTM(4, 4))", "3.0", "5.0", "[64.0; 16.0; 16.0]", "400.0 -- stage_id=1") \
    "\tnode1 -- node4\n\tnode2 -- node4\n\tnode3 -- node4\n\tnode4 -- node10\n\tnode4 -- node9"

static const struct workload *read_path(const char *path, struct workload_options options)
{
    struct error error = {0};
    const struct workload *workload = workload_read(path, &options, test_arena(), &error);
    ASSERT_OK(workload, error);
    return workload;
}

static const struct workload *profile_of(const char *text, struct workload_options options)
{
    return read_path(test_file("graph.txt", text), options);
}

TEST(a_node_is_a_measured_layer_and_loading_data_takes_no_time)
{
    const struct workload *workload = profile_of(CLASSIFIER, (struct workload_options){0});
    ck_assert_int_eq(workload->layers.count, 2);
    ASSERT_NEAR(layer_named(workload, "node2")->forward_s, 4e-3);
    ASSERT_NEAR(layer_named(workload, "node2")->backward_s, 6.5e-3);
    ck_assert_int_eq(layer_named(workload, "node2")->place.line, 3);
    ck_assert_int_eq(output_of(workload, "node2")->bytes, 256);
    ck_assert_int_eq(workload->parameters, (180 + 24) / 4);
}

TEST(a_classifier_shows_its_batch_and_scales_from_it)
{
    const struct workload *own = profile_of(CLASSIFIER, (struct workload_options){0});
    ck_assert_int_eq(own->batch, 8);
    ck_assert_int_eq(own->tensors.items[0].bytes, 384);
    ASSERT_CONTAINS(notes_text(own->notes), "a batch of 8");
    const struct workload *quarter = profile_of(CLASSIFIER, (struct workload_options){.batch = 2});
    ASSERT_NEAR(layer_named(quarter, "node2")->forward_s, 1e-3);
    ck_assert_int_eq(output_of(quarter, "node2")->bytes, 64);
}

TEST(a_stated_batch_wins)
{
    const struct workload *workload =
        profile_of(CLASSIFIER, (struct workload_options){.batch = 2, .profile_batch = 4});
    ASSERT_NEAR(layer_named(workload, "node2")->forward_s, 2e-3);
    ck_assert_int_eq(workload->tensors.items[0].bytes, 192);
    ck_assert_int_eq(workload->notes.count, 0);
}

TEST(listed_sizes_add_up_and_nodes_follow_their_numbers)
{
    const struct workload *workload = profile_of(RECURRENT, (struct workload_options){0});
    ck_assert_int_eq(workload->batch, 1);
    ASSERT_CONTAINS(notes_text(workload->notes), "one sample");
    ck_assert_int_eq(output_of(workload, "node4")->bytes, 96);
    ck_assert_int_eq(layer_named(workload, "node4")->inputs.count, 3 + 1);
    ASSERT_NEAR(layer_named(workload, "node3")->forward_s, 0.25e-3);
    ck_assert_int_lt(workload_find_layer(workload, "node9"), workload_find_layer(workload, "node10"));
}

TEST(a_profile_saved_as_utf16_with_crlf_reads_the_same)
{
    FILE *stream = fopen(test_path("wide.txt"), "wbe");
    ck_assert_ptr_nonnull(stream);
    fputs("\xFF\xFE", stream);
    for (const char *letter = "# mine\n\n" CLASSIFIER; *letter; letter++) {
        if (*letter == '\n')
            fwrite("\r", 1, 2, stream);
        fwrite((char[]){*letter, 0}, 1, 2, stream);
    }
    fclose(stream);
    ck_assert_int_eq(read_path(test_path("wide.txt"), (struct workload_options){0})->batch, 8);
}

TEST(a_pipe_is_read_once)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], CLASSIFIER, strlen(CLASSIFIER)), strlen(CLASSIFIER));
    close(ends[1]);
    const char *path = arena_printf(test_arena(), "/dev/fd/%d", ends[0]);
    ck_assert_int_eq(read_path(path, (struct workload_options){0})->layers.count, 2);
}

TEST(a_comment_that_quotes_a_profile_does_not_make_one)
{
    const char *text = arena_printf(test_arena(), "# " INPUT "%s",
                                    network_text("[3, 4]", "{ name = \"r\"; op = \"relu\"; }"));
    ck_assert_int_eq(profile_of(text, (struct workload_options){0})->batch, 3);
}

static const struct {
    const char *text, *says;
    struct workload_options options;
} refusals[] = {
    {INPUT NODE("node2", "A", "-1", "1", "4", "0") EDGE, "graph.txt:2: node2 has forward_compute_time=-1"},
    {INPUT NODE("node2", "A", "1", "nan", "4", "0") EDGE, ":2: node2 has backward_compute_time=nan"},
    {INPUT NODE("node2", "A", "1", "1", "1e30", "0") EDGE, ":2: node2 has activation_size=1e30"},
    {INPUT NODE("node2", "A", "1", "1", "[4; 4", "0") EDGE, ":2: node2 has activation_size=[4; 4"},
    {INPUT NODE("node2", "A", "1,5", "1", "4", "0") EDGE, "decimal points"},
    {INPUT NODE("node2", "A", "1", "1", "4", "1,024") EDGE, ":2: node2 has parameter_size=1,024"},
    {INPUT "node2 -- A -- forward_compute_time=1", ":2: node2 lacks backward_compute_time"},
    {INPUT "node2 -- Conv2d(3,", ":2: this is no line of a PipeDream profile"},
    {INPUT, "has no edges"},
    {EDGE, "has no nodes"},
    {INPUT EDGE, ":2: there is no node \"node2\""},
    {CLASSIFIER INPUT, ":6: node1 also stands on line 2"},
    {CLASSIFIER "\tnode10 -- node2", "cycle"},
    {RECURRENT, "add --profile-batch", {.batch = 4}},
    {CLASSIFIER, "leave out --dtype", {.dtype = "fp16"}},
    {"inputs = ();", "is not a profile", {.profile_batch = 4}},
};

TEST_LOOP(a_faulty_profile_is_refused_at_its_line, LENGTH(refusals))
{
    struct error error = {0};
    const char *path = test_file("graph.txt", refusals[_i].text);
    ck_assert_ptr_null(workload_read(path, &refusals[_i].options, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), refusals[_i].says);
}
