/* What every test file includes. A test registers itself, in a suite named after its file, and runs in a
 * process of its own:
 *
 *     TEST(ring_of_three_takes_four_steps)
 *     {
 *         ASSERT_NEAR(ring_time_s(3, 3000000, 1e9), 4e-3);
 *     }
 */
#pragma once

#include <check.h>
#include <math.h>
#include <string.h>

#include "sim/io/names.h"
#include "sim/io/setting.h"

void test_register(const char *file, const TTest *test, int repeats);

/* Runs `repeats` times, with _i counting from 0. */
#define TEST_LOOP(name, repeats)                                   \
    static const TTest *name;                                      \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(__FILE__, name, (repeats));                  \
    }                                                              \
    START_TEST(name)

#define TEST(name) TEST_LOOP(name, 1)

/* Freed when the test ends. */
struct arena *test_arena(void);

/* A path in a folder of the test's own, which is removed when the run ends; test_file also writes it. */
const char *test_path(const char *name);
const char *test_file(const char *name, const char *text);

/* Parses libconfig text as the file "test.cfg", or fails the test. */
struct setting *test_settings(const char *text);

/* Equal to nine digits. */
#define ASSERT_NEAR(got, wanted) \
    ck_assert_double_eq_tol((got), (wanted), 1e-9 * fabs((double)(wanted)) + 1e-15)

/* As the program prints it. */
const char *message_of(const struct error *error);

/* The notes as the program prints them, one to a line. */
const char *notes_text(name_list notes);

/* `call` returns true or a pointer; if not, the test fails with the message in `error`. */
#define ASSERT_OK(call, error) ck_assert_msg((call), "%s", message_of(&(error)))

#define ASSERT_CONTAINS(text, part) \
    ck_assert_msg(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))
