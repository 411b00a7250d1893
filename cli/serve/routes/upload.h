/* The files that callers of /v1/extract upload, and the work of reader processes on them. */
#ifndef CLI_SERVE_ROUTES_UPLOAD_H
#define CLI_SERVE_ROUTES_UPLOAD_H

#include "cli/serve/http/call.h"

/* These return false if the client has left, or after they have responded with an error. */

/* Turns the call's form into the JSON body that it stands for, and moves its file to `file`. */
bool upload_take_form(Call *call, Buffer *file);
/* Takes over the file, and makes its documents the request's. */
bool upload_read(Call *call, Buffer *file);
/* Runs `work`, which uses `reader`, once fewer than MAX_READERS others run, and closes the reader.
 * If the client leaves, or the server stops and `ends_on_stop` is set, the reader is cancelled. */
bool upload_run(Call *call, ExtractReader *reader, void (*work)(void *context), void *context,
                bool ends_on_stop);

#endif
