/* The arena is a bump allocator over a chain of chunks, which double in size. A large item gets a chunk of
 * its own, behind the one in use. Under ASan, all memory that is not handed out is poisoned. */
#include "sim/base/arena.h"

#include <assert.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef UNDER_ASAN
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

enum {
    ALIGNMENT = alignof(max_align_t),
    FIRST_CHUNK_BYTES = 960,
    LARGEST_CHUNK_BYTES = 1 << 20,
    LARGE_ITEM_BYTES = LARGEST_CHUNK_BYTES / 4,
    MOST_KEPT_BYTES = 32 << 20,
};

struct arena_chunk {
    struct arena_chunk *previous;
    size_t capacity;
    size_t used;
    alignas(max_align_t) char bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("marsim: out of memory\n", stderr);
    _Exit(ERROR_SYSTEM);
}

static struct arena_chunk *new_chunk(size_t capacity, bool zeroed, struct arena_chunk *previous)
{
    size_t size = sizeof(struct arena_chunk) + capacity;
    struct arena_chunk *chunk = zeroed ? calloc(1, size) : malloc(size);
    if (!chunk)
        out_of_memory();
    *chunk = (struct arena_chunk){.previous = previous, .capacity = capacity};
    ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
    return chunk;
}

/* The padded size is never zero, so that even empty items have addresses of their own. */
static size_t padded(size_t size)
{
    return size ? (size + RED_ZONE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
}

static void *take(struct arena_chunk *chunk, size_t size)
{
    char *item = chunk->bytes + chunk->used;
    chunk->used += padded(size);
    ASAN_UNPOISON_MEMORY_REGION(item, size);
    return item;
}

static void *allocate_in_new_chunk(struct arena *arena, size_t size)
{
    if (size >= LARGE_ITEM_BYTES) {
        /* calloc leaves pages untouched until they are used. */
        struct arena_chunk **where = arena->chunk ? &arena->chunk->previous : &arena->chunk;
        *where = new_chunk(padded(size), true, *where);
        return take(*where, size);
    }
    size_t capacity = arena->chunk ? 2 * arena->chunk->capacity : FIRST_CHUNK_BYTES;
    if (capacity > LARGEST_CHUNK_BYTES)
        capacity = LARGEST_CHUNK_BYTES;
    if (capacity < padded(size))
        capacity = 2 * padded(size);
    arena->chunk = new_chunk(capacity, false, arena->chunk);
    return memset(take(arena->chunk, size), 0, size);
}

void *arena_allocate(struct arena *arena, int64_t count, size_t item_size)
{
    assert(count >= 0);
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 4)
        out_of_memory();
    struct arena_chunk *chunk = arena->chunk;
    if (!chunk || padded(size) > chunk->capacity - chunk->used)
        return allocate_in_new_chunk(arena, size);
    return memset(take(chunk, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *items, int64_t count, size_t item_size)
{
    void *copy = arena_allocate(arena, count, item_size);
    if (count > 0)
        memcpy(copy, items, (size_t)count * item_size);
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, 1, strlen(text) + 1);
}

/* Most texts are short, and fit the local buffer. Only a longer one is formatted twice. */
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, format, again);
    va_end(again);
    if (length < 0)
        out_of_memory();
    if ((size_t)length < sizeof start)
        return arena_copy(arena, start, length + 1, 1);
    char *text = arena_allocate(arena, (int64_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* Several chunks are replaced by a single large one, so that a loop soon stops calling malloc. */
void arena_clear(struct arena *arena)
{
    struct arena_chunk *chunk = arena->chunk;
    if (!chunk)
        return;
    if (!chunk->previous) {
        ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->used);
        chunk->used = 0;
        return;
    }
    size_t total = 0;
    for (; chunk; chunk = chunk->previous)
        total += chunk->capacity;
    arena_free(arena);
    arena->chunk = new_chunk(total < MOST_KEPT_BYTES ? total : MOST_KEPT_BYTES, false, NULL);
}

void arena_free(struct arena *arena)
{
    /* The arena may itself live in one of its chunks. */
    struct arena_chunk *chunk = arena->chunk;
    arena->chunk = NULL;
    while (chunk) {
        struct arena_chunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}
