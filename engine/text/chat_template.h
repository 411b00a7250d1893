/* Writes a conversation's tokens in ChatML, the template of every family that we run. */
#ifndef ENGINE_TEXT_CHAT_TEMPLATE_H
#define ENGINE_TEXT_CHAT_TEMPLATE_H

#include "engine/text/tokenizer.h"

/* Starts with its first four fields. A turn's content is appended to `text`, which is never
 * searched for control tokens. It is encoded in one piece at the next control token, as a
 * template's output would be. */
typedef struct {
    Tokenizer *tokenizer;
    TokenLimit *limit; /* or NULL */
    Buffer *tokens;    /* appended to */
    Error *error;
    Buffer text;
    bool failed;
} ChatWriter;

/* `role` is "system", "user" or "assistant". */
void chat_open_turn(ChatWriter *writer, const char *role);
void chat_close_turn(ChatWriter *writer);
/* Opens the assistant's turn with thinking off. */
void chat_open_answer(ChatWriter *writer);
/* Encodes the rest, frees the writer, and says whether all went well. */
bool chat_finish(ChatWriter *writer);

/* Whether the model ends its turn with this token. */
bool chat_ends_turn(const Tokenizer *tokenizer, Token token);

#endif
