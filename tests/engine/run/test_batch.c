/* A row's logits are the same bits however it is batched, chunked, threaded, forked or drafted. */
#include <stdlib.h>
#include <string.h>

#include "engine/run/batch.h"
#include "tests/suite.h"

/* Past two spans of attention, and with a prefix that ends inside a page. */
enum { SEQUENCES = 3, TOKENS = 280, PREFIX = 75, PROMPT = 131 };

static Token token_of(size_t sequence, size_t position) {
    size_t variant = position < PREFIX ? 0 : sequence;
    return (Token)((position * position + 31 * position * (variant + 1)) % 251);
}

static Model *open_model(const char *path, int threads) {
    Error error;
    ExtractModelOptions options = {.size = sizeof options, .threads = threads};
    Model *model = extract_model_open(path, &options, &error);
    if (!model)
        fail_msg("%s", error.message);
    return model;
}

static void add_tokens(Batch *batch, State *state, size_t sequence, size_t count) {
    Token tokens[TOKENS];
    for (size_t i = 0; i < count; i++)
        tokens[i] = token_of(sequence, state->position + i);
    size_t prompt_left = state->position < PROMPT ? PROMPT - state->position : 0;
    assert_true(
        batch_add(batch, state, tokens, count, count, count < prompt_left ? count : prompt_left));
}

/* [SEQUENCES][TOKENS][vocabulary], each sequence alone in one step on one thread. */
static float *logits_alone(const char *path) {
    static Batch batch;
    Model *model = open_model(path, 1);
    size_t row = model->shape->vocabulary;
    float *logits = test_malloc(sizeof *logits * SEQUENCES * TOKENS * row);
    State state = {0};
    assert_true(batch_open(&batch, model, TOKENS));
    for (size_t s = 0; s < SEQUENCES; s++) {
        batch_begin(&batch);
        add_tokens(&batch, &state, s, TOKENS);
        batch_run(&batch);
        for (size_t i = 0; i < TOKENS; i++)
            memcpy(logits + (s * TOKENS + i) * row, batch_logits(&batch, i), row * sizeof *logits);
        state_clear(&batch.pool, &state); /* the next one gets used pages and a used slot */
    }
    state_free(&batch.pool, &state);
    batch_close(&batch);
    extract_model_close(model);
    assert_memory_not_equal(logits + (TOKENS - 1) * row, logits + (2 * TOKENS - 1) * row,
                            row * sizeof *logits);
    return logits;
}

static void check_pick(const Pick *pick, const float *logits, size_t count) {
    double sum = 0;
    size_t better_than_last = 0;
    for (size_t i = 0; i < count; i++) {
        sum += exp((double)logits[i]);
        better_than_last += logits[i] > pick->logits[PICK_TOKENS - 1];
    }
    assert_true(fabs(log(sum) - pick->log_sum_exp) < 1e-4);
    assert_true(better_than_last < PICK_TOKENS);
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        assert_true(pick->logits[i] == logits[pick->tokens[i]]);
        assert_true(i == 0 || pick->logits[i] <= pick->logits[i - 1]);
    }
}

static void ragged_steps_give_the_same_bits(void **fixture) {
    static Batch batch;
    static const size_t chunks[] = {1, 2, 37, 1, 3, 70, 5};
    float *expected = logits_alone(*fixture);
    Model *model = open_model(*fixture, 2);
    size_t row = model->shape->vocabulary;
    State prefix = {0};
    State states[SEQUENCES] = {0};
    assert_true(batch_open(&batch, model, STEP_ROWS));
    add_tokens(&batch, &prefix, 0, PREFIX);
    batch_run(&batch);
    for (size_t s = 1; s < SEQUENCES; s++) /* sequence 0 computes the prefix for itself */
        assert_true(state_fork(&batch.pool, &states[s], &prefix));

    for (size_t turn = 0; states[0].position < TOKENS; turn++) {
        size_t rows[STEP_ROWS] = {0};
        batch_begin(&batch);
        for (size_t s = 0; s < SEQUENCES; s++) {
            size_t count = chunks[(turn + 2 * s) % (sizeof chunks / sizeof *chunks)];
            count = count < TOKENS - states[s].position ? count : TOKENS - states[s].position;
            for (size_t i = 0; i < count; i++)
                rows[batch.step.rows + i] = s * TOKENS + states[s].position + i;
            if (count > 0)
                add_tokens(&batch, &states[s], s, count);
        }
        const Pick *picks = batch_run(&batch);
        for (size_t i = 0; i < batch.step.rows; i++)
            assert_memory_equal(batch_logits(&batch, i), expected + rows[i] * row,
                                row * sizeof *expected);
        check_pick(picks, batch_logits(&batch, 0), row);
    }
    for (size_t s = 0; s < SEQUENCES; s++)
        state_free(&batch.pool, &states[s]);
    state_free(&batch.pool, &prefix);
    batch_close(&batch);
    extract_model_close(model);
    test_free(expected);
}

static void drafts_can_be_taken_back(void **fixture) {
    static Batch batch;
    static const size_t rounds[][2] = {
        /* right and wrong drafts */
        {3, 2}, {0, MAX_DRAFTS}, {MAX_DRAFTS, 0}, {0, 0}, {1, 0}, {7, 9}, {0, 1},
    };
    float *expected = logits_alone(*fixture);
    Model *model = open_model(*fixture, 2);
    size_t row = model->shape->vocabulary;
    State state = {0};
    assert_true(batch_open(&batch, model, STEP_ROWS));
    add_tokens(&batch, &state, 0, PROMPT - 1);
    batch_run(&batch);
    for (size_t turn = 0; state.position + (size_t)2 * MAX_DRAFTS < TOKENS; turn++) {
        const size_t *round = rounds[turn % (sizeof rounds / sizeof *rounds)];
        size_t first = state.position;
        size_t sure = 1 + turn % 3;
        batch_begin(&batch);
        add_tokens(&batch, &state, 0, sure);
        for (size_t i = 0; i < round[0] + round[1]; i++)
            assert_true(batch_add_draft(&batch, &state,
                                        token_of(0, state.position) + (i >= round[0]), true));
        batch_run(&batch);
        state_accept_drafts(&state, round[0] + round[1], round[0]);
        assert_int_equal(state.position, first + sure + round[0]);
        for (size_t i = 0; i < sure + round[0]; i++)
            assert_memory_equal(batch_logits(&batch, i), expected + (first + i) * row,
                                row * sizeof *expected);
    }
    state_free(&batch.pool, &state);
    batch_close(&batch);
    extract_model_close(model);
    test_free(expected);
}

#define ON_FIXTURE(test, name)                                                                     \
    { #test " " name, test, NULL, NULL, "tests/fixtures/" name "/model.gguf" }
#define FIXTURE(name)                                                                              \
    ON_FIXTURE(ragged_steps_give_the_same_bits, name), ON_FIXTURE(drafts_can_be_taken_back, name)

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE("llama"),     FIXTURE("qwen2"),    FIXTURE("qwen3moe"), FIXTURE("qwen35-ratio3"),
        FIXTURE("qwen35moe"), FIXTURE("nemotron"), FIXTURE("muse"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
