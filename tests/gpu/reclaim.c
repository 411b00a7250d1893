/* Releases a split model's state while a step that uses it is in flight, and the last GPU is full.
 * An image's buffers are allocated there at once, so the room must be free at once.
 *
 *     reclaim MODEL CACHE
 */
#include <stdio.h>

#include "engine/model/allocate.h"
#include "engine/run/batch.h"

static Batch batch;

static bool add_token(State *state) {
    batch_begin(&batch);
    return batch_add(&batch, state, &(Token){5}, 1, 1, 1);
}

/* Returns how many pieces fit. */
static size_t fill(const Model *model, size_t bytes, Buffer *pieces) {
    size_t count = 0;
    for (void *piece; (piece = model_alloc(model, bytes)); count++)
        buffer_add(pieces, &piece, sizeof piece);
    return count;
}

static bool run(const Model *model, State *state, Error *error) {
    if (!batch_open(&batch, model, 1) || !add_token(state) || !batch_run(&batch) ||
        !add_token(state) || !batch_launch(&batch))
        return fail(error, "cannot run the steps");
    size_t bytes = model_own_state(model, STATE_PAGE).bytes;
    Buffer pieces = {0};
    fill(model, bytes, &pieces);
    state_clear(&batch.pool, state);
    pool_trim(&batch.pool);
    printf("%zu freed\n", fill(model, bytes, &pieces));
    for (size_t i = 0; i < pieces.length / sizeof(void *); i++)
        model_release(model, ((void **)(void *)pieces.data)[i], bytes);
    buffer_free(&pieces);
    return (batch_land(&batch) && batch_wait(&batch)) || fail(error, "the step did not land");
}

int main(int argc, char **argv) {
    Error error = {.message = "usage: reclaim MODEL CACHE"};
    ExtractModelOptions options = {.size = sizeof options, .cache_dir = argc == 3 ? argv[2] : NULL};
    Model *model = argc == 3 ? extract_model_open(argv[1], &options, &error) : NULL;
    State state = {0};
    bool ok = model && run(model, &state, &error);
    if (model) {
        state_free(&batch.pool, &state);
        batch_close(&batch);
    }
    extract_model_close(model);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return ok ? 0 : 1;
}
