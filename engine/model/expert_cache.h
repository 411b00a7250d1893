/* Keeps a model on the CPU within its memory. Weights and the states of sequences share one room:
 * as states grow, whole layers of experts leave it, and are read from the file for each step. */
#ifndef ENGINE_MODEL_EXPERT_CACHE_H
#define ENGINE_MODEL_EXPERT_CACHE_H

#include "engine/model/model.h"

/* The bytes that are freed when all experts have left. 0 for a dense model, or without a file. */
size_t expert_cache_yield(const Model *model);

/* `spare` is what states may take while all weights stay; it is negative if they cannot. With
 * `lock`, the weights that stay are locked in memory. */
ExpertCache *expert_cache_open(const Model *model, double spare, bool lock, Error *error);
/* The calls from here on accept NULL, which stands for a model whose weights all stay. */
void expert_cache_close(ExpertCache *expert_cache);

/* Counts the memory of states as it is allocated, or with a minus released. */
void expert_cache_charge(ExpertCache *expert_cache, ptrdiff_t bytes);
/* Before a step: lets layers leave or return. */
void expert_cache_settle(ExpertCache *expert_cache);

/* The layer whose choice of experts should be guessed as this one's is made, or NULL. */
const Layer *expert_cache_next(const ExpertCache *expert_cache, const Layer *layer);
/* Starts to read what the guess names: routes for `rows` rows. */
void expert_cache_expect(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                         size_t rows);
/* The layer's experts, of which at least those that the routes name are in memory until the next
 * call. If they cannot be read, the back end has failed. */
Experts expert_cache_fetch(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                           size_t rows);

#endif
