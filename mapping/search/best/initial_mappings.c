/* Packs what workers send back. A message has a count of estimates, and then the mappings. Each has its
 * designs, and for each unit a choice and a shortlist's number. If that is new, the shortlist follows. */
#include "mapping/search/best/initial_mappings.h"

#include <assert.h>

#include "sim/base/workers.h"

static void pack_ranking(byte_list *bytes, const struct shortlist *shortlist, struct arena *arena)
{
    pack_number(bytes, shortlist->ranked.count, arena);
    EACH (packed, shortlist->ranked) {
        pack_number(bytes, packed->is_option, arena);
        pack_number(bytes, packed->size, arena);
        for (int b = 0; b < packed->size; b++)
            PUSH(arena, bytes, packed->bytes[b]);
    }
}

static const struct shortlist *unpack_ranking(const uint8_t **cursor, struct arena *arena)
{
    struct shortlist *shortlist = NEW(arena, struct shortlist);
    shortlist->ranked.count = shortlist->ranked.capacity = (int)unpack_number(cursor);
    shortlist->ranked.items = NEW_ARRAY(arena, struct packed_choice, shortlist->ranked.count);
    EACH (packed, shortlist->ranked) {
        packed->is_option = unpack_number(cursor) != 0;
        packed->size = (int)unpack_number(cursor);
        packed->bytes = *cursor;
        *cursor += packed->size;
    }
    return shortlist;
}

static void pack_solution(byte_list *bytes, const struct search *search, const struct solution *solution,
                          struct table *sent, struct arena *arena)
{
    for (int a = 0; a < search->platform->accelerator_count; a++)
        pack_number(bytes, solution->selection.designs[a], arena);
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        pack_choice(bytes, search->estimator, solution->selection.choices[unit], arena);
        const int64_t sent_before = sent->count;
        const int number = IDENTIFY(sent, arena, (intptr_t)solution->shortlists[unit]);
        pack_number(bytes, number, arena);
        if (number == sent_before)
            pack_ranking(bytes, solution->shortlists[unit], arena);
    }
}

typedef LIST(const struct shortlist *) shortlist_list;

static struct solution unpack_solution(const uint8_t **cursor, const struct search *search,
                                       shortlist_list *received)
{
    const int unit_count = search->graph->units.count;
    const struct solution solution = {selection_create(search->estimator, search->arena),
                                      NEW_ARRAY(search->arena, const struct shortlist *, unit_count)};
    for (int a = 0; a < search->platform->accelerator_count; a++)
        solution.selection.designs[a] = (int)unpack_number(cursor);
    struct arena scratch = {0};
    for (int unit = 0; unit < unit_count; unit++) {
        solution.selection.choices[unit] = unpack_choice(cursor, search->estimator, unit, &scratch);
        const int64_t number = unpack_number(cursor);
        if (number >= received->count) {
            const struct shortlist *shortlist = unpack_ranking(cursor, search->arena);
            PUSH(search->arena, received, shortlist);
        }
        assert(received->items);
        solution.shortlists[unit] = received->items[number];
    }
    arena_free(&scratch);
    return solution;
}

static bool solve_and_pack(void *context, int item, struct message *message, struct arena *arena,
                           struct error *error)
{
    (void)error;
    const struct initial_batch *initial = context;
    const struct search *search = initial->search;
    int estimate_count = 0;
    const solution_list initial_mappings = initial->run(initial->context, item, &estimate_count);

    byte_list bytes = {0};
    struct table sent = {0};
    pack_number(&bytes, estimate_count, arena);
    pack_number(&bytes, initial_mappings.count, arena);
    EACH (solution, initial_mappings)
        pack_solution(&bytes, search, solution, &sent, arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

static void unpack_item(const struct search *search, struct message message, solution_list *initial_mappings)
{
    const uint8_t *cursor = message.bytes;
    for (int64_t left = unpack_number(&cursor); left > 0; left--)
        evaluator_count(search->evaluator, !evaluator_is_done(search->evaluator));
    shortlist_list received = {0};
    for (int64_t left = unpack_number(&cursor); left > 0; left--) {
        const struct solution solution = unpack_solution(&cursor, search, &received);
        PUSH(search->arena, initial_mappings, solution);
    }
}

/* The batch has no monitor, since an interrupted worker stops by itself and sends what it has. */
bool initial_mappings_make(const struct initial_batch *initial, solution_list *initial_mappings,
                           struct error *error)
{
    const struct search *search = initial->search;
    struct initial_batch context = *initial;
    const struct worker_batch batch = {initial->item_count, search->options->worker_count, &context,
                                       solve_and_pack};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int item = 0; results && item < initial->item_count; item++)
        unpack_item(search, results[item].message, initial_mappings);
    return results != NULL;
}

struct preparation {
    const struct search *search;
    struct shortlister *shortlister;
    int_list pool;
    pricing_list pricings;
    int_list units; /* by work item: the first unit of a kind */
};

static bool shortlist_and_pack(void *context, int item, struct message *message, struct arena *arena,
                               struct error *error)
{
    (void)error;
    const struct preparation *preparation = context;
    byte_list bytes = {0};
    EACH (pricing, preparation->pricings)
        pack_ranking(&bytes,
                     shortlist_of(preparation->shortlister, preparation->units.items[item], preparation->pool,
                                  pricing),
                     arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

bool shortlists_prepare(const struct search *search, struct shortlister *shortlister, int_list pool,
                        pricing_list pricings, struct error *error)
{
    if (search->options->worker_count <= 1)
        return true;
    struct preparation preparation = {search, shortlister, pool, pricings};
    /* Kinds are numbered in the order in which they first appear. */
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (search->graph->units.items[unit].kind == preparation.units.count)
            PUSH(search->arena, &preparation.units, unit);
    const struct worker_batch batch = {preparation.units.count, search->options->worker_count, &preparation,
                                       shortlist_and_pack, .monitor = search->options->monitor};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int item = 0; results && item < batch.item_count; item++) {
        const uint8_t *cursor = results[item].message.bytes;
        for (int p = 0; results[item].done && p < pricings.count; p++)
            shortlister_adopt(shortlister, preparation.units.items[item], pool, &pricings.items[p],
                              unpack_ranking(&cursor, search->arena));
    }
    return results != NULL;
}
