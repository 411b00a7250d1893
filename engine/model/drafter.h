/* A DFlash drafter: a few layers that guess a whole block of tokens in one pass.
 *
 * It reads no earlier tokens. Their keys and values are made from the target model's residual
 * stream at a few layers, the taps. They lie in the target's pages, and so are shared, cached and
 * preempted with those. The embedding and the head are the target's too. */
#ifndef ENGINE_MODEL_DRAFTER_H
#define ENGINE_MODEL_DRAFTER_H

#include "engine/model/forward.h"

/* For Activations.tap. After the last tap, the step's rows have
 * their keys and values in the drafter's layers. */
void drafter_tap(const Model *target, const Activations *a, size_t layer);
/* Each run is a block: a sequence's next token and then masks, all of them `visible`. Leaves logits
 * and picks for the output rows, each of which guesses the token in its own place. */
void drafter_forward(const Model *target, const Activations *a, const Step *step);

#endif
