/* The engine's callbacks for an answer under the grammar, and for one in prose. */
#include "extraction/generation.h"

#include "engine/text/chat_template.h"
#include "extraction/sampler/draft.h"

static SequenceStatus report(Generation *generation, AnswerStatus status, Error *error) {
    generation->status = status;
    if (status == ANSWER_FAILED)
        *error = generation->sampler.why;
    return status == ANSWER_OPEN     ? SEQUENCE_OPEN
           : status == ANSWER_FAILED ? SEQUENCE_FAILED
                                     : SEQUENCE_DONE;
}

static SequenceStatus start_json(Sequence *sequence, Error *error) {
    Generation *generation = (Generation *)sequence;
    const JobConfig *config = generation->config;
    Analysis *analysis = &generation->analysis;
    analysis->own_scale = config->own_scale;
    if (!analysis_run(analysis, config->reader, config->has_locale, error) ||
        !(sampler_open(&generation->sampler, config->grammar, config->tokenizer) ||
          fail_memory(error)))
        return SEQUENCE_FAILED;
    sequence->answer = &generation->sampler.tokens;
    return report(
        generation,
        sampler_start(&generation->sampler, config->plain ? NULL : analysis, sequence->max_tokens),
        error);
}

static SequenceStatus choose_json(Sequence *sequence, const Logits *logits, Error *error) {
    Generation *generation = (Generation *)sequence;
    return report(generation, sampler_next(&generation->sampler, logits), error);
}

static void draft_json(Sequence *sequence, Draft *draft) {
    Generation *generation = (Generation *)sequence;
    draft_guess(draft, &generation->sampler, &generation->analysis, &generation->draft_scratch);
}

static SequenceStatus start_prose(Sequence *sequence, Error *error) {
    (void)error;
    sequence->answer = &((Generation *)sequence)->sampler.tokens;
    return SEQUENCE_OPEN;
}

/* The text is the model's bytes, which need not be UTF-8. */
static SequenceStatus choose_prose(Sequence *sequence, const Logits *logits, Error *error) {
    Generation *generation = (Generation *)sequence;
    Sampler *sampler = &generation->sampler;
    Token token = logits->pick->tokens[0];
    if (chat_ends_turn(generation->config->tokenizer, token))
        return report(generation, ANSWER_COMPLETE, error);
    size_t length;
    const char *bytes = tokenizer_bytes(generation->config->tokenizer, token, &length);
    if (!buffer_add(&sampler->answer.text, bytes, length) ||
        !buffer_add(&sampler->tokens, &token, sizeof token)) {
        (void)fail_memory(error);
        return SEQUENCE_FAILED;
    }
    if (count_tokens(&sampler->tokens) < sequence->max_tokens)
        return SEQUENCE_OPEN;
    error_set(&sampler->why, "the answer was unfinished after %zu tokens", sequence->max_tokens);
    return report(generation, ANSWER_INCOMPLETE, error);
}

static bool finish(Sequence *sequence, Error *error) {
    Generation *generation = (Generation *)sequence;
    return generation->ops->finish(generation, error);
}

static void interrupt(Sequence *sequence, Interruption why) {
    Generation *generation = (Generation *)sequence;
    generation->ops->interrupt(generation, why);
}

void generation_init(Generation *generation, const JobConfig *config, const GenerationOps *ops,
                     void *owner) {
    static const SequenceOps DRAFTED = {start_json, choose_json, draft_json, finish, interrupt};
    static const SequenceOps UNDRAFTED = {start_json, choose_json, NULL, finish, interrupt};
    static const SequenceOps PROSE = {start_prose, choose_prose, NULL, finish, interrupt};
    *generation = (Generation){.ops = ops, .owner = owner, .config = config};
    generation->sequence.ops = !config->grammar ? &PROSE : config->no_draft ? &UNDRAFTED : &DRAFTED;
    generation->sequence.group = config->group;
}

bool generation_copy_answer(const Generation *generation, Buffer *out) {
    const Answer *answer = &generation->sampler.answer;
    return generation->config->grammar
               ? json_compact(out, answer->text.data, answer_settled_length(answer))
               : buffer_add(out, answer->text.data, answer->text.length);
}

void generation_free(Generation *generation) {
    sampler_close(&generation->sampler);
    generation->sampler = (Sampler){0};
    buffer_free(&generation->sequence.prompt);
    buffer_free(&generation->draft_scratch);
    arena_free(&generation->analysis.arena);
}
