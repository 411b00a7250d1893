/* A text as the model is shown it. */
#ifndef EXTRACTION_PROMPT_MESSAGE_H
#define EXTRACTION_PROMPT_MESSAGE_H

#include "base/buffer.h"

/* Appends the text, trimmed. What no reader can see must not change the answer: the kind of line
 * end, spaces before one, and where a line may break. Other spaces stay, as they may be all that
 * tells which column a figure stands in. */
void message_add(Buffer *out, const char *text, size_t length);

#endif
