/* Decides which windows a document is read in. The answer of one window may call for more:
 *
 * - A short document is one window.
 * - A long table has a sample read first. Then its other rows go into windows of rows, and all that
 *   is no row into windows of text.
 * - A text that does not fit is cut into windows of text.
 * - Pages with images are never cut, and never read by their rows: too many of them, or a long
 *   table on them, give windows of text with a page or a few each.
 * - Rows that an answer left out are asked for again, twice at most. */
#ifndef EXTRACTION_WINDOWS_PLAN_H
#define EXTRACTION_WINDOWS_PLAN_H

#include "extraction/windows/plan_state.h"

bool plan_start(Plan *plan);
/* The next window to run; NULL if there is none for now. */
Window *plan_take(Plan *plan);
/* For a window that has been answered, with the tables that followed its answer. */
bool plan_follow_up(Plan *plan, Window *window, const Table *tables);
/* Whether plan_split can make smaller windows of it. */
bool plan_can_split(const Plan *plan, const Window *window);
/* In place of a window that is too long, and that stays without an answer. */
bool plan_split(Plan *plan, const Window *window);
bool plan_add_strict(Plan *plan);
void plan_free(Plan *plan);

#endif
