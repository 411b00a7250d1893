/* One HTTP request and its response, on the connection's own thread. */
#ifndef CLI_SERVE_HTTP_CALL_H
#define CLI_SERVE_HTTP_CALL_H

#include "cli/serve/server.h"

typedef struct Call Call;

/* Appends the next part of a streamed body, waiting for it. False after the last. */
typedef bool StreamPart(Call *call, Buffer *out);

struct Call {
    Server *server;
    struct MHD_Connection *connection;
    const char *rest; /* of the path, after the route's own */
    Buffer body;
    size_t received, held; /* bytes: of the body, and counted in the server's `held_bytes` */

    int status; /* 0 until there is a response */
    const char *type;
    const char *header, *header_value; /* one more, or NULL */
    Buffer out;
    StreamPart *stream;
    size_t streamed; /* of `out` */

    /* Of a call that the model answers. */
    Request request;
    Completion completion;
    bool has_entered;
    Stage stage;
    Buffer text; /* fetched from the ticket */
    char id[48];
    long long created; /* in seconds since 1970 */
};

/* NULL if the request has no such header. */
const char *call_header(const Call *call, const char *name);

/* The body is what `out` holds by the time that the route returns. */
void call_respond(Call *call, int status, const char *type);
/* Responds with an error as OpenAI's API has them. Returns false. */
bool call_refuse(Call *call, int status, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void write_error(Buffer *out, int status, const char *code, const char *message);
/* Hands the response to the library. False if the connection is to be closed instead. */
bool call_send(Call *call);
void call_free(Call *call);

/* Reads the body as an order and gives it to the model; or else responds and returns false. */
bool call_enter(Call *call, RequestReader *read);
/* Waits until the ticket has passed its known stage, has text, or some seconds have gone by. False
 * if the client has left. */
bool call_wait(Call *call);
/* Waits for that stage. False if the client has left, or the ticket ended with no fault of the
 * document's, which has then been responded to. */
bool call_reach(Call *call, Stage stage);

#endif
