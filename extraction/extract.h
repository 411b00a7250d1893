/* The public C API: documents to JSON that fits a schema.
 *
 * Nothing here prints, exits or touches the network. A call that can fail returns false or NULL
 * and writes a code and a message, naming cause and remedy, to its ExtractError. Text is UTF-8 with
 * a length in bytes. The _close and _free calls accept NULL.
 *
 * In a structure of options, every field left at zero takes its default, and so does every field
 * if the pointer is NULL. `size` is not read. */
#ifndef EXTRACT_H
#define EXTRACT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The installed header has the text of these in their place. */
#include "base/public.h"
#include "document/public.h"
#include "engine/public.h"

/* The library's free(), for a caller with another C runtime, or none. */
void extract_free(void *allocated);

/* Schemas. Immutable, so threads may share one. */

typedef struct ExtractSchema ExtractSchema;

enum {
    EXTRACT_OPEN_OBJECTS = 1, /* allow extra keys wherever the standard does */
};

/* A keyword that cannot be enforced is an error that names it and its JSON pointer. */
ExtractSchema *extract_schema_compile(const char *json, size_t length, unsigned flags,
                                      ExtractError *error);
void extract_schema_free(ExtractSchema *schema);
/* A line for each part of the schema that comes to nothing, such as a misspelt keyword; "" if there
 * is none. Lives as long as the schema. */
const char *extract_schema_notes(const ExtractSchema *schema);
/* The JSON text of the schema for a list like "vendor, date:date, items[]:{name, qty:integer}",
 * with every field nullable. The caller frees it with free(). */
char *extract_schema_from_fields(const char *fields, ExtractError *error);

/* Could the sampler produce this text? Token by token with a model, byte by byte with NULL. */
bool extract_schema_accepts(const ExtractSchema *schema, ExtractModel *model, const char *text,
                            size_t length, ExtractError *reason);

/* Splitting: the invoices, receipts, statements or letters that a scanner has put into one
 * document. It needs no model, and its time is linear in the text. */

/* Where a part lies in the whole. A leaf of the part's result lies there at its own `start` plus
 * `start`, its `line` plus `first_line` - 1, and its `page` plus `first_page` - 1. */
typedef struct {
    size_t start;                 /* in code points */
    size_t first_line;            /* from 1 */
    size_t first_page, last_page; /* from 1, without the blank pages at its end */
} ExtractPlace;

typedef struct {
    /* For extract_job_add_document. No NUL need follow its text, and its warnings keep the whole's
     * page numbers. */
    ExtractDocument document;
    size_t start_byte;
    ExtractPlace place;
    /* An invoice or a receipt with a total, which does not refer to the part before it. A document
     * with two of these plainly holds several. */
    bool is_distinct_bill;
} ExtractPart;

/* The parts' texts, one after another, are the whole text. There is at least one. */
typedef struct {
    const ExtractPart *parts;
    size_t count;
} ExtractSplit;

/* The document needs only its text, and must outlive the result. NULL only without memory. */
ExtractSplit *extract_split(const ExtractDocument *document, ExtractError *error);
void extract_split_free(ExtractSplit *split);

/* Jobs: many documents, one schema. Results come in the order of the documents.
 *
 *     while (documents left || extract_job_pending(job)) {
 *         while (documents left && extract_job_has_room(job))
 *             extract_job_add(job, text, length, &error);
 *         extract_job_step(job, &error);
 *         while ((result = extract_job_take(job)))
 *             ...
 *     } */

typedef struct ExtractJob ExtractJob;

/* A document and its right answer, shown to the model before every other. Never grows. */
typedef struct {
    const char *text, *json;
    size_t text_length, json_length;
} ExtractExample;

/* Profiles: the words and weights by which a field's candidates are scored. Immutable, so threads
 * may share one. */
typedef struct ExtractProfile ExtractProfile;

typedef struct {
    size_t size;
    int batch;                /* documents in flight, as far as memory allows */
    size_t context_tokens;    /* prompt and answer together; default: what model and memory allow */
    size_t max_tokens;        /* of each window's answer; default: grows with the document */
    const char *instructions; /* added to the prompt */
    const ExtractExample *examples;
    size_t example_count;
    const char *locale;    /* how documents write 03/04/2025 and 1.234: "en_GB", "de" ... */
    bool plain;            /* the schema alone constrains the model: no candidates, no conversion */
    double min_confidence; /* leaves below it get the warning "low_confidence" */
    bool no_draft;         /* the same results, in more steps */
    bool no_prefix_cache;  /* keep the state after schema and instructions off the disk */
    bool bare_prompt; /* the instructions are the whole system message, without task or schema */
    /* A document fails with "timeout" once the steps that it was part of have taken this long. */
    double timeout_seconds;
    /* [check_count], such as "total = sum(items[].amount) + tax", beside the schema's "x-checks".
     * One that fails changes a value, unless `plain` is set or the request has messages, or else
     * gives the warning "check_failed". */
    const char *const *checks;
    size_t check_count;
    const ExtractProfile *profile; /* must outlive the job; default: the built-in one */
    /* As the documents were read. With the default their images are not used, and with any other
     * value a model without a vision tower is an error. */
    ExtractPages pages;
    size_t image_tokens; /* the most for one image, which is scaled down; default: the model's */
} ExtractJobOptions;

/* A line for each field: its pointer, its kind and its role, in columns. `profile` may be NULL. The
 * caller frees the text with free(). */
char *extract_schema_fields(const ExtractSchema *schema, const ExtractProfile *profile,
                            ExtractError *error);

/* A damaged profile, or one of a later version, is an error. */
ExtractProfile *extract_profile_parse(const char *json, size_t length, ExtractError *error);
/* The text that extract_profile_parse reads. The caller frees it with free(). */
char *extract_profile_json(const ExtractProfile *profile, ExtractError *error);
void extract_profile_free(ExtractProfile *profile);
/* Fits the built-in profile to documents with their right answers, and needs no model. Of the
 * options it reads the locale and the instructions. An answer may leave fields out, and a value
 * that the document lacks is passed over. With `count` 0 it gives the built-in profile. */
ExtractProfile *extract_profile_fit(const ExtractSchema *schema, const ExtractJobOptions *options,
                                    const ExtractExample *documents, size_t count,
                                    ExtractError *error);

enum { EXTRACT_MAX_SIGNALS = 16 };

/* What is known of one leaf of a result: a scalar, or an empty array or object. */
typedef struct {
    const char *pointer; /* JSON pointer */
    size_t pointer_length;
    double confidence; /* from 0 to 1 */
    bool found;        /* in the document; if not, the fields from here to `line` are 0 */
    size_t start, end; /* in code points, the end excluded */
    size_t start_byte, end_byte;
    size_t page, line; /* from 1; a form feed starts a page */
    /* NULL ends the list: "cut_by_schema", "not_in_document", "not_in_row", "ambiguous_date",
     * "ambiguous_number", "ambiguous_currency", "sign_changed", "overruled", "windows_disagree",
     * "differs_from_xml", "low_confidence" */
    const char *const *warnings;
    bool has_box;   /* it was found, and the document's words have boxes */
    ExtractBox box; /* around the span's words on `page` */
    /* With "differs_from_xml", what the embedded e-invoice states instead; otherwise NULL. */
    const char *xml_value;
    /* What `confidence` was made from, for extract_profile_calibrate. Their meaning may change. */
    float signals[EXTRACT_MAX_SIGNALS];
} ExtractLeaf;

/* A leaf of a result, and whether its value was right. Never grows. */
typedef struct {
    const ExtractLeaf *leaf;
    bool is_right;
} ExtractOutcome;

/* A copy of the profile, or for NULL of the built-in one, under which confidence is the probability
 * that a value is right. The outcomes should come from a profile that was fitted like this one, but
 * not to their documents. The model's name and fingerprint are only recorded. */
ExtractProfile *extract_profile_calibrate(const ExtractProfile *profile, const char *model,
                                          uint64_t fingerprint, const ExtractOutcome *outcomes,
                                          size_t count, ExtractError *error);
/* The confidence that the profile's calibration gives the leaf; without one, the leaf's own. */
double extract_profile_confidence(const ExtractProfile *profile, const ExtractLeaf *leaf);
/* The name of the model that it was calibrated with, or NULL. Lives as long as the profile. */
const char *extract_profile_model(const ExtractProfile *profile, uint64_t *fingerprint);

/* A warning about more than one leaf. */
typedef struct {
    const char *code;    /* "rows_missing", "check_failed", "several_documents" */
    const char *pointer; /* JSON pointer */
    size_t pointer_length;
    const char *message;
    const size_t *lines; /* [line_count], from 1 */
    size_t line_count;
} ExtractWarning;

typedef struct {
    /* Compact, complete and valid under the schema; NULL if the document failed. */
    const char *json;
    size_t json_length;
    /* "unreadable", "empty", "too_long", "incomplete", "invalid", "timeout", "device"; or NULL */
    const char *error_code;
    const char *error_message;
    size_t prompt_tokens, answer_tokens;
    /* [leaf_count], in the order of `json`. A container that was cut short counts as a leaf. */
    const ExtractLeaf *const *leaves;
    size_t leaf_count;
    ExtractErrorCode error_cause; /* the code that goes with error_message */
    const ExtractWarning *warnings;
    size_t warning_count;
} ExtractResult;

/* The JSON of a record's "warnings" and "evidence", for a result with a value and the document that
 * gave it. `place` is that of a part, and makes places count in the whole. With NULL, a document
 * that plainly holds several gets the warning "several_documents", whose message names
 * `split_option` as the remedy. The caller frees the text with free(). */
char *extract_result_warnings(const ExtractResult *result, const ExtractDocument *document,
                              const ExtractPlace *place, const char *split_option,
                              ExtractError *error);
char *extract_result_evidence(const ExtractResult *result, const ExtractDocument *document,
                              const ExtractPlace *place, ExtractError *error);

/* Finds the mistakes in a job's options that need no model: a locale, an example, a check, or a
 * profile that was fitted to none of the schema's fields. */
bool extract_job_check(const ExtractSchema *schema, const ExtractJobOptions *options,
                       ExtractError *error);
/* Model and schema must outlive the job. */
ExtractJob *extract_job_open(ExtractModel *model, const ExtractSchema *schema,
                             const ExtractJobOptions *options, ExtractError *error);
/* Whether another document would be of use now. Adding only then keeps memory flat. */
bool extract_job_has_room(const ExtractJob *job);
/* Copies the text. A bad document is no failure of this call: its result carries the error. */
bool extract_job_add(ExtractJob *job, const char *text, size_t length, ExtractError *error);
/* The same for a document that was read, of which it copies what it needs. A document with an
 * error gives a result with that error. What its images point to is not copied, and must stay until
 * the result is ready. */
bool extract_job_add_document(ExtractJob *job, const ExtractDocument *document,
                              ExtractError *error);
/* Adds the document once for each profile, in place of the job's; NULL is the built-in one. The
 * model reads a short document only once for them all. The profiles must outlive the job. */
bool extract_job_add_with_profiles(ExtractJob *job, const ExtractDocument *document,
                                   const ExtractProfile *const *profiles, size_t count,
                                   ExtractError *error);
/* Documents added and not yet taken. */
size_t extract_job_pending(const ExtractJob *job);
/* How far the oldest of them is, from 0 to 1. It moves as a long document's windows are answered.
 */
double extract_job_progress(const ExtractJob *job);
/* Runs the model once if there is work, or a few times on several devices. After a failure every
 * pending document has a result, the unfinished ones "device"; take them, and close the job.
 * The jobs of a model share one queue, so a step advances them all, and a failure also ends the
 * documents that other jobs have in flight. */
bool extract_job_step(ExtractJob *job, ExtractError *error);
/* The oldest document's result, or NULL if that is not ready. Lives until the next take. */
const ExtractResult *extract_job_take(ExtractJob *job);
const ExtractStats *extract_job_stats(const ExtractJob *job);
void extract_job_close(ExtractJob *job);

/* Requests: a job's documents one by one, for a server whose callers come and go. They are added
 * and removed in place of extract_job_add and extract_job_take.
 *
 * A job that is opened with NULL for its schema answers in prose. Its prompt is bare, and its
 * results have no `json`. */

typedef struct ExtractRequest ExtractRequest;

/* Never grows. */
typedef struct {
    const char *role; /* "system", "user" or "assistant" */
    const char *text;
    size_t length;
} ExtractMessage;

/* Where an image stands in a conversation. */
typedef struct {
    size_t message, offset; /* an index, and a byte of that message's text */
} ExtractImagePlace;

typedef struct {
    size_t size;
    const char *text; /* the document */
    size_t length;
    /* If there are any, the model is shown these in its place, and `text` is only where values are
     * looked for. The last is the user's. */
    const ExtractMessage *messages;
    size_t message_count;
    size_t max_tokens;      /* default: the job's */
    double timeout_seconds; /* default: the job's */
    /* In place of `text` and `length`. */
    const ExtractDocument *document;
    /* With messages, one for each of the document's images, in rising order. */
    const ExtractImagePlace *image_places;
} ExtractRequestOptions;

/* As extract_job_add. The request lives until it is removed or the job is closed. */
ExtractRequest *extract_request_add(ExtractJob *job, const ExtractRequestOptions *options,
                                    ExtractError *error);
/* Whether it has yet to get a place in the batch. */
bool extract_request_is_waiting(const ExtractRequest *request);
/* What has been written so far, or NULL before the model has read the prompt. It only grows, may
 * end inside a character, and lives until the next call on the job. Prose need not be UTF-8.
 * Without messages it holds back what may yet change, and so all of it if there is a check. */
const char *extract_request_answer(ExtractJob *job, ExtractRequest *request, size_t *length);
/* NULL until the request is done. */
const ExtractResult *extract_request_result(const ExtractRequest *request);
/* Ends the request now. Unless it was done, its result is the error "incomplete". */
const ExtractResult *extract_request_stop(ExtractJob *job, ExtractRequest *request);
/* Frees the request, done or not, and its place in the batch. */
void extract_request_remove(ExtractJob *job, ExtractRequest *request);

#ifdef __cplusplus
}
#endif

#endif
