/* A profile's "calibration": a logistic model that turns a leaf's signals into the probability
 * that its value is right. With all weights at 0, that is the uncalibrated confidence. */
#ifndef EXTRACTION_PROFILE_CALIBRATION_H
#define EXTRACTION_PROFILE_CALIBRATION_H

#include "base/json.h"
#include "extraction/profile/signals.h"

enum { MAX_CALIBRATION_WEIGHT = 100, MAX_CALIBRATED_FIELDS = 1024, MAX_FIELD_NAME = 512 };

/* {0} in a profile without one. */
typedef struct {
    const char *model; /* that it was fitted with */
    uint64_t fingerprint;
    double bias, weights[SIGNALS];
    const Json *offsets; /* an object of numbers, by field */
} Calibration;

extern const char *const SIGNAL_NAMES[SIGNALS];

/* `json` may be NULL, and outlives the result. */
bool calibration_read(const Json *json, Calibration *calibration, Error *error);

/* The probability that the leaf is right. */
double calibration_apply(const Calibration *calibration, const ExtractLeaf *leaf);

/* Writes the leaf's pointer with a star for each index. False if that is too long. */
bool leaf_field_name(const ExtractLeaf *leaf, char name[MAX_FIELD_NAME]);

static inline double logistic(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

#endif
