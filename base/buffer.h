/* A growing run of bytes, also used as a growing array. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. Once anything was added, a NUL follows the bytes. After a failed allocation
 * `failed` stays set and nothing more is added, so a run of calls needs one check at its end. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} Buffer;

/* Each returns false if the buffer has failed. */
bool buffer_reserve(Buffer *buffer, size_t more);
bool buffer_add(Buffer *buffer, const void *bytes, size_t length);
bool buffer_add_text(Buffer *buffer, const char *text);
bool buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the first `length` bytes and the memory. */
void buffer_truncate(Buffer *buffer, size_t length);
/* Leaves the buffer as {0}. */
void buffer_free(Buffer *buffer);

/* Orders runs of bytes as strcmp orders texts. */
int bytes_compare(const char *a, size_t a_length, const char *b, size_t b_length);

#endif
