/* Guesses an answer's next tokens from its document and its schema. */
#ifndef EXTRACTION_SAMPLER_DRAFT_H
#define EXTRACTION_SAMPLER_DRAFT_H

#include "extraction/sampler/sampler.h"

/* How often each kind of guess stands, before any has been tried. */
extern const double FIRST_DRAFT_RATES[MAX_DRAFT_KINDS];

/* The rest of the current value, and the forced text up to the next one. `scratch` is reused
 * between calls; without memory for it the draft is empty. */
void draft_guess(Draft *draft, Sampler *sampler, const Analysis *analysis, Buffer *scratch);

#endif
