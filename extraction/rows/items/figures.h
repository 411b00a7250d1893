/* The arithmetic by which line items are told from other lines. It needs no analysis of the
 * document, and its values never reach an answer. */
#ifndef EXTRACTION_ROWS_ITEMS_FIGURES_H
#define EXTRACTION_ROWS_ITEMS_FIGURES_H

#include "extraction/rows/lexemes.h"

typedef struct {
    TextSpan span; /* of its digits and their marks; empty if there is no figure */
    double value;
    bool may_be_mills; /* as "1.250", which was read as 1250 */
} Figure;

/* The one number in the span, which may have spaces between its groups. None if it has several. */
Figure figure_read(const char *text, TextSpan span);

static inline bool has_figure(Figure figure) {
    return figure.span.end > 0;
}

/* But for rounding and signs. */
bool figures_multiply(Figure quantity, Figure price, Figure amount);
bool figure_equals(Figure figure, double sum);

#endif
