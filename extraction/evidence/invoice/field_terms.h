/* Which of an e-invoice's terms a field asks for, judged from its names and its description. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_FIELD_TERMS_H
#define EXTRACTION_EVIDENCE_INVOICE_FIELD_TERMS_H

#include "extraction/evidence/invoice/e_invoice.h"
#include "grammar/grammar.h"

typedef struct {
    Terms meant;     /* none if the field is not recognised */
    Terms tolerated; /* what it could also be taken to mean */
    /* The pages may rightly hold other values of this kind, so a value differs only if they lack
     * the e-invoice's. */
    bool has_alternatives;
} FieldTerms;

/* `pointer` leads to the field from the invoice, or from the line item if `in_line`. */
FieldTerms field_terms(const char *pointer, const Slot *slot, bool in_line);
/* Whether an array with this key, which may be NULL, holds invoices; or line items. */
bool names_invoices(const char *key);
bool names_line_items(const char *key);

#endif
