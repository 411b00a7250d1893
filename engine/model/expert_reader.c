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

typedef enum { ABSENT, WANTED, PRESENT } Presence; /* the last from the start of its read */

/* A buffer mirrors the file from the sector in which its layer starts. */
typedef struct {
    uint8_t *memory;
    const Experts *experts; /* or NULL */
    uint8_t presence[MAX_EXPERTS];
    size_t wanted, under_way;
} Room;

struct Reader {
    int file;
    bool is_direct;
    const uint8_t *packed;
    size_t room_bytes;
    Mutex mutex; /* guards all that follows */
    CondVar work, progress;
    Room rooms[READER_BUFFERS];
    size_t older; /* the room whose layer comes first, and is served first */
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

static uint8_t *mirrored(const Reader *reader, const Room *room, size_t offset) {
    return room->memory + offset - file_offset(reader, room->experts->gate.tiles) / SECTOR * SECTOR;
}

/* Returns 0 or an errno. The file may end within the last sector. */
static int read_range(const Reader *reader, const Room *room, size_t start, size_t end) {
    size_t first = start / SECTOR * SECTOR;
    size_t last = (end + SECTOR - 1) / SECTOR * SECTOR;
    for (size_t at = first; at < end;) {
        ptrdiff_t count = file_read_at(reader->file, mirrored(reader, room, at), last - at, at);
        if (count <= 0)
            return count == 0 ? ENODATA : errno;
        at += (size_t)count;
    }
    if (!reader->is_direct)
        file_evict(reader->file, first, last - first);
    return 0;
}

static int read_experts(const Reader *reader, const Room *room, size_t first, size_t end) {
    const Matrix *matrices[] = {&room->experts->gate, &room->experts->up, &room->experts->down};
    int failure = 0;
    for (size_t i = 0; i < 3 && !failure; i++) {
        size_t start = file_offset(reader, matrices[i]->tiles);
        size_t bytes = matrix_bytes(matrices[i]);
        failure = read_range(reader, room, start + first * bytes, start + end * bytes);
    }
    return failure;
}

/* Reads the room's first wanted experts. Called with the lock, which it drops meanwhile. */
static void serve(Reader *reader, Room *room) {
    size_t first = 0;
    while (room->presence[first] != WANTED)
        first++;
    size_t most = room->wanted > (size_t)MAX_RUN * THREADS ? MAX_RUN : 1;
    size_t end = first;
    while (end < first + most && end < MAX_EXPERTS && room->presence[end] == WANTED)
        room->presence[end++] = PRESENT;
    room->wanted -= end - first;
    room->under_way++;
    mutex_unlock(&reader->mutex);
    int failure = read_experts(reader, room, first, end);
    mutex_lock(&reader->mutex);
    reader->failure = failure ? failure : reader->failure;
    room->under_way--;
    condvar_signal(&reader->progress);
}

static void *keep_reading(void *argument) {
    Reader *reader = argument;
    mutex_lock(&reader->mutex);
    while (!reader->closing) {
        Room *room = &reader->rooms[reader->older];
        room = room->wanted > 0 ? room : &reader->rooms[1 - reader->older];
        if (room->wanted > 0)
            serve(reader, room);
        else
            condvar_wait(&reader->work, &reader->mutex);
    }
    mutex_unlock(&reader->mutex);
    return NULL;
}

static void wait_for(Reader *reader, const Room *room) {
    while (room->wanted > 0 || room->under_way > 0)
        condvar_wait(&reader->progress, &reader->mutex);
}

/* The room that has the layer, or else the one that was taken longer ago. */
static Room *room_for(Reader *reader, const Experts *experts) {
    for (size_t i = 0; i < READER_BUFFERS; i++)
        if (reader->rooms[i].experts == experts)
            return &reader->rooms[i];
    Room *room = &reader->rooms[reader->older];
    reader->older = 1 - reader->older;
    room->wanted = 0;
    wait_for(reader, room);
    room->experts = experts;
    memset(room->presence, ABSENT, sizeof room->presence);
    return room;
}

/* Replaces what is wanted of the layer. What has been read of it stays. */
static Room *want(Reader *reader, const Experts *experts, const Route *routes, size_t count) {
    Room *room = room_for(reader, experts);
    room->wanted = 0;
    for (size_t e = 0; e < experts->count; e++)
        if (room->presence[e] == WANTED)
            room->presence[e] = ABSENT;
    for (size_t i = 0; i < count; i++) {
        if (room->presence[routes[i].expert] == ABSENT) {
            room->presence[routes[i].expert] = WANTED;
            room->wanted++;
        }
    }
    condvar_broadcast(&reader->work);
    return room;
}

void reader_expect(Reader *reader, const Experts *experts, const Route *routes, size_t count) {
    mutex_lock(&reader->mutex);
    want(reader, experts, routes, count);
    mutex_unlock(&reader->mutex);
}

Experts reader_fetch(Reader *reader, const Experts *experts, const Route *routes, size_t count,
                     int *failure) {
    mutex_lock(&reader->mutex);
    const Room *room = want(reader, experts, routes, count);
    wait_for(reader, room);
    *failure = reader->failure;
    mutex_unlock(&reader->mutex);
    Experts fetched = *experts;
    Matrix *matrices[] = {&fetched.gate, &fetched.up, &fetched.down};
    for (size_t i = 0; i < 3; i++)
        matrices[i]->tiles = mirrored(reader, room, file_offset(reader, matrices[i]->tiles));
    return fetched;
}

Reader *reader_open(int file, const uint8_t *packed, size_t span) {
    Reader *reader = calloc(1, sizeof *reader);
    size_t room_bytes = (span / SECTOR + 3) * SECTOR;
    uint8_t *memory = reader ? pages_alloc(READER_BUFFERS * room_bytes) : NULL;
    if (!memory) {
        free(reader);
        return NULL;
    }
    *reader = (Reader){.file = file,
                       .packed = packed,
                       .room_bytes = room_bytes,
                       .mutex = MUTEX_INIT,
                       .work = CONDVAR_INIT,
                       .progress = CONDVAR_INIT,
                       .rooms = {{.memory = memory}, {.memory = memory + room_bytes}}};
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
    pages_free(reader->rooms[0].memory, READER_BUFFERS * reader->room_bytes);
    free(reader);
}
