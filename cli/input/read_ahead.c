/* Each worker is a thread with a reader of its own. Workers start as files find none idle. */
#include "cli/input/read_ahead.h"

#include <stdlib.h>

#include "base/os/machine.h"
#include "base/os/thread.h"

enum {
    MAX_WORKERS = 16,
    WORKER_BYTES = 512 << 20, /* what OCR of a page may take */
    MAX_FILES = 256,
    MAX_HELD_BYTES = 256 << 20,
};

static const double WAIT_SECONDS = 0.1;

typedef struct {
    Document *document;
    ExtractFile *file; /* NULL until it is read, and if it needs no reading */
    size_t bytes;
    bool is_waiting, is_ready;
} Slot;

typedef struct {
    ReadAhead *queue;
    ExtractReader *reader;
    Thread thread;
} Worker;

struct ReadAhead {
    const Options *options;
    ExtractReadOptions reading;
    ExtractReader *own_reader;
    Worker workers[MAX_WORKERS];
    size_t worker_count, max_workers;

    Mutex mutex; /* for the rest; only the queue's own thread changes `first` and `count` */
    CondVar added, finished;
    Slot slots[MAX_FILES]; /* a ring, oldest at `first` */
    size_t first, count;
    size_t unread, held_bytes;
    bool is_closing;
};

ReadAhead *read_ahead_open(const Options *options, ExtractReadOptions reading) {
    Error error;
    ReadAhead *queue = must(malloc(sizeof *queue));
    *queue = (ReadAhead){options,
                         reading,
                         must(extract_reader_open(&error)),
                         .mutex = MUTEX_INIT,
                         .added = CONDVAR_INIT,
                         .finished = CONDVAR_INIT};
    return queue;
}

static Slot *slot_at(ReadAhead *queue, size_t index) {
    return &queue->slots[(queue->first + index) % MAX_FILES];
}

static ExtractFile *read_document(const ReadAhead *queue, ExtractReader *reader,
                                  Document *document) {
    Error error;
    return must(extract_reader_read(reader, must_data(&document->bytes), document->bytes.length,
                                    &queue->reading, &error));
}

static size_t bytes_of(const ExtractFile *file) {
    size_t bytes = file ? file_pixel_bytes(file) : 0;
    for (size_t i = 0; file && i < file->count; i++)
        bytes += file->documents[i]->length + file->documents[i]->word_count * sizeof(ExtractWord);
    return bytes;
}

/* Called with the mutex held. NULL once the queue closes. */
static Slot *await_slot(ReadAhead *queue) {
    for (; !queue->is_closing; condvar_wait(&queue->added, &queue->mutex))
        for (size_t i = 0; i < queue->count; i++)
            if (slot_at(queue, i)->is_waiting)
                return slot_at(queue, i);
    return NULL;
}

static void *work(void *argument) {
    Worker *worker = argument;
    ReadAhead *queue = worker->queue;
    mutex_lock(&queue->mutex);
    for (Slot *slot; (slot = await_slot(queue));) {
        slot->is_waiting = false;
        mutex_unlock(&queue->mutex);
        ExtractFile *file = read_document(queue, worker->reader, slot->document);
        size_t bytes = bytes_of(file);
        mutex_lock(&queue->mutex);
        *slot = (Slot){slot->document, file, slot->bytes + bytes, .is_ready = true};
        queue->held_bytes += bytes;
        queue->unread--;
        condvar_signal(&queue->finished);
    }
    mutex_unlock(&queue->mutex);
    return NULL;
}

static size_t count_max_workers(const Options *options) {
    size_t count = (size_t)(options->threads ? options->threads : machine_threads());
    size_t affordable = machine_memory() / WORKER_BYTES;
    count = count < affordable ? count : affordable;
    return count < 1 ? 1 : count < MAX_WORKERS ? count : MAX_WORKERS;
}

/* Starts another worker if all are busy. False if there is none. */
static bool ensure_worker(ReadAhead *queue) {
    if (queue->max_workers == 0)
        queue->max_workers = count_max_workers(queue->options);
    mutex_lock(&queue->mutex);
    bool are_busy = queue->unread >= queue->worker_count;
    mutex_unlock(&queue->mutex);
    if (are_busy && queue->worker_count < queue->max_workers) {
        Error error;
        Worker *worker = &queue->workers[queue->worker_count];
        *worker = (Worker){queue, .reader = must(extract_reader_open(&error))};
        if (thread_start(&worker->thread, work, worker))
            queue->worker_count++;
        else
            extract_reader_close(worker->reader);
    }
    return queue->worker_count > 0;
}

bool read_ahead_has_room(ReadAhead *queue) {
    mutex_lock(&queue->mutex);
    bool has_room = queue->unread < 2 * queue->worker_count && queue->count < MAX_FILES &&
                    queue->held_bytes < MAX_HELD_BYTES;
    mutex_unlock(&queue->mutex);
    return has_room;
}

bool read_ahead_is_empty(const ReadAhead *queue) {
    return queue->count == 0;
}

void read_ahead_add(ReadAhead *queue, Document *document, bool must_read) {
    Slot slot = {document, .bytes = document->bytes.length + document->text.length};
    must_read = must_read && !document->error_code && document->text.length == 0;
    slot.is_waiting = must_read &&
                      !extract_is_plain_text(document->bytes.data, document->bytes.length) &&
                      ensure_worker(queue);
    slot.is_ready = !slot.is_waiting;
    if (must_read && slot.is_ready)
        slot.file = read_document(queue, queue->own_reader, document);
    slot.bytes += bytes_of(slot.file);
    mutex_lock(&queue->mutex);
    *slot_at(queue, queue->count++) = slot;
    queue->held_bytes += slot.bytes;
    queue->unread += slot.is_waiting;
    if (slot.is_waiting)
        condvar_signal(&queue->added);
    mutex_unlock(&queue->mutex);
}

bool read_ahead_take(ReadAhead *queue, bool may_wait, Buffer *documents) {
    if (queue->count == 0)
        return false;
    mutex_lock(&queue->mutex);
    if (may_wait && !slot_at(queue, 0)->is_ready)
        condvar_wait_for(&queue->finished, &queue->mutex, WAIT_SECONDS);
    Slot slot = *slot_at(queue, 0);
    if (slot.is_ready) {
        queue->first = (queue->first + 1) % MAX_FILES;
        queue->count--;
        queue->held_bytes -= slot.bytes;
    }
    mutex_unlock(&queue->mutex);
    if (slot.file)
        document_split(slot.document, slot.file, queue->options, documents);
    else if (slot.is_ready)
        must_push(documents, &slot.document, sizeof(Document *));
    return slot.is_ready;
}

void read_ahead_close(ReadAhead *queue) {
    mutex_lock(&queue->mutex);
    queue->is_closing = true;
    condvar_broadcast(&queue->added);
    mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < queue->worker_count; i++)
        extract_reader_cancel(queue->workers[i].reader);
    for (size_t i = 0; i < queue->worker_count; i++) {
        thread_join(queue->workers[i].thread);
        extract_reader_close(queue->workers[i].reader);
    }
    for (size_t i = 0; i < queue->count; i++) {
        document_release(slot_at(queue, i)->document);
        extract_file_free(slot_at(queue, i)->file);
    }
    extract_reader_close(queue->own_reader);
    free(queue);
}
