/* Costs, as files and --set state them. */
#include "tests/sim/platform/sample.h"

/* Two accelerators on a fabric's switch, whose links are of class "edge"; and two switches with no links. */
#define NETWORK(link_keys)                                                                                   \
    "accelerators = ({ name = 'a'; count = 2; memory = 1; designs = ['big', 'small']; });\n"                 \
    "switches = ['spare', 'edge'];\n"                                                                        \
    "fabrics = { kind = 'switch'; name = 'hub'; over = 'a'; class = 'edge'; bandwidth = '1GB/s'; " link_keys \
    " };"
#define DESIGNS(big, small)                                                                                  \
    "designs = ({ name = 'big'; model = 'systolic'; " big " }, { name = 'small'; model = 'systolic'; " small \
    " });\n"

static const char unpriced[] = DESIGNS("", "") NETWORK("");
static const char priced[] =
    DESIGNS("cost = 5000;", "cost = 1000;") NETWORK("cost = 10; cost_per_gbps = 0.5; switch_cost = 300;");

static double cost_of(const char *text, const char *override)
{
    return platform_cost(sample_platform(text, override), NULL);
}

TEST(a_platform_that_states_no_cost_has_none)
{
    ck_assert(isnan(cost_of(unpriced, NULL)));
    ASSERT_NEAR(cost_of(unpriced, "hub.switch_cost=0"), 0.0);
}
END_TEST

TEST(links_switches_and_chosen_designs_add_up)
{
    /* Two links of 10 + 0.5 x 8 Gbps and the switch make 328. */
    const struct platform *platform = sample_platform(priced, NULL);
    ASSERT_NEAR(platform_cost(platform, NULL), 328 + 2 * 1000.0);
    ASSERT_NEAR(platform_cost(platform, (int[]){0, NONE}), 328 + 5000 + 1000.0);
}
END_TEST

TEST(a_link_costs_more_as_it_widens)
{
    ASSERT_NEAR(cost_of(priced, "edge.bandwidth=108Gbps") - cost_of(priced, NULL), 2 * 0.5 * 100);
}
END_TEST

TEST(a_design_with_no_cost_is_free_beside_one_that_has)
{
    const struct platform *platform = sample_platform(unpriced, "big.cost=7");
    ASSERT_NEAR(platform_cost(platform, NULL), 0.0);
    ASSERT_NEAR(platform_cost(platform, (int[]){0, 1}), 7.0);
}
END_TEST

TEST(every_cost_can_be_set)
{
    ASSERT_NEAR(cost_of(unpriced, "edge.cost_per_gbps=1"), 2 * 8.0);
    ASSERT_NEAR(cost_of(unpriced, "edge.switch_cost=3"), 3.0);
    ASSERT_NEAR(cost_of(unpriced, "spare.cost=3"), 3.0);
    ASSERT_NEAR(cost_of(unpriced, "switches.cost=3"), 2 * 3.0);
    /* The two links, and not the switch of the same name as well. */
    ASSERT_NEAR(cost_of(unpriced, "edge.cost=3"), 2 * 3.0);
}
END_TEST

TEST(a_negative_cost_is_refused)
{
    ASSERT_CONTAINS(sample_refusal(unpriced, "big.cost=-1"), "cost cannot be -1; write a number, 0 or more");
}
END_TEST
