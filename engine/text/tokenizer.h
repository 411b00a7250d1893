/* BPE, of bytes or in SentencePiece's way, over tables that can be mapped from a file. */
#ifndef ENGINE_TEXT_TOKENIZER_H
#define ENGINE_TEXT_TOKENIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "engine/text/vocabulary.h"

/* For one thread at a time: it keeps scratch memory. */
typedef struct Tokenizer Tokenizer;

/* `tables` come from source_tokenizer, are aligned to 8 bytes and outlive the tokenizer. */
Tokenizer *tokenizer_open(const void *tables, size_t size, Error *error);
void tokenizer_close(Tokenizer *tokenizer);

/* What a prompt needs of the vocabulary. The texts live as long as the tables. */
typedef struct {
    Spelling template, bos, eos;
    SplitRule split;
    SpaceRule space;
} ChatSettings;

ChatSettings tokenizer_chat(const Tokenizer *tokenizer);

typedef struct {
    Token token; /* NO_TOKEN if there is none */
    size_t length;
    bool strips_left, strips_right;
} ControlMatch;

/* The longest control or added token that the text starts with. Never give it a user's text. */
ControlMatch tokenizer_match_control(const Tokenizer *tokenizer, const char *text, size_t length);
/* The control or added token of this name, or NO_TOKEN. */
Token tokenizer_control(const Tokenizer *tokenizer, const char *name);

/* Stops the tokenising of text that cannot fit. Starts as {most}, and may span several texts. */
typedef struct {
    size_t most;          /* text is skipped once the buffer has more tokens than this */
    size_t read, skipped; /* bytes */
} TokenLimit;

/* An estimate of the tokens of the skipped text; 0 only if there is none. */
static inline size_t tokens_skipped(const TokenLimit *limit, const Buffer *tokens) {
    size_t count = tokens->length / sizeof(Token);
    return limit->skipped > 0 ? limit->skipped * count / (limit->read + 1) + 1 : 0;
}

/* Appends the Tokens of valid UTF-8 text, in time near linear in its length. Control and added
 * tokens are never matched, unless they are white space. No space is put first, and a byte that has
 * no token is left out. A word or a run of spaces is merged 64 KiB at a time. */
bool tokenizer_encode(Tokenizer *tokenizer, const char *text, size_t length, Buffer *tokens,
                      Error *error);
/* The same within a limit, which may be NULL. */
bool tokenizer_encode_within(Tokenizer *tokenizer, const char *text, size_t length,
                             TokenLimit *limit, Buffer *tokens, Error *error);

/* The same for part of an answer: the bytes are not normalised, may start or end inside a
 * character, and are spelled exactly by the tokens, which stop before a byte that has none.
 * Allocates nothing for up to 1,024 bytes if `tokens` has room. */
bool tokenizer_encode_exact(Tokenizer *tokenizer, const char *bytes, size_t length, Buffer *tokens,
                            Error *error);

/* A token's bytes; empty for control, added and padding tokens, for any id below the model's
 * vocabulary size. */
const char *tokenizer_bytes(const Tokenizer *tokenizer, Token token, size_t *length);

/* The tokens whose bytes start with these and are longer. They live as long as the tables. */
const Token *tokenizer_extensions(const Tokenizer *tokenizer, const char *bytes, size_t length,
                                  size_t *count);

#endif
