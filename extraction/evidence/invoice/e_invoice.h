/* What an e-invoice states, read back from the labelled text of document/reader/invoice/. */
#ifndef EXTRACTION_EVIDENCE_INVOICE_E_INVOICE_H
#define EXTRACTION_EVIDENCE_INVOICE_E_INVOICE_H

#include <stdint.h>

#include "extraction/evidence/invoice/facts.h"

/* The business terms that are compared. */
typedef enum {
    TERM_NUMBER,
    TERM_ISSUE_DATE,
    TERM_DUE_DATE,
    TERM_DELIVERY_DATE,
    TERM_CURRENCY,
    TERM_GROSS,
    TERM_DUE,
    TERM_NET,
    TERM_LINE_SUM,
    TERM_TAX,
    TERM_TAX_RATE,
    TERM_PAID,
    TERM_IBAN,
    TERM_DEBITED_IBAN,
    TERM_BIC,
    TERM_SELLER,
    TERM_SELLER_VAT,
    TERM_SELLER_TAX_NUMBER,
    TERM_BUYER,
    TERM_BUYER_VAT,
    TERM_ORDER,
    TERM_PAYMENT_REFERENCE,
    TERM_QUANTITY, /* this and the following are a line item's */
    TERM_PRICE,
    TERM_LIST_PRICE,
    TERM_LINE_AMOUNT,
    TERM_LINE_RATE,
    TERM_COUNT,
} Term;

/* A bit for each. */
typedef uint32_t Terms;
#define TERM(name) ((Terms)1 << TERM_##name)

typedef struct {
    Term term;
    Fact fact;
    const char *written;
} Statement;

/* Of the invoice as a whole, or of one line item. */
typedef struct {
    const Statement *items;
    size_t count; /* at most MAX_STATEMENTS */
} Statements;

enum { MAX_STATEMENTS = 64 };

typedef struct {
    Statements head;
    Buffer lines;      /* Statements */
    Buffer line_names; /* Facts: names and item numbers, tagged with their line or SIZE_MAX */
    Buffer facts;      /* every value, and every date and number within one */
} EInvoice;

/* The invoice starts as {0}, and also lives in the arena. A NUL follows the text. Fails only for
 * lack of memory; free it either way. */
bool e_invoice_read(EInvoice *invoice, const char *text, size_t length, const ValueReader *reader,
                    Arena *arena, Error *error);
void e_invoice_free(EInvoice *invoice);

#endif
