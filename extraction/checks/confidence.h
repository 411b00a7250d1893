/* What the checks make of the leaves: their confidence, and the evidence of those that changed. */
#ifndef EXTRACTION_CHECKS_CONFIDENCE_H
#define EXTRACTION_CHECKS_CONFIDENCE_H

#include "extraction/checks/evaluation.h"
#include "extraction/checks/repair/mentions.h"

/* Replaces the result's leaves by ones in the arena. False without memory. */
bool confidence_update(Evaluation *evaluation, Mentions *mentions, Arena *arena,
                       ExtractResult *result);

#endif
