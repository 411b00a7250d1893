/* A harness runs operations of a back end on random data, and keeps the results. Two harnesses of
 * one scenario draw the same data, so their results can be compared. */
#ifndef KERNELS_GPU_CHECK_HARNESS_H
#define KERNELS_GPU_CHECK_HARNESS_H

#include "kernels/backend.h"

enum {
    MAX_HARNESS_ROWS = 320,
    MAX_HARNESS_COLUMNS = 1536,
    MAX_HARNESS_ALLOCATIONS = 96,
    MAX_HARNESS_RESULTS = 16
};

typedef struct {
    Backend *b;
    bool is_exact;     /* it gets matrices as floats, so that the CPU rounds no input */
    bool reads_halves; /* the product that reads a mixer has floats, and so takes no codes */
    bool in_bytes;     /* its steps are prompts, whose products suit 8 bits */
    bool failed;       /* for want of memory, or with the device; it then loads only empty steps */
    uint64_t seed;
    size_t allocation_count, result_count;
    struct {
        void *memory;
        size_t bytes;
    } allocations[MAX_HARNESS_ALLOCATIONS];
    struct {
        float *values;
        size_t count;
    } results[MAX_HARNESS_RESULTS];
    Step step;
    Run runs[2];
    int32_t tokens[MAX_HARNESS_ROWS];
    uint32_t outputs[MAX_HARNESS_ROWS];
} Harness;

/* All of these are device memory, until harness_end. */
void *harness_zeros(Harness *h, size_t bytes);
/* Uniform within `spread` of `middle`. */
float *harness_floats(Harness *h, size_t count, float middle, float spread);
/* `copies` follow one another, as experts do. Products keep the size of their inputs. */
Matrix harness_matrix(Harness *h, const TileFormat *format, uint32_t rows, uint32_t columns,
                      uint32_t copies);

/* Loads a step of one or two runs, whose first rows it fills in. Tokens are below `vocabulary`, and
 * every third row is an output. Returns the number of rows. */
uint32_t harness_step(Harness *h, const Run *runs, uint32_t count, uint32_t vocabulary);

/* Returns room for `count` results on the host, or NULL. */
float *harness_result(Harness *h, size_t count);
/* NULL if the harness has failed. */
const void *harness_read(Harness *h, const void *memory, size_t bytes);
void harness_keep(Harness *h, const float *memory, size_t count);

/* The largest difference, over the root mean square of the expected result that it is in. */
double harness_error(const Harness *found, const Harness *expected);
void harness_end(Harness *h);

#endif
