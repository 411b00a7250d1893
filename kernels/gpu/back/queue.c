/* The queue of launches. What changes from step to step is in device memory, so steps of one shape
 * have the same launches, byte for byte, and a hash finds their recording. */
#include "kernels/gpu/back/queue.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

/* Recording costs about as much as launching twice, and many shapes come only once or twice. */
enum { MIN_TIMES_SEEN_TO_RECORD = 3 };

static_assert(KERNEL_COUNT <= 64, "kernels_used has a bit for each");

void queue_reserve(Queue *queue, double seconds) {
    if (queue->seconds + seconds > queue->max_seconds || queue->count == MAX_QUEUED_LAUNCHES)
        queue_flush(queue);
    queue->seconds += seconds;
}

void queue_add(Queue *queue, KernelId kernel, Grid grid, const void *arguments, size_t bytes) {
    assert(bytes <= MAX_ARGUMENT_BYTES && grid.y <= UINT16_MAX);
    if (grid.x == 0 || grid.y == 0)
        return;
    if (queue->count == MAX_QUEUED_LAUNCHES)
        queue_flush(queue);
    Launch *launch = memset(&queue->launches[queue->count++], 0, sizeof *launch);
    launch->kernel = kernel;
    launch->threads = (uint32_t)grid.threads;
    launch->groups[0] = (uint32_t)grid.x;
    launch->groups[1] = (uint32_t)grid.y;
    launch->argument_bytes = (uint32_t)bytes;
    memcpy(launch->arguments, arguments, bytes);
    queue->kernels_used |= 1ULL << kernel;
}

Launch *queue_last(Queue *queue, KernelId kernel) {
    bool is_there = queue->count > 0 && queue->launches[queue->count - 1].kernel == kernel;
    return is_there ? &queue->launches[queue->count - 1] : NULL;
}

void queue_put_back(Queue *queue, const Launch *launch) {
    if (queue->count == MAX_QUEUED_LAUNCHES)
        queue_flush(queue);
    memcpy(&queue->launches[queue->count++], launch, sizeof *launch);
}

void queue_drop_last(Queue *queue) {
    queue->count--;
}

static void forget(Queue *queue, KnownStep *step) {
    if (step->recording)
        queue->driver->ops->forget(queue->driver, step->recording);
    *step = (KnownStep){0};
}

/* A new step takes the place of the one that has gone unused for longest. */
static KnownStep *find_step(Queue *queue) {
    XXH128_hash_t hash = XXH3_128bits(queue->launches, queue->count * sizeof(Launch));
    KnownStep *oldest = queue->known;
    for (KnownStep *step = queue->known; step < queue->known + MAX_KNOWN_STEPS; step++) {
        if (step->hash[0] == hash.low64 && step->hash[1] == hash.high64)
            return step;
        oldest = step->last_use < oldest->last_use ? step : oldest;
    }
    forget(queue, oldest);
    oldest->hash[0] = hash.low64;
    oldest->hash[1] = hash.high64;
    return oldest;
}

void queue_flush(Queue *queue) {
    Driver *d = queue->driver;
    if (queue->count == 0)
        return;
    KnownStep *step = find_step(queue);
    step->last_use = ++queue->flushes;
    if (!step->recording && ++step->times_seen >= MIN_TIMES_SEEN_TO_RECORD)
        step->recording = d->ops->record(d, queue->launches, queue->count);
    if (step->recording)
        d->ops->replay(d, step->recording);
    else
        d->ops->run(d, queue->launches, queue->count);
    queue->count = 0;
    queue->seconds = 0;
}

void queue_close(Queue *queue) {
    for (size_t i = 0; i < MAX_KNOWN_STEPS; i++)
        forget(queue, &queue->known[i]);
}
