/* The last pass over a result's leaves: their final confidence, and "low_confidence". */
#ifndef EXTRACTION_EVIDENCE_JUDGEMENT_H
#define EXTRACTION_EVIDENCE_JUDGEMENT_H

#include "extraction/extract.h"
#include "extraction/job_config.h"

/* Changes the leaves, which live in the arena. False without memory. */
bool leaves_judge(const JobConfig *config, Arena *arena, ExtractResult *result);

#endif
