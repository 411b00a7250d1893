/* Checks the values that were taken from a PDF's pages against its embedded e-invoice. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_CROSS_CHECK_H
#define EXTRACTION_EVIDENCE_INVOICE_CROSS_CHECK_H

#include "base/json.h"
#include "extraction/evidence/invoice/finding.h"
#include "extraction/extract.h"
#include "extraction/job_config.h"

/* Fills in findings[result->leaf_count], which start as {0}; their texts live in the arena. `value`
 * is the result's JSON, parsed. Fails only for lack of memory. */
bool cross_check(const Buffer *pages, const Buffer *invoice, const JobConfig *config,
                 const Json *value, const ExtractResult *result, Arena *arena, Finding *findings,
                 Error *error);

#endif
