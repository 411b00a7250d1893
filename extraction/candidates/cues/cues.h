/* Signs on the page that a value plays some role in its document: its label, its place, and what
 * it adds up to. They only ever sway a model that hesitates. */
#ifndef EXTRACTION_CANDIDATES_CUES_CUES_H
#define EXTRACTION_CANDIDATES_CUES_CUES_H

#include "extraction/candidates/cues/grid.h"
#include "extraction/values/values.h"

enum {
    CUE_TOTAL = 1 << 0,      /* labelled as a total, and as no subtotal or payment */
    CUE_FINAL = 1 << 1,      /* and as gross, payable or the like */
    CUE_LARGEST = 1 << 2,    /* of the totals, but for rounding */
    CUE_SUM = 1 << 3,        /* of a nearby amount and a share of it that could be its tax */
    CUE_TAX = 1 << 4,        /* labelled as a tax */
    CUE_SHARE = 1 << 5,      /* and that share, in a sum */
    CUE_PLAIN_DATE = 1 << 6, /* not labelled as due, delivered, ordered or the like */
    CUE_ISSUED = 1 << 7,     /* labelled as the document's date */
    CUE_FIRST_DATE = 1 << 8, /* of the plain ones */
    CUE_NUMBER = 1 << 9,     /* a code with the document's name for its label */
    CUE_FIRST_NUMBER = 1 << 10,
    CUE_NAME = 1 << 11, /* of a business that is not labelled as the customer */
    CUE_LEGAL_FORM = 1 << 12,
    CUE_ISSUER = 1 << 13,  /* labelled as the seller, or else the first name */
    CUE_ADDRESS = 1 << 14, /* lines from the start of a postal address */
    CUE_TO_POSTCODE = 1 << 15,
    CUE_WHOLE_ADDRESS = 1 << 16,
    CUE_DUE = 1 << 17, /* a date labelled as that of payment */
};

/* A role is the set of cues that speak for it. */
typedef enum {
    ROLE_NONE = 0,
    ROLE_TOTAL = CUE_TOTAL | CUE_FINAL | CUE_LARGEST | CUE_SUM,
    ROLE_TAX = CUE_TAX | CUE_SHARE,
    ROLE_ISSUE_DATE = CUE_PLAIN_DATE | CUE_ISSUED | CUE_FIRST_DATE,
    ROLE_DUE_DATE = CUE_DUE,
    ROLE_DOCUMENT_NUMBER = CUE_NUMBER | CUE_FIRST_NUMBER,
    ROLE_ISSUER = CUE_NAME | CUE_LEGAL_FORM | CUE_ISSUER,
    ROLE_ADDRESS = CUE_ADDRESS | CUE_TO_POSTCODE | CUE_WHOLE_ADDRESS,
} Role;

typedef struct {
    TextSpan span;
    unsigned cues;
} Phrase;

static inline void add_phrase(Buffer *phrases, TextSpan span, unsigned cues) {
    buffer_add(phrases, &(Phrase){span, cues}, sizeof(Phrase));
}

/* These fill in `cues`, which has a zero for each value. */
void cues_of_amounts(const Grid *grid, ValueList numbers, unsigned *cues);
void cues_of_dates(const Grid *grid, ValueList dates, unsigned *cues);

/* The same for a text that is understood only in part, by its label alone. */
unsigned cues_of_partial_amount(const Grid *grid, TextSpan span);
unsigned cues_of_partial_date(const Grid *grid, TextSpan span);

/* These add Phrases to the buffer. */
void find_addresses(const Grid *grid, const Values *values, Buffer *phrases);
void find_issuers(const Grid *grid, const Values *values, Buffer *phrases);
void find_document_numbers(const Grid *grid, const Values *values, Buffer *phrases);

#endif
