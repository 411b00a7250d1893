/* Keeps a model on the CPU within its memory. Weights and the states of sequences share it: as
 * states grow, whole layers of experts are evicted, and are read from the file for each step. */
#ifndef ENGINE_MODEL_EXPERT_CACHE_H
#define ENGINE_MODEL_EXPERT_CACHE_H

#include "engine/model/model.h"

/* The bytes that are freed when all experts are evicted. 0 for a dense model, or without a file. */
size_t expert_cache_evictable_bytes(const Model *model);

/* `spare` is what states may take while all weights stay; it is negative if they cannot. With
 * `lock`, the weights that stay are locked in memory. */
ExpertCache *expert_cache_open(const Model *model, double spare, bool lock, Error *error);
/* The calls from here on accept NULL, which stands for a model whose weights all stay. */
void expert_cache_close(ExpertCache *expert_cache);

/* Counts the memory of states as it is allocated, or with a minus released. */
void expert_cache_charge(ExpertCache *expert_cache, ptrdiff_t bytes);
/* Before a step: evicts or restores layers. */
void expert_cache_rebalance(ExpertCache *expert_cache);

/* The layer whose experts should be prefetched while this one runs, or NULL. */
const Layer *expert_cache_layer_to_prefetch(const ExpertCache *expert_cache, const Layer *layer);
/* Starts to read the experts that the predicted routes of `rows` rows name. */
void expert_cache_prefetch(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                           size_t rows);
/* The layer's experts, of which at least those that the routes name are in memory until the next
 * call. If they cannot be read, the back end has failed. */
Experts expert_cache_fetch(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                           size_t rows);

#endif
