/* HTTP exchanges with the server that --server names, many at a time. */
#ifndef CLI_JOB_HTTP_CLIENT_H
#define CLI_JOB_HTTP_CLIENT_H

#include "cli/curl.h"
#include "cli/options.h"

typedef struct HttpClient HttpClient;

/* Starts as {0}, with a body if it is a POST. */
typedef struct {
    Buffer body, response;
    CURL *handle; /* while it is under way */
    CURLcode code;
    long status; /* 0 without a response */
} Exchange;

HttpClient *client_open(const Options *options, Error *error);
/* After every exchange was freed. Accepts NULL. */
void client_close(HttpClient *client);

void client_send(HttpClient *client, Exchange *exchange, const char *path);
/* Works for up to a twentieth of a second. Gives an exchange that has ended, or NULL. */
Exchange *client_next(HttpClient *client, bool may_wait);
/* Fails once client_next has waited too long without any response. */
bool client_is_alive(HttpClient *client, Error *error);
/* Call for every finished exchange. True if the server was busy and the timeout has not passed, so
 * that it should be sent again. */
bool client_should_retry(HttpClient *client, const Exchange *exchange);
/* Sets the error to why the exchange failed, and returns false. */
bool client_explain(const HttpClient *client, Exchange *exchange, Error *error);
/* Cancels the exchange if it is in progress. */
void client_drop(HttpClient *client, Exchange *exchange);

#endif
