/* Collects a result's warnings: those about one leaf, and those about more. */
#ifndef EXTRACTION_EVIDENCE_WARNINGS_H
#define EXTRACTION_EVIDENCE_WARNINGS_H

#include "base/arena.h"
#include "extraction/extract.h"

/* Adds a warning whose texts and lines live in the arena. False without memory, and so also if its
 * pointer or message is NULL. */
bool result_warn(ExtractResult *result, Arena *arena, ExtractWarning warning);
/* Adds the code, unless the leaf has it. False without memory. */
bool leaf_warn(ExtractLeaf *leaf, const char *code, Arena *arena);

#endif
