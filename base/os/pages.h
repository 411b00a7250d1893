/* Virtual memory: large allocations and mapped files. A call that fails sets errno. */
#ifndef BASE_OS_PAGES_H
#define BASE_OS_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    PAGES_SHARED = 1,   /* with the file and with all that map it */
    PAGES_WRITABLE = 2, /* otherwise read-only */
    PAGES_HUGE = 4,     /* where the system has huge pages */
    PAGES_PRELOAD = 8,  /* reads all of it now */
};

size_t page_size(void);

/* Zeroed, and in huge pages where possible. NULL without memory. */
void *pages_alloc(size_t bytes);
/* Maps the start of a file, which may then be closed. NULL on failure. */
void *pages_map_file(int file, size_t bytes, unsigned flags);
/* Releases what either returned. Accepts NULL. */
void pages_free(const void *memory, size_t bytes);

/* Keeps the range in physical memory. */
bool pages_lock(const void *memory, size_t bytes);
void pages_unlock(const void *memory, size_t bytes);
/* Takes whole pages of a mapped file out of this process's resident set. */
void pages_evict(const void *memory, size_t bytes);

#endif
