/* Writes one answer: greedy choice under the grammar, and the tokens that the grammar forces.
 * It sees the model only as logits. */
#ifndef EXTRACTION_SAMPLER_SAMPLER_H
#define EXTRACTION_SAMPLER_SAMPLER_H

#include "engine/run/logits.h"
#include "extraction/sampler/state.h"

typedef enum {
    ANSWER_OPEN,       /* feed the model the new tokens, and call sampler_next with its logits */
    ANSWER_COMPLETE,   /* the grammar accepts the text */
    ANSWER_INCOMPLETE, /* a bound was reached; `why` says which */
    ANSWER_FAILED,     /* memory ran out, as `why` says */
} AnswerStatus;

/* False without memory; close it all the same. One sampler writes many answers in turn. */
bool sampler_open(Sampler *sampler, const Grammar *grammar, Tokenizer *tokenizer);
void sampler_close(Sampler *sampler);

/* Begins an answer, with any tokens that are forced from the start. The reading guides it, and
 * outlives it; with NULL the schema alone constrains the model. */
AnswerStatus sampler_start(Sampler *sampler, const Analysis *analysis, size_t max_tokens);
/* For spare time before sampler_next, whose result it does not change. */
void sampler_look_ahead(Sampler *sampler);
/* Adds the best token that the grammar takes, and those that it then forces. */
AnswerStatus sampler_next(Sampler *sampler, const Logits *logits);

#endif
