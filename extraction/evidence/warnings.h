/* Collects a result's warnings about more than one leaf. */
#ifndef EXTRACTION_EVIDENCE_WARNINGS_H
#define EXTRACTION_EVIDENCE_WARNINGS_H

#include "base/arena.h"
#include "extraction/extract.h"

/* Adds a warning whose texts and lines live in the arena. False without memory, and so also if its
 * pointer or message is NULL. */
bool result_warn(ExtractResult *result, Arena *arena, ExtractWarning warning);

#endif
