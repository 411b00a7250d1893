/* A short step is mostly the gaps between its launches. So an operation looks at the launch before
 * it, and joins it or runs beside it where it can. */
#include <string.h>

#include "kernels/gpu/back/ops.h"

/* The last launch with its arguments, if it is of this kernel. */
static Launch *last_launch(Gpu *gpu, KernelId kernel, void *arguments) {
    Launch *launch = queue_last(&gpu->queue, kernel);
    if (launch)
        memcpy(arguments, launch->arguments, launch->argument_bytes);
    return launch;
}

static Launch *last_dot(Gpu *gpu, ProductArguments *product) {
    Launch *single = last_launch(gpu, KERNEL_single_dot, product);
    return single ? single : last_launch(gpu, KERNEL_several_dot, product);
}

bool fuse_norm(Gpu *gpu, NormArguments *norm) {
    bool by_slabs = uses_dots(gpu) && !gpu->batch_invariant;
    SlabNorm slab_norm = {norm->out, norm->weight, norm->epsilon, 0};
    ProductArguments product;
    Launch *launch = last_dot(gpu, &product);
    if (launch && by_slabs && product.mode == PRODUCT_ADD && product.parts[0].out == norm->in &&
        product.parts[0].weights.rows == norm->width && product.tokens == gpu->step.rows &&
        product.in != norm->out && !product.norm.out) {
        product.norm = slab_norm;
        memcpy(launch->arguments, &product, sizeof product);
        return true;
    }
    MixArguments mix;
    launch = last_launch(gpu, KERNEL_mix_experts, &mix);
    if (!launch || mix.sum != norm->in || mix.width != norm->width ||
        launch->groups[1] != gpu->step.rows || mix.norm.out)
        return false;
    if (by_slabs) {
        mix.norm = slab_norm;
        memcpy(launch->arguments, &mix, sizeof mix);
    } else {
        norm->mixture = mix.mixture;
        queue_drop_last(&gpu->queue);
    }
    return by_slabs;
}

/* A shared expert's first product runs beside the route, and the routed experts' first beside the
 * shared one's second. */
bool can_run_beside(Gpu *gpu, const ProductArguments *product) {
    ProductArguments last;
    if (product->mode != PRODUCT_GATED)
        return false;
    if (!product->routes)
        return queue_last(&gpu->queue, KERNEL_route) != NULL;
    return last_dot(gpu, &last) && last.mode == PRODUCT_ADD && !last.norm.out;
}
