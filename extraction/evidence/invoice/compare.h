/* Compares one extracted value with what an e-invoice states. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_COMPARE_H
#define EXTRACTION_EVIDENCE_INVOICE_COMPARE_H

#include "base/json.h"
#include "extraction/evidence/invoice/field_terms.h"
#include "extraction/evidence/invoice/finding.h"
#include "extraction/evidence/invoice/printed.h"

typedef struct {
    const ValueReader *reader;
    Arena *arena;
    EInvoice invoice;
    Printed printed;
    Terms printed_terms; /* of the invoice's head: the pages hold one of their values */
    Buffer readings;     /* Facts: what the value in hand can mean */
    bool failed;         /* for lack of memory */
} Comparison;

/* Where a value stands in the result. */
typedef struct {
    FieldTerms terms;
    bool in_list;
    const Statements *line; /* the e-invoice's line for the value's item, or NULL */
    bool is_line_guessed;   /* from the item's position alone */
} FieldPlace;

/* Once the invoice and the pages are read. */
void comparison_start(Comparison *comparison);
/* For a string or a number. */
Finding compare_value(Comparison *comparison, const Json *value, const FieldPlace *place);

#endif
