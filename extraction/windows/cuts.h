/* Finds, without a model, where a text is best cut and where it has a long table. */
#ifndef EXTRACTION_WINDOWS_CUTS_H
#define EXTRACTION_WINDOWS_CUTS_H

#include "extraction/rows/lexemes.h"

/* A place within `range`, which is not empty: the last start of a page, or else of a paragraph, a
 * line, a word or a character. */
size_t find_cut(const char *text, TextSpan range);

/* Whether so many lines have one shape that they are best read in windows. `start` gets the span
 * from the first of them to a few rows on. */
bool find_long_table(const char *text, size_t length, TextSpan *start);

/* The document's first lines, which name its account, its period or its currency. */
TextSpan find_title(const char *text, size_t end);
/* The lines that head the table whose first row starts at `row`; perhaps none. */
TextSpan find_header(const char *text, size_t row);
/* The start of the run of table lines that holds the line at `start`, or `start` if none does. */
size_t find_table_start(const char *text, size_t length, size_t start);

/* For a row without a date: the one that the nearest line above it starts with, from `floor` on.
 * Otherwise empty. */
TextSpan find_date_above(const char *text, TextSpan row, size_t floor);

/* Whether the line has numbers in columns. */
bool is_table_line(const char *text, TextSpan line);

#endif
