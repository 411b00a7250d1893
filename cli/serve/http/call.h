/* One HTTP request and its response, on the connection's own thread. */
#ifndef CLI_SERVE_HTTP_CALL_H
#define CLI_SERVE_HTTP_CALL_H

#include "cli/serve/http/form.h"
#include "cli/serve/server.h"

typedef struct Call Call;

/* Appends the next part of a streamed body, waiting for it. False after the last. */
typedef bool StreamPart(Call *call, Buffer *out);

struct Call {
    Server *server;
    struct MHD_Connection *connection;
    const char *rest; /* of the path, after the route's own */
    Buffer body;
    bool takes_files;      /* its route does */
    Form *form;            /* in place of the body, if that is a form */
    size_t received, held; /* bytes: of the body, and counted in the server's `held_bytes` */

    int status; /* 0 until there is a response */
    const char *type;
    const char *header, *header_value; /* one more, or NULL */
    Buffer out;
    StreamPart *stream;
    size_t streamed; /* of `out` */

    /* Of a call that the model answers. */
    Request request;
    Completion *completions; /* [completion_count], one for each document, once submitted */
    size_t completion_count;
    bool has_sequels;       /* it has told inference_expect_sequels so */
    Completion *completion; /* the one that is being waited for */
    Stage stage;            /* its stage when it was last seen */
    Buffer text;            /* fetched from it */
    Call *next_for_reader;  /* in the server's `reader_queue` */
    struct Reply *reply;    /* of a chat, in the request's arena */
};

/* NULL if the request has no such header. */
const char *call_header(const Call *call, const char *name);

/* The body is what `out` holds by the time that the route returns. */
void call_respond(Call *call, int status, const char *type);
/* Responds with an error as OpenAI's API has them. Returns false. */
bool call_refuse(Call *call, int status, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Responds with 413. Returns false. */
bool call_refuse_size(Call *call, size_t max_bytes);
/* Responds with 503. `state` follows "the server". Returns false. */
bool call_refuse_busy(Call *call, const char *state);
/* Counts bytes that the call keeps until its end. Responds and returns false if the server then
 * holds too many. */
bool call_hold(Call *call, size_t bytes);
/* The member "error" of such a response. */
void write_error(Buffer *out, int status, const char *code, const char *message);
/* Hands the response to the library. False if the connection is to be closed instead. */
bool call_send(Call *call);
void call_free(Call *call);

/* Parses the body into `request`; or else responds and returns false. */
bool call_parse(Call *call, RequestReader *read);
/* Queues the request's documents for the model; or else responds and returns false. With
 * `has_sequels` it may be called again after call_release, and then succeeds. */
bool call_submit(Call *call);
/* Ends what was queued, done or not. */
void call_release(Call *call);
/* Waits that long, unless the client has left or leaves. */
bool call_client_leaves(const Call *call, int milliseconds);
/* Waits until the completion has passed `stage`, has text, or some seconds have gone by. False if
 * the client has left. */
bool call_wait(Call *call);
/* Waits until each completion is done. False if the client has left, or after responding to a
 * failure that is not the document's. */
bool call_finish(Call *call);

#endif
