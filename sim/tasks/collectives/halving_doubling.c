/* Recursive halving and doubling, after Rabenseifner. The players, a power of two of the members, swap half
 * of what they hold with the player 1, 2, 4, ... places away, and then gather in the reverse order. So the
 * largest messages go between the closest.
 *
 * Each member beyond the power of two is the guest of the player listed before it, among the first: it hands
 * over its data at the start and gets its result at the end. */
#include "sim/base/number.h"
#include "sim/tasks/collectives/script.h"

struct game {
    const struct collective *collective;
    struct script *script;
    int players, guests;
    /* With the buffer halved down to m parts, player p holds held_bytes[m + p mod m]. */
    int64_t *held_bytes;
    int *last_received; /* by player: a stream, or NONE */
};

static int member_of(const struct game *game, int player)
{
    return player + (int)min_int64(player, game->guests);
}

/* The pieces of the members from `first` up to `end`. */
static int64_t pieces_bytes(const struct collective *collective, int first, int end)
{
    return even_cut(collective->bytes, collective->member_count, end) -
           even_cut(collective->bytes, collective->member_count, first);
}

/* An all-reduce may cut the buffer as it likes. In the other kinds a player holds its guest's piece too. */
static void cut_buffer(struct game *game)
{
    const struct collective *collective = game->collective;
    int64_t *held = game->held_bytes = NEW_ARRAY(game->script->arena, int64_t, 2 * (int64_t)game->players);
    for (int player = 0; player < game->players; player++)
        held[game->players + player] =
            collective->kind == COLLECTIVE_ALL_REDUCE
                ? even_part(collective->bytes, game->players, player)
                : pieces_bytes(collective, member_of(game, player), member_of(game, player + 1));
    for (int parts = game->players / 2; parts > 1; parts /= 2)
        for (int part = 0; part < parts; part++)
            held[parts + part] = held[2 * parts + part] + held[3 * parts + part];
}

static int add_message(const struct game *game, int from, int to, int64_t bytes)
{
    return script_add_stream(game->script, (struct stream){from, to, 1, bytes, .pieces = 1});
}

static void wait_for_player(const struct game *game, int player)
{
    if (game->last_received[player] != NONE)
        script_wait(game->script, game->last_received[player], 1, 0);
}

/* A swap starts when both players have their last message. */
static void add_swaps(const struct game *game, int distance, bool halving)
{
    const int first = game->script->streams.count;
    const int parts = 2 * distance;
    for (int player = 0; player < game->players; player++) {
        const int partner = player ^ distance;
        add_message(game, member_of(game, player), member_of(game, partner),
                    game->held_bytes[parts + (halving ? partner : player) % parts]);
        wait_for_player(game, player);
        wait_for_player(game, partner);
    }
    for (int player = 0; player < game->players; player++)
        game->last_received[player] = first + (player ^ distance);
}

static void add_arrivals(const struct game *game)
{
    const struct collective *collective = game->collective;
    for (int player = 0; player < game->players; player++)
        game->last_received[player] = NONE;
    for (int player = 0; player < game->guests; player++) {
        const int guest = member_of(game, player) + 1;
        const int64_t bytes = collective->kind == COLLECTIVE_ALL_GATHER
                                  ? pieces_bytes(collective, guest, guest + 1)
                                  : collective->bytes;
        game->last_received[player] = add_message(game, guest, guest - 1, bytes);
    }
}

static void add_departures(const struct game *game)
{
    const struct collective *collective = game->collective;
    for (int player = 0; player < game->guests; player++) {
        const int guest = member_of(game, player) + 1;
        const int64_t own_bytes = pieces_bytes(collective, guest, guest + 1);
        int64_t bytes = collective->bytes;
        if (collective->kind != COLLECTIVE_ALL_REDUCE)
            bytes = collective->kind == COLLECTIVE_REDUCE_SCATTER ? own_bytes : bytes - own_bytes;
        add_message(game, guest - 1, guest, bytes);
        wait_for_player(game, player);
    }
}

void describe_halving_doubling(const struct collective *collective, struct script *script)
{
    struct game game = {collective, script, .players = 1};
    while (2 * game.players <= collective->member_count)
        game.players *= 2;
    game.guests = collective->member_count - game.players;
    game.last_received = NEW_ARRAY(script->arena, int, game.players);
    cut_buffer(&game);
    add_arrivals(&game);
    if (collective->kind != COLLECTIVE_ALL_GATHER)
        for (int distance = 1; distance < game.players; distance *= 2)
            add_swaps(&game, distance, true);
    if (collective->kind != COLLECTIVE_REDUCE_SCATTER)
        for (int distance = game.players / 2; distance >= 1; distance /= 2)
            add_swaps(&game, distance, false);
    add_departures(&game);
}
