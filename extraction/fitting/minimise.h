/* Finds a minimum of a smooth function. */
#ifndef EXTRACTION_FITTING_MINIMISE_H
#define EXTRACTION_FITTING_MINIMISE_H

#include <stdbool.h>
#include <stddef.h>

/* Returns the value at `point`, and writes the gradient there. */
typedef double Objective(const void *context, const double *point, double *gradient);

/* Moves `point` [count] downhill for at most `steps`. False without memory. */
bool minimise(Objective *objective, const void *context, double *point, size_t count, int steps);

#endif
