/* Reads the tools of a chat, and which of them the model may or must call. */
#ifndef CLI_SERVE_ROUTES_CHAT_TOOLS_H
#define CLI_SERVE_ROUTES_CHAT_TOOLS_H

#include "cli/serve/request.h"

/* Of tools, tool_choice and parallel_tool_calls. With `is_nested`, an object has its members under
 * the key that is its type, as in chat completions; without, beside the type, as in responses. */
bool tools_read(Request *request, const Json *body, bool is_nested, Error *error);
/* NULL if none has that name. */
const Tool *tools_find(const Tools *tools, const Json *name);

#endif
