/* What is tried before a check counts as failed. */
#ifndef EXTRACTION_CHECKS_REPAIR_REPAIR_H
#define EXTRACTION_CHECKS_REPAIR_REPAIR_H

#include "extraction/checks/evaluation.h"
#include "extraction/checks/repair/mentions.h"

/* Excuses the equations that are off by just what the document states as rounding. */
void repair_excuse_rounding(Evaluation *evaluation, Mentions *mentions);

/* Changes one value for each failed check that only one plausible change makes hold. The tree's
 * JSON then has the changes and is valid. With `lacks_rows`, a wrong sum needs no other reason.
 * Returns whether anything changed. */
bool repair_values(Evaluation *evaluation, Mentions *mentions, const Grammar *grammar,
                   bool lacks_rows);

#endif
