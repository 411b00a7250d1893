/* Virtual memory on Linux. */
#include "base/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *map(int file, size_t bytes, unsigned flags, int more) {
    int protection = PROT_READ | (flags & PAGES_WRITABLE ? PROT_WRITE : 0);
    int kind = (flags & PAGES_SHARED ? MAP_SHARED : MAP_PRIVATE) |
               (flags & PAGES_PRELOAD ? MAP_POPULATE : 0);
    void *memory = mmap(NULL, bytes, protection, kind | more, file, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (flags & PAGES_HUGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *pages_alloc(size_t bytes) {
    return map(-1, bytes, PAGES_WRITABLE | PAGES_HUGE, MAP_ANONYMOUS);
}

void *pages_map_file(int file, size_t bytes, unsigned flags) {
    return map(file, bytes, flags, 0);
}

void pages_free(const void *memory, size_t bytes) {
    if (memory)
        munmap((void *)memory, bytes);
}

bool pages_lock(const void *memory, size_t bytes) {
    return mlock(memory, bytes) == 0;
}

void pages_unlock(const void *memory, size_t bytes) {
    munlock(memory, bytes);
}

void pages_evict(const void *memory, size_t bytes) {
    madvise((void *)memory, bytes, MADV_DONTNEED);
}
