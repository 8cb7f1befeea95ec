/* Adds each sender's flow to the load, which then gives the time of the busiest link. */
#include "mapping/estimate/probe.h"

#include "sim/base/number.h"

double probe_s_per_byte(struct load *load, const struct shift *shifts, int shift_count, int64_t bytes)
{
    for (const struct shift *shift = shifts; shift < shifts + shift_count; shift++) {
        const int_list order = shift->order;
        for (int from = shift->first; from < shift->first + shift->count; from++) {
            const int64_t to = shift->wraps
                                   ? (from + shift->distance) % order.count
                                   : max_int64(0, min_int64(from + shift->distance, order.count - 1));
            load_add(load, order.items[from], order.items[to], bytes / shift_count);
        }
    }
    return load_drain_s(load) / (double)bytes;
}
