/* The documents within one, for --split. */
#ifndef CLI_INPUT_PARTS_H
#define CLI_INPUT_PARTS_H

#include "cli/input/document.h"

/* Replaces each Document * of the list by its parts, and gives all a `place`. The first part keeps
 * the id, so that it does not change when pages are appended. The others add "#page=3", or within a
 * page "#line=40". */
void parts_split(Buffer *documents);

#endif
