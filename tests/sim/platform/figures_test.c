/* Each kind of figure has a range, and a fault is placed at its key. */
#include "sim/platform/readers/chip.h"
#include "tests/sim/platform/sample.h"

static const char machine[] =
    UNIT_DESIGN ACCELERATORS("a[0-3]") "switches = 's';\n"
                                       "links = { ends = ['s', 'a0']; bandwidth = '1GB/s'; };\n"
                                       "fabrics = { kind = 'fat-tree'; class = 'tree'; over = 'a'; radix = "
                                       "4; bandwidth = '1GB/s'; };\n";

TEST(figure_out_of_range_is_laid_to_its_override)
{
    static const char *const cases[][2] = {
        {"link.bandwidth=1e-15B/s", "bandwidth is too small; write at least 0.001B/s"},
        {"link.bandwidth=1e300B/s", "bandwidth is too large; write at most 1e+30B/s"},
        {"link.latency=1000h", "latency is too large; write at most 1e+06s"},
        {"link.power=1e308W", "power is too large"},
        {"link.energy_per_bit=1e308J/b", "energy_per_bit is too large"},
        {"s.cost=1e308", "cost is too large"},
        {"tree.switch_cost=1e308", "switch_cost is too large"},
        {"tree.radix=100000", "radix is too large"},
        {"tree.levels=4", "levels must be"},
        {"tree.oversubscription=9", "a leaf is left with no port up"},
        {"unit.peak=1e-300FLOP/s", "peak is too small"},
        {"unit.dispatch=1e300s", "dispatch is too large"},
        {"collectives.copy_bandwidth=1e-300B/s", "copy_bandwidth is too small"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        const char *wanted = arena_printf(test_arena(), "--set %s: %s", cases[i][0], cases[i][1]);
        ASSERT_CONTAINS(sample_refusal(machine, cases[i][0]), wanted);
    }
}

TEST(design_file_is_checked_whatever_the_platform_takes_from_it)
{
    static const char *const cases[][2] = {
        {"memory = \"lots\";", "test.cfg:2: memory \"lots\""},
        {"memory = 0;", "test.cfg:2: \"x\" has no memory"},
        {"memory = 1; nvlinks = 4;", "test.cfg:2: nvlinks and nvlink_bandwidth go together"},
        {"memory = 1; pcie_bandwidth = \"1e300B/s\";", "test.cfg:2: pcie_bandwidth is too large"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error = {0};
        const char *text = arena_printf(test_arena(), "design = { name = \"x\"; };\n%s", cases[i][0]);
        ck_assert(!chip_from_settings(test_settings(text), test_arena(), &error));
        ASSERT_CONTAINS(message_of(&error), cases[i][1]);
    }
}
