/* The leaves of a finished answer: each one's place in the document, confidence and warnings. */
#ifndef EXTRACTION_EVIDENCE_EVIDENCE_H
#define EXTRACTION_EVIDENCE_EVIDENCE_H

#include "extraction/extract.h"
#include "extraction/sampler/answer.h"

/* `value` is the answer's text, parsed. The leaves live in the arena, and have their bytes in the
 * analysis's text and no other position. Fails only for lack of memory. */
bool evidence_gather(const Json *value, const Answer *answer, const Analysis *analysis,
                     Arena *arena, ExtractLeaf ***leaves, size_t *count, Error *error);

#endif
