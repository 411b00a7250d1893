/* Runs a chat's steps through the model, and sends the reply, whole or as server-sent events. */
#ifndef CLI_SERVE_ROUTES_CHAT_REPLY_H
#define CLI_SERVE_ROUTES_CHAT_REPLY_H

#include "cli/serve/http/call.h"
#include "cli/serve/routes/chat/steps.h"

typedef struct Reply Reply;

/* How a route spells a reply. Each function appends. */
typedef struct {
    void (*whole)(Reply *reply, Buffer *out);
    /* A stream has a start; for each item an opening, pieces and a close; and an end. A failure
     * takes the place of all that is left. `close` may be NULL. */
    void (*start)(Reply *reply, Buffer *out);
    void (*open)(Reply *reply, size_t index, Buffer *out);
    void (*piece)(Reply *reply, size_t index, const char *text, size_t length, Buffer *out);
    void (*close)(Reply *reply, size_t index, Buffer *out);
    void (*end)(Reply *reply, Buffer *out);
    void (*failure)(Reply *reply, Buffer *out);
} ReplyFormat;

struct Reply {
    const ReplyFormat *format;
    const Server *server;
    char id[32];
    long long created; /* in seconds since 1970 */
    Steps steps;

    int status; /* of a failure, or 0 */
    const char *error_code;
    Error error;

    /* Of a stream. */
    size_t events, closed_items;
    bool is_item_open;
    size_t sent; /* bytes of the open item */
};

void reply_to(Call *call, RequestReader *read, const ReplyFormat *format);
/* The member "warnings" with a comma before it, if there are any. */
void reply_write_warnings(const Reply *reply, Buffer *out);

#endif
