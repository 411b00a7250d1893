/* Looks tokens up in a tokenizer's tables, and merges one piece of text into tokens. */
#ifndef ENGINE_TEXT_TOKENIZER_BPE_H
#define ENGINE_TEXT_TOKENIZER_BPE_H

#include "engine/text/tokenizer_tables.h"

typedef struct {
    const TablesHeader *header;
    const uint32_t *byte_starts, *merge_starts;
    const Token *sorted;
    const Merge *merges;
    const AddedToken *controls, *blanks;
    const char *bytes;
    Buffer scratch;
} Bpe;

/* False unless the tables are safe to read. The merges, which are most of them, are left to be
 * checked as they are used. */
bool bpe_open(Bpe *bpe, const void *tables, size_t size);
void bpe_close(Bpe *bpe);

/* `token` is below the vocabulary's size. */
Spelling bpe_bytes(const Bpe *bpe, Token token);
Spelling bpe_span(const Bpe *bpe, TablesSpan span);
/* The longest of the sorted `tokens` that the text starts with, or NULL. */
const AddedToken *bpe_match(const Bpe *bpe, const AddedToken *tokens, size_t count, Spelling text);
const Token *bpe_extensions(const Bpe *bpe, Spelling prefix, size_t *count);

/* Both return false for lack of memory. After bpe_reserve, pieces of up to that length need no
 * more. Bytes that have no token are left out before merging. */
bool bpe_reserve(Bpe *bpe, size_t length);
bool bpe_encode(Bpe *bpe, Spelling piece, Buffer *tokens);

#endif
