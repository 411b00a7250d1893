/* The layout of a tokenizer's tables, and how they are built from a model's vocabulary. */
#ifndef ENGINE_TEXT_TOKENIZER_TABLES_H
#define ENGINE_TEXT_TOKENIZER_TABLES_H

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "engine/text/token.h"

#define USE_KNOWN_TOKENIZER "; use a model with the tokenizer of Qwen or SmolLM2"

/* How text is cut into the pieces that are merged. */
typedef enum { SPLIT_QWEN2, SPLIT_QWEN35, SPLIT_SMOLLM, SPLIT_RULES } SplitRule;

/* Bytes that belong to someone else, without a NUL after them. */
typedef struct {
    const char *bytes;
    size_t length;
} Spelling;

static inline bool spelling_is(Spelling spelling, const char *text) {
    return bytes_compare(spelling.bytes, spelling.length, text, strlen(text)) == 0;
}

typedef struct {
    Spelling spelling; /* in the byte-level alphabet, unless special; empty for padding */
    bool special;      /* a control or added token, which text never matches */
} VocabularyToken;

typedef struct {
    Spelling left, right;
} VocabularyMerge;

/* A tokenizer as either file format describes it. */
typedef struct {
    VocabularyToken *tokens; /* [size], the model's whole vocabulary */
    uint32_t size;
    VocabularyMerge *merges; /* [merge_count], by rank */
    size_t merge_count;
    SplitRule split;
    bool normalize;         /* to NFC */
    bool whole_pieces;      /* a piece that is a token is taken without merging */
    Spelling chat_template; /* empty if the model has none */
} Vocabulary;

/* Reads a merge that is written "left right". Without a space, `right` is empty. */
VocabularyMerge vocabulary_merge(Spelling joined);

/* Appends the tables. Refuses a damaged vocabulary, and a chat format other than ChatML. */
bool tokenizer_build(const Vocabulary *vocabulary, Buffer *tables, Error *error);

/* The tables are a TablesHeader and then, without gaps:
 *
 *     uint32_t byte_starts[size + 1]    where each token's bytes start
 *     uint32_t merge_starts[size + 1]   where the merges with each token on their left start
 *     Token    sorted[sorted_count]     the tokens that have bytes, in byte order
 *     Merge    merges[merge_count]      by left token, then by right token
 *     char     bytes[byte_count] */

enum { TABLES_VERSION = 0x31455042, NO_TOKEN = -1 };

typedef struct {
    uint32_t version;
    uint32_t size, sorted_count, merge_count, byte_count;
    uint32_t split, normalize, whole_pieces;
    ChatTokens chat;
    Token byte_tokens[256];
} TablesHeader;

typedef struct {
    Token right, merged;
    uint32_t rank;
} Merge;

#endif
