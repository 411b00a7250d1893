/* Chooses an answer's next token from the model's logits. */
#ifndef EXTRACTION_SAMPLER_CHOICE_H
#define EXTRACTION_SAMPLER_CHOICE_H

#include "engine/run/logits.h"
#include "extraction/sampler/state.h"

typedef struct {
    Token token; /* NO_TOKEN if none is allowed */
    bool ends;   /* it is no part of the answer, but ends a number at the root */
    Odds odds;
} Choice;

/* The allowed token with the highest logit less its cost, or the model's own if it is sure. */
Choice choose(Sampler *sampler, const Logits *logits);
/* Fills in the sampler's allowed tokens, unless it knows them. */
void find_allowed(Sampler *sampler);

/* A token that the model liked better, with which the value would have gone on had the schema let
 * it; or NO_TOKEN. */
Token choice_cut_off(const Sampler *sampler, const Pick *pick, const Choice *choice);

#endif
