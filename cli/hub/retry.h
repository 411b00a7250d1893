/* When to repeat a request that was interrupted. */
#ifndef CLI_HUB_RETRY_H
#define CLI_HUB_RETRY_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "base/error.h"
#include "cli/curl.h"

/* What one reply says about the next request. Starts as {0}. */
typedef struct {
    long status;
    bool has_delay;
    unsigned long delay;   /* in seconds */
    time_t date, retry_at; /* by the server's clock; 0 if not given */
} RetryAdvice;

/* Reads Retry-After, RateLimit and Date. A status line starts a new reply. */
void retry_read_header(RetryAdvice *advice, const Curl *curl, const char *line, size_t length);

/* The tries since a request last made progress. Starts as {0}. */
typedef struct {
    unsigned failures, rate_limits;
    unsigned long seconds_waited;
} Retries;

/* Waits as the reply advises, with a note, or else briefly. False when it is time to give up;
 * `error` then keeps its message, unless the server asks for too long a wait. */
bool retry_wait(Retries *retries, const RetryAdvice *advice, Error *error);

#endif
