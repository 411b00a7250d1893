/* One buffer serves the layer that is being computed, and the other fills for the next. */
#include "engine/model/expert_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/pages.h"
#include "base/os/thread.h"
#include "engine/files/shape.h"

enum {
    THREADS = 8, /* an SSD reaches its speed only with several requests under way */
    SECTOR = DIRECT_READ_ALIGNMENT,
    MAX_RUN = 4, /* neighbouring experts in one request */
};

typedef enum { ABSENT, WANTED, PRESENT } Presence; /* PRESENT once its read has started */

/* A buffer mirrors the file from the sector in which its layer starts. */
typedef struct {
    uint8_t *memory;
    const Experts *experts; /* or NULL */
    uint8_t presence[MAX_EXPERTS];
    size_t wanted, in_progress;
} LayerBuffer;

struct Reader {
    int file;
    bool is_direct;
    const uint8_t *packed;
    size_t buffer_bytes;
    Mutex mutex; /* guards all that follows */
    CondVar work, progress;
    LayerBuffer buffers[READER_BUFFERS];
    size_t older; /* the buffer whose layer comes first, and is served first */
    int failure;
    bool closing;
    size_t thread_count;
    Thread threads[THREADS];
};

size_t experts_span(const Experts *experts) {
    return (size_t)(experts->down.tiles - experts->gate.tiles) +
           experts->count * matrix_bytes(&experts->down);
}

static size_t file_offset(const Reader *reader, const uint8_t *mapped) {
    return (size_t)(mapped - reader->packed);
}

static uint8_t *mirrored(const Reader *reader, const LayerBuffer *buffer, size_t offset) {
    return buffer->memory + offset -
           file_offset(reader, buffer->experts->gate.tiles) / SECTOR * SECTOR;
}

/* Returns 0 or an errno. The file may end within the last sector. */
static int read_range(const Reader *reader, const LayerBuffer *buffer, size_t start, size_t end) {
    size_t first = start / SECTOR * SECTOR;
    size_t last = (end + SECTOR - 1) / SECTOR * SECTOR;
    for (size_t at = first; at < end;) {
        ptrdiff_t count = file_read_at(reader->file, mirrored(reader, buffer, at), last - at, at);
        if (count <= 0)
            return count == 0 ? ENODATA : errno;
        at += (size_t)count;
    }
    if (!reader->is_direct)
        file_evict(reader->file, first, last - first);
    return 0;
}

static int read_experts(const Reader *reader, const LayerBuffer *buffer, size_t first, size_t end) {
    const Matrix *matrices[] = {&buffer->experts->gate, &buffer->experts->up,
                                &buffer->experts->down};
    int failure = 0;
    for (size_t i = matrices[0]->rows == 0; i < 3 && !failure; i++) {
        size_t start = file_offset(reader, matrices[i]->tiles);
        size_t bytes = matrix_bytes(matrices[i]);
        failure = read_range(reader, buffer, start + first * bytes, start + end * bytes);
    }
    return failure;
}

/* Reads the buffer's first wanted experts. Called with the lock, which it drops meanwhile. */
static void serve(Reader *reader, LayerBuffer *buffer) {
    size_t first = 0;
    while (buffer->presence[first] != WANTED)
        first++;
    size_t most = buffer->wanted > (size_t)MAX_RUN * THREADS ? MAX_RUN : 1;
    size_t end = first;
    while (end < first + most && end < MAX_EXPERTS && buffer->presence[end] == WANTED)
        buffer->presence[end++] = PRESENT;
    buffer->wanted -= end - first;
    buffer->in_progress++;
    mutex_unlock(&reader->mutex);
    int failure = read_experts(reader, buffer, first, end);
    mutex_lock(&reader->mutex);
    reader->failure = failure ? failure : reader->failure;
    buffer->in_progress--;
    condvar_signal(&reader->progress);
}

static void *keep_reading(void *argument) {
    Reader *reader = argument;
    mutex_lock(&reader->mutex);
    while (!reader->closing) {
        LayerBuffer *buffer = &reader->buffers[reader->older];
        buffer = buffer->wanted > 0 ? buffer : &reader->buffers[1 - reader->older];
        if (buffer->wanted > 0)
            serve(reader, buffer);
        else
            condvar_wait(&reader->work, &reader->mutex);
    }
    mutex_unlock(&reader->mutex);
    return NULL;
}

static void wait_for(Reader *reader, const LayerBuffer *buffer) {
    while (buffer->wanted > 0 || buffer->in_progress > 0)
        condvar_wait(&reader->progress, &reader->mutex);
}

/* The buffer that has the layer, or else the one that was taken longer ago. */
static LayerBuffer *buffer_for(Reader *reader, const Experts *experts) {
    for (size_t i = 0; i < READER_BUFFERS; i++)
        if (reader->buffers[i].experts == experts)
            return &reader->buffers[i];
    LayerBuffer *buffer = &reader->buffers[reader->older];
    reader->older = 1 - reader->older;
    buffer->wanted = 0;
    wait_for(reader, buffer);
    buffer->experts = experts;
    memset(buffer->presence, ABSENT, sizeof buffer->presence);
    return buffer;
}

/* Replaces what is wanted of the layer. What has been read of it stays. */
static LayerBuffer *want(Reader *reader, const Experts *experts, const Route *routes,
                         size_t count) {
    LayerBuffer *buffer = buffer_for(reader, experts);
    buffer->wanted = 0;
    for (size_t e = 0; e < experts->count; e++)
        if (buffer->presence[e] == WANTED)
            buffer->presence[e] = ABSENT;
    for (size_t i = 0; i < count; i++) {
        if (buffer->presence[routes[i].expert] == ABSENT) {
            buffer->presence[routes[i].expert] = WANTED;
            buffer->wanted++;
        }
    }
    condvar_broadcast(&reader->work);
    return buffer;
}

void reader_prefetch(Reader *reader, const Experts *experts, const Route *routes, size_t count) {
    mutex_lock(&reader->mutex);
    want(reader, experts, routes, count);
    mutex_unlock(&reader->mutex);
}

Experts reader_fetch(Reader *reader, const Experts *experts, const Route *routes, size_t count,
                     int *failure) {
    mutex_lock(&reader->mutex);
    const LayerBuffer *buffer = want(reader, experts, routes, count);
    wait_for(reader, buffer);
    *failure = reader->failure;
    mutex_unlock(&reader->mutex);
    Experts fetched = *experts;
    Matrix *matrices[] = {&fetched.gate, &fetched.up, &fetched.down};
    for (size_t i = 0; i < 3; i++)
        matrices[i]->tiles = mirrored(reader, buffer, file_offset(reader, matrices[i]->tiles));
    return fetched;
}

Reader *reader_open(int file, const uint8_t *packed, size_t span) {
    Reader *reader = calloc(1, sizeof *reader);
    size_t buffer_bytes = (span / SECTOR + 3) * SECTOR;
    uint8_t *memory = reader ? pages_alloc(READER_BUFFERS * buffer_bytes) : NULL;
    if (!memory) {
        free(reader);
        return NULL;
    }
    *reader = (Reader){.file = file,
                       .packed = packed,
                       .buffer_bytes = buffer_bytes,
                       .mutex = MUTEX_INIT,
                       .work = CONDVAR_INIT,
                       .progress = CONDVAR_INIT,
                       .buffers = {{.memory = memory}, {.memory = memory + buffer_bytes}}};
    reader->is_direct = file_use_direct_reads(file, memory);
    while (reader->thread_count < THREADS &&
           thread_start(&reader->threads[reader->thread_count], keep_reading, reader))
        reader->thread_count++;
    if (reader->thread_count > 0)
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    mutex_lock(&reader->mutex);
    reader->closing = true;
    condvar_broadcast(&reader->work);
    mutex_unlock(&reader->mutex);
    for (size_t i = 0; i < reader->thread_count; i++)
        thread_join(reader->threads[i]);
    pages_free(reader->buffers[0].memory, READER_BUFFERS * reader->buffer_bytes);
    free(reader);
}
