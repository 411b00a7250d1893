/* A prompt before it is tokenised: UTF-8 text, in which each control token is one "character" that
 * UTF-8 does not have. So no text can be taken for a control token, and prompts can be compared
 * and cut as bytes. */
#ifndef ENGINE_TEXT_CHAT_TEXT_H
#define ENGINE_TEXT_CHAT_TEXT_H

#include "engine/text/tokenizer.h"

/* Starts with its first two fields. The caller checks `text->failed`. */
typedef struct {
    const Tokenizer *tokenizer;
    Buffer *text;
    size_t run_start; /* just after the last control token */
    bool strips;      /* that token takes the white space after it */
} ChatText;

/* Valid UTF-8 that stays text. */
void chat_text_add(ChatText *out, const char *text, size_t length);
/* A template's own output, in which the names of control tokens stand for them. */
void chat_text_add_markup(ChatText *out, const char *text, size_t length);

/* The control token at the start of such a text, or NO_TOKEN. */
Token chat_text_control(const char *text, size_t length);

/* Appends the Tokens of such a text, or of a part that is cut between characters. `limit` may be
 * NULL. */
bool chat_text_encode(Tokenizer *tokenizer, const char *text, size_t length, TokenLimit *limit,
                      Buffer *tokens, Error *error);

enum { CHAT_CONTEXT_BYTES = 256 }; /* that are tokenised on each side of a cut */

/* Where another text starts to differ from a first, and its next bytes. */
typedef struct {
    size_t at, length;
    char rest[CHAT_CONTEXT_BYTES + 1];
} ChatBranch;

ChatBranch chat_text_branch(const Buffer *text, const Buffer *other);

/* The length of the longest start that the text's branches share, and after which each can be cut
 * without a change to its tokens. The text itself counts only if it is among them. */
bool chat_text_shared(Tokenizer *tokenizer, const Buffer *text, const ChatBranch *branches,
                      size_t count, size_t *length, Error *error);

#endif
