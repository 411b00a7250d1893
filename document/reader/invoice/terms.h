/* The business terms of EN 16931 in plain English, by the elements of CII and UBL that hold them.
 */
#ifndef DOCUMENT_READER_INVOICE_TERMS_H
#define DOCUMENT_READER_INVOICE_TERMS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    TERM_PLAIN,
    TERM_OMITTED,    /* it is for machines, or another element's label tells it */
    TERM_GROUP,      /* its terms share one line */
    TERM_LIST,       /* its values share one label */
    TERM_ITEM,       /* a group, written after the other terms */
    TERM_TOTALS,     /* written last */
    TERM_ALLOWANCE,  /* a group, which an indicator makes an allowance or a charge */
    TERM_TAX_NUMBER, /* its scheme makes it a VAT number or another tax number */
    TERM_TAX_TYPE,
    TERM_PRICE_BASE,
    TERM_DOCUMENT_CODE,
    TERM_PAYMENT_CODE,
    TERM_VAT_CODE,
} TermKind;

/* A value's label is the words of all the elements around it. */
typedef struct {
    const char *path; /* "Element", or "Parent/Element", which wins */
    const char *words;
    TermKind kind;
} Term;

extern const Term TERMS[];
extern const size_t TERM_COUNT;

/* Whether the value goes without saying: that a tax is VAT, or a price is for one. */
bool term_is_default(TermKind kind, const char *value);
/* What a code of that kind or a unit's code means; the code itself if it is not a common one. */
const char *term_code_name(TermKind kind, const char *code);
const char *term_unit_name(const char *code);

#endif
