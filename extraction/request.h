/* A document on its way: from text to the sequences that it needs, and from answers to a result. */
#ifndef EXTRACTION_REQUEST_H
#define EXTRACTION_REQUEST_H

#include "extraction/checks/checks.h"
#include "extraction/evidence/file_evidence.h"
#include "extraction/extract.h"
#include "extraction/generation.h"

typedef struct ExtractRequest {
    struct ExtractRequest *next;
    const JobConfig *config;
    Generation generation;
    FileEvidence file;
    bool done;
    ExtractResult result;
    Buffer json; /* the answer, whole or not */
    Arena leaves;
    CheckInput for_checks;
    Error error;
} Request;

/* Returns an error code, or NULL for text that can be tokenised. */
const char *request_check(const char *text, size_t length, Error *error);

/* How far a prompt is tokenised: enough to count exactly one that is a little too long. */
TokenLimit request_limit(const JobConfig *config);

/* A document that cannot be run comes back done, with its error. NULL without memory. */
Request *request_new(const JobConfig *config, const ExtractRequestOptions *options, Error *error);
/* Puts its sequences into the model's queue, whose steps then bring it to an end. */
void request_submit(Request *request);
/* Brings `json` up to what has been written. False if nothing has, or without memory. */
bool request_copy_answer(Request *request);
/* These end a request that is not done: because its job has failed, or at its owner's wish. */
void request_abandon(Request *request);
void request_stop(Request *request);
/* Once it is done. Accepts NULL. */
void request_free(Request *request);

#endif
