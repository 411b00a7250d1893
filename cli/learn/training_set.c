/* Reads the documents once, and keeps them in memory. */
#include "cli/learn/training_set.h"

#include <stdlib.h>
#include <xxhash.h>

#include "cli/job/intake.h"
#include "cli/score/scorecard.h"

Status training_set_read_golden(TrainingSet *set, const Session *session) {
    Error error;
    set->session = session;
    if (!golden_read(&set->golden, session->options, &error))
        return stop(STATUS_USAGE, &error);
    set->count = set->golden.label_count;
    set->documents = must(calloc(set->count, sizeof(Document *)));
    return STATUS_OK;
}

/* Keeps or releases the document. */
static bool take_document(TrainingSet *set, Scorecard *card, Document *document, Error *error) {
    const Json *id = json_read(&document->arena, document->id.data, document->id.length, error);
    Entry *entry = NULL;
    bool is_claimed = id && scorecard_claim(card, id->text, &entry, error);
    if (is_claimed && document->error_code && (entry || document->is_gone)) {
        note("%s: %s: %s; it is left out", id->text, document->error_code, document->error.message);
        set->unreadable++;
    }
    if (is_claimed && entry && !document->error_code)
        set->documents[entry - card->entries] = document;
    else
        document_release(document);
    return is_claimed;
}

static bool read_all(TrainingSet *set, Scorecard *card, Error *error) {
    const Options *options = set->session->options;
    ExtractReadOptions reading = document_read_options(options);
    /* The model is not loaded yet. One without a tower passes over the images of scans. */
    reading.pages = pages_choose(options->pages, true, !reading.no_ocr);
    Intake *intake = intake_open(options, reading, NULL, false, error);
    if (!intake)
        return false;
    bool is_read = true;
    size_t count = 0;
    Document *document = NULL;
    for (Fetch fetch; is_read && (fetch = intake_next(intake, true, &document)) != FETCH_END;) {
        is_read = fetch != FETCH_ITEM || take_document(set, card, document, error);
        count += fetch == FETCH_ITEM;
        progress_show("reading documents: %zu", count);
    }
    progress_clear();
    intake_close(intake);
    return is_read;
}

static void note_unmatched(const TrainingSet *set, const Scorecard *card) {
    size_t count = 0;
    const char *first = NULL;
    for (size_t i = 0; i < set->count; i++)
        if (!card->entries[i].id && count++ == 0)
            first = set->golden.labels[i].id;
    if (count > 0)
        note("no document has %zu of the %zu golden ids, such as '%s'; an id is a path, or a file "
             "name without folder and extension",
             count, set->count, first);
    if (card->unlabelled > 0)
        note("documents without a golden id, which are left out: %zu", card->unlabelled);
}

static void drop_unmatched(TrainingSet *set) {
    bool *has_document = must(calloc(set->count, sizeof *has_document));
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        has_document[i] = set->documents[i];
        if (has_document[i])
            set->documents[kept++] = set->documents[i];
    }
    golden_keep(&set->golden, has_document);
    set->count = kept;
    free(has_document);
}

typedef struct {
    uint64_t hash;
    size_t index;
} Ticket;

static int by_hash(const void *left, const void *right) {
    uint64_t a = ((const Ticket *)left)->hash, b = ((const Ticket *)right)->hash;
    return (a > b) - (a < b);
}

/* Deals the documents out in the order of their texts' hashes. Returns how many texts differ. */
static size_t deal_folds(TrainingSet *set) {
    Ticket *tickets = must(calloc(set->count + 1, sizeof *tickets));
    set->folds = must(calloc(set->count + 1, sizeof *set->folds));
    for (size_t i = 0; i < set->count; i++) {
        Buffer *text = &set->documents[i]->text;
        /* A document without text may have images. */
        tickets[i] = (Ticket){text->length ? XXH3_64bits(text->data, text->length) : i, i};
    }
    qsort(tickets, set->count, sizeof *tickets, by_hash);
    size_t distinct = 0;
    for (size_t i = 0; i < set->count; i++) {
        distinct += i == 0 || tickets[i].hash != tickets[i - 1].hash;
        set->folds[tickets[i].index] = (distinct - 1) % FOLDS;
    }
    free(tickets);
    return distinct;
}

Status training_set_read_documents(TrainingSet *set) {
    Error error;
    Scorecard card;
    scorecard_open(&card, &set->golden);
    bool is_read = read_all(set, &card, &error);
    if (is_read)
        note_unmatched(set, &card);
    scorecard_free(&card);
    if (!is_read)
        return stop(STATUS_USAGE, &error);
    drop_unmatched(set);
    size_t distinct = deal_folds(set);
    if (distinct < MIN_DOCUMENTS) {
        note("learning takes at least %d different documents with golden values, and there are "
             "%zu; correct more of them, 30 if you can",
             MIN_DOCUMENTS, distinct);
        return STATUS_USAGE;
    }
    return answers_read(&set->answers, &set->golden, set->session, &error)
               ? STATUS_OK
               : stop(STATUS_USAGE, &error);
}

ExtractProfile *training_set_fit(const TrainingSet *set, const bool *chosen, size_t fold,
                                 Error *error) {
    bool is_any_chosen = false;
    for (size_t i = 0; i < set->answers.member_count; i++)
        is_any_chosen |= chosen[i];
    Arena arena = {0};
    Buffer json = {0};
    ExtractExample *examples = must_alloc(&arena, set->count, sizeof *examples);
    size_t count = 0;
    for (size_t i = 0; is_any_chosen && i < set->count; i++) {
        Buffer *text = &set->documents[i]->text;
        if (set->folds[i] == fold || text->length == 0)
            continue;
        buffer_truncate(&json, 0);
        answers_write(&set->answers, i, chosen, &json);
        examples[count++] = (ExtractExample){text->data, must_copy(&arena, must_data(&json)),
                                             text->length, json.length};
    }
    ExtractProfile *profile =
        extract_profile_fit(set->session->schema, &set->session->job, examples, count, error);
    buffer_free(&json);
    arena_free(&arena);
    return profile;
}

void training_set_free(TrainingSet *set) {
    for (size_t i = 0; i < set->count; i++)
        if (set->documents[i])
            document_release(set->documents[i]);
    free(set->documents);
    free(set->folds);
    answers_free(&set->answers);
    golden_free(&set->golden);
}
