/* The runner that sends each document to a server's /v1/extract. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/input/layout_json.h"
#include "cli/job/http_client.h"
#include "cli/job/runner.h"
#include "cli/job/settings.h"
#include "cli/output/record.h"

enum {
    DEFAULT_WINDOW = 64,
    QUEUE_WINDOWS = 4, /* how far the others may run ahead of a slow document */
};

static const double PAUSE_SECONDS = 0.25;

typedef struct Errand {
    Exchange exchange;
    struct Errand *next;
    bool is_done;
} Errand;

typedef struct {
    Runner runner;
    HttpClient *client;
    ExtractReader *reader;
    Buffer opening; /* of every request's body */
    Errand *oldest, **end;
    size_t count, unfinished, under_way;
    /* Of requests under way. It shrinks when the server is full, and grows back by its answers. */
    size_t window, widest;
    double paused_until;
} Remote;

static bool has_room(const Runner *runner) {
    const Remote *remote = (const Remote *)runner;
    return remote->unfinished < remote->window && remote->count < QUEUE_WINDOWS * remote->widest;
}

static bool add(Runner *runner, const Document *document, Error *error) {
    Remote *remote = (Remote *)runner;
    Errand *errand = must(calloc(1, sizeof *errand));
    *remote->end = errand;
    remote->end = &errand->next;
    remote->count++;
    remote->unfinished++;
    Buffer *body = &errand->exchange.body;
    buffer_printf(body, "%s,\"id\":%s,\"text\":", remote->opening.data, document->id.data);
    json_write_string(body, document_view(document).text, document->text.length);
    layout_json_write(body, document, remote->reader);
    place_json_write(body, document);
    return buffer_add_text(body, "}") || fail_memory(error);
}

static void send_waiting(Remote *remote) {
    if (clock_now() < remote->paused_until)
        return;
    for (Errand *errand = remote->oldest; errand && remote->under_way < remote->window;
         errand = errand->next) {
        if (!errand->is_done && !errand->exchange.handle) {
            client_send(remote->client, &errand->exchange, "/v1/extract");
            remote->under_way++;
        }
    }
}

static bool settle(Remote *remote, Errand *errand, Error *error) {
    Exchange *exchange = &errand->exchange;
    remote->under_way--;
    if (client_should_retry(remote->client, exchange)) {
        remote->window = remote->under_way > 0 ? remote->under_way : 1;
        remote->paused_until = clock_now() + PAUSE_SECONDS;
        return true;
    }
    if (exchange->status != 200 && exchange->status != 422 && exchange->status != 413)
        return client_explain(remote->client, exchange, error);
    errand->is_done = true;
    remote->unfinished--;
    remote->window += remote->window < remote->widest;
    buffer_free(&exchange->body);
    return true;
}

static bool step(Runner *runner, Error *error) {
    Remote *remote = (Remote *)runner;
    send_waiting(remote);
    bool may_wait = remote->unfinished > 0;
    for (Exchange *exchange; (exchange = client_next(remote->client, may_wait)); may_wait = false)
        if (!settle(remote, (Errand *)exchange, error))
            return false;
    return client_is_alive(remote->client, error);
}

static void drop_oldest(Remote *remote) {
    Errand *errand = remote->oldest;
    remote->oldest = errand->next;
    if (--remote->count == 0)
        remote->end = &remote->oldest;
    client_drop(remote->client, &errand->exchange);
    free(errand);
}

static bool take(Runner *runner, const Document *document, Buffer *record) {
    Remote *remote = (Remote *)runner;
    if (!remote->oldest->is_done)
        return false;
    Exchange *exchange = &remote->oldest->exchange;
    if (exchange->status == 413) {
        Error why;
        client_explain(remote->client, exchange, &why);
        record_write(record, document,
                     &(ExtractResult){.error_code = "too_long", .error_message = why.message},
                     false);
    } else {
        json_compact(record, must_data(&exchange->response), exchange->response.length);
    }
    drop_oldest(remote);
    return true;
}

static void close_remote(Runner *runner) {
    Remote *remote = (Remote *)runner;
    while (remote->oldest)
        drop_oldest(remote);
    client_close(remote->client);
    extract_reader_close(remote->reader);
    buffer_free(&remote->opening);
    free(remote);
}

static void write_opening(Buffer *out, const Session *session) {
    const ExtractJobOptions *job = &session->job;
    buffer_printf(out, "{\"fingerprint\":\"%016" PRIx64 "\",\"evidence\":%s,\"schema\":",
                  session->served.fingerprint, session->options->evidence ? "true" : "false");
    json_compact(out, session->schema_text.data, session->schema_text.length);
    settings_write(out, job);
    if (job->profile)
        buffer_printf(out, ",\"profile\":%s", session->profile.json.data);
    if (job->context_tokens)
        buffer_printf(out, ",\"ctx_size\":%zu", job->context_tokens);
    if (job->max_tokens)
        buffer_printf(out, ",\"max_tokens\":%zu", job->max_tokens);
    if (job->timeout_seconds > 0)
        buffer_printf(out, ",\"timeout\":%.17g", job->timeout_seconds);
    must_data(out);
}

Runner *runner_open_remote(const Session *session, Error *error) {
    HttpClient *client = client_open(session->options, error);
    if (!client)
        return NULL;
    size_t window = session->options->batch ? (size_t)session->options->batch : DEFAULT_WINDOW;
    Remote *remote = must(malloc(sizeof *remote));
    *remote = (Remote){{has_room, add, step, take, NULL, close_remote, NULL},
                       client,
                       must(extract_reader_open(error)),
                       .end = &remote->oldest,
                       .window = window,
                       .widest = window};
    write_opening(&remote->opening, session);
    return &remote->runner;
}
