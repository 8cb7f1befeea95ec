/* Checks a collective that is made of carriers. Each member must take part in enough of them to move its
 * share. That the right members meet in each is not proved. */
#include "mapping/check/checker.h"

/* A member of a routed collective has its own tokens to send or get back, once for each expert that they
 * pick. */
static int64_t least_bytes(const struct checker *checker, const struct origin *origin)
{
    if (!origin->is_routed)
        return origin->whole->bytes;
    const struct layer *layer = &checker->workload->layers.items[origin->layer];
    const int experts = layer_picked_dimension(layer);
    return experts == NONE
               ? INT64_MAX
               : origin->whole->bytes / origin->whole->member_count * layer->dimensions[experts].picks;
}

bool check_carriers(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    struct table carried = {0}; /* the members that have been in a carrier of enough bytes */
    for (int carrier = task - 1; carrier >= 0 && origin_of(checker, carrier)->kind == ORIGIN_CARRIER;
         carrier--) {
        const struct collective *part = collective_of(checker, carrier);
        if (!part || !precedes(checker, carrier, task))
            return reject(checker, task, "does not wait for its carriers");
        const bool suffices = part->bytes >= least_bytes(checker, origin) &&
                              (!origin->is_routed || part->kind == COLLECTIVE_ALL_TO_ALL);
        for (int m = 0; suffices && m < part->member_count; m++)
            table_add(&carried, &checker->scratch, &part->members[m], sizeof(int));
    }
    for (int m = 0; m < origin->whole->member_count; m++)
        if (table_get(&carried, &origin->whole->members[m], sizeof(int)) == NONE)
            return reject(checker, task, "has a member whose bytes no carrier moves");
    return true;
}
