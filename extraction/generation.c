/* The engine's callbacks for an answer under the grammar, and for one in prose. */
#include "extraction/generation.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/prompt/images.h"
#include "extraction/prompt/prompt.h"
#include "extraction/sampler/draft.h"
#include "extraction/sampler/runaway.h"

static SequenceStatus report(Generation *generation, AnswerStatus status, Error *error) {
    generation->status = status;
    if (status == ANSWER_FAILED)
        *error = generation->sampler.why;
    return status == ANSWER_OPEN     ? SEQUENCE_OPEN
           : status == ANSWER_FAILED ? SEQUENCE_FAILED
                                     : SEQUENCE_DONE;
}

const Grammar *generation_grammar(const Generation *generation) {
    const JobConfig *config = generation->config;
    const Window *window = generation->window;
    if (window->member)
        return window->member->alone;
    if (window->kind == WINDOW_ROWS)
        return config->tables[window->table]->alone;
    if (window->kind == WINDOW_SAMPLE && config->table_count == 1)
        return config->tables[0]->alone;
    return window->kind == WINDOW_WHOLE || window->kind == WINDOW_STRICT ? config->grammar
                                                                         : config->parts.partial;
}

static bool open_tables(Generation *generation) {
    const JobConfig *config = generation->config;
    const Window *window = generation->window;
    Arena *arena = &generation->analysis.arena;
    size_t count = config->table_count;
    Table *tables = arena_alloc(arena, count, sizeof *tables);
    TableModel *models = arena_alloc(arena, count, sizeof *models);
    if (!tables || !models)
        return false;
    for (size_t i = 0; i < count; i++) {
        const GrammarList *list = config->tables[i];
        bool is_known = window->model && window->table == i;
        tables[i] = (Table){
            list,
            &generation->analysis,
            arena,
            &models[i],
            generation->body,
            .is_whole = window->kind == WINDOW_WHOLE,
            .has_only_rows = is_known && window->kind == WINDOW_ROWS,
            .has_no_rows = is_known && window->kind == WINDOW_TEXT,
            .is_selective = config->selects_rows || text_selects_rows(list->description),
            .keeps_totals = config->wants_totals || text_wants_totals(list->description),
            .may_trim = config->has_guidance || text_wish(list->description) != WANTS_CELL,
        };
        if (tables[i].has_only_rows)
            models[i] = *window->model;
        models[i].pattern.is_bounded = count > 1;
    }
    generation->rows = (RowTracker){tables, count, .leads = !config->plain};
    generation->sampler.answer.rows = &generation->rows;
    return true;
}

static bool is_ready(Sequence *sequence) {
    return drawing_poll(&((Generation *)sequence)->drawing);
}

static bool draw_images(Generation *generation) {
    generation->lacks_image = !drawing_finish(&generation->drawing, &generation->sampler.why);
    return !generation->lacks_image;
}

/* With a page in which OCR has found nothing, there is nothing to lead the model to. */
static bool is_guided(const Generation *generation) {
    const Analysis *analysis = &generation->analysis;
    return !generation->config->plain &&
           (generation->window->image_count == 0 ||
            count_printed(analysis->text, (TextSpan){generation->body, analysis->length}) > 0);
}

static SequenceStatus start_json(Sequence *sequence, Error *error) {
    Generation *generation = (Generation *)sequence;
    const JobConfig *config = generation->config;
    Analysis *analysis = &generation->analysis;
    analysis->own_scale = config->own_scale;
    analysis->is_seen_scan = window_shows_scan(generation->window);
    analysis->plans = config->plain ? NULL : &config->plans;
    if (!analysis_run(analysis, config->reader, config->has_locale, error))
        return SEQUENCE_FAILED;
    if (!sampler_open(&generation->sampler, generation_grammar(generation), config->tokenizer) ||
        (config->table_count > 0 && !generation->window->member && !open_tables(generation))) {
        (void)fail_memory(error);
        return SEQUENCE_FAILED;
    }
    sequence->answer = &generation->sampler.tokens;
    generation->sampler.starts_with_space = prompt_chat(config->prompt)->answers_after_space;
    if (!draw_images(generation))
        return report(generation, ANSWER_INCOMPLETE, error);
    generation->sampler.repeats_within =
        generation->window->kind == WINDOW_TEXT && !analysis->is_seen_scan ? analysis : NULL;
    return report(generation,
                  sampler_start(&generation->sampler, is_guided(generation) ? analysis : NULL,
                                sequence->max_tokens),
                  error);
}

/* A part of a document is tried again in halves. The whole is given up only if it is bound for
 * the limit, which takes longer to tell. */
static bool has_looped(Generation *generation) {
    enum { TOKENS_BETWEEN_CHECKS = 16 };
    if (generation->window->kind != WINDOW_WHOLE)
        return is_running_away(&generation->sampler);
    generation->was_cut_short = !generation->may_repeat && generation->window->image_count == 0 &&
                                generation->sequence.sampled % TOKENS_BETWEEN_CHECKS == 0 &&
                                is_running_to_limit(&generation->sampler, &generation->analysis);
    return generation->was_cut_short;
}

static SequenceStatus choose_json(Sequence *sequence, const Logits *logits, Error *error) {
    Generation *generation = (Generation *)sequence;
    Sampler *sampler = &generation->sampler;
    AnswerStatus status = sampler_next(sampler, logits);
    if (status == ANSWER_OPEN && has_looped(generation)) {
        error_set(&sampler->why, "the model kept repeating itself within a string");
        status = ANSWER_INCOMPLETE;
    }
    return report(generation, status, error);
}

static void look_ahead(Sequence *sequence) {
    sampler_look_ahead(&((Generation *)sequence)->sampler);
}

static void draft_json(Sequence *sequence, Draft *draft) {
    Generation *generation = (Generation *)sequence;
    draft_guess(draft, &generation->sampler, &generation->analysis, &generation->draft_scratch);
}

static SequenceStatus start_prose(Sequence *sequence, Error *error) {
    Generation *generation = (Generation *)sequence;
    sequence->answer = &generation->sampler.tokens;
    return draw_images(generation) ? SEQUENCE_OPEN : report(generation, ANSWER_INCOMPLETE, error);
}

/* Leaves the guessing to the model's drafter. */
static void draft_prose(Sequence *sequence, Draft *draft) {
    (void)sequence;
    draft->count = 0;
}

/* The text is the model's bytes, which need not be UTF-8. */
static SequenceStatus choose_prose(Sequence *sequence, const Logits *logits, Error *error) {
    Generation *generation = (Generation *)sequence;
    Sampler *sampler = &generation->sampler;
    Token token = logits->pick->tokens[0];
    const ChatTemplate *chat = prompt_chat(generation->config->prompt);
    if (chat_ends_turn(chat, token))
        return report(generation, ANSWER_COMPLETE, error);
    size_t length;
    const char *bytes = tokenizer_bytes(generation->config->tokenizer, token, &length);
    bool is_lead =
        chat->answers_after_space && sampler->tokens.length == 0 && length > 0 && *bytes == ' ';
    if (!buffer_add(&sampler->answer.text, bytes + is_lead, length - is_lead) ||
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

static bool cut_text(Generation *generation, const Analysis *source) {
    static const char NOTE[] = "This is one part of a longer document. Leave out, or give as null, "
                               "what it does not have.\n\n";
    const Window *window = generation->window;
    Analysis *analysis = &generation->analysis;
    *analysis = (Analysis){.text = source->text, .length = source->length};
    if (window->kind == WINDOW_WHOLE)
        return true;
    buffer_add_text(&generation->text, window->kind == WINDOW_TEXT ? NOTE : "");
    size_t start = generation->text.length;
    if (!window_text(window, source->text, &generation->text, &generation->body))
        return false;
    *analysis = (Analysis){.text = generation->text.data + start,
                           .length = generation->text.length - start,
                           .conventions = source->conventions};
    return true;
}

/* What comes before the analysis's text is the note on a part. */
static bool write_shown_text(Generation *generation) {
    const Analysis *analysis = &generation->analysis;
    const Buffer *own = &generation->text;
    if (generation->window->image_count == 0)
        return true;
    buffer_add(&generation->shown, own->data, own->data ? own->length - analysis->length : 0);
    images_write_text(generation->window, analysis->text, analysis->length, &generation->shown);
    return !generation->shown.failed;
}

Generation *generation_new(const JobConfig *config, const GenerationOps *ops, void *owner,
                           const Analysis *source, Window *window) {
    static const SequenceOps DRAFTED = {start_json, choose_json, draft_json, finish,
                                        interrupt,  is_ready,    look_ahead};
    static const SequenceOps UNDRAFTED = {start_json, choose_json, NULL,      finish,
                                          interrupt,  is_ready,    look_ahead};
    static const SequenceOps PROSE = {start_prose, choose_prose, NULL, finish,
                                      interrupt,   is_ready,     NULL};
    static const SequenceOps DRAFTED_PROSE = {start_prose, choose_prose, draft_prose, finish,
                                              interrupt,   is_ready,     NULL};
    Generation *generation = malloc(sizeof *generation);
    if (!generation)
        return NULL;
    *generation = (Generation){.ops = ops, .owner = owner, .config = config, .window = window};
    const SequenceOps *prose =
        config->model && config->model->drafter && !config->no_draft ? &DRAFTED_PROSE : &PROSE;
    generation->sequence.ops = !config->grammar ? prose : config->no_draft ? &UNDRAFTED : &DRAFTED;
    generation->sequence.group = config->group;
    generation->drawing = (Drawing){config->drawer, window, .sequence = &generation->sequence};
    if (cut_text(generation, source) && write_shown_text(generation))
        return generation;
    generation_free(generation);
    return NULL;
}

ExtractRequestOptions generation_prompt(const Generation *generation) {
    const Buffer *own = generation->shown.data ? &generation->shown : &generation->text;
    return (ExtractRequestOptions){.text = own->data ? own->data : generation->analysis.text,
                                   .length = own->data ? own->length : generation->analysis.length};
}

bool generation_copy_answer(const Generation *generation, Buffer *out) {
    const Answer *answer = &generation->sampler.answer;
    return generation->config->grammar
               ? json_compact(out, answer->text.data, answer_settled_length(answer))
               : buffer_add(out, answer->text.data, answer->text.length);
}

void generation_free(Generation *generation) {
    sampler_close(&generation->sampler);
    for (size_t i = 0; i < generation->rows.table_count; i++)
        table_free(&generation->rows.tables[i]);
    buffer_free(&generation->rows.pointer);
    buffer_free(&generation->text);
    buffer_free(&generation->shown);
    drawing_free(&generation->drawing);
    buffer_free(&generation->sequence.prompt);
    buffer_free(&generation->draft_scratch);
    arena_free(&generation->analysis.arena);
    free(generation);
}
