/* Tells blocks of text that stand side by side from the columns of a table. */
#ifndef DOCUMENT_LAYOUT_BLOCKS_H
#define DOCUMENT_LAYOUT_BLOCKS_H

#include "document/layout/lines.h"

/* Whether the lines are running text, in one column or several. */
bool is_running_text(Lines lines);
/* Whether the two sides of a gutter are read one after the other. In doubt they are not, since a
 * torn row loses more than interleaved lines do. */
bool are_separate_blocks(Lines left, Lines right);

#endif
