/* A follower answers from its leader's state, with the bits that it would have had alone. */
#include "engine/run/queue.h"
#include "tests/suite.h"

enum { CHAIN = 3, SEQUENCES = 2 * CHAIN, PREFIX = 37, PROMPT = 70, ANSWER = 6 };

static ExtractModelOptions options = {.threads = 1, .batch_invariant = true};
static Model *model;
static bool is_opened; /* each answer starts with a forced token */

typedef enum { ALONE, FOLLOWING, REPEATING } Mode;

typedef struct Answerer {
    Sequence sequence;
    size_t rank;              /* of the tokens that it chooses */
    struct Answerer *repeats; /* that its end submits, up to the next of rank 0 */
    Buffer tokens;
    float sums[ANSWER];
} Answerer;

static SequenceStatus start(Sequence *sequence, Error *error) {
    (void)error;
    Answerer *answerer = (Answerer *)sequence;
    sequence->answer = &answerer->tokens;
    if (is_opened)
        buffer_add(&answerer->tokens, &(Token){7}, sizeof(Token));
    return SEQUENCE_OPEN;
}

static SequenceStatus choose(Sequence *sequence, const Logits *logits, Error *error) {
    (void)error;
    Answerer *answerer = (Answerer *)sequence;
    answerer->sums[count_tokens(&answerer->tokens)] = logits->pick->log_sum_exp;
    buffer_add(&answerer->tokens, &logits->pick->tokens[answerer->rank], sizeof(Token));
    return count_tokens(&answerer->tokens) < ANSWER ? SEQUENCE_OPEN : SEQUENCE_DONE;
}

static bool finish(Sequence *sequence, Error *error) {
    (void)error;
    for (Answerer *repeat = ((Answerer *)sequence)->repeats; repeat && repeat->rank > 0; repeat++)
        queue_submit(model, &repeat->sequence);
    return true;
}

static void add_tokens(Buffer *tokens, size_t count, size_t variant) {
    for (size_t i = 0; i < count; i++)
        buffer_add(tokens, &(Token){(Token)((i * i + 31 * i * variant) % 251)}, sizeof(Token));
}

/* Two prompts with CHAIN sequences each. `withdrawn` leaves after the prompts' first step. Returns
 * the prompt tokens that were computed after the prefix. */
static size_t run(Mode mode, size_t withdrawn, Answerer answerers[SEQUENCES + 1]) {
    static const SequenceOps OPS = {.start = start, .choose = choose, .finish = finish};
    Error error;
    SequenceGroup group = {.batch = 2, .no_prefix_cache = true};
    add_tokens(&group.prefix, PREFIX, 0);
    assert_true(queue_open_group(model, &group, &error));
    for (size_t i = 0; i < SEQUENCES; i++) {
        answerers[i] = (Answerer){{&OPS, &group, .max_tokens = ANSWER}, .rank = i % CHAIN};
        Sequence *sequence = &answerers[i].sequence;
        add_tokens(&sequence->prompt, PROMPT, 1 + i / CHAIN);
        sequence->repeats_prompt = mode == REPEATING && i % CHAIN > 0;
        answerers[i].repeats = mode == REPEATING && i % CHAIN == 0 ? &answerers[i + 1] : NULL;
        if (!sequence->repeats_prompt)
            queue_submit(model, sequence);
        if (mode == FOLLOWING && i % CHAIN > 0)
            sequence_follow(sequence, &answerers[i - 1].sequence);
    }
    for (size_t step = 0; group.waiting + group.running > 0; step++) {
        assert_true(step < 1000 && queue_step(model, &error));
        if (step == 1 && withdrawn < SEQUENCES)
            queue_withdraw(model, &answerers[withdrawn].sequence);
    }
    queue_close_group(model, &group);
    buffer_free(&group.prefix);
    for (size_t i = 0; i < SEQUENCES; i++) {
        buffer_free(&answerers[i].tokens);
        buffer_free(&answerers[i].sequence.prompt);
    }
    return group.stats.prompt_tokens - PREFIX;
}

static void compare_with_lone_sequences(void) {
    size_t again = is_opened && queue_repeats_cheaply(model) ? 0 : CHAIN - 1;
    Answerer alone[SEQUENCES + 1] = {0}, chained[SEQUENCES + 1] = {0};
    assert_int_equal(run(ALONE, SEQUENCES, alone), SEQUENCES * PROMPT);
    assert_memory_not_equal(alone[0].sums, alone[1].sums, sizeof alone->sums);
    const size_t cases[] = {SEQUENCES, 0, 1};
    for (const size_t *withdrawn = cases; withdrawn < cases + 3; withdrawn++) {
        size_t computed = run(FOLLOWING, *withdrawn, chained);
        if (*withdrawn == SEQUENCES)
            assert_int_equal(computed, 2 * (PROMPT + again));
        for (size_t i = 0; i < SEQUENCES; i++)
            if (i != *withdrawn)
                assert_memory_equal(alone[i].sums, chained[i].sums, sizeof alone->sums);
    }
    size_t computed = run(REPEATING, SEQUENCES, chained);
    assert_int_equal(computed,
                     queue_repeats_cheaply(model) ? 2 * (PROMPT + again) : SEQUENCES * PROMPT);
    for (size_t i = 0; i < SEQUENCES; i++)
        assert_memory_equal(alone[i].sums, chained[i].sums, sizeof alone->sums);
}

static void a_prompt_is_read_once(void **path) {
    Error error;
    model = extract_model_open(*path, &options, &error);
    assert_non_null(model);
    for (int i = 0; i < 2; i++) {
        is_opened = i > 0;
        compare_with_lone_sequences();
    }
    extract_model_close(model);
}

/* A GPU's test gives a cache folder, where its self-test has passed. */
int main(int argc, char **argv) {
    options.cache_dir = argc > 1 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_prompt_is_read_once, "tests/fixtures/qwen35/model.gguf"),
        cmocka_unit_test_prestate(a_prompt_is_read_once, "tests/fixtures/nemotronmoe/model.gguf"),
        cmocka_unit_test_prestate(a_prompt_is_read_once, "tests/fixtures/llama/model.gguf"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
