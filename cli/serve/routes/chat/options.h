/* Reads the keys that both chat routes have, other than the messages. */
#ifndef CLI_SERVE_ROUTES_CHAT_OPTIONS_H
#define CLI_SERVE_ROUTES_CHAT_OPTIONS_H

#include "cli/serve/request.h"

/* False for what is missing, false, zero or empty. */
bool chat_asks_for(const Json *value);
/* Appends the schema. `about` holds its "description", if any. With the name of a `tool`, which may
 * be NULL, the schema is that of its arguments. */
void chat_write_schema(Buffer *out, const Json *schema, const Json *about, const char *tool);
bool chat_is_format(const Json *type);
/* `type` is a format's, and `schema` may be NULL. `place` names where the schema belongs. */
bool chat_read_format(Request *request, const Json *type, const Json *schema, const Json *about,
                      const char *place, Error *error);
/* Call it last: stream, locale, plain, and the keys for images. */
bool chat_read_options(Request *request, const Json *body, Error *error);

#endif
