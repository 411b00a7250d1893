/* How well confidence tells right values from wrong ones, and how many can pass unseen. */
#ifndef CLI_SCORE_PRECISION_H
#define CLI_SCORE_PRECISION_H

#include "cli/score/scorecard.h"

enum { PRECISION_TARGETS = 2, RELIABILITY_BINS = 10, MAX_CURVE_POINTS = 200 };

typedef struct {
    /* From 0 to 1. NAN for one that never passes, as in a failed document: that counts towards
     * the whole of each share, and towards nothing else. */
    double confidence;
    bool is_right;
    size_t document; /* a small number. Mistakes cluster, so documents are resampled whole. */
} Prediction;

/* The predictions with at least that confidence. Equal confidences pass or stay together. */
typedef struct {
    double threshold;        /* INFINITY if none pass */
    size_t passed, wrong;    /* `wrong` of the passed */
    double share, precision; /* `precision` is NAN if none pass */
} OperatingPoint;

typedef struct {
    double target; /* 0.95, then 0.99 */
    /* The lowest threshold that reaches the target on this sample, which flatters it. */
    OperatingPoint chosen;
    Interval threshold_interval, share_interval; /* 95%, by bootstrap; may be INFINITY */
    /* What to expect of new documents: each tenth of the documents under the threshold that the
     * others chose. It has no threshold of its own. */
    OperatingPoint held_out;
    Interval precision_interval; /* of `held_out`, as tally_interval gives it */
    /* The independent predictions that must pass, all right, for an interval above the target;
     * and whether those that pass are worth fewer. */
    size_t needed;
    bool too_few;
} Passing;

typedef struct {
    size_t count;
    double confidence, accuracy; /* means; 0 in an empty bin */
} ReliabilityBin;

typedef struct {
    size_t count, wrong; /* of those with a confidence */
    double auroc;        /* ties count half; NAN unless some are right and some wrong */
    Interval auroc_interval;
    /* The mean gap between confidence and accuracy over bins of equal width, and the gap that
     * chance would leave if the confidences were true probabilities. NAN without predictions. */
    double calibration_error, calibration_noise;
    ReliabilityBin bins[RELIABILITY_BINS];
    Passing passing[PRECISION_TARGETS];
    OperatingPoint curve[MAX_CURVE_POINTS]; /* by rising share */
    size_t curve_count;
} Precision;

/* The result does not depend on the order of the predictions. It takes up to 1,000 passes over
 * them. */
void precision_measure(Precision *precision, const Prediction *predictions, size_t count);

#endif
