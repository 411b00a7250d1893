/* Carries the place of a cell over from an example row to another row. */
#ifndef EXTRACTION_ROWS_COLUMNS_ALIGNMENT_H
#define EXTRACTION_ROWS_COLUMNS_ALIGNMENT_H

#include "extraction/rows/cells/named_cell.h"

enum { MAX_ROW_LEXEMES = 400, NOT_ALIGNED = -1 };

/* The first lexemes of a row. */
typedef struct {
    Lexeme items[MAX_ROW_LEXEMES];
    size_t count;
} RowLexemes;

/* For each lexeme of the example, the index of the row's that stands in its place, or NOT_ALIGNED.
 */
typedef struct {
    int16_t partners[MAX_ROW_LEXEMES];
} Alignment;

void align_rows(const RowLexemes *example, const RowLexemes *row, Alignment *alignment);

/* The example's cell is its lexemes from `first` up to `end`. Sets `span` if the row has it. */
CellState align_cell(const RowLexemes *example, const RowLexemes *row, const Alignment *alignment,
                     size_t first, size_t end, bool is_text, TextSpan *span);

#endif
