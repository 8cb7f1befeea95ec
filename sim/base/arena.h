/* An arena allocates objects that are all freed together. Its memory is zeroed and aligned for any type.
 * Allocation never returns NULL: if memory runs out, the process says so and exits with ERROR_SYSTEM. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "sim/base/error.h"

/* GCC and Clang announce AddressSanitizer in different ways. */
#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UNDER_ASAN
#endif
#endif

struct arena_chunk;

/* A zeroed arena is ready for use. */
struct arena {
    struct arena_chunk *chunk;
};

void *arena_allocate(struct arena *arena, int64_t count, size_t item_size)
    __attribute__((malloc, returns_nonnull));
void *arena_copy(struct arena *arena, const void *items, int64_t count, size_t item_size)
    __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3)
    __attribute__((returns_nonnull));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0)
    __attribute__((returns_nonnull));

/* Frees every allocation, but keeps the memory for later ones. Use it for scratch work in a loop. */
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

#define NEW(arena, type) ((type *)arena_allocate((arena), 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_allocate((arena), (count), sizeof(type)))
#define COPY_ARRAY(arena, type, items, count) ((type *)arena_copy((arena), (items), (count), sizeof(type)))
