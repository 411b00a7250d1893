/* Limits the time and memory spent on untrusted input, and provides lists and hash tables that
 * count against the limit.
 *
 * Everything is allocated from an arena, so a failure needs no cleanup: it longjmps to work_run,
 * and the code in between handles no errors. */
#ifndef GRAMMAR_WORK_LIMIT_H
#define GRAMMAR_WORK_LIMIT_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum { WORK_DONE, WORK_REFUSED, WORK_EXHAUSTED, WORK_NO_MEMORY } WorkLimitOutcome;

typedef struct {
    Arena *arena;
    int64_t steps; /* remaining; allocating 16 bytes costs one step */
    Error problem; /* after WORK_REFUSED */
    WorkLimitOutcome outcome;
    jmp_buf escape;
} WorkLimit;

WorkLimitOutcome work_run(WorkLimit *limit, void (*work)(void *context), void *context);

/* The rest may be called only from within `work`. */

noreturn void work_stop(WorkLimit *limit, WorkLimitOutcome outcome);
#define work_refuse(limit, ...)                                                                    \
    (error_set(&(limit)->problem, __VA_ARGS__), work_stop(limit, WORK_REFUSED))

void work_spend(WorkLimit *limit, size_t steps);
/* Zeroed. */
void *work_alloc(WorkLimit *limit, size_t count, size_t size);
/* With a NUL after the bytes. */
void *work_copy(WorkLimit *limit, const void *bytes, size_t length);
char *work_printf(WorkLimit *limit, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A growing array that starts as {0}. A copy of it shares the items: before adding to the copy,
 * set its capacity to 0. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        __typeof__(Type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define list_add(limit, list, ...)                                                                 \
    do {                                                                                           \
        __typeof__(*(list)->items) added[] = {__VA_ARGS__};                                        \
        (list)->items =                                                                            \
            work_grow(limit, (list)->items, (list)->count, &(list)->capacity, sizeof added);       \
        (list)->items[(list)->count++] = added[0];                                                 \
    } while (0)

/* Returns items with room for one more. */
void *work_grow(WorkLimit *limit, void *items, size_t count, size_t *capacity, size_t size);

/* A hash table from runs of bytes to pointers. Starts as {0}. */
typedef struct {
    struct TableEntry **buckets;
    size_t count, capacity;
} Table;

/* Returns the address of the key's value, which is stable. A new key is copied, and its value is
 * NULL. */
void **table_slot(WorkLimit *limit, Table *table, const void *key, size_t length);
/* The key's value, or NULL. */
void *table_get(const Table *table, const void *key, size_t length);
/* table_slot with an address as the key. */
void **table_slot_at(WorkLimit *limit, Table *table, const void *address);

#endif
