/* Turns the bytes that the schema forces into tokens, so that they are fed in one step. */
#ifndef EXTRACTION_SAMPLER_FORCED_H
#define EXTRACTION_SAMPLER_FORCED_H

#include "engine/text/tokenizer.h"
#include "extraction/sampler/answer.h"

enum { FORCED_BYTES = 1024 }; /* at one time; more follow after the next token */

/* Adds them to the answer and their Tokens to `tokens`; those that end the answer get no tokens.
 * With `after_space` the tokens spell a space first. `scratch` is a matcher of the same grammar. */
bool add_forced(Answer *answer, Matcher *scratch, Tokenizer *tokenizer, bool after_space,
                Buffer *tokens, Error *error);

#endif
