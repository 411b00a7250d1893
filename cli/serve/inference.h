/* Passes requests from the HTTP threads to the inference thread, which puts them into the model's
 * queue and steps it. */
#ifndef CLI_SERVE_INFERENCE_H
#define CLI_SERVE_INFERENCE_H

#include "cli/serve/completion.h"

typedef struct Inference Inference;

typedef struct {
    size_t waiting, running;
    size_t abandoned;
    bool is_closing;
    bool is_broken; /* the last step failed */
    ExtractStats stats;
} InferenceState;

/* `profile` is the server's own, or NULL. */
Inference *inference_new(ExtractModel *model, const ExtractProfile *profile);
/* Works until inference_close was called and every request is done. */
void inference_run(Inference *inference);
/* Safe in a signal handler. */
void inference_close(Inference *inference);
void inference_free(Inference *inference);

/* For any thread. */

InferenceState inference_state(Inference *inference);
/* Each completion starts with only its request and its document. Queues all of them, or none if the
 * server is full or closing. */
bool inference_submit(Inference *inference, Completion *completions, size_t count);
/* A closing server goes on until each call with true has had one with false. */
void inference_expect_sequels(Inference *inference, bool expects);
/* Waits briefly for the stage to pass `known`, or for text, which it appends. */
Stage inference_wait(Inference *inference, Completion *completion, Stage known, Buffer *text);
/* Ends completions that were submitted, done or not, and frees what they hold. */
void inference_release(Inference *inference, Completion *completions, size_t count);

#endif
