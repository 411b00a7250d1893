/* The answers that one reply needs from the model. If the request leaves a choice, the first step
 * names the tools to call. Each call is then an extraction under its tool's own schema, and a reply
 * without calls is the answer to the same request without tools. So no schema is rewritten, and
 * arguments have the aids, checks and warnings of any other value. */
#ifndef CLI_SERVE_ROUTES_CHAT_STEPS_H
#define CLI_SERVE_ROUTES_CHAT_STEPS_H

#include "cli/serve/request.h"

/* The assistant's message, or a call. */
typedef struct {
    const Tool *tool; /* NULL for a message */
    const char *text;
    size_t length;
    const char *warnings; /* JSON objects with commas between them, or "" */
    bool is_cut;
} ReplyItem;

/* Its memory is in the request's arena. */
typedef struct {
    Request *request;
    ReplyItem items[MAX_CALLS];
    size_t item_count; /* of those that have ended */
    size_t prompt_tokens, answer_tokens;
    bool is_choosing, is_over;
    bool is_cut; /* a bound has left an item unfinished, or the reply without one */

    const Tool *plan[MAX_CALLS + 1]; /* the items to write, as chosen; NULL for a message */
    size_t plan_count;

    /* As the request had them. */
    const char *schema;
    size_t schema_length, stop_count;
    ExtractJobOptions job;
    ExtractRequestOptions options;
} Steps;

/* Changes the request into that of the first step. Read its images first. */
void steps_start(Steps *steps, Request *request);
/* The tool whose arguments the current step writes, or NULL. */
const Tool *steps_tool(const Steps *steps);
/* Takes the current step's answer and its warnings, which may be NULL. Unless `is_over` is then
 * set, the request is that of the next step. Add the step's tokens first. */
void steps_take(Steps *steps, const char *text, size_t length, const Json *warnings, bool is_cut);

#endif
