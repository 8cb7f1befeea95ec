/* A mistaken command line is exit 2, with the remedy. */
#include "tests/support/program.h"

static const struct {
    const char *line, *message;
} mistakes[] = {
    {"", "marsim --help"},
    {"serch", "did you mean \"search\"?"},
    {"--verison", "did you mean \"--version\"?"},
    {"--version now", "write it alone"},
    {"-p f1 search", "a command must come first"},
    {"help simulat", "did you mean \"simulate\"?"},
    {"search -p f1 -w alexnet --sead 3", "did you mean \"--seed\"?"},
    {"search -p f1 -w alexnet --budge=3", "did you mean \"--budget\"?"}, /* getopt_long alone would take it */
    {"search -p f1 -w alexnet -x", "search has no option -x"},
    {"search -p f1 -w alexnet --tasks t.json", "search does not take --tasks"},
    {"search -p f1", "search needs -w; write marsim search -p PLATFORM -w WORKLOAD"},
    {"search -p f1 -w", "-w needs a value; write -w WORKLOAD"},
    {"search -p f1 -w alexnet -o --json", "-o needs a value"},
    {"search -p f1 -w alexnet --output=", "-o needs a value"},
    {"search -p f1 -w alexnet --json=yes", "--json takes no value"},
    {"search -p f1 -w alexnet -w vgg16", "as the jobs of a scenario, for -s"},
    {"search -p f1 -s two.cfg --dtype int8", "write dtype in each job"},
    {"search -p f1 -w alexnet --platform f1", "-p is given twice"},
    {"search -p f1 alexnet", "\"alexnet\" is one argument too many"},
    {"search -p f1 -w alexnet --seed -1", "a whole number from 0"},
    {"search -p f1 -w alexnet --seed 9223372036854775808", "to 9223372036854775807"},
    {"search -p f1 -w alexnet --budget 1e3", "a whole number from 1"},
    {"search -p f1 -w alexnet --batch 0", "a whole number from 1"},
    {"search -p f1 -w alexnet -j0", "from 1 to 1024"},
    {"search -p f1 -w alexnet --method marz", "did you mean \"mars\"?"},
    {"search -p f1 -w alexnet --train --objective throughput", "--objective does not go with --train"},
    {"reproduce --quick", "--quick does nothing without NAME"},
    {"replay -p f1 --detail step t.json", "did you mean \"steps\"?"},
    {"replay -p f1", "replay needs TASKS"},
    {"replay -p f1 one.json -- two.json", "\"two.json\" is one argument too many"},
    {"describe", "add -w WORKLOAD or -p PLATFORM"},
    {"describe -p f1 --batch 2", "--batch does nothing without -w"},
    {"describe -w alexnet --set link.latency=1us", "--set does nothing without -p"},
};

TEST_LOOP(a_mistake_is_named_with_its_remedy, LENGTH(mistakes))
{
    program_refuses(mistakes[_i].line, 2, mistakes[_i].message);
}
END_TEST

TEST(options_come_in_any_order_and_spelling)
{
    program_write_samples();
    const char *usual = program_text("replay -p duo.cfg send.json");
    ck_assert_str_eq(program_text("replay send.json --platform=duo.cfg"), usual);
    ck_assert_str_eq(program_text("replay -pduo.cfg -- send.json"), usual);
}
END_TEST
