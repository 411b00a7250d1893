/* GET requests to the hub. */
#ifndef CLI_HUB_HTTP_H
#define CLI_HUB_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/hub/retry.h"

typedef struct Http Http;

/* Reads HF_ENDPOINT, the token, and the certificate and proxy variables. */
Http *http_open(Error *error);
void http_close(Http *http);

typedef enum {
    HTTP_DONE,
    HTTP_INTERRUPTED, /* the network or the server failed; another try may do better */
    HTTP_REFUSED,
} HttpOutcome;

typedef struct {
    const char *path; /* below the endpoint, escaped, with any query */
    uint64_t offset;  /* the first byte that is wanted */
    /* Takes the body piece by piece. `position` starts at `offset`, or at 0 if the server knows no
     * ranges. Returning false, with a message in the error, ends the request as refused. */
    bool (*receive)(void *context, uint64_t position, const char *bytes, size_t length,
                    Error *error);
    void *context;
    Buffer *next_query; /* if not NULL, is given the query of the next page, if there is one */
} HttpRequest;

/* Follows redirects; the token goes to the endpoint's own scheme, host and port alone. */
HttpOutcome http_get(Http *http, const HttpRequest *request, Error *error);

/* Calls retry_wait with the last reply's advice. For an interruption without progress. */
bool http_wait_to_retry(const Http *http, Retries *retries, Error *error);

/* Appends the text, percent-encoded except for the characters in `keep`. */
void http_escape(Buffer *path, const char *text, const char *keep);

#endif
