/* The activation functions. */
#ifndef KERNELS_ACTIVATION_H
#define KERNELS_ACTIVATION_H

/* GELU is the approximation by tanh, which equals x sigmoid(GELU_LINEAR x + GELU_CUBIC x^3). */
typedef enum { ACTIVATION_SILU, ACTIVATION_GELU, ACTIVATION_SIGMOID } Activation;

#define GELU_LINEAR 1.5957691216F
#define GELU_CUBIC 0.0713548163F

#endif
