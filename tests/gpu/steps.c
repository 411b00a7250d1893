/* Feeds one run of tokens to several sequences as a job would, but without sampling, so that a near
 * tie cannot send two devices different ways.
 *
 *     steps MODEL TOKENS.i32 OUT.f32 CACHE [invariant]
 *
 * The first PREFIX tokens go through a snapshot. The sequences continue from it in shared steps,
 * each at its own pace, with right and wrong drafts, and behind a prompt that needs no logits. OUT
 * is [SEQUENCES][tokens - PREFIX][vocabulary].
 */
#include <stdio.h>

#include "engine/memory/placement.h"
#include "engine/run/batch.h"
#include "engine/run/prefix_cache.h"

enum { PREFIX = PAGE_TOKENS + 5, SEQUENCES = 3, DRAFTS = 3, MAX_TOKENS = 128 };

static const size_t PACES[SEQUENCES] = {1, 2, 9};

typedef struct {
    State state;
    size_t start, first_output, fed, right_drafts; /* in this step */
} Sequence;

static Batch batch;
static Token tokens[MAX_TOKENS];
static size_t token_count;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool restore_prefix(State *prefix) {
    Buffer text = {0};
    buffer_add(&text, tokens, PREFIX * sizeof *tokens);
    State computed = {0};
    bool ok = batch_add(&batch, &computed, tokens, PREFIX, 0, PREFIX) && batch_run(&batch);
    if (ok)
        prefix_cache_store(batch.model, &computed, &text);
    ok = ok && prefix_cache_load(&batch.pool, prefix, &text); /* into other memory */
    state_free(&batch.pool, &computed);
    buffer_free(&text);
    return ok;
}

static bool add(Sequence *s, size_t pace, size_t right_drafts) {
    s->start = s->state.position;
    s->first_output = batch.step.output_count;
    s->fed = least(pace, token_count - s->start);
    s->right_drafts = least(right_drafts, token_count - s->start - s->fed);
    bool ok = s->fed == 0 || batch_add(&batch, &s->state, tokens + s->start, s->fed, s->fed, 0);
    for (size_t i = 0; ok && s->fed > 0 && i < DRAFTS; i++)
        ok = batch_add_draft(&batch, &s->state, i < s->right_drafts ? tokens[s->state.position] : 7,
                             true);
    return ok;
}

static bool collect(Sequence *s, size_t index, FILE *out) {
    size_t row_bytes = batch.model->shape->vocabulary * sizeof(float);
    size_t row = index * (token_count - PREFIX) + s->start - PREFIX;
    bool ok = fseek(out, (long)(row * row_bytes), SEEK_SET) == 0;
    for (size_t i = 0; ok && i < s->fed + s->right_drafts; i++) {
        const float *logits = batch_logits(&batch, s->first_output + i);
        ok = logits && fwrite(logits, row_bytes, 1, out) == 1;
    }
    if (s->fed > 0)
        state_accept_drafts(&s->state, DRAFTS, s->right_drafts);
    return ok;
}

static bool run(Sequence *sequences, FILE *out) {
    bool ok = true;
    State prompt = {0};
    for (size_t step = 0; ok; step++) {
        batch_begin(&batch);
        if (step < 2)
            ok = batch_add(&batch, &prompt, tokens, 5, 0, 5);
        for (size_t i = 0; ok && i < SEQUENCES; i++)
            ok = add(&sequences[i], PACES[i], (step + i) % (DRAFTS + 1));
        if (batch.step.rows == 0)
            break;
        ok = ok && batch_run(&batch);
        for (size_t i = 0; ok && i < SEQUENCES; i++)
            ok = collect(&sequences[i], i, out);
    }
    state_free(&batch.pool, &prompt);
    return ok;
}

static bool write_logits(const Model *model, FILE *out, Error *error) {
    State prefix = {0};
    Sequence sequences[SEQUENCES] = {0};
    bool ok = batch_open(&batch, model, MAX_TOKENS) && restore_prefix(&prefix);
    for (size_t i = 0; ok && i < SEQUENCES; i++)
        ok = state_fork(&batch.pool, &sequences[i].state, &prefix);
    ok = (ok && run(sequences, out)) || placement_fail(model, error);
    for (size_t i = 0; i < SEQUENCES; i++)
        state_free(&batch.pool, &sequences[i].state);
    state_free(&batch.pool, &prefix);
    batch_close(&batch);
    return ok;
}

int main(int argc, char **argv) {
    Error error = {.message = "usage: steps MODEL TOKENS.i32 OUT.f32 CACHE [invariant]"};
    FILE *in = argc >= 5 ? fopen(argv[2], "rbe") : NULL;
    if (in) {
        token_count = fread(tokens, sizeof *tokens, MAX_TOKENS, in);
        fclose(in);
    }
    FILE *out = token_count > PREFIX ? fopen(argv[3], "wbe") : NULL;
    ExtractModelOptions options = {
        .size = sizeof options, .cache_dir = out ? argv[4] : NULL, .batch_invariant = argc > 5};
    Model *model = out ? extract_model_open(argv[1], &options, &error) : NULL;
    bool ok = model && write_logits(model, out, &error);
    extract_model_close(model);
    if (out && fclose(out) != 0)
        ok = fail(&error, "cannot write the logits");
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return ok ? 0 : 1;
}
