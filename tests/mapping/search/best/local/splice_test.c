/* Gains in one part of a network are taken from candidates that are slower as a whole. */
#include "mapping/search/best/local/splice.h"

#include "tests/mapping/problem.h"

enum { UNITS_IN_CHAIN = 10 };

/* Each unit takes 1 s, but for two that take `first_s` and `second_s`, and have `choice` in place of the
 * base's. */
static struct scored_selection candidate_of(const struct search *search, const struct choice *base,
                                            const struct choice *choice, float first_s, float second_s)
{
    struct layer_times *layers = NEW_ARRAY(test_arena(), struct layer_times, UNITS_IN_CHAIN);
    const struct selection selection = selection_create(search->estimator, test_arena());
    float end_s = 0;
    for (int unit = 0; unit < UNITS_IN_CHAIN; unit++) {
        selection.choices[unit] = unit == 1 || unit == 6 ? choice : base;
        end_s += unit == 1 ? first_s : unit == 6 ? second_s : 1;
        layers[unit].end_s = end_s;
    }
    return (struct scored_selection){selection, {end_s, .layers = layers}};
}

TEST(each_stretch_comes_from_the_candidate_that_gained_most_there)
{
    struct search search = {problem_workload("blocks = { b = { layers = " CONV("c") "; }; };" NETWORK(
                                "[1, 16, 8, 8]", "{ name = 's'; block = 'b'; repeat = 10; }")),
                            problem_platform(FULL(2)), .arena = test_arena()};
    search.graph = unit_graph_create(search.workload, NULL, test_arena());
    search.estimator = estimator_create(search.graph, search.platform, MODE_INFERENCE, true, test_arena());
    const struct choice *choices = NEW_ARRAY(test_arena(), struct choice, 4);
    const struct scored_selection base = candidate_of(&search, choices, choices, 1, 1);
    const struct scored_selection candidates[] = {
        candidate_of(&search, choices, &choices[1], 0.75F, 3),
        candidate_of(&search, choices, &choices[2], 0.5F, 4),
        candidate_of(&search, choices, &choices[3], 5, 1.5F),
    };
    const struct selection spliced = splice_gains(&search, &base, candidates, LENGTH(candidates));
    for (int unit = 0; unit < UNITS_IN_CHAIN; unit++)
        ck_assert_ptr_eq(spliced.choices[unit], &choices[unit == 1 ? 2 : 0]);
    estimator_free(search.estimator);
}
