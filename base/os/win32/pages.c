/* Virtual memory on Windows. Huge pages take a privilege there, and are not used. */
#include "base/os/pages.h"

#include "base/os/win32/api.h"

size_t page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void *pages_alloc(size_t bytes) {
    void *memory = VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!memory)
        api_fail();
    return memory;
}

void *pages_map_file(int file, size_t bytes, unsigned flags) {
    bool writes = flags & PAGES_WRITABLE, shares = flags & PAGES_SHARED;
    HANDLE mapping = CreateFileMappingW(
        api_handle(file), NULL, writes && shares ? PAGE_READWRITE : PAGE_READONLY, 0, 0, NULL);
    DWORD access = !writes ? FILE_MAP_READ : shares ? FILE_MAP_WRITE : FILE_MAP_COPY;
    void *memory = mapping ? MapViewOfFile(mapping, access, 0, 0, bytes) : NULL;
    if (!memory)
        api_fail();
    if (mapping)
        CloseHandle(mapping);
    if (memory && flags & PAGES_PRELOAD)
        PrefetchVirtualMemory(GetCurrentProcess(), 1, &(WIN32_MEMORY_RANGE_ENTRY){memory, bytes},
                              0);
    return memory;
}

void pages_free(const void *memory, size_t bytes) {
    MEMORY_BASIC_INFORMATION region;
    if (!memory || !VirtualQuery(memory, &region, sizeof region))
        return;
    if (region.Type == MEM_PRIVATE) {
        VirtualFree((void *)memory, 0, MEM_RELEASE);
        return;
    }
    if (region.AllocationProtect == PAGE_READWRITE) /* or file_sync would miss these pages */
        FlushViewOfFile(memory, bytes);
    UnmapViewOfFile(memory);
}

/* A process may lock only as much as its least working set holds. */
static bool grow_working_set(size_t bytes) {
    enum { SPARE_BYTES = 1 << 20 };
    SIZE_T least, most;
    bytes += SPARE_BYTES;
    return GetProcessWorkingSetSize(GetCurrentProcess(), &least, &most) &&
           SetProcessWorkingSetSize(GetCurrentProcess(), least + bytes, most + bytes);
}

bool pages_lock(const void *memory, size_t bytes) {
    return bytes == 0 || VirtualLock((void *)memory, bytes) ||
           (grow_working_set(bytes) && VirtualLock((void *)memory, bytes)) || api_fail() == 0;
}

void pages_unlock(const void *memory, size_t bytes) {
    VirtualUnlock((void *)memory, bytes);
}

/* Unlocking pages that are not locked takes them out of the working set. */
void pages_evict(const void *memory, size_t bytes) {
    pages_unlock(memory, bytes);
}
