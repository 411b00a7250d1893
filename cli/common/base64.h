/* Base64, for bytes within JSON and HTML. */
#ifndef CLI_COMMON_BASE64_H
#define CLI_COMMON_BASE64_H

#include "base/arena.h"
#include "base/buffer.h"

void base64_write(Buffer *out, const void *bytes, size_t length);
/* The bytes, in the arena; NULL unless the text is base64. White space is passed over. */
char *base64_read(Arena *arena, const char *text, size_t text_length, size_t *length);

#endif
