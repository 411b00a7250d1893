/* Greedy sampling under a grammar. */
#include "extraction/sampler/sampler.h"

#include "engine/text/tokenizer_tables.h"
#include "extraction/sampler/choice.h"
#include "extraction/sampler/forced.h"
#include "extraction/sampler/list_end.h"

bool sampler_open(Sampler *sampler, const Grammar *grammar, Tokenizer *tokenizer) {
    *sampler = (Sampler){.tokenizer = tokenizer, .scratch = matcher_new(grammar)};
    return answer_open(&sampler->answer, grammar) && sampler->scratch;
}

void sampler_close(Sampler *sampler) {
    answer_close(&sampler->answer);
    matcher_free(sampler->scratch);
    buffer_free(&sampler->tokens);
}

static bool has_memory(Sampler *sampler) {
    return !(answer_failed(&sampler->answer) || sampler->tokens.failed) ||
           fail_memory(&sampler->why);
}

static AnswerStatus run_on(Sampler *sampler) {
    Answer *answer = &sampler->answer;
    if (!add_forced(answer, sampler->scratch, sampler->tokenizer,
                    sampler->starts_with_space && sampler->tokens.length == 0, &sampler->tokens,
                    &sampler->why) ||
        !has_memory(sampler))
        return ANSWER_FAILED;
    if (matcher_finished(answer->matcher))
        return ANSWER_COMPLETE;
    if (sampler->tokens.length / sizeof(Token) < sampler->max_tokens)
        return ANSWER_OPEN;
    error_set(&sampler->why, "the answer was unfinished after %zu tokens", sampler->max_tokens);
    return ANSWER_INCOMPLETE;
}

AnswerStatus sampler_start(Sampler *sampler, const Analysis *analysis, size_t max_tokens) {
    enum { USUAL_TOKEN_BYTES = 8, USUAL_CUT_BYTES = 256 };
    answer_start(&sampler->answer, analysis);
    buffer_truncate(&sampler->tokens, 0);
    buffer_reserve(&sampler->answer.text, max_tokens * USUAL_TOKEN_BYTES);
    buffer_reserve(&sampler->answer.fields, max_tokens * sizeof(Field));
    buffer_reserve(&sampler->answer.cuts, USUAL_CUT_BYTES);
    buffer_reserve(&sampler->tokens, (max_tokens + FORCED_BYTES) * sizeof(Token));
    sampler->max_tokens = max_tokens;
    sampler->knows_allowed = false;
    return run_on(sampler);
}

/* A model that follows the schema by itself seldom needs the list. */
void sampler_look_ahead(Sampler *sampler) {
    enum { LAST_FOUR = 0xF };
    if (sampler->recent_listings & LAST_FOUR)
        find_allowed(sampler);
}

static void note_cut(Sampler *sampler, const Pick *pick, const Choice *choice) {
    size_t length;
    const char *bytes =
        tokenizer_bytes(sampler->tokenizer, choice_cut_off(sampler, pick, choice), &length);
    if (length > 0)
        answer_note_cut(&sampler->answer, bytes, length);
}

AnswerStatus sampler_next(Sampler *sampler, const Logits *logits) {
    const Pick *pick = logits->pick;
    Answer *answer = &sampler->answer;
    sampler->recent_listings <<= 1;
    Choice choice = choose(sampler, logits);
    sampler->knows_allowed = false;
    if (choice.token == NO_TOKEN) {
        error_set(&sampler->why, "no token of this model can continue the answer under the schema");
        return ANSWER_INCOMPLETE;
    }
    note_cut(sampler, pick, &choice);
    if (choice.ends) {
        answer_end(answer, choice.odds);
        return has_memory(sampler) ? ANSWER_COMPLETE : ANSWER_FAILED;
    }
    size_t length;
    const char *bytes = tokenizer_bytes(sampler->tokenizer, choice.token, &length);
    /* Taking the next best token instead would end the value early, and call that success. */
    if (answer_test(answer, bytes, length) == MATCH_BOUND) {
        error_set(&sampler->why, "the answer was stopped: %s", matcher_bound(answer->matcher));
        return ANSWER_INCOMPLETE;
    }
    return add_choice(sampler, pick, &choice) ? run_on(sampler) : ANSWER_FAILED;
}
