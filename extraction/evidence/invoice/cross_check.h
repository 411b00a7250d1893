/* Checks the values that were taken from a PDF's pages against its embedded e-invoice. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_CROSS_CHECK_H
#define EXTRACTION_EVIDENCE_INVOICE_CROSS_CHECK_H

#include "base/json.h"
#include "extraction/extract.h"
#include "extraction/job_config.h"

typedef enum {
    VERDICT_NONE,    /* the e-invoice says nothing of it */
    VERDICT_OCCURS,  /* it has the value, though perhaps for another purpose */
    VERDICT_AGREES,  /* it has the value for what the field asks */
    VERDICT_DIFFERS, /* it has another value for that */
} Verdict;

typedef struct {
    Verdict verdict;
    const char *stated; /* the other value, as the e-invoice writes it */
} Finding;

/* Fills in findings[result->leaf_count], which start as {0}; their texts live in the arena. `value`
 * is the result's JSON, parsed. Fails only for lack of memory. */
bool cross_check(const Buffer *pages, const Buffer *invoice, const JobConfig *config,
                 const Json *value, const ExtractResult *result, Arena *arena, Finding *findings,
                 Error *error);

#endif
