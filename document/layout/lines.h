/* Groups a page's words into lines, and a line's words into cells. */
#ifndef DOCUMENT_LAYOUT_LINES_H
#define DOCUMENT_LAYOUT_LINES_H

#include "base/arena.h"
#include "document/layout/placed_word.h"

/* Neighbouring words with no more than a space between them. */
typedef struct {
    PlacedWord *words; /* from left to right */
    size_t count;
    float x0, x1;
    float baseline, size;       /* of its longest word */
    size_t column, last_column; /* that it covers in its table */
} LineCell;

typedef struct {
    LineCell *cells; /* from left to right; there is at least one */
    size_t count;
    float baseline, size;  /* of its cell with the smallest type */
    float highest, lowest; /* of its cells' baselines */
    bool starts_block;     /* it does not stand below the line that is read before it */
} Line;

typedef struct {
    Line *items;
    size_t count;
} Lines;

/* Sorts the words, whose places are finite, and gives their lines from top to bottom. False
 * without memory. */
bool lines_find(PlacedWord *words, size_t count, Arena *arena, Lines *lines);
Line line_of_cells(LineCell *cells, size_t count);
/* The distance between the nearest baselines, in units of the larger font size. */
float line_distance(const Line *above, const Line *below);
/* Whether there is room for an empty line between the two. */
bool is_paragraph_break(const Line *above, const Line *below);
/* Whether most letters are of scripts that are read from right to left. */
bool is_right_to_left(Lines lines);

#endif
