/* The confidences of a scored run, set against its verdicts. */
#ifndef CLI_SCORE_CONFIDENCE_H
#define CLI_SCORE_CONFIDENCE_H

#include "cli/score/precision.h"

typedef struct {
    Precision values; /* its count is 0 if no scored value has a confidence */
    /* A record's confidence is its lowest. One that failed, or has a warning other than
     * low_confidence, never passes. */
    Precision records;
    size_t unranked; /* mistakes that have no value, and so no confidence: a missed item's */
} ConfidenceScore;

/* The card has been counted. */
void confidence_score(ConfidenceScore *score, const Scorecard *card);

#endif
