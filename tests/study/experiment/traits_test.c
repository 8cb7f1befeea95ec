/* The counts behind the qualitative findings. */
#include "study/experiment/traits.h"

#include "mapping/file/file.h"
#include "tests/support/platform_file.h"
#include "tests/support/program.h"

TEST(cuts_count_by_depth_and_macs_by_design)
{
    struct arena *arena = test_arena();
    struct error error = {0};
    program_write_samples();
    /* On 4 channels of 4 x 4, a 3x3 layer has 2,304 MACs, a 1x1 layer 256 and the linear one 64. */
    const struct workload *workload = workload_from_settings(
        test_settings("inputs = ({name = \"x\"; shape = [1, 4, 4, 4];}); layers = ("
                      "{name = \"a\"; op = \"conv\"; out = 4; kernel = 3; pad = 1;},"
                      "{name = \"b\"; op = \"conv\"; out = 4; kernel = 1;},"
                      "{name = \"flat\"; op = \"flatten\";}, {name = \"c\"; op = \"linear\"; out = 1;});"),
        NULL, arena, &error);
    const struct platform *platform = platform_read(test_path("duo.cfg"), (name_list){0}, arena, &error);
    ASSERT_OK(workload && platform, error);
    const struct mapping *mapping = mapping_from_settings(
        test_settings(
            "sets = ({accelerators = [\"left\", \"right\"]; layers = ({name = \"a\"; es = {H = 2;};},"
            "{name = \"b\"; es = {Cout = 2;};}, {name = \"c\";});});"),
        workload, platform, arena, &error);
    ASSERT_OK(mapping, error);
    struct traits traits = traits_create(platform, arena);
    traits_add(&traits, mapping, arena);
    ck_assert_int_eq(traits.cut_on_space[DEPTH_EARLY], 1);
    ck_assert_int_eq(traits.cut_on_channels[DEPTH_EARLY], 0);
    ck_assert_int_eq(traits.cut_on_space[DEPTH_LATE], 0);
    ck_assert_int_eq(traits.cut_on_channels[DEPTH_LATE], 1);
    ASSERT_NEAR(traits.design_macs[0], 2624.0);
    ASSERT_NEAR(workload_pointwise_share(workload, arena), 256.0 / 2624);
    ASSERT_NEAR(workload_time_s(workload, &platform->designs.items[0], arena), 2624e-9);
}
END_TEST
