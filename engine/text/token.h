/* Token ids. */
#ifndef ENGINE_TEXT_TOKEN_H
#define ENGINE_TEXT_TOKEN_H

#include <stdint.h>

typedef int32_t Token;

#endif
