/* In a page, each KV head has its keys as Half[head_size][PAGE_TOKENS] and then its values as
 * Half[head_size / STRIP][PAGE_TOKENS][STRIP], so that both products are products by strips.
 * In a cache of bytes, each 32 of those strips are a ByteSquare with a scale for every token. */
#ifndef KERNELS_CPU_PAGES_H
#define KERNELS_CPU_PAGES_H

#include "kernels/backend.h"

static inline size_t half_page_bytes(const Attention *layer) {
    return attention_page_bytes(layer) / layer->kv_heads / 2;
}

static inline void *page_keys(const Attention *layer, const Run *run, size_t position,
                              size_t kv_head) {
    return run->pages[position / PAGE_TOKENS] + layer->page_offset +
           kv_head * 2 * half_page_bytes(layer);
}

static inline void *page_values(const Attention *layer, const Run *run, size_t position,
                                size_t kv_head) {
    return (uint8_t *)page_keys(layer, run, position, kv_head) + half_page_bytes(layer);
}

#endif
