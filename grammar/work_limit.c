/* Step counting, allocation, lists and hash tables under a work limit. */
#include "grammar/work_limit.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { BYTES_PER_STEP = 16 };

typedef struct TableEntry {
    struct TableEntry *next;
    void *value;
    uint64_t hash;
    size_t length;
    char key[];
} TableEntry;

WorkLimitOutcome work_run(WorkLimit *limit, void (*work)(void *context), void *context) {
    limit->outcome = WORK_DONE;
    if (setjmp(limit->escape) == 0)
        work(context);
    return limit->outcome;
}

noreturn void work_stop(WorkLimit *limit, WorkLimitOutcome outcome) {
    limit->outcome = outcome;
    longjmp(limit->escape, 1);
}

void work_spend(WorkLimit *limit, size_t steps) {
    limit->steps -= (int64_t)steps;
    if (limit->steps < 0)
        work_stop(limit, WORK_EXHAUSTED);
}

void *work_alloc(WorkLimit *limit, size_t count, size_t size) {
    work_spend(limit, 1 + count * size / BYTES_PER_STEP);
    void *memory = arena_alloc(limit->arena, count, size);
    if (!memory)
        work_stop(limit, WORK_NO_MEMORY);
    return memory;
}

void *work_copy(WorkLimit *limit, const void *bytes, size_t length) {
    void *copy = work_alloc(limit, length + 1, 1);
    return length > 0 ? memcpy(copy, bytes, length) : copy;
}

char *work_printf(WorkLimit *limit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = work_alloc(limit, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *work_grow(WorkLimit *limit, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    void *grown = work_alloc(limit, 2 * count + 2, size);
    *capacity = 2 * count + 2;
    return count > 0 ? memcpy(grown, items, count * size) : grown;
}

static TableEntry *find_entry(const Table *table, const void *key, size_t length, uint64_t hash) {
    TableEntry *entry = table->capacity ? table->buckets[hash & (table->capacity - 1)] : NULL;
    while (entry && (entry->hash != hash || entry->length != length ||
                     (length > 0 && memcmp(entry->key, key, length) != 0)))
        entry = entry->next;
    return entry;
}

static void link_entry(Table *table, TableEntry *entry) {
    TableEntry **bucket = &table->buckets[entry->hash & (table->capacity - 1)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow_table(WorkLimit *limit, Table *table) {
    Table old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : 32;
    table->buckets = work_alloc(limit, table->capacity, sizeof(TableEntry *));
    for (size_t i = 0; i < old.capacity; i++) {
        for (TableEntry *entry = old.buckets[i], *next = NULL; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
}

void **table_slot(WorkLimit *limit, Table *table, const void *key, size_t length) {
    work_spend(limit, 1 + length / BYTES_PER_STEP);
    uint64_t hash = XXH3_64bits(key, length);
    TableEntry *entry = find_entry(table, key, length, hash);
    if (entry)
        return &entry->value;
    if (table->count == table->capacity)
        grow_table(limit, table);
    entry = work_alloc(limit, 1, sizeof *entry + length);
    entry->hash = hash;
    entry->length = length;
    if (length > 0)
        memcpy(entry->key, key, length);
    link_entry(table, entry);
    table->count++;
    return &entry->value;
}

void *table_get(const Table *table, const void *key, size_t length) {
    TableEntry *entry = find_entry(table, key, length, XXH3_64bits(key, length));
    return entry ? entry->value : NULL;
}

void **table_slot_at(WorkLimit *limit, Table *table, const void *address) {
    return table_slot(limit, table, &address, sizeof address);
}
