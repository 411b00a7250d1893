/* One buffer serves the layer that is being computed, and the other fills for the next. */
#include "engine/memory/expert_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/files/source.h"

enum {
    THREADS = 8,   /* an SSD reaches its speed only with several requests under way */
    SECTOR = 4096, /* to which direct reads are aligned, in the file and in memory */
    MAX_RUN = 4,   /* neighbouring experts in one request */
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
    pthread_mutex_t mutex; /* guards all that follows */
    pthread_cond_t work, progress;
    Room rooms[READER_BUFFERS];
    size_t older; /* the room whose layer comes first, and is served first */
    int failure;
    bool closing;
    size_t thread_count;
    pthread_t threads[THREADS];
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
        ssize_t count = pread(reader->file, mirrored(reader, room, at), last - at, (off_t)at);
        if (count == 0 || (count < 0 && errno != EINTR))
            return count == 0 ? ENODATA : errno;
        at += count > 0 ? (size_t)count : 0;
    }
    if (!reader->is_direct)
        posix_fadvise(reader->file, (off_t)first, (off_t)(last - first), POSIX_FADV_DONTNEED);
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
    pthread_mutex_unlock(&reader->mutex);
    int failure = read_experts(reader, room, first, end);
    pthread_mutex_lock(&reader->mutex);
    reader->failure = failure ? failure : reader->failure;
    room->under_way--;
    pthread_cond_signal(&reader->progress);
}

static void *keep_reading(void *argument) {
    Reader *reader = argument;
    pthread_mutex_lock(&reader->mutex);
    while (!reader->closing) {
        Room *room = &reader->rooms[reader->older];
        room = room->wanted > 0 ? room : &reader->rooms[1 - reader->older];
        if (room->wanted > 0)
            serve(reader, room);
        else
            pthread_cond_wait(&reader->work, &reader->mutex);
    }
    pthread_mutex_unlock(&reader->mutex);
    return NULL;
}

static void wait_for(Reader *reader, const Room *room) {
    while (room->wanted > 0 || room->under_way > 0)
        pthread_cond_wait(&reader->progress, &reader->mutex);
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
    pthread_cond_broadcast(&reader->work);
    return room;
}

void reader_expect(Reader *reader, const Experts *experts, const Route *routes, size_t count) {
    pthread_mutex_lock(&reader->mutex);
    want(reader, experts, routes, count);
    pthread_mutex_unlock(&reader->mutex);
}

Experts reader_fetch(Reader *reader, const Experts *experts, const Route *routes, size_t count,
                     int *failure) {
    pthread_mutex_lock(&reader->mutex);
    const Room *room = want(reader, experts, routes, count);
    wait_for(reader, room);
    *failure = reader->failure;
    pthread_mutex_unlock(&reader->mutex);
    Experts fetched = *experts;
    Matrix *matrices[] = {&fetched.gate, &fetched.up, &fetched.down};
    for (size_t i = 0; i < 3; i++)
        matrices[i]->tiles = mirrored(reader, room, file_offset(reader, matrices[i]->tiles));
    return fetched;
}

/* Some file systems accept the flag, and then refuse the read. */
static bool try_direct(const Reader *reader) {
    if (fcntl(reader->file, F_SETFL, O_DIRECT) == 0 &&
        pread(reader->file, reader->rooms[0].memory, SECTOR, 0) > 0)
        return true;
    fcntl(reader->file, F_SETFL, 0);
    posix_fadvise(reader->file, 0, 0, POSIX_FADV_RANDOM);
    return false;
}

Reader *reader_open(int file, const uint8_t *packed, size_t span) {
    Reader *reader = calloc(1, sizeof *reader);
    size_t room_bytes = (span / SECTOR + 3) * SECTOR;
    uint8_t *memory = reader ? mmap(NULL, READER_BUFFERS * room_bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                             : MAP_FAILED;
    if (memory == MAP_FAILED) {
        free(reader);
        return NULL;
    }
    madvise(memory, READER_BUFFERS * room_bytes, MADV_HUGEPAGE);
    *reader = (Reader){.file = file,
                       .packed = packed,
                       .room_bytes = room_bytes,
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .work = PTHREAD_COND_INITIALIZER,
                       .progress = PTHREAD_COND_INITIALIZER,
                       .rooms = {{.memory = memory}, {.memory = memory + room_bytes}}};
    reader->is_direct = try_direct(reader);
    while (reader->thread_count < THREADS &&
           pthread_create(&reader->threads[reader->thread_count], NULL, keep_reading, reader) == 0)
        reader->thread_count++;
    if (reader->thread_count > 0)
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    pthread_mutex_lock(&reader->mutex);
    reader->closing = true;
    pthread_cond_broadcast(&reader->work);
    pthread_mutex_unlock(&reader->mutex);
    for (size_t i = 0; i < reader->thread_count; i++)
        pthread_join(reader->threads[i], NULL);
    munmap(reader->rooms[0].memory, READER_BUFFERS * reader->room_bytes);
    free(reader);
}
