/* Runs one job, in which each document is read once and answered twice. */
#include "cli/learn/trials.h"

#include <string.h>

#include "cli/job/progress.h"

bool trials_fit(Trials *trials, TrainingSet *set, Error *error) {
    trials->set = set;
    bool *all = must_alloc(&trials->arena, set->answers.member_count, sizeof *all);
    for (size_t i = 0; i < set->answers.member_count; i++)
        all[i] = true;
    bool is_fitted = true;
    for (size_t fold = 0; is_fitted && fold < FOLDS; fold++) {
        progress_show("fitting: %zu of %d folds", fold, FOLDS);
        is_fitted = (trials->profiles[fold] = training_set_fit(set, all, fold, error));
    }
    progress_clear();
    return is_fitted;
}

static const char *copy_text(Arena *arena, const char *text, size_t length) {
    return text ? must(arena_copy(arena, text, length ? length : strlen(text))) : NULL;
}

static const ExtractLeaf *copy_leaf(Arena *arena, const ExtractLeaf *leaf) {
    size_t count = 0;
    while (leaf->warnings[count])
        count++;
    const char **warnings = must_alloc(arena, count + 1, sizeof *warnings);
    for (size_t i = 0; i < count; i++)
        warnings[i] = must_copy(arena, leaf->warnings[i]);
    ExtractLeaf *copy = must(arena_copy(arena, leaf, sizeof *leaf));
    copy->pointer = copy_text(arena, leaf->pointer, leaf->pointer_length);
    copy->xml_value = copy_text(arena, leaf->xml_value, 0);
    copy->warnings = warnings;
    return copy;
}

/* Its own warnings keep only their codes. */
static ExtractResult copy_result(Arena *arena, const ExtractResult *result) {
    const ExtractLeaf **leaves = must_alloc(arena, result->leaf_count, sizeof(ExtractLeaf *));
    for (size_t i = 0; i < result->leaf_count; i++)
        leaves[i] = copy_leaf(arena, result->leaves[i]);
    ExtractWarning *warnings = must_alloc(arena, result->warning_count, sizeof *warnings);
    for (size_t i = 0; i < result->warning_count; i++)
        warnings[i] =
            (ExtractWarning){must_copy(arena, result->warnings[i].code), "", .message = ""};
    ExtractResult copy = *result;
    copy.json = copy_text(arena, result->json, result->json_length);
    copy.error_code = copy_text(arena, result->error_code, 0);
    copy.error_message = copy_text(arena, result->error_message, 0);
    copy.leaves = leaves;
    copy.warnings = warnings;
    return copy;
}

void trials_score(Scorecard *card, const Document *document, const ExtractResult *result) {
    Buffer text = {0};
    Record record;
    Error error;
    record_write(&text, document, result, true);
    if (record_read(&record, document, &text, &error))
        scorecard_add(card, &record, &error); /* its id was claimed before, and clashed with none */
    record_free(&record);
    buffer_free(&text);
}

/* Returns whether the document failed in both trials. */
static bool score_document(Trials *trials, size_t index) {
    const ExtractResult *results = trials->results[index], *own = &results[TRIAL_NONE];
    for (size_t trial = 0; trial < TRIALS; trial++)
        trials_score(&trials->cards[trial], trials->set->documents[index], &results[trial]);
    bool has_failed = !own->json && !results[TRIAL_FITTED].json;
    if (has_failed)
        note("%s: %s: %s", trials->set->golden.labels[index].id, own->error_code,
             remedy_with_flags(own->error_cause, own->error_message).message);
    return has_failed;
}

static bool add_document(const Trials *trials, ExtractJob *job, size_t index, Error *error) {
    const ExtractProfile *profiles[TRIALS] = {[TRIAL_FITTED] =
                                                  trials->profiles[trials->set->folds[index]]};
    ExtractDocument view = document_view(trials->set->documents[index]);
    return extract_job_add_with_profiles(job, &view, profiles, TRIALS, error);
}

static bool run_job(Trials *trials, ExtractJob *job, Error *error) {
    size_t count = trials->set->count, added = 0, taken = 0, failed = 0;
    Progress progress;
    progress_open_counted(&progress, count);
    bool is_going = true;
    while (is_going && taken < TRIALS * count) {
        while (is_going && added < count && extract_job_has_room(job))
            is_going = add_document(trials, job, added++, error);
        is_going = is_going && extract_job_step(job, error);
        for (const ExtractResult *result; is_going && (result = extract_job_take(job)); taken++) {
            trials->results[taken / TRIALS][taken % TRIALS] = copy_result(&trials->arena, result);
            failed += taken % TRIALS == TRIALS - 1 && score_document(trials, taken / TRIALS);
        }
        progress_update(&progress, taken / TRIALS, failed, 0, 0, 0);
    }
    progress_close(&progress);
    return is_going;
}

bool trials_run(Trials *trials, Error *error) {
    TrainingSet *set = trials->set;
    const Session *session = set->session;
    trials->results = must_alloc(&trials->arena, set->count, sizeof *trials->results);
    for (size_t trial = 0; trial < TRIALS; trial++)
        scorecard_open(&trials->cards[trial], &set->golden);
    ExtractJob *job = extract_job_open(session->model, session->schema, &session->job, error);
    bool is_run = job && run_job(trials, job, error);
    if (is_run)
        trials->stats = *extract_job_stats(job);
    extract_job_close(job);
    for (size_t trial = 0; is_run && trial < TRIALS; trial++)
        scorecard_count(&trials->cards[trial]);
    return is_run;
}

void trials_free(Trials *trials) {
    for (size_t fold = 0; fold < FOLDS; fold++)
        extract_profile_free(trials->profiles[fold]);
    for (size_t trial = 0; trial < TRIALS; trial++)
        scorecard_free(&trials->cards[trial]);
    arena_free(&trials->arena);
}
