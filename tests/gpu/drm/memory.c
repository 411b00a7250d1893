/* Buffer objects, and the GPU's address space. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/gpu/drm/drm.h"

enum { MAX_OBJECTS = 1 << 16, MAX_RANGES = 1 << 12, ALIGNMENT = 2 << 20 };
static const uint64_t FILE_BYTES = (uint64_t)256 << 30;
static const uint64_t ADDRESS_MASK = ((uint64_t)1 << 48) - 1;

typedef struct {
    uint8_t *memory;
    uint64_t size, file_offset; /* the offset is 0 for the caller's own memory */
} Object;

typedef struct {
    uint64_t address, size;
    uint8_t *memory;
} Range;

static int file;
static uint8_t *mapping;
static Object objects[MAX_OBJECTS];
static uint32_t last_handle;
static Range ranges[MAX_RANGES];
static size_t range_count;

static void create_file(void) {
    file = memfd_create("render node", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)FILE_BYTES) != 0)
        die("cannot create the card's memory", FILE_BYTES);
    mapping = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    if (mapping == MAP_FAILED)
        die("cannot map the card's memory", FILE_BYTES);
}

int memory_file(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_file);
    return file;
}

uint32_t object_wrap(void *memory, uint64_t size) {
    if (++last_handle == MAX_OBJECTS)
        die("too many buffer objects", last_handle);
    objects[last_handle] = (Object){memory, size, 0};
    return last_handle;
}

uint32_t object_create(uint64_t size) {
    static uint64_t end = ALIGNMENT;
    if (size > FILE_BYTES - end)
        die("the card's memory is used up", size);
    uint32_t handle = object_wrap(mapping + end, size);
    objects[handle].file_offset = end;
    end += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return handle;
}

static Object *find_object(uint32_t handle) {
    if (handle > last_handle || !objects[handle].memory)
        die("an unknown buffer object", handle);
    return &objects[handle];
}

void object_close(uint32_t handle) {
    Object *object = find_object(handle);
    if (object->file_offset)
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)object->file_offset,
                  (off_t)object->size);
    *object = (Object){0};
}

uint8_t *object_memory(uint32_t handle) {
    return find_object(handle)->memory;
}

uint64_t object_size(uint32_t handle) {
    return find_object(handle)->size;
}

uint64_t object_file_offset(uint32_t handle) {
    return find_object(handle)->file_offset;
}

void bind_range(uint64_t address, uint64_t size, void *memory) {
    address &= ADDRESS_MASK;
    for (size_t i = range_count; i-- > 0;)
        if (ranges[i].address < address + size && address < ranges[i].address + ranges[i].size)
            ranges[i] = ranges[--range_count];
    if (range_count == MAX_RANGES)
        die("too many bound ranges", range_count);
    if (memory)
        ranges[range_count++] = (Range){address, size, memory};
}

void *translate(uint64_t address) {
    address &= ADDRESS_MASK;
    for (const Range *range = ranges; range < ranges + range_count; range++)
        if (address - range->address < range->size)
            return range->memory + (address - range->address);
    die("a batch uses an address that is not bound", address);
}
