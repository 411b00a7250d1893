/* Words the failed checks as warnings. */
#ifndef EXTRACTION_CHECKS_REPORT_H
#define EXTRACTION_CHECKS_REPORT_H

#include "extraction/checks/evaluation.h"
#include "extraction/checks/repair/mentions.h"

/* The warnings live in the arena. False without memory. Uses `scratch`, which the caller frees. */
bool report_failures(Evaluation *evaluation, Mentions *mentions, const Checks *checks,
                     Buffer *scratch, Arena *arena, ExtractResult *result);

#endif
