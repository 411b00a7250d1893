/* The one source of all GPU kernels: built to SPIR-V with -DSG=8 and -DSG=16, and to PTX.
 * Each file may use what those before it define. */
// clang-format off
#include "port.h"
#include "kernels/activation.h"
#include "backend_types.h"
#include "shapes.h"
#include "arguments.h"
#include "common.h"
#include "input.h"
#include "weights.h"
#include "product.h"

#include "rows.cl"
#include "vision.cl"
#include "dot.cl"
#include "matrix.cl"
#include "pages.cl"
#include "attention.cl"
#include "convolution.cl"
#include "delta.cl"
#include "experts.cl"
#include "pick.cl"
#include "peaks.cl"
