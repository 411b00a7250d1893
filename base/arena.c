/* Memory that is freed all at once: a list of chunks, filled from the newest. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 16384, ALIGNMENT = alignof(max_align_t) };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t used, capacity;
    alignas(ALIGNMENT) char bytes[];
} ArenaChunk;

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    if (size > 0 && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    ArenaChunk *chunk = arena->chunk;
    if (!chunk || bytes > chunk->capacity - chunk->used) {
        size_t capacity = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk)
            return NULL;
        chunk->previous = arena->chunk;
        chunk->capacity = capacity;
        arena->chunk = chunk;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    if (copy && length > 0)
        memcpy(copy, bytes, length);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *copy = arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

char *path_join(Arena *arena, const char *folder, const char *rest) {
    return folder && rest ? arena_printf(arena, "%s/%s", folder, rest) : NULL;
}

void arena_free(Arena *arena) {
    while (arena->chunk) {
        ArenaChunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
}
