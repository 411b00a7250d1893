/* The state of the sampler, which its parts share. */
#ifndef EXTRACTION_SAMPLER_STATE_H
#define EXTRACTION_SAMPLER_STATE_H

#include "engine/text/tokenizer.h"
#include "extraction/sampler/answer.h"

typedef struct {
    Tokenizer *tokenizer;
    bool starts_with_space; /* the model's answers do, though their text does not */
    Answer answer;
    Matcher *scratch;
    Buffer tokens; /* Token: what the model has written */
    size_t max_tokens;
    /* If set, a list of strings ends once it has an item far more often than this text has. */
    const Analysis *repeats_within;
    Error why;
} Sampler;

#endif
