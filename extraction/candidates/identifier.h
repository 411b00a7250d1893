/* Finds the sign or letters that a document attaches to the front of an identifier. */
#ifndef EXTRACTION_CANDIDATES_IDENTIFIER_H
#define EXTRACTION_CANDIDATES_IDENTIFIER_H

#include "extraction/candidates/analysis.h"

enum { MAX_PREFIX_BYTES = 24 };

/* The "#" of "#1042" or the "INV-" of "INV-1042" for the value 1042. Empty if the likeliest place
 * of the value has none, or if equally likely places disagree. */
TextSpan identifier_prefix(const Analysis *analysis, const char *value, size_t length,
                           const Slot *slot);

#endif
