/* The report's plots, as inline SVG that the review page's style colours. */
#ifndef CLI_REPORT_PLOT_H
#define CLI_REPORT_PLOT_H

#include "cli/score/precision.h"

/* Precision against the share that passes, with the chosen thresholds. */
void plot_precision(const Precision *values, const Precision *records, Buffer *out);
/* Accuracy against confidence, with a dot for each bin. */
void plot_reliability(const Precision *values, Buffer *out);

#endif
