/* Base64 through Nettle. */
#include "cli/common/base64.h"

#include <nettle/base64.h>

#include "cli/status.h"

void base64_write(Buffer *out, const void *bytes, size_t length) {
    enum { BLOCK = 3 * 1024 };
    char digits[BASE64_ENCODE_RAW_LENGTH(BLOCK)];
    for (size_t at = 0; at < length; at += BLOCK) {
        size_t part = length - at < BLOCK ? length - at : BLOCK;
        base64_encode_raw(digits, part, (const uint8_t *)bytes + at);
        buffer_add(out, digits, BASE64_ENCODE_RAW_LENGTH(part));
    }
}

char *base64_read(Arena *arena, const char *text, size_t text_length, size_t *length) {
    uint8_t *bytes = must_alloc(arena, BASE64_DECODE_LENGTH(text_length) + 1, 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    bool is_read = base64_decode_update(&decoder, length, bytes, text_length, text) &&
                   base64_decode_final(&decoder);
    return is_read ? (char *)bytes : NULL;
}
