/* Drives the first Level Zero device through the driver interface, and checks every byte. Prints
 * what is wrong and exits with 1. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/gpu/ze/ze.h"

enum { BYTES = (40 << 20) + 3, PIECE = 1001 }; /* more than both staging buffers hold */

/* Uploads, then shifts a piece along a chain of copies that only works in order. */
static bool moves_bytes(Driver *d, uint8_t *memory, uint8_t *expected, uint8_t *found) {
    for (size_t i = 0; i < BYTES; i++)
        found[i] = expected[i] = (uint8_t)(i * 2654435761U >> 13);
    d->ops->upload(d, memory, found, BYTES);
    memset(found, 1, BYTES);
    for (size_t at = 0; at < (size_t)50 * PIECE; at += PIECE) {
        d->ops->copy(d, memory + at + PIECE, memory + at, PIECE);
        memcpy(expected + at + PIECE, expected + at, PIECE);
    }
    d->ops->clear(d, memory + 7, PIECE);
    memset(expected + 7, 0, PIECE);
    d->ops->download(d, found, memory, BYTES);
    return memcmp(found, expected, BYTES) == 0;
}

int main(void) {
    GpuDevice device;
    char problem[MAX_GPU_TEXT];
    Driver *d = ze_api.list(&device, 1, problem) ? ze_api.open(&device, NULL, problem) : NULL;
    if (!d) {
        puts(problem);
        return 1;
    }
    uint8_t *memory = d->ops->alloc(d, BYTES);
    uint8_t *host = malloc((size_t)2 * BYTES);
    bool right = memory && host && moves_bytes(d, memory, host, host + BYTES);
    if (!right)
        puts(driver_failed(d) ? d->failure : memory ? "wrong bytes" : "no memory");
    free(host);
    d->ops->release(d, memory);
    d->ops->close(d);
    return right ? 0 : 1;
}
