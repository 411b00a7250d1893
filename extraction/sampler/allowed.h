/* Lists the tokens that can come next in an answer, where they are few. */
#ifndef EXTRACTION_SAMPLER_ALLOWED_H
#define EXTRACTION_SAMPLER_ALLOWED_H

#include "engine/run/logits.h"
#include "extraction/sampler/answer.h"

typedef struct {
    bool are_many; /* too many to list */
    size_t count;
    Token tokens[MAX_GATHERED]; /* ascending */
} AllowedTokens;

/* Whether the schema allows it, even if one of our own bounds does not. */
static inline bool is_allowed(MatchResult result) {
    return result == MATCH_OK || result == MATCH_BOUND;
}

void list_allowed(const Answer *answer, const Tokenizer *tokenizer, AllowedTokens *allowed);

#endif
