/* The parts of one line of a receipt. */
#ifndef EXTRACTION_ROWS_ITEMS_RECEIPT_LINE_H
#define EXTRACTION_ROWS_ITEMS_RECEIPT_LINE_H

#include "extraction/candidates/analysis.h"
#include "extraction/rows/items/vocabulary.h"

typedef struct {
    TextSpan parts[NO_PART]; /* empty where the line lacks one */
    long long amount;        /* its digits as a whole number, with its sign */
    bool has_times;          /* as in "2 x 3.50" */
    bool multiplies;         /* its quantity and price make its amount */
    bool is_unsure;          /* as "Tea 2 150.00" is, which may be thousands, or "Tea 2 x 1.50" */
} LineItem;

/* An amount that stands alone is joined to the words on the line above, unless that starts before
 * `floor`. */
void receipt_line_cut(const Analysis *analysis, TextSpan span, size_t floor, LineLexemes *line);

/* False unless the line ends in an amount. Up to two letters may follow it, as a tax code does. */
bool receipt_line_read(const Analysis *analysis, const LineLexemes *line, LineItem *item);

/* False also for a sum, tax or tender. A line of numbers alone takes the line above for its text,
 * unless that starts before `floor`. */
bool receipt_item_read(const Analysis *analysis, TextSpan line, size_t floor, LineItem *item);

/* If the line is only a quantity and a price that make the item's amount, gives them to the item.
 */
bool receipt_take_factors(const char *text, TextSpan line, LineItem *item);

#endif
