/* A document on its way: from text to prompt tokens, and from an answer to a result. */
#ifndef ENGINE_RUN_REQUEST_H
#define ENGINE_RUN_REQUEST_H

#include "engine/extract.h"
#include "engine/run/sampler.h"

/* What a job's documents share. */
typedef struct {
    const Grammar *grammar; /* NULL for prose */
    Tokenizer *tokenizer;
    Buffer prefix;         /* Token */
    size_t skipped_tokens; /* an estimate of the rest of a prefix that is far too long */
    size_t context;        /* tokens of prompt and answer together */
    size_t max_tokens;     /* of an answer; 0 lets it grow with the document */
    const char *remedy;    /* for a context that is too short */
    ValueReader *reader;
    bool has_locale, plain;
    bool own_scale; /* as in a Reading */
    double min_confidence, timeout_seconds;
} Setting;

typedef struct ExtractRequest {
    struct ExtractRequest *next;
    Buffer tokens; /* Token: the prompt after the prefix */
    Reading reading;
    size_t max_tokens;
    double seconds, timeout_seconds; /* of the steps that it was part of; 0 is no limit */
    bool done;
    ExtractResult result;
    Buffer json; /* the answer, whole or not */
    Arena leaves;
    Error error;
} Request;

/* Returns an error code, or NULL for text that can be tokenised. */
const char *request_check(const char *text, size_t length, Error *error);

/* How far a prompt is tokenised: enough to count exactly one that is a little too long. */
TokenLimit request_limit(const Setting *setting);

/* A document that cannot be run comes back done, with its error. NULL without memory. */
Request *request_new(const Setting *setting, const ExtractRequestOptions *options, Error *error);
/* Validates a complete answer, or records why it is incomplete. False without memory, and the
 * request is then not done. */
bool request_finish(Request *request, const Setting *setting, const Sampler *sampler,
                    AnswerStatus status, Error *error);
/* Brings `json` up to what the sampler has written. False without memory. */
bool request_copy_answer(Request *request, const Setting *setting, const Sampler *sampler);
/* Counts a step's time against the request. True if that has ended it. */
bool request_spend(Request *request, double seconds);
/* Ends a document whose job has failed. */
void request_abandon(Request *request);
/* Ends one that its owner has had enough of. */
void request_stop(Request *request);
/* Accepts NULL. */
void request_free(Request *request);

#endif
