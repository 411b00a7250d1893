/* What an e-invoice says of one extracted value. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_FINDING_H
#define EXTRACTION_EVIDENCE_INVOICE_FINDING_H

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

#endif
