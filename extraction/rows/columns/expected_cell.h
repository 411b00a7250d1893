/* The value that a row has for a field, and the other spellings in which a model may write it. */
#ifndef EXTRACTION_ROWS_COLUMNS_EXPECTED_CELL_H
#define EXTRACTION_ROWS_COLUMNS_EXPECTED_CELL_H

#include "extraction/rows/columns/header.h"

enum { MAX_CELL_BYTES = 192 };

/* By how far the model must prefer another value, in logits, to have its own way. */
static const float COST_SEEN = 3, COST_CONFIRMED = 5, COST_NAMED = 7, COST_PROVEN = 9,
                   COST_VERBATIM = 14;

/* What a row is expected to give for a field. */
typedef struct {
    CellState state;
    float cost, sign_cost; /* of another value, and of the other sign, in the units of logits */
    bool is_number;
    bool may_be_part;           /* any run of its words will do */
    bool may_go_on;             /* past `printed`, which had no room for more */
    char value[MAX_CELL_BYTES]; /* a number's JSON, or a string's text */
    /* A date or an unsigned number as the document spells it; or a text with the lines below it, at
     * any of whose words it may end. */
    char printed[MAX_CELL_BYTES];
} ExpectedCell;

/* Appends to one of a cell's texts. False if it has no room. */
bool cell_append(char *out, const char *text, TextSpan span);
/* Adds the text that the row's next lines have under the cell at `span`, up to a label or a line
 * without any. */
void cell_add_wrapped(ExpectedCell *cell, const char *text, const RowLexemes *row, TextSpan span);

/* Whether the scalar is what the cell has, in any of its spellings. */
bool cell_agrees(const ExpectedCell *cell, const Json *scalar);

#endif
