/* A point has one answer, which each better one overwrites, so memory does not grow with the offers. */
#include "study/sweep/line.h"

static bool beats(const struct sweep *sweep, int point, const struct sweep_answer *one,
                  const struct sweep_answer *other)
{
    const int order = sweep_compare(sweep, &one->summary, &other->summary);
    if (order != 0)
        return order < 0;
    return one->source == point || (other->source != point && one->source < other->source);
}

/* Returns whether the answer is the point's best so far. Its list of jobs is copied, but not its texts. */
static bool keep_if_best(struct sweep *sweep, int point, const struct sweep_answer *answer,
                         struct arena *arena)
{
    if (!sweep->answers[point])
        sweep->answers[point] = NEW(arena, struct sweep_answer);
    else if (!beats(sweep, point, answer, sweep->answers[point]))
        return false;
    struct sweep_answer kept = *answer;
    kept.summary.jobs = sweep->answers[point]->summary.jobs;
    kept.summary.jobs.count = 0;
    EACH (job, answer->summary.jobs)
        PUSH(arena, &kept.summary.jobs, *job);
    *sweep->answers[point] = kept;
    return true;
}

static bool may_offer(const struct sweep *sweep, const struct sweep_answer *own, int point)
{
    const int axis = sweep_find_axis(sweep, METHOD_AXIS);
    return axis != NONE && own->summary.mapping_text && point != own->source && point < sweep->point_count &&
           sweep_position(sweep, point, axis) == sweep_position(sweep, own->source, axis);
}

/* An offer has the mapping and the jobs' names of `own`, the result whose line it is on. */
static bool read_offer(const struct sweep *sweep, const struct sweep_answer *own, const json_t *object,
                       struct sweep_answer *offer, int *point, struct arena *arena)
{
    struct summary *summary = &offer->summary;
    if (!summary_read(object, summary, point, arena) || !may_offer(sweep, own, *point) ||
        summary->jobs.count != own->summary.jobs.count)
        return false;
    for (int job = 0; job < summary->jobs.count; job++)
        summary->jobs.items[job].name = own->summary.jobs.items[job].name;
    summary->mapping_text = own->summary.mapping_text;
    offer->source = own->source;
    return sweep_can_rank(sweep, summary);
}

static bool take_offers(struct sweep *sweep, const struct sweep_answer *own, json_t *line,
                        struct arena *arena)
{
    const json_t *offers = json_object_get(line, OFFERS_KEY);
    json_t *kept = json_array();
    struct arena scratch = {0};
    bool are_sound = !offers || json_is_array(offers);
    for (size_t i = 0; are_sound && i < json_array_size(offers); i++) {
        struct sweep_answer offer;
        int point = NONE;
        are_sound = read_offer(sweep, own, json_array_get(offers, i), &offer, &point, &scratch);
        if (are_sound && keep_if_best(sweep, point, &offer, arena))
            json_array_append(kept, json_array_get(offers, i));
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    json_object_del(line, OFFERS_KEY);
    if (json_array_size(kept) > 0)
        json_object_set(line, OFFERS_KEY, kept);
    json_decref(kept);
    return are_sound;
}

bool sweep_take_line(struct sweep *sweep, struct sweep_shard shard, json_t *line, struct place place,
                     struct arena *arena, struct error *error)
{
    struct sweep_answer own;
    if (!summary_read(line, &own.summary, &own.source, arena) || own.source >= sweep->point_count ||
        sweep_shard_of(own.source, shard.count) != shard.number || sweep->points[own.source] ||
        !basis_add_json(&sweep->basis, json_object_get(line, BASIS_KEY), arena))
        return FAIL_AT(
            error, place,
            "this line is damaged, repeated or of another shard; delete it, and run the sweep again");
    keep_if_best(sweep, own.source, &own, arena);
    sweep->points[own.source] = &sweep->answers[own.source]->summary;
    return take_offers(sweep, &own, line, arena) ||
           FAIL_AT(error, place,
                   "an offer on this line is damaged, or is not for another point of the same method; delete "
                   "the line, and run the sweep again");
}
