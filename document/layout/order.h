/* Puts lines in reading order. */
#ifndef DOCUMENT_LAYOUT_ORDER_H
#define DOCUMENT_LAYOUT_ORDER_H

#include "document/layout/lines.h"

/* Takes lines from top to bottom. Where they cross blocks that stand side by side, they are cut,
 * and one block follows the other. False without memory. */
bool order_lines(Lines *lines, Arena *arena);

#endif
