/* The server's routes and their handlers. */
#ifndef CLI_SERVE_ROUTES_ROUTES_H
#define CLI_SERVE_ROUTES_ROUTES_H

#include "cli/serve/http/call.h"

typedef struct {
    const char *method;
    const char *path; /* with "*" at its end if more may follow */
    bool is_public, takes_files;
    void (*answer)(Call *call); /* gives no response if the client has left */
} Route;

/* NULL if there is none. `*rest` is what stands for the "*". */
const Route *route_find(const char *path, const char **rest);

void route_extract(Call *call);
void route_completions(Call *call);
void route_responses(Call *call);
void route_health(Call *call);
void route_metrics(Call *call);
void route_models(Call *call);
void route_model(Call *call);
void route_openapi(Call *call);
void route_page(Call *call);
void route_script(Call *call);
void route_style(Call *call);

RequestReader completions_read_request, responses_read_request, extract_read_request;
/* Whether a form gives this key of /v1/extract as JSON, and not as plain text. */
bool extract_key_takes_json(const char *key);

#endif
