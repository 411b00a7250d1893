/* `extract serve`: keeps the model loaded, and answers over HTTP. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/commands/commands.h"
#include "cli/hub/hub.h"
#include "cli/serve/daemon.h"
#include "cli/session.h"

static Inference *_Atomic running_inference;

static void set_ending(void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* The next signal ends the program at once. */
static void finish_work(int number) {
    (void)number;
    set_ending(SIG_DFL);
    inference_close(running_inference);
}

static Status serve(Session *session, Listener *listener) {
    Error error;
    uint64_t fingerprint;
    if (!session_model_fingerprint(session, &fingerprint, &error))
        return stop(STATUS_SYSTEM, &error);
    Server server = {
        .options = session->options,
        .model = session_model_info(session),
        .model_name = must(hub_model_name(&session->arena, session->model_path)),
        .profile_hash = session->profile.profile ? session->profile.hash : NULL,
        .started = time(NULL),
        .readers_lock = MUTEX_INIT,
        .inference = inference_new(session->model, session->profile.profile),
    };
    snprintf(server.fingerprint, sizeof server.fingerprint, "%016" PRIx64, fingerprint);
    signal(SIGPIPE, SIG_IGN);
    Daemon *daemon = daemon_start(&server, listener, &error);
    if (daemon) {
        running_inference = server.inference;
        set_ending(finish_work);
        note("serving %s at %s", server.model_name, listener->url);
        inference_run(server.inference);
        daemon_stop(daemon, &server);
    }
    inference_free(server.inference);
    return daemon ? STATUS_OK : stop(STATUS_SYSTEM, &error);
}

/* Every request would fail. */
static Status check_context(const Session *session) {
    size_t most = session_model_info(session)->context_tokens;
    if ((size_t)session->options->context_tokens <= most)
        return STATUS_OK;
    note("this model was made for a context of %zu tokens; ask for no more", most);
    return STATUS_SYSTEM;
}

Status command_serve(const Options *options) {
    Session session = {.options = options};
    Listener listener = {.socket = -1};
    Error error;
    Status status = listener_plan(&listener, options, &error) ? session_load_profile(&session)
                                                              : stop(STATUS_USAGE, &error);
    if (status == STATUS_OK)
        status = session_find_model(&session);
    /* Clients that come while the model loads then wait for it. */
    if (status == STATUS_OK && !(daemon_load(&error) && listener_open(&listener, &error)))
        status = stop(STATUS_SYSTEM, &error);
    if (status == STATUS_OK)
        status = session_load_model(&session);
    if (status == STATUS_OK)
        status = check_context(&session);
    if (status == STATUS_OK)
        status = serve(&session, &listener);
    listener_close(&listener);
    session_close(&session);
    return status;
}
