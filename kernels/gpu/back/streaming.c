/* Experts that stay in host memory. A step copies those that its routes name to a buffer on the
 * device, where they lie as they do on the host: so each crosses the bus once, however many rows
 * chose it, and the host never learns the routes. */
#include <stdlib.h>

#include "kernels/gpu/back/ops.h"

#define SLOWEST_BUS 1.5e9 /* bytes a second, as through Thunderbolt */

struct HostLayer {
    HostLayer *next;
    uint8_t *memory;
    size_t bytes;
};

static bool reserve_room(Gpu *gpu, size_t bytes) {
    Streaming *s = &gpu->streaming;
    if (bytes <= s->room_bytes)
        return true;
    gpu->backend.ops->release(&gpu->backend, s->room, s->room_bytes);
    s->room = gpu->backend.ops->alloc(&gpu->backend, bytes);
    s->room_bytes = s->room ? bytes : 0;
    return s->room != NULL;
}

uint8_t *gpu_host_experts(Backend *b, size_t bytes) {
    Gpu *gpu = gpu_of(b);
    HostLayer *layer = reserve_room(gpu, bytes) ? malloc(sizeof *layer) : NULL;
    uint8_t *memory = layer ? gpu->driver->ops->alloc_host(gpu->driver, bytes) : NULL;
    if (!memory) {
        free(layer);
        return NULL;
    }
    *layer = (HostLayer){gpu->streaming.layers, memory, bytes};
    gpu->streaming.layers = layer;
    return memory;
}

void streaming_close(Gpu *gpu) {
    Streaming *s = &gpu->streaming;
    gpu->backend.ops->release(&gpu->backend, s->room, s->room_bytes);
    for (HostLayer *layer; (layer = s->layers); free(layer)) {
        s->layers = layer->next;
        gpu->driver->ops->release_host(gpu->driver, layer->memory);
    }
}

const HostLayer *streaming_find(const Gpu *gpu, const Experts *experts) {
    const HostLayer *layer = gpu->streaming.layers;
    while (layer && address(experts->up.tiles) - address(layer->memory) >= layer->bytes)
        layer = layer->next;
    return layer;
}

Experts streaming_fetch(Gpu *gpu, const HostLayer *layer, Experts experts, uint32_t blocks) {
    FetchArguments arguments = {.to = address(gpu->streaming.room),
                                .from = address(layer->memory),
                                .blocks = gpu->scratch.blocks,
                                .block_count = gpu->scratch.block_count,
                                .rows = gpu->step.rows};
    Matrix *matrices[EXPERT_MATRICES] = {&experts.gate, &experts.up, &experts.down};
    for (size_t i = 0; i < EXPERT_MATRICES; i++) {
        arguments.offsets[i] = address(matrices[i]->tiles) - arguments.from;
        arguments.bytes[i] = (uint32_t)matrix_bytes(matrices[i]);
        matrices[i]->tiles = gpu->streaming.room + arguments.offsets[i];
    }
    double share = (double)clamped(blocks, 0, experts.count) / experts.count;
    queue_reserve(&gpu->queue, share * (double)layer->bytes / SLOWEST_BUS);
    LAUNCH(gpu, fetch_experts, ((Grid){THREADS, blocks, FETCH_PARTS}), arguments);
    return experts;
}
