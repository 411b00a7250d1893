/* What one page shows of where a document starts and ends. */
#ifndef EXTRACTION_SPLIT_PAGE_SIGNS_H
#define EXTRACTION_SPLIT_PAGE_SIGNS_H

#include "extraction/split/numbering.h"
#include "extraction/split/own_number.h"

typedef enum {
    GENRE_UNKNOWN,
    GENRE_BILL,      /* an invoice, a credit note or a receipt */
    GENRE_FORM,      /* an order, a quotation or a delivery note */
    GENRE_STATEMENT, /* or another list, which may name many bills */
    GENRE_CONTRACT,
    GENRE_REPORT,
    GENRE_LETTER,
} Genre;

/* A hash of something that is printed, or 0, and its line among those with text. */
typedef struct {
    uint64_t hash;
    size_t line;
} Printed;

typedef struct {
    size_t lines; /* with text; 0 for a blank page or a separator sheet */
    uint64_t text;
    Numbering numbering;

    Genre title;
    bool is_annex; /* or terms and conditions */
    bool has_letterhead, has_salutation, has_preamble, has_opening_balance;
    bool is_till_receipt;
    Words issuer;         /* the first cell that has a name's letters */
    char issuer_text[48]; /* as it is printed, or its start */
    OwnNumber number;
    size_t number_line;
    Printed date, account;

    uint64_t total; /* a hash of the last, or 0 */
    bool is_signed;
    bool continues, is_continued; /* from the page before, and on the next */
} PageSigns;

/* Of a very long page, only the start and the end are read. False without memory. */
bool page_signs_read(const char *text, size_t length, PageSigns *signs);

#endif
