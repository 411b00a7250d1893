/* What a leaf's confidence is calibrated from: the meaning of ExtractLeaf.signals. Each is 0 where
 * it says nothing, and seldom beyond 2. */
#ifndef EXTRACTION_PROFILE_SIGNALS_H
#define EXTRACTION_PROFILE_SIGNALS_H

#include <math.h>

#include "extraction/extract.h"

typedef enum {
    SIGNAL_CONFIDENCE, /* the uncalibrated one */
    SIGNAL_MODEL_ODDS, /* without the aids */
    SIGNAL_MARGIN,     /* of the value's least certain token over its rivals */
    SIGNAL_COST,       /* of the candidate */
    SIGNAL_NULL,       /* or an empty container */
    SIGNAL_LENGTH,
    SIGNAL_NOT_FOUND,
    SIGNAL_OVERRULED,
    SIGNAL_WARNED,        /* of anything else */
    SIGNAL_OTHER_WINDOWS, /* the support for their best other value, over that for this one */
    SIGNAL_ILLEGIBLE,     /* to OCR */
    SIGNAL_CHECK,         /* from -1 if one fails to 1 if an equation holds */
    SIGNAL_E_INVOICE,     /* -1 if it differs, 1 if it agrees */
    SIGNAL_SECOND_LOOK,   /* likewise */
    SIGNAL_PROFILE_ODDS,  /* without the model, for a field with a role or a fit */
    SIGNALS,
} Signal;

_Static_assert((int)SIGNALS <= (int)EXTRACT_MAX_SIGNALS, "a leaf has room for every signal");

/* A signal of 1 stands for these log odds. */
#define LOG_ODDS_UNIT 3.0

/* Odds beyond a thousand to one count as that. */
static inline float odds_signal(double probability) {
    double bounded = fmin(fmax(probability, 0.001), 0.999);
    return (float)(log(bounded / (1 - bounded)) / LOG_ODDS_UNIT);
}

static inline double raise_odds(double probability, double factor) {
    return probability * factor / (probability * factor + (1 - probability));
}

#endif
