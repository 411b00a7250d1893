/* The library's callbacks: a request's head, its body within the limits, and its end. */
#include "cli/serve/daemon.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/serve/http/guard.h"
#include "cli/serve/http/mhd.h"
#include "cli/serve/routes/routes.h"

enum {
    /* Most clients read no response until they have sent their body, so one that is refused is
     * still read this far, and dropped. */
    MAX_DROPPED_BYTES = 128 << 20,
    OTHER_FILES = 64,
    PARTING_SECONDS = 2,
};

bool daemon_load(Error *error) {
    return mhd_load(error);
}

static size_t max_body_bytes(const Call *call) {
    return call->takes_files ? MAX_LARGE_BODY_BYTES : MAX_BODY_BYTES;
}

/* True if the body is to be read. */
static bool take_head(Call *call, const char *path, const char *method) {
    const Route *route = route_find(path, &call->rest);
    const char *length = call_header(call, "Content-Length");
    unsigned long long announced = length ? strtoull(length, NULL, 10) : 0;
    if (!guard_admit(call, route && route->is_public)) {
        /* It has responded. */
    } else if (!route) {
        call_refuse(call, MHD_HTTP_NOT_FOUND, "not_found",
                    "there is no such route; the model answers at /v1/extract, "
                    "/v1/chat/completions and /v1/responses");
    } else if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) != 0) {
        call->header = "Allow";
        call->header_value = route->method;
        call_refuse(call, MHD_HTTP_METHOD_NOT_ALLOWED, "wrong_method", "this route takes %s",
                    route->method);
    } else {
        call->takes_files = route->takes_files;
        if (call->takes_files)
            call->form = form_open(call->connection, call_header(call, "Content-Type"));
        if (announced > max_body_bytes(call))
            call_refuse_size(call, max_body_bytes(call));
    }
    return !call->status || (announced <= MAX_DROPPED_BYTES && !call_header(call, "Expect"));
}

static void take_body(Call *call, const char *bytes, size_t length) {
    call->received += length;
    if (call->status)
        return;
    bool is_kept = call->received > max_body_bytes(call)
                       ? call_refuse_size(call, max_body_bytes(call))
                       : call_hold(call, length);
    if (is_kept && call->form)
        form_add(call->form, bytes, length);
    else if (is_kept)
        buffer_add(&call->body, bytes, length);
    if (call->status) {
        call->server->held_bytes -= call->held;
        call->held = 0;
        buffer_free(&call->body);
        form_free(call->form);
        call->form = NULL;
    }
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *bytes, size_t *length, void **state) {
    (void)version;
    Call *call = *state;
    bool goes_on;
    if (!call) {
        *state = call = must(calloc(1, sizeof *call));
        call->server = context;
        call->connection = connection;
        call->server->open_calls++;
        goes_on = take_head(call, path, method) || call_send(call);
    } else if (*length > 0) {
        take_body(call, bytes, *length);
        *length = 0;
        goes_on = call->received <= MAX_DROPPED_BYTES;
    } else {
        if (!call->status)
            route_find(path, &call->rest)->answer(call);
        goes_on = call_send(call);
    }
    return goes_on ? MHD_YES : MHD_NO;
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why) {
    (void)connection, (void)why;
    if (!*state)
        return;
    call_free(*state);
    *state = NULL;
    ((Server *)context)->open_calls--;
}

/* The usual soft limit of 1,024 open files would be reached first. */
static unsigned make_room_for_connections(void) {
    const rlim_t wanted = MAX_CONNECTIONS + OTHER_FILES;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= wanted)
        return MAX_CONNECTIONS;
    files.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur > 2 * OTHER_FILES ? files.rlim_cur - OTHER_FILES : files.rlim_cur / 2;
}

Daemon *daemon_start(Server *server, Listener *listener, Error *error) {
    Daemon *daemon = mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server, MHD_OPTION_LISTEN_SOCKET, listener->socket, MHD_OPTION_CONNECTION_LIMIT,
        make_room_for_connections(), MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_end, server, MHD_OPTION_END);
    if (daemon)
        listener->socket = -1;
    else
        error_set(error,
                  "the HTTP server did not start; raise the limits on threads and open files");
    return daemon;
}

void daemon_stop(Daemon *daemon, const Server *server) {
    for (double start = clock_now();
         server->open_calls > 0 && clock_now() - start < PARTING_SECONDS;)
        usleep(1000);
    mhd.stop_daemon(daemon);
}
