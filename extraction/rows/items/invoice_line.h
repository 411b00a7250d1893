/* What one line has in the columns of an invoice's header. */
#ifndef EXTRACTION_ROWS_ITEMS_INVOICE_LINE_H
#define EXTRACTION_ROWS_ITEMS_INVOICE_LINE_H

#include "extraction/rows/items/figures.h"
#include "extraction/rows/items/invoice_header.h"

typedef struct {
    Chunk cells[MAX_CHUNKS]; /* for each column; empty where it has none */
    Chunk text;              /* the description's */
    Figure figures[NO_PART]; /* a quantity and a price that have no label, and an amount */
    size_t rights[NO_PART];  /* the columns at which those end */
    Figure labelled_price;   /* as in "Net: 60.00" */
    bool multiplies;         /* its quantity and price make its amount */
    bool names_columns;      /* it is the header of another table */
} InvoiceLine;

/* A line that does not keep to the columns, as on a later page, is read if its figures multiply. */
void invoice_line_read(const InvoiceHeader *header, const char *text, TextSpan span,
                       InvoiceLine *line);

/* Whether it has each of the quantity and the price that the header names. */
bool has_all_factors(const InvoiceHeader *header, const InvoiceLine *line);

/* The amount that stands by itself on one of the two lines after `at`, which then moves past it. */
Figure amount_below(const InvoiceHeader *header, const char *text, size_t end, size_t *at);

#endif
