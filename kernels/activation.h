/* The activation functions and gates. */
#ifndef KERNELS_ACTIVATION_H
#define KERNELS_ACTIVATION_H

/* GELU is the approximation by tanh, which equals x sigmoid(GELU_LINEAR x + GELU_CUBIC x^3). */
typedef enum { ACTIVATION_SILU, ACTIVATION_GELU, ACTIVATION_SIGMOID } Activation;

/* Columns of a Mamba-2 layer that are sure to lie in one head, and so share their gates. */
#define SCAN_UNIT 16

/* Is added to the sum of a row's sigmoid scores, which could be zero. */
#define LEAST_SIGMOID_SUM 1e-20F

#define GELU_LINEAR 1.5957691216F
#define GELU_CUBIC 0.0713548163F

#endif
