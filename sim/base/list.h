/* Growable arrays that live in an arena. Growth moves the items, so keep indices, not pointers.
 *
 *     LIST(int) primes = {0};
 *     PUSH(arena, &primes, 2);
 *     EACH (prime, primes)
 *         sum += *prime;
 */
#pragma once

#include "sim/base/arena.h"

#define LIST(type)    \
    struct {          \
        type *items;  \
        int count;    \
        int capacity; \
    }

typedef LIST(int) int_list;

enum { NONE = -1 }; /* no such index */

/* Returns the first index at which `item` stands, or NONE. */
int int_list_find(int_list list, int item);
bool int_lists_equal(int_list a, int_list b);
bool int_list_starts_with(int_list list, int_list start);
int_list int_list_copy(int_list list, struct arena *arena);

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *list_reserve(struct arena *arena, void *items, int count, int *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* `list` is evaluated more than once, and the item must not read or change the list. */
#define PUSH(arena, list, ...)                                                              \
    ((list)->items = list_reserve((arena), (list)->items, (list)->count, &(list)->capacity, \
                                  sizeof(__typeof__(*(list)->items))),                      \
     (void)((list)->items[(list)->count++] = __VA_ARGS__))

/* Gives an empty list room for `size` items, where growing it step by step would cost too much. */
#define RESERVE(arena, list, size) \
    ((list)->capacity = (size),    \
     (void)((list)->items = arena_allocate((arena), (list)->capacity, sizeof(__typeof__(*(list)->items)))))

/* Loops over anything that has `items` and `count`. `item` points at each element in turn. */
#define EACH(item, list)                                 \
    for (__typeof__(*(list).items) *item = (list).items; \
         (list).count > 0 && item < (list).items + (list).count; item++)

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
