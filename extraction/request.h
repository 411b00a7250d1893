/* A document on its way: from text to the sequences that it needs, and from answers to a result. */
#ifndef EXTRACTION_REQUEST_H
#define EXTRACTION_REQUEST_H

#include "extraction/checks/checks.h"
#include "extraction/evidence/file_evidence.h"
#include "extraction/extract.h"
#include "extraction/generation.h"
#include "extraction/second_look.h"

typedef struct ExtractRequest {
    struct ExtractRequest *next;
    const JobConfig *config;
    size_t max_tokens;
    double timeout_seconds;

    /* These are freed once the request is done. */
    Analysis source; /* the document's text and conventions, and nothing that is found in it */
    Plan plan;
    Generation *running; /* a list */
    Window looks[MAX_SECOND_LOOKS];
    FileEvidence file;
    CheckInput for_checks;

    size_t running_count; /* of those that have not finished */
    double seconds;       /* of the steps that it has been part of, as of its last answer */
    bool has_started, is_changed, has_asked_strictly, done;
    ExtractResult result;
    Buffer json; /* the answer, whole or not */
    Arena leaves;
    Error error;
} Request;

/* Puts the first sequences into the model's queue, whose steps then bring the request to an end. A
 * document that cannot be run comes back done, with its error. NULL without memory. */
Request *request_start(const JobConfig *config, const ExtractRequestOptions *options, Error *error);
/* For two requests of one document, before any step: lets the first windows of one answer from what
 * the model computes for the other's. */
void request_follow(Request *request, Request *leader);
bool request_is_waiting(const Request *request);
/* Of the sequences that it has in the queue. */
size_t request_image_count(const Request *request);
/* From 0 to 1, by the bytes whose windows have been answered. */
double request_progress(const Request *request);
/* What has been written and will stand. NULL if the model has yet to read the prompt, or without
 * memory. */
const char *request_answer(Request *request, size_t *length);
/* These end a request that is not done: because its job has failed, or at its owner's wish. */
void request_abandon(Request *request);
void request_stop(Request *request);
/* Once it is done. Accepts NULL. */
void request_free(Request *request);

#endif
