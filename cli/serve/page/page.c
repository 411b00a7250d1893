/* The embedded files: the page on which a person tries a schema, and the routes' description. */
#include "cli/output/html/page.h"
#include "base/os/embed.h"
#include "cli/serve/routes/routes.h"

EMBED_TEXT(page_html, "cli/serve/page/page.html");
EMBED_TEXT(page_js, "cli/serve/page/page.js");
EMBED_TEXT(openapi_json, "docs/openapi.json");

static void send_text(Call *call, const char *text, const char *type) {
    buffer_add_text(&call->out, text);
    call_respond(call, 200, type);
}

void route_openapi(Call *call) {
    send_text(call, openapi_json, "application/json");
}

void route_page(Call *call) {
    send_text(call, page_html, "text/html; charset=utf-8");
}

void route_script(Call *call) {
    send_text(call, page_js, "text/javascript; charset=utf-8");
}

void route_style(Call *call) {
    send_text(call, page_style(), "text/css; charset=utf-8");
}
