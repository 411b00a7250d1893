/* The layout of a tokenizer's tables, and how they are built from a model's vocabulary. */
#ifndef ENGINE_TEXT_TOKENIZER_TABLES_H
#define ENGINE_TEXT_TOKENIZER_TABLES_H

#include "engine/text/vocabulary.h"

/* Appends the tables. Refuses a damaged vocabulary. */
bool tokenizer_build(const Vocabulary *vocabulary, Buffer *tables, Error *error);

/* The tables are a TablesHeader and then, without gaps:
 *
 *     uint32_t byte_starts[size + 1]    where each token's bytes start
 *     uint32_t merge_starts[size + 1]   where the merges with each token on their left start
 *     Token    sorted[sorted_count]     the tokens that have bytes, in byte order
 *     Merge    merges[merge_count]      by left token, then by right token
 *     Added    controls[control_count]  in byte order
 *     Added    blanks[blank_count]      the added tokens that text matches, in byte order
 *     char     bytes[byte_count]        of the tokens, and after them of the Spans */

enum { TABLES_VERSION = 0x32455042 };

typedef struct {
    uint32_t start, length;
} TablesSpan;

typedef struct {
    uint32_t version;
    uint32_t size, sorted_count, merge_count, control_count, blank_count, byte_count;
    uint32_t split, space, normalize, whole_pieces;
    TablesSpan chat_template, bos, eos;
    Token byte_tokens[256];
    /* Bit b of joins[a]: some token has the byte a and then b. Only for SPLIT_SENTENCEPIECE. */
    uint8_t joins[256][256 / 8];
} TablesHeader;

typedef struct {
    Token right, merged;
    uint32_t rank;
} Merge;

typedef struct {
    TablesSpan name;
    Token token;
    uint16_t strips_left, strips_right;
} AddedToken;

#endif
