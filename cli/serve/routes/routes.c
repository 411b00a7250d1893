/* The table of routes. */
#include "cli/serve/routes/routes.h"

#include <string.h>

static const Route routes[] = {
    {"POST", "/extract", false, true, route_extract},
    {"POST", "/chat/completions", false, true, route_completions},
    {"POST", "/responses", false, true, route_responses},
    {"GET", "/models", false, false, route_models},
    {"GET", "/models/*", false, false, route_model},
    {"GET", "/metrics", false, false, route_metrics},
    {"GET", "/health", true, false, route_health},
    {"GET", "/openapi.json", true, false, route_openapi},
    {"GET", "/", true, false, route_page},
    {"GET", "/page.js", true, false, route_script},
    {"GET", "/review.css", true, false, route_style},
};

const Route *route_find(const char *path, const char **rest) {
    /* OpenVINO Model Server has OpenAI's routes under /v3, and llama.cpp also at the root. */
    if (strncmp(path, "/v1/", 4) == 0 || strncmp(path, "/v3/", 4) == 0)
        path += 3;
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++) {
        size_t length = strcspn(route->path, "*");
        if (strncmp(path, route->path, length) == 0 && (route->path[length] || !path[length])) {
            *rest = path + length;
            return route;
        }
    }
    return NULL;
}
