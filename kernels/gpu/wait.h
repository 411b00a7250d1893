/* Paces the polls of a wait for a GPU. The vendors' own waits spin a core or have no time limit. */
#ifndef KERNELS_GPU_WAIT_H
#define KERNELS_GPU_WAIT_H

#include <stdbool.h>

/* In seconds. One serves all the waits for a device in turn, and starts as zeros. */
typedef struct {
    double start, elapsed; /* of the current wait */
    double expected;       /* what the last one took that was long enough to sleep */
} Wait;

void wait_begin(Wait *wait);
/* Follows a poll that found the GPU busy, and returns when the next poll is due. False once the
 * wait has taken MAX_WAIT_SECONDS. */
bool wait_pause(Wait *wait);

#endif
