/* Units in and out. */
#include "sim/io/quantity.h"

#include "tests/support/test.h"

static const struct {
    const char *text;
    enum quantity_kind kind;
    double value;
    const char *fault;
} cases[] = {
    {"10us", QUANTITY_TIME, 1e-5},
    {"10 \u00B5s", QUANTITY_TIME, 1e-5},
    {"1e1\u03BCs", QUANTITY_TIME, 1e-5},
    {"2min", QUANTITY_TIME, 120},
    {"8 Gbps", QUANTITY_RATE, 1e9},
    {"1GiB/s", QUANTITY_RATE, 0x1p30},
    {"1.5KB", QUANTITY_SIZE, 1500},
    {"2TFLOPS", QUANTITY_FLOPS, 2e12},
    {"200MHz", QUANTITY_FREQUENCY, 2e8},
    {"25", QUANTITY_RATE, 0, "has no unit; write \"25Gbps\" or \"25GB/s\""},
    {"1,5GB", QUANTITY_SIZE, 0, "comma"},
    {"1gb", QUANTITY_SIZE, 0, "ambiguous"},
    {"0Gbps", QUANTITY_RATE, 0, "above zero"},
    {"-1s", QUANTITY_TIME, 0, "negative"},
    {"1e999s", QUANTITY_TIME, 0, "too large"},
    {"1GB", QUANTITY_RATE, 0, "unknown unit"},
};

TEST_LOOP(a_quantity_is_read_exactly_or_refused_with_the_cause, LENGTH(cases))
{
    struct error error = {0};
    double value = 0;
    bool parsed = quantity_parse(cases[_i].text, cases[_i].kind, "key", (struct place){0}, &value, &error);
    ck_assert(parsed == !cases[_i].fault);
    ck_assert_double_eq(value, cases[_i].value);
    if (cases[_i].fault)
        ASSERT_CONTAINS(message_of(&error), cases[_i].fault);
}

#define ASSERT_SHOWN(call, wanted) ck_assert_msg(strcmp((call).text, wanted) == 0, "got %s", (call).text)

TEST(quantities_show_four_digits)
{
    ASSERT_SHOWN(time_text(1.25e-3), "1.250 ms");
    ASSERT_SHOWN(time_text(999.96e-6), "1.000 ms");
    ASSERT_SHOWN(size_text(16384), "16.38 kB");
    ASSERT_SHOWN(size_text(12), "12 B");
    ASSERT_SHOWN(count_text(-123456), "-123,456");
}
