/* The leaves of a finished answer: each one's place in the document, confidence and warnings. */
#ifndef EXTRACTION_EVIDENCE_EVIDENCE_H
#define EXTRACTION_EVIDENCE_EVIDENCE_H

#include "extraction/extract.h"
#include "extraction/sampler/answer.h"

/* `value` is the answer's text, parsed. Fills in the result's leaves, which live in the arena.
 * Fails only for lack of memory. */
bool evidence_gather(const Json *value, const Answer *answer, const Analysis *analysis,
                     double min_confidence, Arena *arena, ExtractResult *result, Error *error);

#endif
