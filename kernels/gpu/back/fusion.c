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

/* A shared expert's first product runs beside the router and the route. It waits for them only
 * before it applies the row's gate. */
bool can_run_beside(Gpu *gpu, const ProductArguments *product) {
    Queue *queue = &gpu->queue;
    if (product->mode != PRODUCT_GATED || product->routes || queue->count < 2 ||
        !queue_last(queue, KERNEL_route))
        return false;
    const Launch *launch = &queue->launches[queue->count - 2];
    if (launch->kernel != KERNEL_single_dot && launch->kernel != KERNEL_several_dot)
        return false;
    ProductArguments router;
    memcpy(&router, launch->arguments, sizeof router);
    return router.in == product->in;
}

bool follows_shared_expert(Gpu *gpu) {
    static const KernelId ENDS[] = {KERNEL_single_dot,  KERNEL_several_dot,  KERNEL_slim_matrix,
                                    KERNEL_wide_matrix, KERNEL_bytes_matrix, KERNEL_join_depths};
    ProductArguments last;
    for (size_t i = 0; i < sizeof ENDS / sizeof *ENDS; i++)
        if (last_launch(gpu, ENDS[i], &last))
            return last.mode == PRODUCT_ADD && !last.norm.out;
    return false;
}

bool postpone_shared_expert(Gpu *gpu, Launch *postponed) {
    ProductArguments product;
    Launch *launch = follows_shared_expert(gpu) ? last_dot(gpu, &product) : NULL;
    if (!launch)
        return false;
    memcpy(postponed, launch, sizeof *launch); /* with its padding, which is hashed */
    postponed->is_beside = true;
    product.is_beside = true;
    memcpy(postponed->arguments, &product, sizeof product);
    queue_drop_last(&gpu->queue);
    return true;
}
