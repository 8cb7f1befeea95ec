/* The more accelerators and layers a problem has, the fewer dimensions its layers get, so that the sizes of
 * the spaces stay within reach. Four layers on four accelerators are beyond it: 10^10 mappings at the least.
 * The bounds of exhaustive search are loose where flows or layers contend, which four accelerators cannot
 * afford: they get fixed designs, the faster half of the links, and only shortcuts for branches. */
#include "tests/mapping/search/small_problem.h"

#include "sim/base/random.h"
#include "sim/base/text.h"

#define PICK(random, items) ((items)[random_below((random), LENGTH(items))])

struct drawing {
    struct random random;
    int accelerator_count, layer_count;
    bool has_branches;
    text_builder text, summary;
    struct arena *arena;
};

#define WRITE(drawing, ...) text_printf(&(drawing)->text, (drawing)->arena, __VA_ARGS__)
#define NOTE(drawing, ...) text_printf(&(drawing)->summary, (drawing)->arena, __VA_ARGS__)

static const char *take_text(struct drawing *drawing)
{
    const char *text = text_finish(&drawing->text, drawing->arena);
    drawing->text = (text_builder){0};
    return text;
}

static void draw_accelerators(struct drawing *drawing)
{
    static const char *const fixed[] = {"slow", "fast", "tall", "deep"};
    static const char *const kinds[] = {"like", "unlike", "configurable"};
    WRITE(
        drawing,
        "designs = (\n  { name = \"slow\"; model = \"roofline\"; peak = \"8GFLOP/s\"; },\n"
        "  { name = \"fast\"; model = \"roofline\"; peak = \"20GFLOP/s\"; memory_bandwidth = \"16GB/s\"; },\n"
        "  { name = \"tall\"; model = \"systolic\"; rows = 16; columns = 1; lanes = 3; },\n"
        "  { name = \"deep\"; model = \"systolic\"; rows = 3; columns = 1; lanes = 16; }\n);\naccelerators = "
        "(\n");
    const int drawn = random_below(&drawing->random, LENGTH(kinds));
    const int kind = drawn == 2 && drawing->accelerator_count == 4 ? 1 : drawn;
    const int first = random_below(&drawing->random, LENGTH(fixed));
    for (int a = 0; a < drawing->accelerator_count; a++) {
        const int step =
            kind == 0 || a == 0 ? 0 : random_between(&drawing->random, a == 1, LENGTH(fixed) - 1);
        WRITE(drawing, "  { name = \"a%d\"; memory = \"1GB\"; designs = [\"%s\"]; },\n", a,
              kind == 2 ? "tall\", \"deep" : fixed[(first + step) % LENGTH(fixed)]);
    }
    WRITE(drawing, ");\n");
    NOTE(drawing, "%d %s", drawing->accelerator_count, kinds[kind]);
}

static void write_link(struct drawing *drawing, const char *from, int to, int megabytes_per_s, int latency_ns)
{
    WRITE(drawing, "  { ends = [\"%s\", \"a%d\"]; bandwidth = \"%dMB/s\"; latency = \"%dns\"; },\n", from, to,
          megabytes_per_s, latency_ns);
}

static int draw_megabytes_per_s(struct drawing *drawing)
{
    static const int rates[] = {30, 100, 300, 1000, 3000, 10000};
    const int drawn = random_below(&drawing->random, LENGTH(rates));
    return rates[drawn < 3 && drawing->accelerator_count == 4 ? drawn + 3 : drawn];
}

static void draw_links(struct drawing *drawing)
{
    enum { FULL, LINE, HOST_ONLY };
    static const char *const shapes[] = {"fully linked", "in a line", "linked through the host"};
    static const int latencies_ns[] = {100, 1000, 5000};
    const bool has_host = random_chance(&drawing->random, 0.5);
    const int shape = random_below(&drawing->random, has_host ? 3 : 2);
    const int rate = draw_megabytes_per_s(drawing);
    const int host_rate = shape == HOST_ONLY ? rate : draw_megabytes_per_s(drawing);
    const int latency_ns = PICK(&drawing->random, latencies_ns);
    WRITE(drawing, "%slinks = (\n", has_host ? "host = \"cpu\";\n" : "");
    for (int a = 0; a < drawing->accelerator_count; a++) {
        for (int b = 0; b < a; b++)
            if (shape == FULL || (shape == LINE && b + 1 == a))
                write_link(drawing, arena_printf(drawing->arena, "a%d", b), a, rate, latency_ns);
        if (has_host)
            write_link(drawing, "cpu", a, host_rate, latency_ns);
    }
    WRITE(drawing, ");\n");
    NOTE(drawing, ", %s at %d MB/s, %s", shapes[shape], rate, has_host ? "a host" : "no host");
}

enum family { FAMILY_VECTOR, FAMILY_BATCH, FAMILY_LINE, FAMILY_IMAGE };

static int draw_width(struct drawing *drawing, enum family family)
{
    static const int widths[] = {3, 8, 16, 24, 40, 64};
    return PICK(&drawing->random, widths) * (family == FAMILY_VECTOR ? 16 : family == FAMILY_BATCH ? 4 : 1);
}

/* Its result is called l<index>. */
static void draw_layer(struct drawing *drawing, enum family family, int index, const char *from, int width)
{
    const bool has_relu = random_chance(&drawing->random, 0.3);
    const int pad = random_below(&drawing->random, 2);
    WRITE(drawing, "  { name = \"%s%d\"; from = \"%s\"; out = %d; ", has_relu ? "m" : "l", index, from,
          width);
    if (family <= FAMILY_BATCH)
        WRITE(drawing, "op = \"linear\"; },\n");
    else
        WRITE(drawing, "op = \"conv\"; kernel = %d; pad = %d; },\n", 2 * pad + 1, pad);
    if (has_relu)
        WRITE(drawing, "  { name = \"l%d\"; op = \"relu\"; },\n", index);
}

/* Branches leave the trunk at `fork`: one of `main_count` layers, and one of a single layer or of none. */
static void draw_layers(struct drawing *drawing, enum family family)
{
    const int count = drawing->layer_count;
    const bool has_side =
        random_chance(&drawing->random, 0.75) && !(drawing->accelerator_count == 4 && drawing->has_branches);
    const bool is_sum = !has_side || random_chance(&drawing->random, 0.5);
    const int main_count = random_between(&drawing->random, 1, 2);
    const int fork = drawing->has_branches
                         ? random_between(&drawing->random, !has_side, count - main_count - has_side)
                         : count;
    const char *last = "x";
    const char *forked = last;
    int width = 0;
    int fork_width = 0;
    for (int l = 0; l < count; l++) {
        if (l == fork) {
            forked = last;
            fork_width = width;
        }
        const bool is_side = has_side && l == fork + main_count;
        const bool joins = l == fork + main_count + has_side - 1;
        if (!joins || !is_sum)
            width = draw_width(drawing, family);
        else if (!has_side)
            width = fork_width;
        draw_layer(drawing, family, l, is_side ? forked : last, width);
        if (joins)
            WRITE(drawing, "  { name = \"join\"; op = \"%s\"; from = [\"l%d\", \"%s\"]; },\n",
                  is_sum ? "add" : "concat", l - is_side,
                  is_side ? arena_printf(drawing->arena, "l%d", l) : forked);
        last = joins ? "join" : arena_printf(drawing->arena, "l%d", l);
    }
}

static void draw_workload(struct drawing *drawing)
{
    static const char *const names[] = {"linear", "batched linear", "1-D conv", "2-D conv"};
    static const enum family richest[][2] = {
        {FAMILY_IMAGE, FAMILY_IMAGE}, {FAMILY_IMAGE, FAMILY_VECTOR}, {FAMILY_VECTOR, FAMILY_VECTOR}};
    const int most = (int)richest[drawing->accelerator_count - 2][drawing->layer_count - 3];
    const enum family family = (enum family)(
        random_chance(&drawing->random, 0.6) ? most : random_between(&drawing->random, 0, most));
    static const char *const before[] = {"1", "12", "1", "1"};
    static const char *const after[] = {"", "", ", 96", ", 14, 10"};
    WRITE(drawing, "inputs = ( { name = \"x\"; shape = [%s, %d%s]; } );\nlayers = (\n", before[family],
          draw_width(drawing, family), after[family]);
    draw_layers(drawing, family);
    WRITE(drawing, ");\n");
    NOTE(drawing, "; %d %s layers %s", drawing->layer_count, names[family],
         drawing->has_branches ? "with branches" : "in a chain");
}

struct small_problem small_problem_draw(uint64_t seed, struct arena *arena)
{
    struct drawing drawing = {random_seeded(seed), .has_branches = seed % 2 == 1, .arena = arena};
    drawing.accelerator_count = random_between(&drawing.random, 2, 4);
    drawing.layer_count = random_between(&drawing.random, 3, 4);
    if (drawing.accelerator_count == 4)
        drawing.layer_count = 3;
    draw_accelerators(&drawing);
    draw_links(&drawing);
    struct small_problem problem = {take_text(&drawing)};
    draw_workload(&drawing);
    problem.workload = take_text(&drawing);
    problem.summary = text_finish(&drawing.summary, arena);
    problem.is_large = drawing.accelerator_count + drawing.layer_count == 7 && drawing.has_branches;
    return problem;
}
