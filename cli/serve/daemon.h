/* Accepts connections, each on a thread of its own, and takes their requests to the routes. */
#ifndef CLI_SERVE_DAEMON_H
#define CLI_SERVE_DAEMON_H

#include "cli/serve/http/listener.h"
#include "cli/serve/server.h"

typedef struct MHD_Daemon Daemon;

bool daemon_load(Error *error);
/* Takes over the listener's socket. */
Daemon *daemon_start(Server *server, Listener *listener, Error *error);
/* Call after inference_run has returned. Gives the last responses a moment to be sent. */
void daemon_stop(Daemon *daemon, const Server *server);

#endif
