/* Joins the answers of a document's windows into one value with its leaves. */
#ifndef EXTRACTION_MERGE_MERGE_H
#define EXTRACTION_MERGE_MERGE_H

#include "extraction/merge/merger.h"

/* Appends compact JSON, which the schema may yet refuse, and a `ExtractLeaf *` for each leaf. These
 * live in the arena, and have their bytes in the plan's text. False without memory. */
bool merge_windows(const Plan *plan, MergeMode mode, Arena *arena, Buffer *json, Buffer *leaves);

#endif
