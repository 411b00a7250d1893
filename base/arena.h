/* Memory that is freed all at once. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

/* Starts as {0}. */
typedef struct {
    struct ArenaChunk *chunk;
} Arena;

/* Zeroed memory for `count` items, aligned for any type; NULL when there is none. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
/* A copy of the bytes with a NUL after them; NULL when there is no memory. */
void *arena_copy(Arena *arena, const void *bytes, size_t length);
/* NULL when there is no memory. */
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* NULL also if either part is, so that a run of calls needs one check. */
char *path_join(Arena *arena, const char *folder, const char *rest);
/* Leaves the arena as {0}. */
void arena_free(Arena *arena);

#endif
