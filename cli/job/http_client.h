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
/* Fails once link_next has waited too long without a sign of life. */
bool client_is_alive(HttpClient *client, Error *error);
/* Ask of every exchange that has ended: whether the server was too busy for it, and has not been so
 * for too long, so that it can be sent again. */
bool client_was_put_off(HttpClient *client, const Exchange *exchange);
/* Says why it has no answer, and returns false. */
bool client_explain(const HttpClient *client, Exchange *exchange, Error *error);
/* Breaks it off if it is under way. */
void client_drop(HttpClient *client, Exchange *exchange);

#endif
