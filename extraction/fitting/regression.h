/* A conditional logit: of each example's rows, the right ones should get the probability. */
#ifndef EXTRACTION_FITTING_REGRESSION_H
#define EXTRACTION_FITTING_REGRESSION_H

#include "extraction/profile/weights.h"

/* Starts with its first member, and is freed even after a failure. */
typedef struct {
    double variance; /* of the weights' normal prior, around 0 */
    Weights weights; /* as last fitted */

    Arena arena;
    Weight *slots;     /* of `weights` */
    uint32_t *indexes; /* [mask + 1]: the parameter of each slot */
    Buffer parameters; /* Parameter */
    Buffer point;      /* double: their values */
    Buffer rows;       /* Row */
    Buffer entries;    /* Entry */
    size_t row_start, example_count;
    bool failed;
} Regression;

void regression_free(Regression *regression);

/* Adds a feature to the row that is being made. */
void regression_add_feature(Regression *regression, Feature feature, const Atom *atoms,
                            size_t count);
/* Ends that row. `offset` is the part of its score that is not fitted. */
void regression_add_row(Regression *regression, size_t example, float offset, bool is_right);

/* Every example that has rows must have a right one. False without memory. */
bool regression_fit(Regression *regression, int steps);

/* Appends a JSON object of the weights that are at least that large, in the order of their names.
 */
bool regression_write(const Regression *regression, double least, Buffer *out);

#endif
