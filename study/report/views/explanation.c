/* The text gives shares and the two best link classes; the JSON gives seconds and every class tried. */
#include "study/report/views/explanation.h"

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"

enum { NAME_WIDTH = 14 };

/* Less would be printed as 0.0%. */
#define LEAST_GAIN 0.0005

static void add_path(struct grid *summary, const struct explanation *explanation)
{
    struct arena *arena = summary->page->arena;
    if (!explanation->has_path) {
        GRID_ROW(summary, "Critical path", "left out",
                 arena_printf(arena, "over %s tasks ran", count_text(MOST_EXPLAINED_RUNS).text));
        return;
    }
    const struct critical_path *path = &explanation->path;
    const double latency_s = explanation->latency_s;
    const char *delay = path->delay_s > 0
                            ? arena_printf(arena, ", %s delay", text_percent(path->delay_s, latency_s, arena))
                            : "";
    GRID_ROW(summary, "Critical path", text_percent(path->compute_s, latency_s, arena),
             arena_printf(arena, "compute, %s transfer, %s contention%s",
                          text_percent(path->transfer_s, latency_s, arena),
                          text_percent(path->contention_s, latency_s, arena), delay));
}

static double gain_of(const struct explanation *explanation, const struct doubling *doubling)
{
    return explanation->latency_s > 0 ? 1 - doubling->latency_s / explanation->latency_s : 0;
}

static void add_doubling(struct grid *summary, const struct explanation *explanation)
{
    struct arena *arena = summary->page->arena;
    const struct doubling *best = explanation->doublings.items;
    if (gain_of(explanation, best) < LEAST_GAIN) {
        GRID_ROW(summary, "Faster links", "no gain", "from twice the bandwidth in any one class");
        return;
    }
    const char *remark = arena_printf(arena, "less time at twice the bandwidth in class %s",
                                      text_clip(best->class_name, NAME_WIDTH, arena));
    if (explanation->doublings.count > 1 && gain_of(explanation, best + 1) >= LEAST_GAIN)
        remark = arena_printf(arena, "%s; %s in %s", remark,
                              text_percent(gain_of(explanation, best + 1), 1, arena),
                              text_clip(best[1].class_name, NAME_WIDTH, arena));
    GRID_ROW(summary, "Faster links", text_percent(gain_of(explanation, best), 1, arena), remark);
}

static void add_energy(struct grid *summary, const struct energy *energy)
{
    struct arena *arena = summary->page->arena;
    GRID_ROW(summary, "Energy", quantity_text(QUANTITY_ENERGY, energy->total_j).text,
             arena_printf(arena, "%s computing, %s idle, %s in links",
                          text_percent(energy->compute_j, energy->total_j, arena),
                          text_percent(energy->idle_j, energy->total_j, arena),
                          text_percent(energy->link_j, energy->total_j, arena)));
}

void summary_add_explanation(struct grid *summary, const struct explanation *explanation)
{
    if (!explanation)
        return;
    add_path(summary, explanation);
    if (explanation->doublings.count > 0)
        add_doubling(summary, explanation);
    if (explanation->energy.is_known)
        add_energy(summary, &explanation->energy);
}

void record_critical_path(struct record entry, const struct critical_path *path)
{
    record_real(entry, "compute_s", path->compute_s);
    record_real(entry, "transfer_s", path->transfer_s);
    record_real(entry, "contention_s", path->contention_s);
    record_real(entry, "delay_s", path->delay_s);
}

static void record_energy(struct record entry, const struct energy *energy)
{
    record_real(entry, "total_j", energy->total_j);
    record_real(entry, "compute_j", energy->compute_j);
    record_real(entry, "idle_j", energy->idle_j);
    record_real(entry, "link_j", energy->link_j);
}

void record_explanation(struct record root, const struct explanation *explanation)
{
    if (!explanation)
        return;
    if (explanation->has_path)
        record_critical_path(record_object(root, "critical_path"), &explanation->path);
    else
        record_text(root, "critical_path", NULL);
    struct record doublings = record_array(root, "doublings");
    EACH (doubling, explanation->doublings) {
        struct record entry = record_object(doublings, NULL);
        record_text(entry, "class", doubling->class_name);
        record_real(entry, "latency_s", doubling->latency_s);
        record_real(entry, "gain", gain_of(explanation, doubling));
    }
    if (explanation->energy.is_known)
        record_energy(record_object(root, "energy"), &explanation->energy);
}
