/* A document as cells: the parts of its lines between wide gaps. No call looks far, so going over
 * all of them takes linear time. */
#ifndef EXTRACTION_CANDIDATES_GRID_H
#define EXTRACTION_CANDIDATES_GRID_H

#include <stdint.h>

#include "base/buffer.h"
#include "extraction/values/locate.h"

typedef struct {
    TextSpan span;
    size_t line, left, right; /* columns are in characters */
} Cell;

typedef struct {
    const char *text;
    const Cell *cells, *end;
} Grid;

/* The page lives in `storage`, which starts empty. False without memory. */
bool grid_cut(const char *text, size_t length, Buffer *storage, Grid *grid);

/* For an offset within a cell. */
const Cell *grid_cell_at(const Grid *grid, size_t offset);
/* The cell in the same columns on the next line, or on the last one with text; NULL if none. */
const Cell *grid_below(const Grid *grid, const Cell *cell);
const Cell *grid_above(const Grid *grid, const Cell *cell);

/* ASCII in lower case and without dots, with a single space around each word. */
typedef struct {
    char text[160];
} Words;

/* Of a longer span, the start. */
Words grid_words(const Grid *grid, TextSpan span);

Words words_last(const Words *words);
/* `stems` is a list like " total|gesamt| ttc ", in which a space marks the edge of a word. */
bool words_have(const Words *words, const char *stems);

typedef struct {
    Words before; /* on the value's line */
    Words above;  /* if the value has its cell to itself */
} Label;

/* For matching by stems. Unlike the labels that are scored, which are whole words, it keeps signs
 * and the start of the value's own word, and looks only one cell up. */
Label grid_label(const Grid *grid, TextSpan value);

/* The next run of the span without blanks, from `*at` on; empty at the end. */
TextSpan grid_next_word(const Grid *grid, TextSpan span, size_t *at);
size_t grid_count_digits(const Grid *grid, TextSpan span);
size_t grid_count_letters(const Grid *grid, TextSpan span);

#endif
