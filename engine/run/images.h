/* Feeds the images of a prompt. An image is resized when its first token joins a step, each view is
 * encoded in the step of its own first token, and the features are kept until the last is fed. */
#ifndef ENGINE_RUN_IMAGES_H
#define ENGINE_RUN_IMAGES_H

#include "engine/run/batch.h"
#include "engine/run/sequence.h"

/* A running sequence's images. Starts as {0}. */
typedef struct {
    size_t begun;
    Buffer open; /* those that have features, oldest first */
} ImageFeed;

/* Whether the prompt has just the tokens that its images stand for. */
bool images_check(const Model *model, const Sequence *sequence, Error *error);
/* The most device memory that the sequence's images take while its prompt is fed. */
size_t images_claim(const Model *model, const Sequence *sequence);

/* After batch_add, for the run of `state`. It reads the caller's pixels, and the step does not, so
 * the sequence may be withdrawn at any time. False without memory. */
bool images_feed(ImageFeed *feed, Batch *batch, State *state, const Sequence *sequence);
/* Between steps: frees the images whose tokens are all fed, or with `all` every one. */
void images_release(ImageFeed *feed, PagePool *pool, bool all);

#endif
