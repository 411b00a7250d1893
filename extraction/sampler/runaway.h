/* Notices a model that goes round within a string. */
#ifndef EXTRACTION_SAMPLER_RUNAWAY_H
#define EXTRACTION_SAMPLER_RUNAWAY_H

#include "extraction/sampler/state.h"

/* Whether the latest text lies within one string, and is a short phrase over and over. */
bool is_running_away(const Sampler *sampler);
/* The same with more proof, for an answer that gets no second try: the document has no such
 * passage, and the schema would let it go on up to the limit of tokens. */
bool is_running_to_limit(Sampler *sampler, const Analysis *analysis);

#endif
