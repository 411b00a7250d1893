/* Collects a step's launches, and replays a recording of them when the same ones recur. */
#ifndef KERNELS_GPU_BACK_QUEUE_H
#define KERNELS_GPU_BACK_QUEUE_H

#include "kernels/gpu/driver.h"

enum { MAX_QUEUED_LAUNCHES = 2048, MAX_KNOWN_STEPS = 128 };

typedef struct {
    uint64_t hash[2], last_use;
    uint32_t times_seen;
    Recording *recording;
} KnownStep;

typedef struct {
    Driver *driver;
    size_t count;
    double seconds, max_seconds; /* estimates: of the queued launches, and for one submission */
    uint64_t flushes;
    uint64_t kernels_used; /* a bit for each KernelId */
    KnownStep known[MAX_KNOWN_STEPS];
    Launch launches[MAX_QUEUED_LAUNCHES];
} Queue;

typedef struct {
    size_t threads, x, y; /* of a work-group; work-groups. With none, nothing is launched. */
} Grid;

/* Comes before a launch that may take `seconds`, and flushes if the submission would get too long.
 */
void queue_reserve(Queue *queue, double seconds);
void queue_add(Queue *queue, KernelId kernel, Grid grid, const void *arguments, size_t bytes);
/* The last launch, if it is still queued and of this kernel: to be changed, or fused with the next.
 */
Launch *queue_last(Queue *queue, KernelId kernel);
void queue_drop_last(Queue *queue);
/* Adds a launch that was dropped. */
void queue_put_back(Queue *queue, const Launch *launch);
/* Hands the launches to the driver, without waiting for them. */
void queue_flush(Queue *queue);
void queue_close(Queue *queue);

#endif
