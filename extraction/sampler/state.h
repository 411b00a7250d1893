/* The state of the sampler, which its parts share. */
#ifndef EXTRACTION_SAMPLER_STATE_H
#define EXTRACTION_SAMPLER_STATE_H

#include "engine/text/tokenizer.h"
#include "extraction/sampler/allowed.h"

typedef struct {
    Tokenizer *tokenizer;
    bool starts_with_space; /* the model's answers do, though their text does not */
    Answer answer;
    Matcher *scratch;
    Buffer tokens; /* Token: what the model has written */
    size_t max_tokens;
    /* If set, a list of strings ends once it has an item far more often than this text has. */
    const Analysis *repeats_within;
    AllowedTokens allowed;
    bool knows_allowed;       /* for the next token */
    unsigned recent_listings; /* a bit for each choice that needed that list, the last one lowest */
    Error why;
} Sampler;

#endif
