/* What must hold for every row of the table of schedules. */
#include "tests/mapping/problem.h"

#define EIGHT_LAYERS                                                                                   \
    "blocks = { b = { layers = { name = 'l'; op = 'measured'; forward = '1ms'; output = '8kB'; }; }; " \
    "};" NETWORK("[8, 1]", "{ name = 's'; block = 'b'; repeat = 8; }")

/* The estimates trust the row, while the memory model follows the order of the passes. */
TEST_LOOP(a_row_says_truly_how_many_passes_a_set_holds, 4)
{
    const int microbatches = _i % 2 ? 8 : 4;
    const int interleave = 1 + _i / 2;
    for (const struct schedule *schedule = schedules; schedule->name; schedule++) {
        const struct evaluation evaluation =
            problem_evaluate(STAR(4), EIGHT_LAYERS,
                             arena_printf(test_arena(),
                                          "mode = 'training'; schedule = '%s'; parallel = { pipeline = 4; "
                                          "micro_batch = %d; interleave = %d; };",
                                          schedule->name, 8 / microbatches, interleave));
        const struct pipeline_shape shape = {4 * (int64_t)interleave, 4, microbatches};
        for (int set = 0; set < 4; set++)
            ck_assert_int_eq(evaluation.memory[set].microbatches,
                             schedule_in_flight(evaluation.mapping->run_settings.schedule, &shape, 3 - set));
    }
}
