/* Tells amounts and dates from other figures by their shape alone. The finders of values/ would
 * need a locale's tables, and splitting only asks whether two pages print the same. */
#ifndef EXTRACTION_SPLIT_FIGURES_H
#define EXTRACTION_SPLIT_FIGURES_H

#include "extraction/candidates/grid.h"

/* As "12.50", "1.200,00€" and "16,500" are. */
bool figure_is_amount(const Grid *grid, TextSpan word);
/* As "14.03.2025", "2025-03-14" and "3/14/25" are. */
bool figure_is_date(const Grid *grid, TextSpan word);
/* A hash of the span's first date, which may name its month; 0 if it has none. */
uint64_t figure_find_date(const Grid *grid, TextSpan span);
/* The span's last amount; empty if it has none. */
TextSpan figure_find_amount(const Grid *grid, TextSpan span);
/* Of letters and digits alone, and the same for those that OCR confuses. Never 0. */
uint64_t figure_hash(const Grid *grid, TextSpan span);

#endif
