/* Stands in for Nettle's Base64 and Base16. The tests compare it with the library. */
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <string.h>

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base16_encode_update(char *out, size_t length, const uint8_t *bytes) {
    for (size_t i = 0; i < 2 * length; i++)
        out[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
}

void base64_encode_raw(char *out, size_t length, const uint8_t *bytes) {
    for (size_t at = 0; at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = at + i <= length ? DIGITS[group >> (18 - 6 * i) & 63] : '=';
    }
}

void base64_decode_init(struct base64_decode_ctx *state) {
    *state = (struct base64_decode_ctx){0};
}

/* White space is skipped. Each "=" stands for two bits that are left over, and must be zero. */
int base64_decode_update(struct base64_decode_ctx *state, size_t *length, uint8_t *out,
                         size_t text_length, const char *text) {
    *length = 0;
    for (const char *at = text; at < text + text_length; at++) {
        const char *digit = memchr(DIGITS, *at, sizeof DIGITS - 1);
        if (digit && !state->padding) {
            state->word = (unsigned short)(state->word << 6 | (digit - DIGITS));
            state->bits += 6;
            if (state->bits >= 8)
                out[(*length)++] = (uint8_t)(state->word >> (state->bits -= 8));
        } else if (*at == '=' && state->bits > 0 && !(state->word & ((1 << state->bits) - 1))) {
            state->padding++;
            state->bits -= 2;
        } else if (*at != ' ' && (*at < '\t' || *at > '\r')) {
            return 0;
        }
    }
    return 1;
}

int base64_decode_final(struct base64_decode_ctx *state) {
    return state->bits == 0;
}
