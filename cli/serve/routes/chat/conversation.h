/* Builds the messages that the model is shown, and the text in which values are looked for, from
 * the messages of either chat route. The engine knows no tool messages, so a call and its result
 * become one message of the user's, which the model has no reason to imitate. */
#ifndef CLI_SERVE_ROUTES_CHAT_CONVERSATION_H
#define CLI_SERVE_ROUTES_CHAT_CONVERSATION_H

#include "cli/serve/request.h"

typedef struct {
    const Json *id, *name, *arguments;
} EarlierCall;

typedef struct {
    Request *request;
    Buffer messages;             /* ExtractMessage */
    EarlierCall open[MAX_TOOLS]; /* those that await their result */
    size_t open_count;
    bool has_answers; /* there has been a call, or a message of the assistant's */
} Conversation;

typedef bool ItemReader(Conversation *conversation, const Json *item, Error *error);

/* Reads each item of the body's array `key`. The request must already have its tools. */
bool conversation_read(Request *request, const Json *list, const char *key, ItemReader *read,
                       Error *error);

/* For an ItemReader. Content is a string or an array of parts. */

bool conversation_add(Conversation *conversation, const Json *role, const Json *content,
                      Error *error);
bool conversation_add_call(Conversation *conversation, const Json *id, const Json *function,
                           Error *error);
bool conversation_add_result(Conversation *conversation, const Json *id, const Json *content,
                             Error *error);

#endif
