/* Access control: the API key, if there is one, and no requests from another site's page. */
#ifndef CLI_SERVE_HTTP_GUARD_H
#define CLI_SERVE_HTTP_GUARD_H

#include "cli/serve/http/call.h"

/* Responds and returns false if the call is turned away. A public route needs no key. */
bool guard_admit(Call *call, bool is_public);

#endif
