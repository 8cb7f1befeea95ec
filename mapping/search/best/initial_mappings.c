/* A drafting job's message has its count of evaluations and its drafts. A draft is its designs, and for each
 * unit a choice and the number of a shortlist; where a number is new, the shortlist follows. */
#include "mapping/search/best/initial_mappings.h"

#include <assert.h>

#include "sim/base/workers.h"

static void pack_ranking(byte_list *bytes, const struct shortlist *shortlist, struct arena *arena)
{
    pack_number(bytes, shortlist->ranked.count, arena);
    EACH (packed, shortlist->ranked) {
        pack_number(bytes, packed->is_on_menu, arena);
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
        packed->is_on_menu = unpack_number(cursor) != 0;
        packed->size = (int)unpack_number(cursor);
        packed->bytes = *cursor;
        *cursor += packed->size;
    }
    return shortlist;
}

static void pack_draft(byte_list *bytes, const struct search *search, const struct draft *draft,
                       struct table *sent, struct arena *arena)
{
    for (int a = 0; a < search->platform->accelerator_count; a++)
        pack_number(bytes, draft->candidate.designs[a], arena);
    description words = {0};
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        pack_choice(bytes, search->estimator, draft->candidate.choices[unit], arena);
        const int64_t sent_before = sent->count;
        describe_word(&words, (intptr_t)draft->shortlists[unit], arena);
        const int number = identify(sent, &words, arena);
        pack_number(bytes, number, arena);
        if (number == sent_before)
            pack_ranking(bytes, draft->shortlists[unit], arena);
    }
}

typedef LIST(const struct shortlist *) shortlist_list;

static struct draft unpack_draft(const uint8_t **cursor, const struct search *search,
                                 shortlist_list *received)
{
    const int unit_count = search->graph->units.count;
    const struct draft draft = {{NEW_ARRAY(search->arena, const struct choice *, unit_count),
                                 NEW_ARRAY(search->arena, int, search->platform->accelerator_count)},
                                NEW_ARRAY(search->arena, const struct shortlist *, unit_count)};
    for (int a = 0; a < search->platform->accelerator_count; a++)
        draft.candidate.designs[a] = (int)unpack_number(cursor);
    struct arena scratch = {0};
    for (int unit = 0; unit < unit_count; unit++) {
        draft.candidate.choices[unit] = unpack_choice(cursor, search->estimator, unit, &scratch);
        const int64_t number = unpack_number(cursor);
        if (number >= received->count) {
            const struct shortlist *shortlist = unpack_ranking(cursor, search->arena);
            PUSH(search->arena, received, shortlist);
        }
        assert(received->items);
        draft.shortlists[unit] = received->items[number];
    }
    arena_free(&scratch);
    return draft;
}

/* The worker's own copy of the judge reports to nobody, and leaves the budget to the parent's. */
static bool draft_and_pack(void *context, int job, struct message *message, struct arena *arena,
                           struct error *error)
{
    (void)error;
    const struct drafting *drafting = context;
    const struct search *search = drafting->search;
    struct search_options *options = COPY_ARRAY(search->arena, struct search_options, search->options, 1);
    options->monitor.report = NULL;
    search->judge->options = options;
    search->judge->result->evaluations = 0;
    const draft_list drafts = drafting->run(drafting->context, job);

    byte_list bytes = {0};
    struct table sent = {0};
    pack_number(&bytes, search->judge->result->evaluations, arena);
    pack_number(&bytes, drafts.count, arena);
    EACH (draft, drafts)
        pack_draft(&bytes, search, draft, &sent, arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

static void unpack_job(const struct search *search, struct message message, draft_list *drafts)
{
    const uint8_t *cursor = message.bytes;
    for (int64_t left = unpack_number(&cursor); left > 0; left--)
        judge_count(search->judge, !judge_is_done(search->judge));
    shortlist_list received = {0};
    for (int64_t left = unpack_number(&cursor); left > 0; left--) {
        const struct draft draft = unpack_draft(&cursor, search, &received);
        PUSH(search->arena, drafts, draft);
    }
}

/* The batch has no monitor, since an interrupted job ends by itself, with what it has. */
bool drafting_run(const struct drafting *drafting, draft_list *drafts, struct error *error)
{
    const struct search *search = drafting->search;
    struct drafting context = *drafting;
    const struct worker_batch batch = {drafting->job_count, search->options->worker_count, &context,
                                       draft_and_pack};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int job = 0; results && job < drafting->job_count; job++)
        unpack_job(search, results[job].message, drafts);
    return results != NULL;
}

struct preparation {
    const struct search *search;
    struct shortlister *shortlister;
    int_list pool;
    pricing_list pricings;
    int_list units; /* by job: the first of a kind */
};

static bool shortlist_and_pack(void *context, int job, struct message *message, struct arena *arena,
                               struct error *error)
{
    (void)error;
    const struct preparation *preparation = context;
    byte_list bytes = {0};
    EACH (pricing, preparation->pricings)
        pack_ranking(
            &bytes,
            shortlist_of(preparation->shortlister, preparation->units.items[job], preparation->pool, pricing),
            arena);
    *message = (struct message){bytes.items, bytes.count};
    return true;
}

static int_list first_of_each_kind(const struct unit_graph *graph, struct arena *arena)
{
    struct table kinds = {0};
    description words = {0};
    int_list units = {0};
    for (int unit = 0; unit < graph->units.count; unit++) {
        describe_word(&words, graph->units.items[unit].kind, arena);
        if (identify(&kinds, &words, arena) == units.count)
            PUSH(arena, &units, unit);
    }
    return units;
}

bool drafting_prepare(const struct search *search, struct shortlister *shortlister, int_list pool,
                      pricing_list pricings, struct error *error)
{
    if (search->options->worker_count <= 1)
        return true;
    struct preparation preparation = {search, shortlister, pool, pricings,
                                      first_of_each_kind(search->graph, search->arena)};
    const struct worker_batch batch = {preparation.units.count, search->options->worker_count, &preparation,
                                       shortlist_and_pack, .monitor = search->options->monitor};
    const struct worker_result *results = workers_run(&batch, search->arena, error);
    for (int job = 0; results && job < batch.item_count; job++) {
        const uint8_t *cursor = results[job].message.bytes;
        for (int p = 0; results[job].done && p < pricings.count; p++)
            shortlister_adopt(shortlister, preparation.units.items[job], pool, &pricings.items[p],
                              unpack_ranking(&cursor, search->arena));
    }
    return results != NULL;
}
