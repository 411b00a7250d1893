/* Talks to the server through libcurl's multi interface. */
#include "cli/job/http_client.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "extraction/extract.h"

enum {
    CONNECT_SECONDS = 20,
    WAIT_MILLISECONDS = 50,
    /* For a server that is silent or busy. */
    MIN_TIMEOUT_SECONDS = 5,
    DEFAULT_TIMEOUT_SECONDS = 600,
    PROBE_SECONDS = 1,
    /* A full server closes new connections unanswered. Other faults look the same, so this is
       short. */
    CLOSING_SECONDS = 60,
    MAX_RESPONSE_BYTES = 256 << 20,
};

struct HttpClient {
    Curl curl;
    CURLM *multi;
    struct curl_slist *headers;
    Arena arena;
    const char *url;
    double timeout;
    double busy_since; /* by clock_now; 0 after an answer */
    /* A document may wait long for its turn, so only a probe tells a slow server from a stopped
     * one. */
    Exchange probe;
    double probed;       /* by clock_now */
    double idle_seconds; /* seconds waited since the last response */
    bool told_of_waiting;
};

static void add_header(HttpClient *client, const char *line) {
    client->headers = must(client->curl.slist_append(client->headers, line));
}

HttpClient *client_open(const Options *options, Error *error) {
    HttpClient *client = must(calloc(1, sizeof *client));
    if (!curl_load(&client->curl, error)) {
        free(client);
        return NULL;
    }
    client->multi = must(client->curl.multi_init());
    client->timeout = options->timeout > 0 ? fmax(options->timeout, MIN_TIMEOUT_SECONDS)
                                           : DEFAULT_TIMEOUT_SECONDS;
    /* Also accepts a base URL that ends in /v1. */
    size_t length = strlen(options->server);
    while (length > 0 && options->server[length - 1] == '/')
        length--;
    if (length > 3 && strncmp(options->server + length - 3, "/v1", 3) == 0)
        length -= 3;
    client->url = must(arena_copy(&client->arena, options->server, length));
    add_header(client, "Content-Type: application/json");
    if (options->api_key)
        add_header(client, must(arena_printf(&client->arena, "Authorization: Bearer %s",
                                             options->api_key)));
    return client;
}

void client_close(HttpClient *client) {
    if (!client)
        return;
    client_drop(client, &client->probe);
    client->curl.multi_cleanup(client->multi);
    client->curl.slist_free_all(client->headers);
    arena_free(&client->arena);
    free(client);
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context) {
    Buffer *response = context;
    return response->length < MAX_RESPONSE_BYTES && buffer_add(response, bytes, size * count)
               ? size * count
               : 0;
}

void client_send(HttpClient *client, Exchange *exchange, const char *path) {
    const Curl *curl = &client->curl;
    CURL *handle = exchange->handle = must(curl->easy_init());
    Buffer url = {0};
    buffer_printf(&url, "%s%s", client->url, path);
    curl->easy_setopt(handle, CURLOPT_URL, must_data(&url));
    buffer_free(&url);
    curl->easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Documents go to the server alone, whatever proxy is set for downloads. */
    curl->easy_setopt(handle, CURLOPT_PROXY, "");
    curl->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl->easy_setopt(handle, CURLOPT_USERAGENT, "extract/" EXTRACT_VERSION);
    curl->easy_setopt(handle, CURLOPT_HTTPHEADER, client->headers);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, &exchange->response);
    curl->easy_setopt(handle, CURLOPT_PRIVATE, exchange);
    if (exchange->body.length > 0) {
        curl->easy_setopt(handle, CURLOPT_POSTFIELDS, must_data(&exchange->body));
        curl->easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)exchange->body.length);
    }
    buffer_truncate(&exchange->response, 0);
    exchange->status = 0;
    curl->multi_add_handle(client->multi, handle);
}

static void release(HttpClient *client, Exchange *exchange) {
    if (!exchange->handle)
        return;
    client->curl.multi_remove_handle(client->multi, exchange->handle);
    client->curl.easy_cleanup(exchange->handle);
    exchange->handle = NULL;
}

static const CURLMsg *work(HttpClient *client) {
    int count;
    client->curl.multi_perform(client->multi, &count);
    return client->curl.multi_info_read(client->multi, &count);
}

static void poll_server(HttpClient *client) {
    double start = clock_now();
    if (client->idle_seconds > PROBE_SECONDS && !client->probe.handle &&
        start - client->probed > PROBE_SECONDS) {
        client->probed = start;
        client_send(client, &client->probe, "/health");
    }
    client->curl.multi_poll(client->multi, NULL, 0, WAIT_MILLISECONDS, NULL);
    /* A longer wait means that this process was suspended, and does not count. */
    client->idle_seconds += fmin(clock_now() - start, WAIT_MILLISECONDS / 1e3);
}

static bool was_closed(const Exchange *exchange) {
    CURLcode code = exchange->code;
    return code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR;
}

Exchange *client_next(HttpClient *client, bool may_wait) {
    const CURLMsg *message = work(client);
    if (!message && may_wait) {
        poll_server(client);
        message = work(client);
    }
    if (!message)
        return NULL;
    Exchange *exchange = NULL;
    client->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
    exchange->code = message->data.result;
    if (exchange->code == CURLE_OK)
        client->curl.easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    if (exchange->status || was_closed(exchange))
        client->idle_seconds = 0;
    release(client, exchange);
    return exchange == &client->probe ? NULL : exchange;
}

static void note_waiting(HttpClient *client, const char *state, double seconds) {
    if (!client->told_of_waiting)
        note("the server at %s %s; waiting for up to %.0f seconds", client->url, state, seconds);
    client->told_of_waiting = true;
}

bool client_is_alive(HttpClient *client, Error *error) {
    if (client->idle_seconds > client->timeout)
        return fail(error,
                    "the server at %s has not answered for %.0f seconds; restart it, or if it is "
                    "still loading its model, raise --timeout",
                    client->url, client->timeout);
    if (client->idle_seconds > MIN_TIMEOUT_SECONDS)
        note_waiting(client, "does not answer", client->timeout);
    return true;
}

bool client_should_retry(HttpClient *client, const Exchange *exchange) {
    if (!was_closed(exchange) && exchange->status != 503 && exchange->status != 429) {
        client->busy_since = 0;
        return false;
    }
    if (client->busy_since == 0)
        client->busy_since = clock_now();
    double timeout = exchange->status ? client->timeout : fmin(client->timeout, CLOSING_SECONDS);
    note_waiting(client, "is busy", timeout);
    return clock_now() - client->busy_since < timeout;
}

bool client_explain(const HttpClient *client, Exchange *exchange, Error *error) {
    if (!exchange->status)
        return fail(error,
                    "cannot reach the server at %s (%s); start it with 'extract serve', or run "
                    "without --server and EXTRACT_SERVER",
                    client->url, client->curl.easy_strerror(exchange->code));
    Arena arena = {0};
    const Json *response =
        json_read(&arena, must_data(&exchange->response), exchange->response.length, error);
    const Json *message = json_get(json_get(response, "error"), "message");
    error_set(error, "the server at %s answered HTTP %ld: %s", client->url, exchange->status,
              message && message->type == JSON_STRING
                  ? message->text
                  : "not as 'extract serve' would; check the address");
    arena_free(&arena);
    return false;
}

void client_drop(HttpClient *client, Exchange *exchange) {
    release(client, exchange);
    buffer_free(&exchange->body);
    buffer_free(&exchange->response);
}
