/* However a sequence came by its state, the drafter guesses what it would after one plain reading.
 * The answers here follow those guesses, so every draft must be accepted. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/model/drafter.h"
#include "engine/run/blocks.h"
#include "engine/run/queue.h"
#include "tests/suite.h"

enum { SEQUENCES = 2, PREFIX = 37, PROMPT = 30, ANSWER = 25, MASKS = 5 };

typedef enum { TOGETHER, FOLLOWING, PREEMPTED } Mode;

typedef struct {
    Sequence sequence;
    Buffer tokens;
    Token guesses[MASKS];
    size_t guessed_at; /* the answer's length then; 0 before the first guess */
} Answerer;

static Model *model;
static Batch plain;

static SequenceStatus start(Sequence *sequence, Error *error) {
    (void)error;
    sequence->answer = &((Answerer *)sequence)->tokens;
    return SEQUENCE_OPEN;
}

static void feed(State *state, const Buffer *tokens, size_t count, bool is_prompt) {
    batch_begin(&plain);
    assert_true(count == 0 ||
                (batch_add(&plain, state, token_at(tokens, 0), count, 0, is_prompt ? count : 0) &&
                 batch_run(&plain)));
}

static void guess(Sequence *sequence, Draft *draft) {
    Answerer *answerer = (Answerer *)sequence;
    size_t length = count_tokens(&answerer->tokens);
    draft->count = 0;
    if (length == 0)
        return;
    State state = {0};
    feed(&state, &sequence->group->prefix, PREFIX, true);
    feed(&state, &sequence->prompt, PROMPT, true);
    feed(&state, &answerer->tokens, length - 1, false);
    batch_begin(&plain);
    assert_true(batch_add_block(&plain, &state, *token_at(&answerer->tokens, length - 1), MASKS));
    const Pick *picks = batch_run_pass(&plain, drafter_forward);
    for (size_t i = 0; i < MASKS; i++)
        answerer->guesses[i] = picks[i].tokens[0];
    answerer->guessed_at = length;
    state_free(&plain.pool, &state);
}

/* It ends after a whole draft, since the rest of one would count as rejected. */
static SequenceStatus choose(Sequence *sequence, const Logits *logits, Error *error) {
    (void)error;
    Answerer *answerer = (Answerer *)sequence;
    size_t length = count_tokens(&answerer->tokens), place = length - answerer->guessed_at;
    bool is_guessed = answerer->guessed_at > 0 && place < MASKS;
    buffer_add(&answerer->tokens, is_guessed ? &answerer->guesses[place] : logits->pick->tokens,
               sizeof(Token));
    return length < ANSWER || (is_guessed && length < (size_t)2 * ANSWER) ? SEQUENCE_OPEN
                                                                          : SEQUENCE_DONE;
}

static bool finish(Sequence *sequence, Error *error) {
    (void)sequence;
    (void)error;
    return true;
}

static void add_tokens(Buffer *tokens, size_t count, size_t variant) {
    for (size_t i = 0; i < count; i++)
        buffer_add(tokens, &(Token){(Token)((i * i + 31 * i * variant) % 251)}, sizeof(Token));
}

/* Returns the prompt tokens that were computed. */
static size_t run(Mode mode) {
    static const SequenceOps OPS = {start, choose, guess, .finish = finish};
    Error error;
    Answerer answerers[SEQUENCES];
    SequenceGroup group = {.batch = SEQUENCES};
    const Budget budget = model->budget;
    add_tokens(&group.prefix, PREFIX, 0);
    assert_true(queue_open_group(model, &group, &error));
    for (size_t i = 0; i < SEQUENCES; i++) {
        answerers[i] = (Answerer){.sequence = {&OPS, &group, .max_tokens = ANSWER}};
        add_tokens(&answerers[i].sequence.prompt, PROMPT, mode == FOLLOWING ? 1 : 1 + i);
        queue_submit(model, &answerers[i].sequence);
    }
    if (mode == FOLLOWING)
        sequence_follow(&answerers[1].sequence, &answerers[0].sequence);
    for (size_t step = 0; group.waiting + group.running > 0; step++) {
        assert_true(step < 1000 && queue_step(model, &error));
        if (mode == PREEMPTED && step == 1)
            model->budget.room = 0;
    }
    queue_close_group(model, &group);
    model->budget = budget;
    buffer_free(&group.prefix);
    for (size_t i = 0; i < SEQUENCES; i++) {
        buffer_free(&answerers[i].tokens);
        buffer_free(&answerers[i].sequence.prompt);
    }
    assert_true(group.stats.mtp_drafted_tokens > ANSWER);
    assert_int_equal(group.stats.mtp_accepted_tokens, group.stats.mtp_drafted_tokens);
    return group.stats.prompt_tokens;
}

static void remove_file(void *context, const ExtractCacheFile *file) {
    (void)context;
    (void)file;
}

static void every_draft_is_that_of_a_plain_reading(void **path) {
    char folder[] = "/tmp/extract-blocks-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Error error;
    ExtractModelOptions options = {.device = "cpu",
                                   .threads = 1,
                                   .cache_dir = folder,
                                   .draft = "tests/fixtures/dflash/model.gguf"};
    model = extract_model_open(*path, &options, &error);
    assert_non_null(model);
    model->operations_per_byte = 0; /* so that the drafts do not depend on the CPU */
    /* With causal layers alone, a guess does not depend on the length of its block. */
    model->drafter->model.layers[1].kind = SLIDING_ATTENTION;
    assert_true(batch_open(&plain, model, MASKS));

    assert_int_equal(run(TOGETHER), PREFIX + SEQUENCES * PROMPT);
    assert_int_equal(run(TOGETHER), SEQUENCES * PROMPT); /* the prefix is on disk now */
    assert_int_equal(run(FOLLOWING), PROMPT + 1);
    assert_int_equal(run(PREEMPTED), (SEQUENCES + 1) * PROMPT);

    batch_close(&plain);
    extract_model_close(model);
    assert_true(extract_cache_visit(folder, true, remove_file, NULL, &error));
    const char *const kinds[] = {"packed", "prefixes", ""};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        char inner[sizeof folder + 16];
        snprintf(inner, sizeof inner, "%s/%s", folder, kinds[i]);
        rmdir(inner);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_draft_is_that_of_a_plain_reading,
                                  "tests/fixtures/qwen35-ratio3/model.gguf"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
