/* Token ids. */
#ifndef ENGINE_TEXT_TOKEN_H
#define ENGINE_TEXT_TOKEN_H

#include <stdint.h>

typedef int32_t Token;

/* Control tokens of the ChatML template. All but the first two are -1 where they do not apply. */
typedef struct {
    Token turn_start, turn_end;
    Token text_end;
    Token think_start, think_end; /* set only if the model's answer opens with a think block */
} ChatTokens;

#endif
