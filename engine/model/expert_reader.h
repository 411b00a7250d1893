/* Threads that read the pieces of one layer's experts from the packed model's file, past the page
 * cache, into one of two buffers. */
#ifndef ENGINE_MODEL_EXPERT_READER_H
#define ENGINE_MODEL_EXPERT_READER_H

#include "kernels/backend.h"

enum { READER_BUFFERS = 2 };

typedef struct Reader Reader;

/* A layer's gate, up and down matrices lie side by side in the packed model. */
size_t experts_span(const Experts *experts);

/* Borrows the file. Each buffer holds `span` bytes. NULL without memory. */
Reader *reader_open(int file, const uint8_t *packed, size_t span);
/* Accepts NULL. */
void reader_close(Reader *reader);

/* Starts to read the experts of these predicted routes, after any earlier prefetch. */
void reader_prefetch(Reader *reader, const Experts *experts, const Route *routes, size_t count);
/* Waits for the experts that the routes name, and returns where they are until the next call.
 * After a failed read, `*failure` is its errno. */
Experts reader_fetch(Reader *reader, const Experts *experts, const Route *routes, size_t count,
                     int *failure);

#endif
