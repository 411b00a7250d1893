/* Makes a document's result from the answers of its windows. */
#ifndef EXTRACTION_MERGE_RESULT_H
#define EXTRACTION_MERGE_RESULT_H

#include "extraction/windows/plan.h"

/* Merges and validates the answers. Sets the result's leaves, in the caller's text of which
 * `source` is the plan's, and its warnings of missing rows; all in the arena. `json` holds the
 * answer of a window that stands as it was written, or else is empty and gets the merged one.
 * Returns the value, which lives in the plan; NULL without memory, or if the schema refuses it. */
const Json *result_assemble(Plan *plan, const Analysis *source, Buffer *json, Arena *arena,
                            ExtractResult *result, Error *error);

#endif
