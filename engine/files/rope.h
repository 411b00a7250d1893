/* The frequencies of rotary positions, and the ways in which models scale them. */
#ifndef ENGINE_FILES_ROPE_H
#define ENGINE_FILES_ROPE_H

#include "kernels/backend.h"

typedef struct {
    uint32_t pairs;
    float theta;
    float of_pair[MAX_WIDE_HEAD_SIZE / 2]; /* radians for each position */
} Frequencies;

/* A pair that turns more than `fast` times in the original context keeps its frequency. One that
 * turns fewer than `slow` times has it divided by `factor`. Those between get a blend. */
typedef struct {
    double factor, original_context, fast, slow;
} RopeBlend;

/* `size` is at most MAX_WIDE_HEAD_SIZE. */
void rope_start(Frequencies *frequencies, uint32_t size, float theta);
void rope_scale_linear(Frequencies *frequencies, double factor);
void rope_scale_llama3(Frequencies *frequencies, RopeBlend blend);
/* With `whole_pairs`, the blend's bounds are rounded outwards. */
void rope_scale_yarn(Frequencies *frequencies, RopeBlend blend, bool whole_pairs);
double rope_yarn_magnitude(double factor, double weight);

#endif
