/* A tokenizer and its chat template, as either file format describes them. */
#ifndef ENGINE_TEXT_VOCABULARY_H
#define ENGINE_TEXT_VOCABULARY_H

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "engine/text/token.h"

#define USE_KNOWN_TOKENIZER "; use a model of a family that the manual lists"
/* SentencePiece's space. */
#define LOWER_BLOCK "\u2581"

enum { NO_TOKEN = -1 };

/* Bytes that belong to someone else, without a NUL after them. */
typedef struct {
    const char *bytes;
    size_t length;
} Spelling;

static inline bool spelling_is(Spelling spelling, const char *text) {
    return bytes_compare(spelling.bytes, spelling.length, text, strlen(text)) == 0;
}

/* How text is cut into the pieces that are merged. */
typedef enum {
    SPLIT_QWEN2,
    SPLIT_QWEN35,
    SPLIT_SMOLLM,
    SPLIT_GPT2,
    SPLIT_LLAMA3,
    SPLIT_GPT4O,
    SPLIT_TEKKEN,
    /* Not cut. Tokens are spelled in characters, with LOWER_BLOCK for a space and <0x0A> for a
     * byte. Under the other rules they are spelled in the byte-level alphabet. */
    SPLIT_SENTENCEPIECE,
    SPLIT_RULES
} SplitRule;

/* As tokenizer.json spells them, where it does. */
extern const char *const SPLIT_PATTERNS[SPLIT_SENTENCEPIECE];

/* Where a space is put before a prompt's text: at its start, or after each control token too. Only
 * SPACE_ALWAYS adds one to text that starts with a space. */
typedef enum { SPACE_NEVER, SPACE_FIRST, SPACE_EACH, SPACE_ALWAYS } SpaceRule;

typedef struct {
    Spelling spelling; /* empty for padding */
    /* A control or added token, spelled as it is. Text matches it only if it is all white space. */
    bool special;
    bool strips_left, strips_right; /* it takes the white space on that side with it */
    float score;
} VocabularyToken;

typedef struct {
    Spelling left, right;
} VocabularyMerge;

typedef struct {
    VocabularyToken *tokens; /* [size], the model's whole vocabulary */
    uint32_t size;
    VocabularyMerge *merges; /* [merge_count], by rank */
    size_t merge_count;
    bool by_score; /* in place of merges, any two tokens join into a third, the best scored first */
    SplitRule split;
    SpaceRule space;
    bool normalize;                   /* to NFC */
    bool whole_pieces;                /* a piece that is a token is taken without merging */
    Spelling chat_template, bos, eos; /* empty if the model has none */
} Vocabulary;

/* Reads a merge that is written "left right". Without a space, `right` is empty. */
VocabularyMerge vocabulary_merge(Spelling joined);

#endif
