/* The header of an invoice's items: columns that are parted by spaces, with names of one line or
 * several. */
#ifndef EXTRACTION_ROWS_ITEMS_INVOICE_HEADER_H
#define EXTRACTION_ROWS_ITEMS_INVOICE_HEADER_H

#include "extraction/rows/cells/chunks.h"
#include "extraction/rows/items/vocabulary.h"

enum { MAX_NAME_BYTES = 96 };

typedef struct {
    char name[MAX_NAME_BYTES]; /* its lines, from the top */
    size_t left, right;
    Part part;
    TaxBasis basis;
    bool starts_above; /* its name does, on a line over the one that names most */
    bool has_rival;    /* another column may as well be that part */
} InvoiceColumn;

typedef struct {
    InvoiceColumn columns[MAX_CHUNKS];
    size_t count;
    size_t parts[NO_PART]; /* the index of each one's column, or NO_CHUNK */
    TextSpan span;         /* of all its lines */
} InvoiceHeader;

/* False unless the line names two parts of an item, and with the lines around it an amount and two
 * more. */
bool invoice_header_read(const GrammarList *list, const char *text, size_t length, TextSpan line,
                         InvoiceHeader *header);

/* By how many characters the chunk and the column's name overlap; if negative, how far apart they
 * are. */
static inline long column_overlap(const InvoiceColumn *column, Chunk chunk) {
    return (long)(chunk.right < column->right ? chunk.right : column->right) -
           (long)(chunk.left > column->left ? chunk.left : column->left);
}

#endif
