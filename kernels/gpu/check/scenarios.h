/* The self-test's cases. Sizes are awkward on purpose, and every scenario has some variants. */
#ifndef KERNELS_GPU_CHECK_SCENARIOS_H
#define KERNELS_GPU_CHECK_SCENARIOS_H

#include "kernels/gpu/check/harness.h"

typedef struct {
    void (*run)(Harness *h, size_t variant, uint32_t rows);
    /* NULL past the last. */
    const char *(*variant_name)(size_t variant);
} Scenario;

/* Enough for all of them. */
extern const Limits SCENARIO_LIMITS;

/* The variants of the first are weight formats, and 0 is Q4_K. */
extern const Scenario PRODUCTS, EXPERTS, LAYER, ROW_OPERATIONS, ATTENTION, RARE_ATTENTION,
    BROKEN_ROW, DELTA_RULE, SELECTIVE_SCAN, CHOICES, TOWER;

#endif
